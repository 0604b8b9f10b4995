"""The kernel's reading of field blocks: the paths, and then a value for each."""

import math

import numpy as np

from grammar.pointers import pointer_size
from runtime._core.fast.kernel.batch_log import child_watch_node, is_watched, log_write
from runtime._core.fast.kernel.layout import DONE, LENGTH, START, Action, Mark, Shape, Status
from runtime._core.fast.kernel.native import (
    Ref,
    float_to_word,
    inlined,
    likely,
    native,
    word_to_float,
)
from runtime._core.fast.kernel.regions import copy_region, enter, reserve, resize
from runtime._core.fast.kernel.steps import (
    STOPPED,
    charge_work,
    copy_bits,
    fail,
    has_room,
    read_number,
    read_span,
    words_for,
)
from runtime._core.state.problems import Problem

_pointer_size = inlined(pointer_size)


@native
def _repeat(m: Ref, step: int, first: int, last: int, at: int, end: int) -> int:
    """Add an operand to each of these entries of `paths`."""
    for entry in range(first, last):
        number, _, at = read_number(m, step, at, end)
        if at > end:
            break
        m.paths[entry] += number
    return at


@native
def rare_path_step(
    m: Ref, row: Ref, number: int, here: int, depth: int, at: int, end: int
) -> tuple[int, int]:
    """Run an uncommon field-path step. Return the new depth and position."""
    last = here + depth
    if row.action == Action.POP and 0 <= number < depth:
        return depth - number, at
    if row.action == Action.KEEP and 1 <= number <= depth:
        return number, at
    if row.action == Action.ADD_TO_PARENT and depth > 1:
        m.paths[last - 1] += number
        return depth, at
    if row.action == Action.ADD_TO_EACH:
        return depth, _repeat(m, row.argument, here + 1, last + 1, at, end)
    if row.action == Action.COUNT:
        m.pushes = max(number, 0)
        return depth, at
    if row.action == Action.PUSH_COUNTED and m.pushes <= m.path_depth - depth:
        for level in range(1, m.pushes + 1):
            m.paths[last + level] = 0
        return depth + m.pushes, _repeat(m, row.argument, last + 1, last + m.pushes + 1, at, end)
    is_push = row.action == Action.PUSH or row.action == Action.PUSH_COUNTED
    return depth, fail(m, Problem.PATH_TOO_DEEP if is_push else Problem.IMPOSSIBLE_DEPTH)


@native
def _stop_paths(m: Ref, found: int) -> int:
    """Stop reading paths. If there are too many, fail instead of growing the buffer."""
    if found > m.block_fields:
        m.status, m.problem = Status.FAILED, Problem.TOO_MANY_FIELDS
    return STOPPED


@native
def read_paths(m: Ref, at: int, end: int) -> int:
    """Read a block's field paths into `m.paths`. The running path follows the last, at `here`."""
    paths, step = m.paths, m.path_step
    here, depth, found = 0, 1, 0
    paths[1] = -1
    while likely(at <= end):
        number, row, at = read_number(m, step, at, end)
        if likely(row.action == Action.ADD):
            depth = min(depth, row.argument)
            paths[here + depth] += number
        elif likely(row.action == Action.END):
            paths.used, m.path_count = here, found
            if not likely(found <= m.block_fields):
                at = _stop_paths(m, found)
            break
        elif likely(row.action == Action.PUSH and depth < m.path_depth):
            paths[here + depth] += row.argument
            depth += 1
            paths[here + depth] = number
        elif at <= end:
            depth, at = rare_path_step(m, row, number, here, depth, at, end)
        step = row.next
        if likely(step == DONE):
            if not has_room(m, paths, here + depth + m.path_depth + 3):
                return _stop_paths(m, found)
            after = here + depth + 1
            paths[here], paths[after + 1], paths[after + 2] = (
                depth,
                paths[here + 1],
                paths[here + 2],
            )
            for level in range(3, depth + 1):
                paths[after + level] = paths[here + level]
            here, step, found = after, m.path_step, found + 1
    return at


@inlined
def scaled(m: Ref, row: Ref, number: int) -> int:
    scale = m.scales[row.argument]
    return float_to_word(scale.low + scale.span * (np.float32(np.float64(number)) * scale.step))


@inlined
def _unit_z(m: Ref, to: int, is_negative: int) -> int:
    x = np.float64(word_to_float(m.heap[to - 2]))
    y = np.float64(word_to_float(m.heap[to - 1]))
    rest = 1.0 - x * x - y * y
    z = np.float32(math.sqrt(rest) if rest > 0 else 0.0)
    return float_to_word(-z if is_negative else z)


@inlined
def read_numbers(m: Ref, step: int, to: int, at: int, end: int) -> int:
    """Read a value's numbers into the heap, from the word `to` on."""
    while True:
        number, row, at = read_number(m, step, at, end)
        if row.action == Action.SCALE:
            number = scaled(m, row, number)
        elif not likely(row.action != Action.UNIT_Z):
            number = _unit_z(m, to, number)
        m.heap[to] = number
        if likely(row.next == DONE):
            return at
        if at > end:
            return at
        to, step = to + 1, row.next


