"""Lowering of declared structures: records, messages, string-table entries and the entity stream.

The kernel reads a structure's members into registers of the same names, in whatever order the
grammar has them, and passes over members that it has no use for. What it cannot run is refused
here, by the names of the structure and the member.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import product, zip_longest
from typing import Any, NamedTuple

from construct import (
    Construct,
    Default,
    IfThenElse,
    Pass,
    Renamed,
    Struct,
    Subconstruct,
    Switch,
)

from grammar.entities import Command
from grammar.errors import BadLayout, OutOfBits
from grammar.vocabulary.codec import Codec, Converted
from grammar.vocabulary.composites import Blob, String
from grammar.vocabulary.members import Scope, chosen_branch
from grammar.vocabulary.structures import Flagged, Tag
from runtime._core.engine.batch import Op
from runtime._core.fast.flow import (
    Add,
    Flow,
    Fork,
    Read,
    RunAction,
    bit_patterns,
    fork,
    number,
    value,
)
from runtime._core.fast.kernel.layout import COMMAND_BITS, PEEK_BITS, REGISTER, Action, Operand

_INTEGER, _BYTES, _TAG, _FLAGGED = "an integer", "a string or a blob", "a Tag", "a Flagged number"


class Need(NamedTuple):
    """A member that the kernel uses."""

    kind: str
    when: tuple[str, Any] | None = None
    """The tag, and its value, under which the member must be present. None for always."""
    is_optional: bool = False
    """Whether the kernel sets it to 0 before it reads the structure."""


class Structure(NamedTuple):
    """What the kernel needs of one structure of the grammar."""

    name: str
    needs: Mapping[str, Need]
    fused: Mapping[str, int] = {}
    """Members that are multiplied by these factors and summed, so that one row can read them all.
    The sum is the structure's first number. Any that come too late for it go to their registers."""
    is_byte_aligned: bool = False


RECORD = Structure(
    "record",
    {"command": Need(_FLAGGED), "tick": Need(_INTEGER), "payload": Need(_BYTES)},
    is_byte_aligned=True,
)
MESSAGE = Structure("message", {"id": Need(_INTEGER), "payload": Need(_BYTES)})
TABLE_ENTRY = Structure(
    "table_entry",
    {
        "gap": Need(_INTEGER),
        "has_key": Need(_TAG),
        "from_history": Need(_TAG, ("has_key", True)),
        "slot": Need(_INTEGER, ("from_history", True)),
        "shared": Need(_INTEGER, ("from_history", True)),
        "suffix": Need(_BYTES, ("has_key", True)),
        "has_value": Need(_TAG),
        "packed": Need(_TAG, ("has_value", True)),
        "data": Need(_BYTES, ("has_value", True)),
    },
)
ENTITY_HEADER = Structure(
    "entity_header",
    {
        "gap": Need(_INTEGER),
        "command": Need(_TAG),
        "class_id": Need(_INTEGER, ("command", Command.CREATE)),
        "serial": Need(_INTEGER, ("command", Command.CREATE)),
        "no_block": Need(_TAG, is_optional=True),
        "active": Need(_TAG, is_optional=True),
    },
    fused={"gap": 1 << COMMAND_BITS, "command": 1},
)


def refusal(structure: str, member: str, reason: str) -> BadLayout:
    return BadLayout(
        f"the fast engine cannot run the member {member!r} of the grammar's {structure}: {reason}."
        ' engine="reference" interprets the grammar as it is'
    )


class _Branch(NamedTuple):
    """What has been read on one way through a structure."""

    members: Scope
    """The value of each tag, and None for every other member."""
    is_summing: bool
    """Whether the sum of the fused members is still open."""
    lacks_action: bool = False
    """Whether the latest member was read without one. The kernel reads on until it meets one."""

    def with_member(self, name: str, tag: Any, lacks_action: bool) -> "_Branch":
        return _Branch(Scope({**self.members, name: tag}), self.is_summing, lacks_action)


_Rest = Callable[[_Branch], Flow]


def lower(layout: Construct, structure: Structure) -> Flow:
    """Lower a structure. `If` and `Switch` vanish: each value of a tag gets a flow of its own."""
    lowering = _Lowering(structure)
    return lowering.member(layout, "", _Branch(Scope(), bool(structure.fused)), lowering.end)


