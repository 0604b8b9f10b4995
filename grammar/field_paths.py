"""Field paths: which fields a block writes, as a list of operations on one running path.

The path starts as [-1]. Each operation is a Huffman code, then the operands of its steps, and
yields the path that it leaves. The spec has the operations; this module has what the steps mean.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from construct import Construct, RepeatUntil, Subconstruct

from grammar.errors import BadLayout, DoesNotFit, Malformed, OverLimit, suggestion
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.composites import PrefixCode
from grammar.vocabulary.expressions import as_codec, evaluate, syntax
from grammar.vocabulary.field_codecs import Codecs
from grammar.vocabulary.huffman import huffman_codes
from grammar.vocabulary.integers import Constant, require_integer
from grammar.vocabulary.spec import Row
from grammar.vocabulary.stream import BitReader, BitWriter

Path = tuple[int, ...]
START: Path = (-1,)


class Verb(StrEnum):
    """What one step of a field-path operation does."""

    ADD = "add"  # to the last component
    ADD_TO_PARENT = "add_to_parent"  # to the last but one
    ADD_TO_EACH = "add_to_each"  # an operand for every component, from the first
    PUSH = "push"  # a new last component
    COUNT = "count"  # how many `push_counted` will push
    PUSH_COUNTED = "push_counted"
    POP = "pop"  # drop this many components
    KEEP = "keep"  # drop all but this many
    END = "end"  # of the list


_WITH_OPERAND = frozenset(Verb) - {Verb.END}


class Step(NamedTuple):
    verb: Verb
    operand: Codec


@dataclass(frozen=True)
class Operation:
    """A field-path operation: its Huffman code and its steps."""

    name: str
    code: str
    steps: tuple[Step, ...] = field(repr=False)
    row: Row = field(repr=False, compare=False)

    @property
    def ends(self) -> bool:
        return self.steps[0].verb is Verb.END

    def apply(self, start: Path, operand: Callable[[Step, list[int]], int], limit: int) -> Path:
        """Run the steps on a path, asking `operand` for each number that they need."""
        path, count = list(start), 0
        for step in self.steps:
            match step.verb:
                case Verb.ADD:
                    path[-1] += operand(step, path)
                case Verb.ADD_TO_PARENT:
                    _check_depth(len(path) - 1, limit)
                    path[-2] += operand(step, path)
                case Verb.ADD_TO_EACH:
                    for level in range(len(path)):
                        path[level] += operand(step, path[: level + 1])
                case Verb.COUNT:
                    count = operand(step, path)
                case Verb.PUSH | Verb.PUSH_COUNTED:
                    for _ in range(1 if step.verb is Verb.PUSH else count):
                        path.append(operand(step, path))
                        OverLimit.check(len(path), limit, "path_depth", "a field path is {} deep")
                case Verb.POP | Verb.KEEP:
                    number = operand(step, path)
                    depth = number if step.verb is Verb.KEEP else len(path) - number
                    _check_depth(depth, len(path))
                    del path[depth:]
        return tuple(path)

    def operands_for(self, start: Path, goal: Path) -> tuple[Any, ...] | None:
        """Return the raw operands that lead from `start` to `goal`, or None if there are none."""
        pushes = sum(step.verb is Verb.PUSH for step in self.steps)
        raws = []

        def operand(step: Step, path: list[int]) -> int:
            codec = step.operand
            number = (
                codec.value
                if isinstance(codec, Constant)
                else _needed_operand(step.verb, path, goal, pushes)
            )
            raws.append(codec.from_value(number))
            return number

        try:
            return tuple(raws) if self.apply(start, operand, len(start + goal)) == goal else None
        except (DoesNotFit, Malformed, IndexError):
            return None


def _needed_operand(verb: Verb, path: list[int], goal: Path, pushes: int) -> int:
    """Return the operand that takes `path` toward `goal`. The operation has `pushes` pushes."""
    match verb:
        case Verb.PUSH | Verb.PUSH_COUNTED:
            return goal[len(path)]
        case Verb.COUNT:
            return len(goal) - pushes - len(path)
        case Verb.POP:
            return len(path) - (len(goal) - pushes)
        case Verb.KEEP:
            return len(goal) - pushes
    level = len(path) - (2 if verb is Verb.ADD_TO_PARENT else 1)
    return goal[level] - path[level]


def _check_depth(depth: int, limit: int) -> None:
    if not 1 <= depth <= limit:
        raise Malformed("a field path has an impossible depth")


def operations(codecs: Codecs) -> list[Operation]:
    rows = sorted(codecs.spec["field_path"].items(), key=lambda item: item[1]["number"])
    codes = huffman_codes([row["weight"] for _, row in rows])
    made = [
        Operation(name, code, tuple(_steps(row, codecs)), row)
        for (name, row), code in zip(rows, codes, strict=True)
    ]
    if len(made) < 2 or not any(operation.ends for operation in made):
        raise BadLayout("[field_path] needs an operation that is end(), and at least one other")
    return made


def _steps(row: Row, codecs: Codecs) -> Iterator[Step]:
    with row.blamed():
        calls = syntax(row["steps"])
        is_counted = False
        for call in calls:
            match call:
                case ast.Call(ast.Name(Verb.PUSH_COUNTED)) if not is_counted:
                    raise BadLayout("push_counted() needs a count() before it")
                case ast.Call(ast.Name("end"), [], []) if len(calls) == 1:
                    yield Step(Verb.END, Constant(0))
                case ast.Call(ast.Name(verb), [argument], []) if verb in _WITH_OPERAND:
                    is_counted |= verb == Verb.COUNT
                    operand = as_codec(evaluate(argument, codecs.names()))
                    yield Step(Verb(verb), require_integer(operand, f"{verb}()"))
                case _:
                    text = ast.unparse(call)
                    near = suggestion(text.partition("(")[0], [verb.value for verb in Verb])
                    raise BadLayout(f"{text!r} is not a step such as add(1), or end() alone.{near}")


class Move(NamedTuple):
    """An operation with its raw operands, and the path that it leads to."""

    operation: Operation
    operands: tuple[Any, ...]
    path: Path


class PathOperation(Construct):
    """The layout of one operation. It reads the running path from the context, and updates it."""

    def __init__(self, choices: Sequence[Operation], depth_limit: int) -> None:
        super().__init__()
        self._by_code = {operation.code: operation for operation in choices}
        self._code = PrefixCode(list(self._by_code))
        self._depth_limit = depth_limit

    def _parse(self, stream: BitReader, context: Any, path: str) -> Move:
        operation, raws = self._by_code[self._code.read(stream)], []

        def read(step: Step, _: list[int]) -> int:
            raws.append(step.operand.read(stream))
            return int(step.operand.to_value(raws[-1]))

        context["_path"] = operation.apply(context["_path"], read, self._depth_limit)
        return Move(operation, tuple(raws), context["_path"])

    def _build(self, obj: Move, stream: BitWriter, context: Any, path: str) -> Move:
        raws = iter(obj.operands)

        def write(step: Step, _: list[int]) -> int:
            step.operand.write(raw := next(raws), stream)
            return int(step.operand.to_value(raw))

        self._code.write(obj.operation.code, stream)
        context["_path"] = obj.operation.apply(context["_path"], write, self._depth_limit)
        return obj


class FieldPaths(Subconstruct):
    """A list of operations, up to the one that ends it.

    It parses to paths, or if raw to `Move`s.
    """

    def __init__(self, codecs: Codecs) -> None:
        self.operations = operations(codecs)
        self.depth_limit = codecs.spec["limits"]["path_depth"]["value"]
        operation = PathOperation(self.operations, self.depth_limit)
        super().__init__(RepeatUntil(self._is_last, operation))
        self._most_paths = codecs.spec["limits"]["block_fields"]["value"]
        self._end = next(operation for operation in self.operations if operation.ends)
        self._preferred = sorted(
            (operation for operation in self.operations if not operation.ends),
            key=lambda operation: operation.row.get("rank", len(self.operations)),
        )
        self.move = lru_cache(maxsize=1 << 16)(self._move)

    def _is_last(self, move: Move, moves: Sequence[Move], _: Any) -> bool:
        if not (ends := move.operation.ends):
            OverLimit.check(len(moves), self._most_paths, "block_fields", "a block has {} fields")
        return ends

    def _move(self, start: Path, goal: Path) -> Move:
        """Choose an operation as the game does: the first by rank that fits and is allowed."""
        shared = min(len(start), len(goal)) - 1
        facts = {"step": goal[shared] - start[shared], "pushed": max(goal[len(start) :], default=0)}
        for operation in self._preferred:
            if (operands := operation.operands_for(start, goal)) is not None:
                with operation.row.blamed():
                    if evaluate(operation.row.get("when", "True"), facts):
                        return Move(operation, operands, goal)
        raise DoesNotFit(f"no field-path operation leads from {list(start)} to {list(goal)}")

    def write_move(self, start: Path, goal: Path | None, stream: BitWriter) -> None:
        """Write a single operation. With no goal, write the one that ends the list."""
        move = Move(self._end, (), start) if goal is None else self.move(start, goal)
        self.subcon.subcon._build(move, stream, {"_path": start}, "")

    def _parse(self, stream: BitReader, context: Any, path: str) -> list[Any]:
        context["_path"] = START
        *moves, _ = self.subcon._parsereport(stream, context, path)
        return moves if stream.raw else [move.path for move in moves]

    def _build(self, obj: Sequence[Any], stream: BitWriter, context: Any, path: str) -> list[Move]:
        moves, at = [], START
        for item in obj:
            moves.append(item if isinstance(item, Move) else self.move(at, tuple(item)))
            at = moves[-1].path
        context["_path"] = START
        self.subcon._build([*moves, Move(self._end, (), at)], stream, context, path)
        return moves
