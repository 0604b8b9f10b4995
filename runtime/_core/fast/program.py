"""The second stage of lowering: from flows to the rows that the kernel interprets.

An edit of a spec or a grammar changes rows, never the kernel's code.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from construct import Construct

from grammar.replay import Grammar
from grammar.vocabulary.codec import Codec, Kind
from grammar.vocabulary.floats import Scale
from grammar.vocabulary.integers import wrap
from runtime._core.fast import flow
from runtime._core.fast.flow import Add, Flow, Fork, Read, RunAction
from runtime._core.fast.kernel.layout import DONE, PEEK_BITS, ROW, Action, Lone, Operand
from runtime._core.fast.machine import Machine
from runtime._core.fast.structures import Structure, lower

_LONE = {
    (Operand.BITS, Action.WORD): Lone.BITS,
    (Operand.BITS, Action.SCALE): Lone.SCALED_BITS,
    (Operand.VARINT, Action.WORD): Lone.VARINT,
    (Operand.VARINT, Action.BYTES): Lone.VARINT,
    (Operand.ZIGZAG, Action.WORD): Lone.ZIGZAG,
}
_MOST_ROWS_KEPT = 1 << 15
_lowered: WeakKeyDictionary[Grammar, tuple[Any, ...]] = WeakKeyDictionary()


class Program:
    """The rows of one machine. It starts from what earlier passes lowered of the same grammar."""

    def __init__(self, machine: Machine, grammar: Grammar) -> None:
        self._rows, self._scales, self._grammar = machine.rows, machine.scales, grammar
        rows, scales, named = _lowered.get(grammar) or (np.zeros(1, ROW), [], {})  # row 0 is DONE
        self._rows.append(rows)
        self._scales.append(scales)
        self._named: dict[Hashable, int] = dict(named)
        self._steps: dict[Flow, int] = {None: DONE}

    @property
    def contents(self) -> tuple[np.ndarray, ...]:
        """Views of the rows and the scales."""
        return self._rows.contents, self._scales.contents

    def starts_with(self, contents: tuple[np.ndarray, ...]) -> bool:
        """Return whether the steps of a program with these contents mean the same here."""
        pairs = zip(self.contents, contents, strict=True)
        return all(own.tobytes().startswith(other.tobytes()) for own, other in pairs)

    def step_for(self, name: Hashable, lower: Callable[[], Flow]) -> int:
        if name not in self._named:
            self._named[name] = self._step(lower())
            if self._rows.used < _MOST_ROWS_KEPT:  # views will do: rows are only ever appended
                _lowered[self._grammar] = (*self.contents, {**self._named})
        return self._named[name]

    def value_step(self, codec: Codec) -> int:
        return self.step_for(codec.text, lambda: flow.value(codec))

    def structure_step(self, layout: Construct, structure: Structure) -> int:
        return self.step_for(layout, lambda: lower(layout, structure))

    def _step(self, start: Flow) -> int:
        if start not in self._steps:
            outcomes = list(_outcomes(start, 0, 0, 0))
            width = max(used for _, used, _, _ in outcomes)
            rows: list[tuple[int, ...]] = [()] * (1 << width)
            for bits, used, addend, rest in outcomes:
                rows[bits :: 1 << used] = [self._row(used, addend, rest)] * (1 << width - used)
            self._steps[start] = self._rows.append(rows) << PEEK_BITS | (1 << width) - 1
        return self._steps[start]

    def _row(self, skip: int, addend: int, rest: Flow) -> tuple[int, ...]:
        """Make a row of one read, the additions after it and one action, as far as the flow has
        them.
        """
        read = Read(Operand.BITS, 0, 0, rest)
        if isinstance(rest, Read):
            read, rest = rest, rest.then
        while isinstance(rest, Add):
            addend, rest = addend + rest.amount, rest.then
        action, argument = Action.MORE, 0
        if isinstance(rest, RunAction):
            action, argument, rest = rest.action, self._argument(rest), rest.then
        is_bits = read.operand is Operand.BITS
        lone = Lone.NO
        if (skip, addend, read.factor, rest) == (0, 0, 1, None):
            lone = _LONE.get((read.operand, action), Lone.NO)
        return (
            wrap(read.factor, Kind.INT),
            wrap(addend, Kind.INT),
            (1 << read.width) - 1 if is_bits else 0,
            self._step(rest),
            argument,
            skip,
            read.width + skip * is_bits,
            read.operand,
            action,
            lone,
        )

    def _argument(self, act: RunAction) -> int:
        if isinstance(act.argument, Scale):
            return self._scales.append([(act.argument.step, act.argument.span, act.argument.low)])
        return act.argument if isinstance(act.argument, int) else self._step(act.argument)


def _outcomes(at: Flow, bits: int, used: int, addend: int) -> Iterator[tuple[int, int, int, Flow]]:
    """Run a flow on every value of the peeked bits, for as long as they tell what happens."""
    if isinstance(at, Add):
        yield from _outcomes(at.then, bits, used, addend + at.amount)
    elif isinstance(at, Fork) and used < PEEK_BITS:
        yield from _outcomes(at.zero, bits, used + 1, addend)
        yield from _outcomes(at.one, bits | 1 << used, used + 1, addend)
    elif isinstance(at, Read) and _saves_a_row(at) and used + at.width <= PEEK_BITS:
        for number in range(1 << at.width):
            rest = at.then, bits | number << used, used + at.width, addend + number * at.factor
            yield from _outcomes(*rest)
    else:
        yield bits, used, addend, at


def _saves_a_row(read: Read) -> bool:
    """Return whether to fold a read into the peeked bits. A row has only one operand."""
    after = read.then
    while isinstance(after, Add):
        after = after.then
    return read.operand is Operand.BITS and isinstance(after, Read | Fork)
