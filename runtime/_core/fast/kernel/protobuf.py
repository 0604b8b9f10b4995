"""A reader of protobuf fields, into registers or columns. A message may start at any bit.

It accepts what the protobuf library does and no more, since the reference engine uses that.
"""

from runtime._core.fast.kernel.layout import NESTED, PACKED, Scan
from runtime._core.fast.kernel.native import Ref, inlined, likely, native
from runtime._core.fast.kernel.steps import STOPPED, fail, has_room, peek, read_varint
from runtime._core.state.problems import Problem

_VARINT, _FIXED64, _BYTES, _GROUP, _GROUP_END, _FIXED32 = range(6)
_DEEPEST = 100


@inlined
def int32(number: int) -> int:
    return ((number & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000


@inlined
def _read_short(m: Ref, at: int) -> tuple[int, int]:
    """Read a tag or a length, which has at most five bytes and 32 bits."""
    number, after = read_varint(m, at, 35)
    return number, after if number >> 32 == 0 else STOPPED


@inlined
def _read_field(m: Ref, at: int, end: int) -> tuple[int, int, int]:
    """Return a field's tag, its number or the start of its bytes, and the position after it."""
    tag, at = _read_short(m, at)
    wire_type, value = tag & 7, 0
    if at > end or tag < 8 or wire_type > _FIXED32:
        at = STOPPED
    elif wire_type == _VARINT:
        value, at = read_varint(m, at, 64)
    elif wire_type == _BYTES:
        length, value = _read_short(m, at)
        at = value + 8 * length
    elif wire_type in (_FIXED32, _FIXED64):
        at += 32 if wire_type == _FIXED32 else 64
    return tag, value, at


@native
def _skip_fields(m: Ref, at: int, end: int, closing_tag: int, depth: int) -> int:
    """Skip the fields of a group, or with no closing tag those of a nested message."""
    while at < end and depth <= _DEEPEST:
        tag, _, at = _read_field(m, at, end)
        if tag & 7 == _GROUP_END:
            return at if tag == closing_tag else STOPPED
        if tag & 7 == _GROUP:
            at = _skip_fields(m, at, end, tag + 1, depth + 1)
    return STOPPED if closing_tag else at


@native
def _is_valid(m: Ref, content: int, at: int, end: int) -> bool:
    if content == NESTED:
        return bool(_skip_fields(m, at, end, 0, 1) == end)
    while content == PACKED and at < end:
        _, at = read_varint(m, at, 64)
    return at == end


@inlined
def read_proto_field(m: Ref, fields: Ref, at: int, end: int) -> int:
    """Read one field into its register."""
    tag, value, at = _read_field(m, at, end)
    register = m.tags[fields.first + tag] if tag < fields.count else 0
    if tag & 7 == _GROUP:
        at = _skip_fields(m, at, end, tag + 1, 1)
    if (
        at > end
        or tag & 7 == _GROUP_END
        or (register < 0 and not _is_valid(m, register, value, at))
    ):
        return fail(m, Problem.BAD_PROTOBUF)
    if register > 0:
        m.register_words[register] = value
        if tag & 7 == _BYTES:
            m.register_words[register + 1] = at - value
    return at


@native
def read_proto_fields(m: Ref, fields: Ref, at: int, size: int) -> bool:
    """Read a message's wanted fields into their registers. Absent fields read as 0."""
    for register in range(fields.low, fields.high):
        m.register_words[register] = 0
    end = at + size
    while at < end:
        at = read_proto_field(m, fields, at, end)
    return at == end


@inlined
def _scan_message(m: Ref, number: int) -> bool:
    """Read one message into its row. Return False if it is not plain and sound."""
    cells, marks, height = m.scanned_cells, m.scanned_marks, m.spans.used
    at = 8 * m.spans[number].start
    end = at + 8 * m.spans[number].size
    while at < end:
        tag, value, at = _read_field(m, at, end)
        if not likely(at <= end and tag < m.scanned_tags.used):
            return False
        field = m.scanned_tags[tag]
        kind, cell = field.kind, field.column * height + number
        if tag & 7 == _FIXED32:
            value = peek(m, at - 32)
        if likely(kind == Scan.NUMBER or kind == Scan.FLAG):
            cells[cell] = value if kind == Scan.NUMBER else value != 0
        elif kind == Scan.WIDE_NUMBER:
            cells[cell], cells[cell + height] = value, value >> 32
        elif kind == Scan.INNER and not marks[cell]:  # one that comes twice is merged
            cells[cell], cells[cell + height] = value >> 3, (at - value) >> 3
        elif kind == Scan.ELEMENT:
            write, m.writes.used = m.writes[m.writes.used], m.writes.used + 1
            write.event, write.label, write.value = number, field.column, value
        elif kind == Scan.SKIP:
            continue
        else:
            return False
        marks[cell], field.occurs = True, True
    return True


@native
def scan_messages(m: Ref) -> None:
    """Read the messages at `m.spans` from `m.next_message` on. They must lie within `m.data`."""
    while m.next_message < m.spans.used:
        size = m.spans[m.next_message].size
        if not has_room(m, m.writes, m.writes.used + (size >> 1) + 1):  # were they all elements
            return
        m.scanned_marks[m.next_message] = not _scan_message(m, m.next_message)
        m.next_message += 1
