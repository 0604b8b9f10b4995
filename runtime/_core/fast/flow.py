"""Lowering, part one: from grammars to a flow of single reads, forks and actions.

Each function takes what comes after its construct (`then`, None at the end), and returns the flow
that starts with the construct.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from construct import Construct, IfThenElse, Pass, Renamed, Struct, Switch, evaluate

from grammar.entities import Command
from grammar.errors import BadLayout, GrammarError, OutOfBits
from grammar.field_paths import Operation, Verb
from grammar.vocabulary.codec import Codec, Converted
from grammar.vocabulary.composites import Blob, Choice, Seq, String, UnitVector
from grammar.vocabulary.floats import Scale
from grammar.vocabulary.integers import Constant, Sum, UInt, Varint
from grammar.vocabulary.stream import BitReader
from grammar.vocabulary.structures import Flagged, Tag
from runtime._core.engine.batch import Op
from runtime._core.fast.kernel.layout import ANY_DEPTH, PEEK_BITS, Action, Operand

_WIDEST_READ = 32
_MOST_BITS_FUSED = 4


@dataclass(eq=False)
class Read:
    operand: Operand
    width: int
    factor: int
    then: "Flow"


@dataclass(eq=False)
class Add:
    amount: int
    then: "Flow"


@dataclass(eq=False)
class Fork:
    """On the next bit."""

    zero: "Flow"
    one: "Flow"


@dataclass(eq=False)
class Act:
    action: Action
    argument: "int | Scale | Flow"
    then: "Flow"


Flow = Read | Add | Fork | Act | None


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
    match codec:
        case _ if codec.is_integer:
            return number(codec, Act(Action.WORD, register, then))
        case Choice():
            return fork({code: value(w, then, register) for code, w in codec.branches.items()})
        case Scale():
            return number(codec.inner, Act(Action.SCALE, codec, then))
        case Converted():
            return value(codec.inner, then, register)
        case Seq():
            for member in reversed(codec.members):
                then = value(member, then)
            return then
        case UnitVector():
            return value(codec.xy, number(codec.negative, Act(Action.UNIT_Z, 0, then)))
        case String():
            return Act(Action.STRING, register, then)
        case Blob():
            action = Action.BYTES if codec.unit == 8 else Action.BITS
            return number(codec.length, Act(action, register, then))
    raise BadLayout(f"{codec.text} cannot be lowered")


def path_operations(operations: Sequence[Operation]) -> Flow:
    return fork({operation.code: _path_steps(operation.steps) for operation in operations})


def _path_steps(steps: Sequence[tuple[Verb, Codec]]) -> Flow:
    """The commonest pairs of steps are fused, to take one row."""
    match steps:
        case [(Verb.KEEP, Constant(value=1)), (Verb.ADD, amount), *rest]:
            return number(amount, Act(Action.ADD, 1, _path_steps(rest)))
        case [(Verb.ADD, amount), (Verb.PUSH, pushed), *rest] if amounts := _few_values(amount):
            then = _path_steps(rest)
            return fork({c: number(pushed, Act(Action.PUSH, n, then)) for c, n in amounts.items()})
        case [(Verb.ADD_TO_EACH | Verb.PUSH_COUNTED as verb, operand), *rest]:
            return Act(Action[verb.name], value(operand), _path_steps(rest))
        case [(verb, operand), *rest]:
            argument = ANY_DEPTH if verb is Verb.ADD else 0
            return number(operand, Act(Action[verb.name], argument, _path_steps(rest)))
    return None


def _few_values(codec: Codec) -> dict[str, int]:
    """All its values by their bits, if they are few and small. Otherwise nothing."""
    try:
        values = dict(_spellings(codec, _MOST_BITS_FUSED))
    except OutOfBits:
        return {}
    return values if all(abs(one) <= ANY_DEPTH for one in values.values()) else {}


Tags = Mapping[str, Any]


def structure(layout: Construct, registers: Mapping[str, int], carried: Mapping[str, int]) -> Flow:
    """Members go to the register of their name. A `carried` one is multiplied by its factor and
    added to the next, so that one row can read both. `If` and `Switch` vanish: each value of a tag
    gets its own copy of what follows it."""

    def lower(item: Construct, name: str, tags: Tags, then: Callable[[Tags], Flow]) -> Flow:
        register = registers.get(name, 0)
        match item:
            case Renamed():
                return lower(item.subcon, item.name, tags, then)
            case Struct():
                return members(item.subcons, {}, lambda _: then(tags))
            case IfThenElse():
                chosen = item.thensubcon if evaluate(item.condfunc, tags) else item.elsesubcon
                return lower(chosen, name, tags, then)
            case Switch():
                return lower(
                    item.cases.get(evaluate(item.keyfunc, tags), item.default), name, tags, then
                )
            case Tag():
                rests = {code: (tag, then({**tags, name: tag})) for code, tag in _tags(item)}
                return fork(
                    {code: _note(tag, register, rest) for code, (tag, rest) in rests.items()}
                )
            case Flagged():
                split = Add(item.mask, Act(Action.SPLIT_FLAG, register, then(tags)))
                return value(item.subcon, split, register)
            case Codec() if name in carried:
                return number(item, then(tags), carried[name])
            case Codec():
                return value(item, then(tags), register)
            case _ if item is Pass:
                return then(tags)
        raise BadLayout(f"{item} cannot be lowered")

    def members(items: Sequence[Construct], tags: Tags, then: Callable[[Tags], Flow]) -> Flow:
        if not items:
            return then(tags)
        return lower(items[0], "", tags, lambda known: members(items[1:], known, then))

    return lower(layout, "", {}, lambda _: None)


def _note(tag: Any, register: int, then: Flow) -> Flow:
    if register == 0:
        return then
    return Add(
        Op[tag.name] if isinstance(tag, Command) else int(tag), Act(Action.WORD, register, then)
    )


def _tags(tag: Tag) -> list[tuple[str, Any]]:
    try:
        return list(_spellings(tag, PEEK_BITS))
    except OutOfBits:
        raise BadLayout(
            f"{tag.subcon.text} is over {PEEK_BITS} bits long, too long for a tag"
        ) from None


def _spellings(layout: Construct, most_bits: int, code: str = "") -> Iterator[tuple[str, Any]]:
    """Every run of bits that the layout accepts, found by letting it parse them."""
    try:
        data = int(code[::-1] or "0", 2).to_bytes(1, "little")
        yield code, layout.parse_stream(BitReader(data, len(code)))
    except OutOfBits:
        if len(code) == most_bits:
            raise
        for bit in "01":
            yield from _spellings(layout, most_bits, code + bit)
    except GrammarError:
        return