class _Lowering:
    def __init__(self, structure: Structure) -> None:
        self._structure = structure

    def member(self, item: Construct, name: str, branch: _Branch, rest: _Rest) -> Flow:
        match item:
            case Renamed():
                return self.member(item.subcon, item.name, branch, rest)
            case Default():
                return self.member(item.subcon, name, branch, rest)
            case Struct():
                return self._members(item.subcons, branch, rest)
            case IfThenElse() | Switch():
                return self.member(self._chosen(item, name, branch), name, branch, rest)
            case _ if item is Pass:
                return rest(branch)
        return self._leaf(item, name, branch, rest)

    def end(self, branch: _Branch) -> Flow:
        for name, need in self._structure.needs.items():
            applies = need.when is None or branch.members.get(need.when[0]) == need.when[1]
            if applies and not need.is_optional and name not in branch.members:
                raise self._refusal(name, "it is missing")
        return RunAction(Action.WORD, 0, None) if branch.lacks_action else None

    def _members(self, items: list[Construct], branch: _Branch, rest: _Rest) -> Flow:
        if not items:
            return rest(branch)
        return self.member(items[0], "", branch, lambda on: self._members(items[1:], on, rest))

    def _chosen(self, item: Construct, name: str, branch: _Branch) -> Construct:
        tags = Scope({key: tag for key, tag in branch.members.items() if tag is not None})
        try:
            return chosen_branch(item, tags)
        except (KeyError, AttributeError):
            raise self._refusal(name, "its condition may only test an earlier Tag") from None

    def _leaf(self, item: Construct, name: str, branch: _Branch, rest: _Rest) -> Flow:
        need = self._structure.needs.get(name)
        while need is None and isinstance(item, Converted):  # only its length matters
            item = item.inner
        if (kind := _kind(item)) is None or (need and kind != need.kind):
            wanted = need.kind if need else f"{_INTEGER}, a float, {_TAG}, {_BYTES}"
            raise self._refusal(name, f"it must be {wanted}")
        if need and name in branch.members:
            raise self._refusal(name, "it occurs twice")
        if self._structure.is_byte_aligned and not _is_whole_bytes(item):
            raise self._refusal(name, "it must take whole bytes")

        tags = self._tags(item, name) if kind == _TAG else {}
        if need and need.is_optional and tags == {"": False}:
            need = None
        factor = self._structure.fused.get(name) if branch.is_summing else None
        if need is None and kind in (_INTEGER, _TAG):
            factor = 0
        if factor is None and branch.is_summing:
            closed = branch._replace(is_summing=False)
            return RunAction(Action.WORD, 0, self._leaf(item, name, closed, rest))

        register, is_open = REGISTER[name] if need else 0, factor is not None
        if kind == _TAG:
            branches: dict[str, Flow] = {}
            for code, tag in tags.items():
                then = rest(branch.with_member(name, tag, is_open))
                if factor is None:
                    branches[code] = Add(_tag_number(tag), RunAction(Action.WORD, register, then))
                else:
                    branches[code] = Add(factor * _tag_number(tag), then) if factor else then
            return fork(branches)
        then = rest(branch.with_member(name, None, is_open))
        if kind == _FLAGGED:
            split = Add(item.mask, RunAction(Action.SPLIT_FLAG, register, then))
            return value(item.subcon, split, register)
        if factor is None:
            return value(item, then, register)
        return number(item, then, factor)

    def _tags(self, tag: Tag, name: str) -> dict[str, Any]:
        try:
            return dict(bit_patterns(tag, PEEK_BITS))
        except OutOfBits:
            raise self._refusal(name, f"a Tag may take {PEEK_BITS} bits at most") from None

    def _refusal(self, name: str, reason: str) -> BadLayout:
        return refusal(self._structure.name, name, reason)


def _kind(item: Construct) -> str | None:
    match item:
        case Tag():
            return _TAG
        case Flagged():
            return _FLAGGED
        case String() | Blob():
            return _BYTES
        case Codec() if item.is_integer:
            return _INTEGER
    return None


def _tag_number(tag: Any) -> int:
    return Op[tag.name] if isinstance(tag, Command) else int(tag)


def _is_whole_bytes(item: Construct) -> bool:
    @cache
    def lengths(flow: Flow) -> frozenset[int]:
        """Return the lengths in bits, modulo 8, that a flow can have."""
        match flow:
            case None:
                return frozenset({0})
            case Fork():
                return frozenset((n + 1) % 8 for n in lengths(flow.zero) | lengths(flow.one))
            case Read(operand=Operand.INVALID):
                return frozenset()
            case Read(operand=Operand.BITS):
                return frozenset((n + flow.width) % 8 for n in lengths(flow.then))
            case RunAction(action=Action.BITS):
                return frozenset(range(8))
        return lengths(flow.then)

    return lengths(value(item.subcon if isinstance(item, Subconstruct) else item)) == {0}


class StreamParts(NamedTuple):
    """The parts of the entity stream that the kernel has steps for."""

    header: Construct
    deletion_count: Codec
    deletion_gap: Codec


def stream_parts(stream: Struct) -> StreamParts:
    """Take the entity stream apart. The kernel's loop has its outline built in, so check that."""
    _require_members(stream, "entity_stream", "entries", "deletions")
    entry = stream.entries.subcon.subcon
    _require_members(entry, "entity_stream", "header", "block")
    block = entry.block.subcon
    for command, no_block in product(Command, (False, True)):
        expected = command is Command.CREATE or (command is Command.UPDATE and not no_block)
        header = {"command": command, "no_block": no_block}
        if not isinstance(block, IfThenElse) or block.condfunc({"header": header}) != expected:
            raise refusal("entity_stream", "block", "only creates and updates may have one")
    _require_members(block.thensubcon, "field_block", "paths", "writes")

    deletions = stream.deletions.subcon
    for is_delta in (False, True):
        context = {"_params": {"legacy_is_delta": is_delta}}
        if not isinstance(deletions, IfThenElse) or deletions.condfunc(context) != is_delta:
            raise refusal("entity_stream", "deletions", "they must follow deltas, and only those")
    integers = list(_integers(deletions.thensubcon))
    if len(integers) != 2 or None in integers:
        raise refusal("entity_stream", "deletions", "they must be a count, and that many gaps")
    return StreamParts(entry.header.subcon.subcon, *filter(None, integers))


def _require_members(layout: Struct, structure: str, *names: str) -> None:
    for member, name in zip_longest(layout.subcons, names):
        if member is None or member.name != name:
            reason = f"the members must be {' and '.join(names)}, in that order"
            raise refusal(structure, name if member is None else member.name, reason)


def _integers(item: Construct) -> Iterator[Codec | None]:
    """Yield the integers in a layout in order, and None for any other value."""
    if isinstance(item, Codec):
        yield item if item.is_integer else None
    elif isinstance(item, Subconstruct):
        yield from _integers(item.subcon)
    else:
        for member in getattr(item, "subcons", [None]):
            yield from _integers(member) if member else [None]
