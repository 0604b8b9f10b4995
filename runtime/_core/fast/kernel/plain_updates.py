"""The kernel's loop over plain updates, which only write numbers that no watch logs.

Their paths are resolved to cells as they are read. An update mostly writes the same fields as the
entity's last one did, so each entity keeps the bits of those paths, and their cells. If the same
bits come again, only the values are read. Anything that moves or clears the entity's words empties
its cache.

This loop reports no fault. It stops before any entry that is not plain and sound, and `entities`
decodes that one in full.
"""

from runtime._core.engine.batch import Op
from runtime._core.fast.kernel.blocks import rare_path_step, read_numbers, scaled
from runtime._core.fast.kernel.layout import (
    COMMAND_BITS,
    DONE,
    HEADER_BITS,
    LENGTH,
    LENGTH_BITS,
    MAX_CACHED_FIELDS,
    MAX_PLAIN_FIELDS,
    PEEK_BITS,
    START,
    Action,
    Lone,
    Mark,
    Shape,
    SlotState,
    Status,
)
from runtime._core.fast.kernel.native import Ref, inlined, likely, native
from runtime._core.fast.kernel.regions import enter
from runtime._core.fast.kernel.steps import STOPPED, WORD_BITS, peek, read_number, read_varint

_PARTIAL = -1  # as `cached_count`: the values that no one looks at are left unread
_MOST_CELLS = 1 << 32
_HEADERS, _SIZE_BITS, _LARGEST_SHORTCUT = 1 << LENGTH_BITS, 4, (1 << 12) - 1


@inlined
def _cache_of(index: int) -> int:
    return MAX_PLAIN_FIELDS + index * MAX_CACHED_FIELDS


@inlined
def _child(m: Ref, first: int, stride: int, base: int, position: int) -> tuple[Ref, int]:
    """Return the node and cell of a struct's field, or with a `stride` of a vector's element."""
    if likely(stride == 0):
        node = m.nodes[first + position]
        return node, base + node.offset
    return m.nodes[first], base + position * stride


@inlined
def _parent(m: Ref, slot: Ref, depth: int) -> tuple[int, int, int, int]:
    """Find what holds the running path: its `first`, `stride`, base cell and count of children.

    The count is 0 if the entity has no such struct or vector yet.
    """
    root = m.nodes[slot.root]
    first, stride, base, count = root.first, 0, 0, root.count
    for level in range(1, depth):
        if not likely(0 <= m.paths[level] < count):
            return 0, 0, 0, 0
        node, base = _child(m, first, stride, base, m.paths[level])
        if node.shape == Shape.POINTER and m.heap[slot.start + base + LENGTH] != 0:
            node, base = enter(m, slot, node, base, m.heap[slot.start + base + LENGTH] - 1)
        first, stride, count = node.first, 0, node.count
        if node.shape != Shape.STRUCT:
            if not likely(node.shape == Shape.VECTOR and node.stride != 0):
                return 0, 0, 0, 0
            count, stride = m.heap[slot.start + base + LENGTH], node.stride
            base = m.heap[slot.start + base + START]
    return first, stride, base, count


@inlined
def _watches_of(m: Ref, slot: Ref, position: int) -> int:
    """Return the mask of the watches that may want something in one of the class's own fields."""
    known = m.watch_nodes[slot.watch_node]
    if not 0 <= position < known.count:
        return known.mask
    return m.watch_nodes[max(m.watch_children[known.first + position], 0)].mask


@native
def _resolve_paths(m: Ref, slot: Ref, index: int, start: int, end: int) -> int:
    """Read a block's paths into the first `cached_fields`, and cache them if they fit.

    Return the position after them, or STOPPED if the update is not plain.
    """
    paths, watch_mask, at, step = m.paths, m.entity_masks[index], start, m.path_step
    first, stride, base, count = _parent(m, slot, 1)
    depth, position, found, resolved, wanted = 1, -1, 0, 0, 0
    slot.cached_length = 0
    if watch_mask & m.on_every_update or slot.used > _MOST_CELLS:
        return STOPPED
    while likely(at <= end):
        number, row, at = read_number(m, step, at, end)
        if likely((row.action == Action.ADD) & (row.argument >= depth)):
            position += number
        elif likely(row.action == Action.END):
            break
        elif likely(at <= end):
            paths[depth] = position
            if row.action == Action.ADD:
                depth = row.argument
                position = paths[depth] + number
            elif likely(row.action == Action.PUSH and depth < m.path_depth):
                paths[depth], depth, position = position + row.argument, depth + 1, number
            else:
                depth, at = rare_path_step(m, row, number, 0, depth, at, end)
                position, m.status = paths[depth], Status.OK
            first, stride, base, count = _parent(m, slot, depth)
        step = row.next
        if likely(step == DONE):
            if likely(resolved == found and found < MAX_PLAIN_FIELDS - 1 and 0 <= position < count):
                node, cell = _child(m, first, stride, base, position)
                if likely(node.shape <= Shape.NUMBERS):
                    field, resolved = m.cached_fields[found], found + 1
                    field.cell, field.step, m.marks[slot.start + cell] = cell, node.step, Mark.SET
            step, found = m.path_step, found + 1
            if watch_mask:
                watches = _watches_of(m, slot, position if depth == 1 else paths[1])
                if watches & m.on_update:
                    return STOPPED
                wanted = found if watches else wanted
    wanted = wanted if m.is_skipping else found
    if resolved < wanted or found > m.block_fields or at > end:
        return STOPPED
    m.cached_fields[wanted].step = DONE
    slot.cached_count = found if wanted == found else _PARTIAL
    if at - start <= WORD_BITS and wanted < MAX_CACHED_FIELDS:
        slot.cached_length, slot.cached_mask = at - start, (1 << at - start) - 1
        slot.cached_bits = peek(m, start) & slot.cached_mask
        for number in range(wanted + 1):
            field, source = m.cached_fields[_cache_of(index) + number], m.cached_fields[number]
            field.cell, field.step = source.cell, source.step
    return at


