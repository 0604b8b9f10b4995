"""The interpreter of lowered steps: it reads numbers, and the structures made of them."""

from runtime._core.fast.kernel.layout import DONE, PEEK_BITS, Action, Lone, Operand, Status
from runtime._core.fast.kernel.native import Ref, inlined, likely, load_word, native
from runtime._core.state.problems import Problem

STOPPED = 1 << 60  # as a position: past any end
WORD_BITS = 57  # that one load gives, wherever in a byte they start
_LOW_HALF = (1 << 32) - 1


@inlined
def request(m: Ref, status: int, subject: int) -> int:
    """Stop, and ask Python for something about `subject`."""
    m.status, m.subject = status, subject
    return STOPPED


@inlined
def fail(m: Ref, problem: int) -> int:
    """Stop with a problem, unless there is a reason to stop already."""
    if m.status == Status.OK:
        m.status, m.problem = Status.FAILED, problem
    return STOPPED


@inlined
def has_room(m: Ref, buffer: Ref, size: int) -> bool:
    """Return whether a buffer holds `size` elements. If not, ask Python to grow it."""
    if likely(size <= buffer.size):
        return True
    m.status, buffer.wanted = Status.FULL, size
    return False


@inlined
def charge_work(m: Ref, words: int) -> bool:
    """Charge work that can be out of proportion to its input. Fail if the budget runs out."""
    m.work_budget, m.work_until_yield = m.work_budget - words, m.work_until_yield - words
    if m.work_budget < 0:
        fail(m, Problem.TOO_MUCH_WORK)
    return bool(m.work_budget >= 0)


@inlined
def can_continue(m: Ref) -> bool:
    """Return whether to go on. Call it only where the kernel can yield and resume."""
    if m.status == Status.OK and m.work_until_yield < 0:
        m.status = Status.BUSY
    return bool(m.status == Status.OK)


@inlined
def peek(m: Ref, at: int) -> int:
    """Return the next `WORD_BITS` bits. Any bits above those are garbage."""
    return load_word(m.data, at >> 3) >> (at & 7)


@inlined
def read_varint(m: Ref, at: int, width: int) -> tuple[int, int]:
    word = peek(m, at)
    if likely(not word & 0x80):
        return word & 127, at + 8
    if likely(width > 14):
        number = word & 127 | word >> 1 & 127 << 7
        if not word & 0x8000:
            return number, at + 16
        if likely(not word & 0x800000):
            return number | word >> 2 & 127 << 14, at + 24
    number = shift = 0
    while shift < width:
        group = peek(m, at)
        number |= (group & 127) << shift
        at += 8
        if not group & 128:
            return number & _LOW_HALF if width == 32 else number, at
        shift += 7
    return 0, STOPPED


@inlined
def unzigzag(number: int) -> int:
    return (number >> 1 & (1 << 63) - 1) ^ -(number & 1)


@inlined
def read_row(m: Ref, step: int, at: int) -> tuple[int, Ref, int]:
    """Run one row of a step. Returns what it adds to the number, the row and the position."""
    word = peek(m, at)
    row = m.rows[(step >> PEEK_BITS) + (word & step & ((1 << PEEK_BITS) - 1))]
    if likely(row.operand == Operand.BITS):
        return (word >> row.skip & row.mask) * row.factor + row.addend, row, at + row.length
    if not likely(row.operand != Operand.INVALID):
        return 0, row, STOPPED
    operand, at = read_varint(m, at + row.skip, row.length)
    if row.operand == Operand.ZIGZAG:
        operand = unzigzag(operand)
    return operand * row.factor + row.addend, row, at


@inlined
def read_number(m: Ref, step: int, at: int, end: int) -> tuple[int, Ref, int]:
    """Add up rows until one has an action. Returns the number, that row and the position."""
    number, row, at = read_row(m, step, at)
    if likely(row.action != Action.MORE):
        return number, row, at
    while row.action == Action.MORE and at <= end:
        more, row, at = read_row(m, row.next, at)
        number += more
    return number, row, at


@native
def _string_end(m: Ref, at: int, end: int) -> int:
    while at + 8 <= end and peek(m, at) & 255:
        at += 8
    return at


@inlined
def read_span(m: Ref, action: int, length: int, at: int, end: int) -> tuple[int, int]:
    """Pass over a string or a blob. Returns its size in bits, and the position after it."""
    if action == Action.STRING:
        stop = _string_end(m, at, end)
        return stop - at, stop + 8
    unit_shift = 3 if action == Action.BYTES else 0
    if not 0 <= length <= (end - at) >> unit_shift:
        return 0, STOPPED
    return length << unit_shift, at + (length << unit_shift)


@inlined
def read_structure(m: Ref, step: int, at: int, end: int) -> int:
    """Read a lowered structure's members into `m.registers`."""
    words = m.register_words
    while step != DONE:
        row = m.rows[step >> PEEK_BITS]
        if row.lone == Lone.VARINT:  # such as a payload's size, which the next message waits for
            number, at = read_varint(m, at, row.length)
        else:
            number, row, at = read_number(m, step, at, end)
        if at > end:
            break
        if likely(row.action == Action.WORD):
            words[row.argument] = number
        elif row.action == Action.SPLIT_FLAG:
            words[row.argument + 1] = words[row.argument] & number
            words[row.argument] &= ~number
        else:
            words[row.argument] = at
            words[row.argument + 1], at = read_span(m, row.action, number, at, end)
            if at > end:
                break
        step = row.next
    return at


@inlined
def words_for(bits: int) -> int:
    return (bits + 63) >> 6


@native
def copy_bits(m: Ref, at: int, size: int, buffer: Ref, to: int) -> None:
    """Copy bits into whole words from `buffer[to]`, padding the last with zeros."""
    for word in range(words_for(size)):
        source = at + 64 * word
        buffer[to + word] = peek(m, source) & _LOW_HALF | peek(m, source + 32) << 32
    if size & 63:
        buffer[to + (size >> 6)] &= (1 << (size & 63)) - 1


@native
def append_bits(m: Ref, at: int, size: int, buffer: Ref) -> int:
    """Append bits to a buffer that has room for them. Return where they start, in bytes."""
    start = buffer.used
    copy_bits(m, at, size, buffer, start)
    buffer.used += words_for(size)
    return 8 * start
