"""The kernel's loop over plain updates, which only write numbers whose writes no watch logs.

Their paths are resolved to cells as they are read. An update mostly writes the same fields as the
entity's last one did, so each entity keeps the bits of those paths, and their cells. If the same
bits come again, only the values are read. Anything that moves or clears the entity's words empties
its cache.

This loop reports no fault. It stops before any entry that is not plain and sound, and `entities`
decodes that one in full.
"""

from runtime._core.engine.batch import Op
from runtime._core.fast.kernel.batch_log import log_event
from runtime._core.fast.kernel.blocks import rare_path_step, read_numbers, scaled
from runtime._core.fast.kernel.layout import (
    COMMAND_BITS,
    DONE,
    HEADER_BITS,
    LENGTH,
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
from runtime._core.fast.kernel.native import Ref, inlined, is_below, likely, move, native
from runtime._core.fast.kernel.regions import enter
from runtime._core.fast.kernel.steps import (
    STOPPED,
    WORD_BITS,
    peek,
    read_number,
    read_varint,
    unzigzag,
)

_PARTIAL = -1  # as `cached_count`: the values that no one looks at are left unread
_MOST_CELLS = 1 << 32
_LENGTH_WIDTH = 32  # blocks whose lengths are any other codec than such a varint are not plain
_SIZE_BITS, _LARGEST_SHORTCUT = 4, (1 << 12) - 1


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
def _watched(m: Ref, watch_node: int, watches: int, position: int) -> tuple[int, int]:
    """Return a child's watch node and mask. Without a node yet, it has its parent's mask."""
    known = m.watch_nodes[watch_node]
    if not (watches and is_below(position, known.count)):
        return 0, watches
    child = max(m.watch_children[known.first + position], 0)
    return child, m.watch_nodes[child].mask


@inlined
def _parent(m: Ref, slot: Ref, watches: int, depth: int) -> tuple[int, int, int, int, int, int]:
    """Find what holds the running path: its `first`, `stride`, base cell and count of children,
    and its watch node and mask. The count is 0 if the entity has no such struct or vector yet.
    """
    root, watch_node = m.nodes[slot.root], slot.watch_node
    first, stride, base, count = root.first, 0, 0, root.count
    for level in range(1, depth):
        if not likely(is_below(m.paths[level], count)):
            return 0, 0, 0, 0, 0, 0
        node, base = _child(m, first, stride, base, m.paths[level])
        watch_node, watches = _watched(m, watch_node, watches, m.paths[level])
        if node.shape == Shape.POINTER and m.heap[slot.start + base + LENGTH] != 0:
            variant = m.heap[slot.start + base + LENGTH] - 1
            node, base = enter(m, slot, node, base, variant)
            watch_node, watches = _watched(m, watch_node, watches, variant)
        first, stride, count = node.first, 0, node.count
        if node.shape != Shape.STRUCT:
            if not likely(node.shape == Shape.VECTOR and node.stride != 0):
                return 0, 0, 0, 0, 0, 0
            count, stride = m.heap[slot.start + base + LENGTH], node.stride
            base = m.heap[slot.start + base + START]
    return first, stride, base, count, watch_node, watches


@inlined
def _list_fields(m: Ref, slot: Ref, watch_mask: int, at: int, end: int) -> tuple[int, int, int]:
    """Read a block's paths into the first `cached_fields`.

    Return how many there are, how many of them must be decoded, and the position after them. That
    is STOPPED if the update is not plain.

    The fields up to the last watched one are `wanted`. The first path that leads to no number is
    `unresolved`. If it comes after those, a skipping pass can still read the update here.
    """
    paths, step, region = m.paths, m.path_step, slot.start
    first, stride, base, count, watch_node, watches = _parent(m, slot, watch_mask, 1)
    depth, position, found, wanted, unresolved = 1, -1, 0, 0, MAX_PLAIN_FIELDS
    while likely(at <= end):
        number, row, at = read_number(m, step, at, end)
        if likely(row.action == Action.ADD and row.argument >= depth):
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
            first, stride, base, count, watch_node, watches = _parent(m, slot, watch_mask, depth)
        step = row.next
        if likely(step == DONE):
            if not likely(found < MAX_PLAIN_FIELDS - 1):
                return 0, 0, STOPPED
            is_number = is_below(position, count)
            if likely(is_number):
                node, cell = _child(m, first, stride, base, position)
                is_number = node.shape <= Shape.NUMBERS
            if likely(is_number):
                field = m.cached_fields[found]
                field.cell, field.step = cell, node.step
                if likely(found < unresolved):  # or else the cell may yet move
                    m.marks[region + cell] = Mark.SET
                _, own = _watched(m, watch_node, watches, position)
            else:
                # It may be a pointer, which says how to read on whether or not it is watched.
                unresolved, top = min(unresolved, found), position if depth == 1 else paths[1]
                _, own = _watched(m, slot.watch_node, watch_mask, top)
            step, found = m.path_step, found + 1
            if own & m.on_update:
                return 0, 0, STOPPED
            wanted = found if own else wanted
    wanted = wanted if m.is_skipping and not watch_mask & m.on_every_update else found
    return found, wanted, at if wanted <= unresolved and found <= m.block_fields else STOPPED


@native
def _resolve_paths(m: Ref, slot: Ref, index: int, start: int, end: int) -> int:
    """List a block's fields, and cache them if they fit. Return the position after their paths."""
    watch_mask, slot.cached_length = m.entity_masks[index], 0
    if watch_mask & m.on_every_update & m.on_trigger or slot.used > _MOST_CELLS:
        return STOPPED
    if watch_mask:  # the other call is compiled without the watches
        found, wanted, at = _list_fields(m, slot, watch_mask, start, end)
    else:
        found, wanted, at = _list_fields(m, slot, 0, start, end)
    if at > end:
        return at
    m.cached_fields[wanted].step = DONE
    slot.cached_count = found if wanted == found else _PARTIAL
    if at - start <= WORD_BITS and wanted < MAX_CACHED_FIELDS:
        slot.cached_length, slot.cached_mask = at - start, (1 << at - start) - 1
        slot.cached_bits = peek(m, start) & slot.cached_mask
        move(m.cached_fields, _cache_of(index), 0, MAX_CACHED_FIELDS)
    return at


@inlined
def _read_block(m: Ref, slot: Ref, index: int, at: int, end: int) -> int:
    if likely(slot.cached_length != 0 and peek(m, at) & slot.cached_mask == slot.cached_bits):
        at, number = at + slot.cached_length, _cache_of(index)
    else:
        at, number = _resolve_paths(m, slot, index, at, end), 0
    region = slot.start
    while likely(at <= end):
        field, number = m.cached_fields[number], number + 1
        if field.step == DONE:
            break
        row, to = m.rows[field.step >> PEEK_BITS], region + field.cell
        if likely(row.lone == Lone.BITS):
            m.heap[to], at = peek(m, at) & row.mask, at + row.length
        elif likely(row.lone == Lone.SCALED_BITS):
            m.heap[to], at = scaled(m, row, peek(m, at) & row.mask), at + row.length
        elif likely(row.lone != Lone.NO):
            word, at = read_varint(m, at, row.length)
            m.heap[to] = unzigzag(word) if row.lone == Lone.ZIGZAG else word
        else:
            at = read_numbers(m, field.step, to, at, end)
    return at


@native
def _learn_header(m: Ref, at: int, end: int) -> int:
    """Read a plain update's header by its steps, and keep a shortcut if it is short.

    Return `gap << 32 | bits taken`, or -1 for any other header.
    """
    number, row, after = read_number(m, m.shortcut_step, at, end)
    gap, command = number >> COMMAND_BITS, number & (1 << COMMAND_BITS) - 1
    if command != Op.UPDATE or row.next != DONE or after > end or not 0 <= gap < 1 << 31:
        return -1
    if after - at <= HEADER_BITS and gap <= _LARGEST_SHORTCUT:
        m.shortcuts[peek(m, at) & (1 << HEADER_BITS) - 1] = gap << _SIZE_BITS | after - at
    return gap << 32 | after - at


@inlined
def _read_header(m: Ref, at: int, end: int) -> tuple[int, int]:
    """Return a plain update's gap, which is never negative, and the position after its header."""
    known = m.shortcuts[peek(m, at) & (1 << HEADER_BITS) - 1]
    if likely(known != 0):
        return known >> _SIZE_BITS, at + (known & (1 << _SIZE_BITS) - 1)
    known = _learn_header(m, at, end)
    return (known >> 32, at + (known & 0xFFFFFFFF)) if known >= 0 else (0, STOPPED)


@inlined
def _log_update(m: Ref, slot: Ref, index: int) -> bool:
    if not m.entity_masks[index] & m.on_every_update:
        return True
    return log_event(m, Op.UPDATE, index, slot.serial, slot.watch_node, m.on_every_update)


@inlined
def _read_updates(m: Ref, has_lengths: bool, is_skipping: bool, is_logged: bool, end: int) -> None:
    at, index, left, length_at = m.entity_at, m.last_index, m.entities_left, m.length_at
    lengths_end = m.registers.serialized_entities + m.registers.serialized_entities_size
    while left > 0:
        gap, start = _read_header(m, at, end)
        stop, next_length_at, next_index = end, length_at, index + gap
        if has_lengths:
            stated, next_length_at = read_varint(m, length_at, _LENGTH_WIDTH)
            stop = start + stated
        if not likely(
            (stop if has_lengths else start) <= end
            and (next_length_at <= lengths_end or not has_lengths)
            and is_below(next_index, m.index_bound)
        ):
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
                if is_logged and not _log_update(m, slot, next_index):
                    break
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
            m.shortcuts[bits] = 0
        m.work_until_yield -= 1 << HEADER_BITS
    left, length = m.entities_left, m.rows[m.length_step >> PEEK_BITS]
    has_lengths = m.check_lengths != 0 and m.registers.serialized_entities_size != 0
    if has_lengths and (length.lone != Lone.VARINT or length.length != _LENGTH_WIDTH):
        return 0
    # Each call is compiled to a loop of its own, without the tests that its constants settle.
    if has_lengths and not m.on_every_update and m.is_skipping:
        _read_updates(m, True, True, False, end)
    elif has_lengths and not m.on_every_update:
        _read_updates(m, True, False, False, end)
    elif has_lengths or not m.is_skipping:
        _read_updates(m, has_lengths, m.is_skipping != 0, True, end)
    return left - m.entities_left
