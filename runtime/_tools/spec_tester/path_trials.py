"""Trials of field-path operations, in a class whose every field points to the class itself."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

from hypothesis import reject
from hypothesis import strategies as st

from grammar.errors import Malformed
from grammar.field_paths import Move, Operation, Path, Step, Verb
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.stream import build
from runtime._tools.spec_tester.strategies import fits, path_lists
from runtime._tools.spec_tester.target import Target
from runtime._tools.spec_tester.trial import Trial, expect

_CLASS = "Deep"
_FIELDS, _MOST_FIELDS, _DEEPEST, _ATTEMPTS = 72, 2048, 16, 8


def rising_paths(target: Target) -> Trial:
    """Any list of paths, with the operations that the encoder chooses."""
    run = partial(_round_trip, target, _FIELDS)
    return Trial("lists of paths", path_lists(_FIELDS - 1), run)


def forced_operation(target: Target, operation: Operation) -> Trial:
    """A path and then this operation, even if the encoder would always choose another."""
    least = sum(max(step.operand.bounds[0], 0) for step in operation.steps)
    width = min(_FIELDS + least, _MOST_FIELDS)
    cases, run = _moves(operation, width), partial(_round_trip, target, width)
    return Trial(f"the code {operation.code}", cases, run, show=_shown)


@st.composite
def _moves(draw: st.DrawFn, operation: Operation, width: int) -> list[Path | Move]:
    def operand(raws: list[Any], step: Step, path: list[int]) -> int:
        allowed = _allowed(step.verb, path, width)
        if not (numbers := [n for n in _operands(step.operand, width) if n in allowed]):
            raise Malformed("no operand keeps the path within the class")
        raws.append(step.operand.from_value(number := draw(st.sampled_from(numbers))))
        return number

    for _ in range(_ATTEMPTS):
        start = tuple(draw(st.lists(st.integers(0, 8), min_size=1, max_size=5)))
        raws: list[Any] = []
        with suppress(Malformed):
            goal = operation.apply(start, partial(operand, raws), _DEEPEST)
            return [start, Move(operation, tuple(raws), goal)]
    return reject()


@cache
def _operands(codec: Codec, width: int) -> list[int]:
    return [number for number in sorted(range(-width, width), key=abs) if fits(codec, number)]


def _allowed(verb: Verb, path: list[int], width: int) -> range:
    match verb:
        case Verb.PUSH | Verb.PUSH_COUNTED:
            return range(width)
        case Verb.COUNT | Verb.POP | Verb.KEEP:
            return range(6)
    component = path[-2 if verb is Verb.ADD_TO_PARENT else -1]
    return range(-component, width - component)


def _shown(case: Sequence[Any]) -> str:
    return f"from {list(case[0])} to {list(case[1].path)}"


def _round_trip(target: Target, width: int, case: Sequence[Path | Move]) -> None:
    """Send the block as a baseline, which is the one place where a script can give its own bits."""
    builder = target.builder()
    builder.declare_class(_CLASS, {f"f{number}": f"{_CLASS}*" for number in range(width)})
    classes = builder._world().classes
    block = {"paths": list(case), "writes": [1] * len(case)}
    grammar = target.game_spec.grammar
    classes.store_baseline(_CLASS, build(grammar.field_block, block, fields=classes.empty(_CLASS)))
    builder.create(_CLASS)
    paths = [one.path if isinstance(one, Move) else one for one in case]
    pointers = sorted({path[: depth + 1] for path in paths for depth in range(len(path))})
    for engine, replay in target.in_both_engines(builder.to_bytes()):
        fields = replay.state().entities[0]._typed_fields(shape=True)
        expect(engine, [field.path for field in fields if field.value], pointers)