@inlined
def _has_written_inside(m: Ref) -> bool:
    """Return whether an earlier path of the block lies under the current one."""
    paths, here, depth = m.paths, 0, m.paths[m.path]
    while here < m.path:
        level = 1
        while level <= min(depth, paths[here]) and paths[here + level] == paths[m.path + level]:
            level += 1
        if level > depth:
            return True
        here += 1 + paths[here]
    return False


@native
def _back_up(m: Ref, slot: Ref) -> bool:
    """Copy the entity before a container loses contents that this update has written to.

    An entry is run again after a request to Python. Without the copy, the second run would meet
    other pointer variants than the first, and so other codecs.
    """
    if m.class_id >= 0 or (m.backup_of == m.index and m.backup_in == m.entity_messages):
        return True
    if slot.alternate_in == m.entity_messages or (
        charge_work(m, m.path) and _has_written_inside(m)
    ):
        if not copy_region(m, m.backup, slot):
            return False
        m.backup_of, m.backup_in = m.index, m.entity_messages
    return bool(m.status == Status.OK)


@native
def _read_container(m: Ref, slot: Ref, node: Ref, cell: int, at: int, end: int) -> int:
    """Read the value at the path of a string, a vector or a pointer."""
    if node.step == DONE:
        return fail(m, Problem.NO_SUCH_FIELD)
    number, row, at = read_number(m, node.step, at, end)
    if at > end:
        return at
    if node.shape == Shape.TEXT:
        size, after = read_span(m, row.action, number, at, end)
        if after <= end and size >> 3 > m.string_bytes:
            return fail(m, Problem.STRING_TOO_LONG)
        if after > end or not reserve(m, slot, cell, words_for(size)):
            return STOPPED
        text = slot.start + cell
        copy_bits(m, at, size, m.heap, slot.start + m.heap[text + START])
        m.heap[text + LENGTH], m.marks[text] = size >> 3, Mark.SET
        return after
    if node.shape == Shape.POINTER:
        number = _pointer_size(number)
        if not 0 <= number <= node.count:
            return fail(m, Problem.NO_SUCH_VARIANT)
    elif not 0 <= number <= m.vector_length:
        return fail(m, Problem.VECTOR_TOO_LONG)
    old = m.heap[slot.start + cell + LENGTH]
    is_loss = number < old or (node.shape == Shape.POINTER and number > old > 0)
    if is_loss and not _back_up(m, slot):
        return STOPPED
    return at if resize(m, slot, node, cell, number) else STOPPED


@native
def read_values(m: Ref, slot: Ref, root: int, watch_node: int, mask: int, at: int, end: int) -> int:
    """Read a value for each of `m.paths`. With a `watch_node`, log those that `mask` watches."""
    paths, here, last = m.paths, 0, m.paths.used
    first_field, field_count = m.nodes[root].first, m.nodes[root].count
    while likely(at <= end) and here < last:
        m.path, position, after = here, paths[here + 1], here + 1 + paths[here]
        if not likely(0 <= position < field_count):
            return fail(m, Problem.NO_SUCH_FIELD)
        node = m.nodes[first_field + position]
        cell, field = node.offset, child_watch_node(m, watch_node, position) if watch_node else 0
        for level in range(here + 2, after):
            position = paths[level]
            if node.shape == Shape.POINTER:
                is_there = likely(m.heap[slot.start + cell + LENGTH] != 0)
                if not (is_there or resize(m, slot, node, cell, 1)):
                    return STOPPED
                variant = m.heap[slot.start + cell + LENGTH] - 1
                node, cell = enter(m, slot, node, cell, variant)
                field = child_watch_node(m, field, variant) if field else 0
            if node.shape == Shape.VECTOR:
                if not 0 <= position < m.vector_length:
                    return fail(m, Problem.VECTOR_TOO_LONG)
                is_new = position >= m.heap[slot.start + cell + LENGTH]
                if is_new and not resize(m, slot, node, cell, position + 1):
                    return STOPPED
            elif not likely(node.shape == Shape.STRUCT and 0 <= position < node.count):
                return fail(m, Problem.NO_SUCH_FIELD)
            node, cell = enter(m, slot, node, cell, position)
            field = child_watch_node(m, field, position) if field else 0
        if likely(node.shape <= Shape.NUMBERS):
            m.marks[slot.start + cell] = Mark.SET
            at = read_numbers(m, node.step, slot.start + cell, at, end)
        else:
            slot.cached_length = 0
            at = _read_container(m, slot, node, cell, at, end)
        if not likely(at <= end):
            return at
        if watch_node:
            if node.shape < Shape.STRUCT and is_watched(m, field, mask):
                log_write(m, slot, node, cell, field, mask)
            if m.status != Status.OK:
                return STOPPED
        here = after
    m.path = -1
    return at


@native
def read_block(m: Ref, slot: Ref, root: int, watch_node: int, mask: int, at: int, end: int) -> int:
    return read_values(m, slot, root, watch_node, mask, read_paths(m, at, end), end)


@inlined
def wanted_paths(m: Ref, watch_node: int, mask: int) -> int:
    """Return the end, in `m.paths`, of the last path that the watches in `mask` may want."""
    here, wanted, known = 0, 0, m.watch_nodes[watch_node]
    while here < m.paths.used:
        position = m.paths[here + 1]
        here += 1 + m.paths[here]
        if not 0 <= position < known.count or is_watched(
            m, max(m.watch_children[known.first + position], 0), mask
        ):
            wanted = here
    return wanted
