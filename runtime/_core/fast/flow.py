"""The first stage of lowering: from codecs to a flow graph of reads, forks and actions.

Each function takes what comes after its codec (`then`, None at the end), and returns the flow that
starts with the codec. `structures` does the same for structures.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from construct import Construct

from grammar.errors import BadLayout, GrammarError, OutOfBits
from grammar.field_paths import Operation, Verb
from grammar.vocabulary.codec import Codec, Converted
from grammar.vocabulary.composites import Blob, Choice, Seq, String, UnitVector
from grammar.vocabulary.floats import Scale
from grammar.vocabulary.integers import Constant, Sum, UInt, Varint
from grammar.vocabulary.stream import BitReader
from runtime._core.fast.kernel.layout import ANY_DEPTH, Action, Operand

_WIDEST_READ = 32
_MOST_BITS_FUSED = 4


@dataclass(eq=False)
class Read:
    """Reads an operand, and adds it times `factor` to the running number."""

    operand: Operand
    width: int
    factor: int
    then: "Flow"


@dataclass(eq=False)
class Add:
    """Adds a constant to the running number."""

    amount: int
    then: "Flow"


@dataclass(eq=False)
class Fork:
    """Branches on the next bit."""

    zero: "Flow"
    one: "Flow"


@dataclass(eq=False)
class RunAction:
    """Does something with the running number, and resets it."""

    action: Action
    argument: "int | Scale | Flow"
    then: "Flow"


Flow = Read | Add | Fork | RunAction | None


def fork(branches: Mapping[str, Flow]) -> Flow:
    if not branches:
        return Read(Operand.INVALID, 0, 0, None)
    if "" in branches:
        return branches[""]
    halves = ({code[1:]: f for code, f in branches.items() if code[0] == bit} for bit in "01")
    return Fork(*map(fork, halves))


def number(codec: Codec, then: Flow, factor: int = 1) -> Flow:
    """Add an integer to the running number."""
    match codec:
        case Constant():
            return Add(factor * codec.value, then)
        case UInt():
            if codec.width > _WIDEST_READ:
                then = Read(Operand.BITS, codec.width - _WIDEST_READ, factor << _WIDEST_READ, then)
            return Read(Operand.BITS, min(codec.width, _WIDEST_READ), factor, then)
        case Varint():
            return Read(
                Operand.ZIGZAG if codec.zigzag else Operand.VARINT, codec.width, factor, then
            )
        case Sum():
            then = Add(factor * codec.constant, then)
            for inner, term in reversed(codec.terms):
                then = number(term, then, factor * inner)
            return then
        case Choice():
            return fork({code: number(w, then, factor) for code, w in codec.branches.items()})
    raise BadLayout(f"{codec.text} cannot be lowered as a number")


def value(codec: Codec, then: Flow = None, register: int = 0) -> Flow:
    """Lower a codec of any kind."""
    match codec:
        case _ if codec.is_integer:
            return number(codec, RunAction(Action.WORD, register, then))
        case Choice():
            return fork({code: value(w, then, register) for code, w in codec.branches.items()})
        case Scale():
            return number(codec.inner, RunAction(Action.SCALE, codec, then))
        case Converted():
            return value(codec.inner, then, register)
        case Seq():
            for member in reversed(codec.members):
                then = value(member, then)
            return then
        case UnitVector():
            return value(codec.xy, number(codec.negative, RunAction(Action.UNIT_Z, 0, then)))
        case String():
            return RunAction(Action.STRING, register, then)
        case Blob():
            action = Action.BYTES if codec.unit == 8 else Action.BITS
            return number(codec.length, RunAction(action, register, then))
    raise BadLayout(f"{codec.text} cannot be lowered")


def path_operations(operations: Sequence[Operation]) -> Flow:
    return fork({operation.code: _path_steps(operation.steps) for operation in operations})


def _path_steps(steps: Sequence[tuple[Verb, Codec]]) -> Flow:
    """Lower a field-path operation's steps. The commonest pairs are fused into one row."""
    match steps:
        case [(Verb.KEEP, Constant(value=1)), (Verb.ADD, amount), *rest]:
            return number(amount, RunAction(Action.ADD, 1, _path_steps(rest)))
        case [(Verb.ADD, amount), (Verb.PUSH, pushed), *rest] if amounts := _few_values(amount):
            then = _path_steps(rest)
            return fork(
                {c: number(pushed, RunAction(Action.PUSH, n, then)) for c, n in amounts.items()}
            )
        case [(Verb.ADD_TO_EACH | Verb.PUSH_COUNTED as verb, operand), *rest]:
            return RunAction(Action[verb.name], value(operand), _path_steps(rest))
        case [(verb, operand), *rest]:
            argument = ANY_DEPTH if verb is Verb.ADD else 0
            return number(operand, RunAction(Action[verb.name], argument, _path_steps(rest)))
    return None


def _few_values(codec: Codec) -> dict[str, int]:
    """Return a codec's values by their bits, if they are few and small. Otherwise return none."""
    try:
        values = dict(bit_patterns(codec, _MOST_BITS_FUSED))
    except OutOfBits:
        return {}
    return values if all(abs(one) <= ANY_DEPTH for one in values.values()) else {}


def bit_patterns(layout: Construct, most_bits: int, code: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every run of bits that the layout accepts, with its value, by trying them all."""
    try:
        data = int(code[::-1] or "0", 2).to_bytes(1, "little")
        yield code, layout.parse_stream(BitReader(data, len(code)))
    except OutOfBits:
        if len(code) == most_bits:
            raise
        for bit in "01":
            yield from bit_patterns(layout, most_bits, code + bit)
    except GrammarError:
        return
