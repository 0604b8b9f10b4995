"""Picking a few fields out of a protobuf message, wherever in a byte it starts."""

from runtime._kernel.layout import Action
from runtime._kernel.native import Ref, inlined, native
from runtime._kernel.steps import fail, read_span, read_varint
from runtime._state.problems import Problem

_VARINT, _FIXED64, _BYTES, _FIXED32 = 0, 1, 2, 5


@inlined
def int32(number: int) -> int:
    return ((number & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000


@inlined
def pick_next(m: Ref, fields: Ref, at: int, end: int) -> int:
    """Read one field into its register."""
    tag, at = read_varint(m, at, 32)
    register = m.tags[fields.first + tag] if tag < fields.count else 0
    wire_type = tag & 7
    if at > end or tag < 8:
        return fail(m, Problem.BAD_PROTOBUF)
    if wire_type in (_VARINT, _BYTES):
        m.registers[register], at = read_varint(m, at, 64)
        if wire_type == _BYTES and at <= end:
            length, m.registers[register] = m.registers[register], at
            m.registers[register + 1], at = read_span(m, Action.BYTES.value, length, at, end)
    elif wire_type in (_FIXED32, _FIXED64):
        at += 32 if wire_type == _FIXED32 else 64
    else:
        return fail(m, Problem.BAD_PROTOBUF)
    return at if at <= end else fail(m, Problem.BAD_PROTOBUF)


@native
def pick(m: Ref, fields: Ref, at: int, size: int) -> bool:
    """Absent fields read as 0."""
    for register in range(fields.low, fields.high):
        m.registers[register] = 0
    end = at + size
    while at < end:
        at = pick_next(m, fields, at, end)
    return at == end