@inlined
def _read_block(m: Ref, slot: Ref, index: int, at: int, end: int) -> int:
    if likely(slot.cached_length != 0 and peek(m, at) & slot.cached_mask == slot.cached_bits):
        at, number = at + slot.cached_length, _cache_of(index)
    else:
        at, number = _resolve_paths(m, slot, index, at, end), 0
    while likely(at <= end):
        field, number = m.cached_fields[number], number + 1
        if field.step == DONE:
            break
        row = m.rows[field.step >> PEEK_BITS]
        if likely(row.lone == Lone.BITS):
            word, at = peek(m, at) & row.mask, at + row.length
        elif likely(row.lone == Lone.VARINT):
            word, at = read_varint(m, at, row.length)
        else:
            at = read_numbers(m, field.step, slot.start + field.cell, at, end)
            continue
        m.heap[slot.start + field.cell] = (
            scaled(m, row, word) if row.action == Action.SCALE else word
        )
    return at


@native
def _learn(m: Ref, is_header: bool, at: int, end: int) -> int:
    """Read a plain update's gap or length by its steps, and keep a shortcut if it is short.

    Return `number << 32 | bits taken`, or -1 for anything else.
    """
    number, row, after = read_number(m, m.shortcut_step if is_header else m.length_step, at, end)
    if is_header:
        if number & (1 << COMMAND_BITS) - 1 != Op.UPDATE or row.next != DONE:
            return -1
        number >>= COMMAND_BITS
    if after > end or not 0 <= number < 1 << 31:
        return -1
    first, bits = (_HEADERS, HEADER_BITS) if is_header else (0, LENGTH_BITS)
    if after - at <= bits and number <= _LARGEST_SHORTCUT:
        m.shortcuts[first + (peek(m, at) & (1 << bits) - 1)] = number << _SIZE_BITS | after - at
    return number << 32 | after - at


@inlined
def _read_short(m: Ref, is_header: bool, at: int, end: int) -> tuple[int, int]:
    """Return a plain update's gap or length, which is never negative, and the position after it."""
    first, bits = (_HEADERS, HEADER_BITS) if is_header else (0, LENGTH_BITS)
    known = m.shortcuts[first + (peek(m, at) & (1 << bits) - 1)]
    if likely(known != 0):
        return known >> _SIZE_BITS, at + (known & (1 << _SIZE_BITS) - 1)
    known = _learn(m, is_header, at, end)
    return (known >> 32, at + (known & 0xFFFFFFFF)) if known >= 0 else (0, STOPPED)


@inlined
def _read_updates(m: Ref, has_lengths: bool, is_skipping: bool, end: int) -> None:
    at, index, left, length_at = m.entity_at, m.last_index, m.entities_left, m.length_at
    lengths_end = m.registers.serialized_entities + m.registers.serialized_entities_size
    while left > 0:
        gap, start = _read_short(m, True, at, end)
        stop, next_length_at, next_index = end, length_at, index + gap
        if has_lengths:
            stated, next_length_at = _read_short(m, False, length_at, lengths_end)
            stop = start + stated
            if not likely(next_length_at <= lengths_end):
                break
        if not likely(max(start, stop) <= end and 0 <= next_index < m.index_bound):
            break
        slot = m.slots[next_index]
        if not likely(slot.state == SlotState.ACTIVE):
            break
        if not (is_skipping and slot.skippable):
            after = _read_block(m, slot, next_index, start, stop)
            if is_skipping and slot.cached_count == _PARTIAL:
                if not likely(after < stop):
                    break
            elif likely(after == stop if has_lengths else after <= stop):
                m.updated, m.fields_written = m.updated + 1, m.fields_written + slot.cached_count
                stop = after
            else:
                break
        at, index, left, length_at = stop, next_index, left - 1, next_length_at
    m.entity_at, m.last_index, m.entities_left, m.length_at = at, index, left, length_at


@native
def read_plain_updates(m: Ref, header_step: int, end: int) -> int:
    """Apply the message's next entries while they are plain updates. Return how many there were."""
    if m.shortcut_step != header_step:
        m.shortcut_step = header_step
        for bits in range(1 << HEADER_BITS):
            m.shortcuts[_HEADERS + bits] = 0
        m.work_until_yield -= 1 << HEADER_BITS
    left = m.entities_left
    # Each call is compiled to a loop of its own, without the tests that its constants settle.
    if m.check_lengths and m.registers.serialized_entities_size:
        if m.is_skipping:
            _read_updates(m, True, True, end)
        else:
            _read_updates(m, True, False, end)
    elif not m.is_skipping:
        _read_updates(m, False, False, end)
    return left - m.entities_left
