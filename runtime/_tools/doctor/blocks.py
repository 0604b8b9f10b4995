"""The reading of one field block, many times over and under changing choices of codecs.

Paths do not depend on codecs, so they are parsed once. Nothing is stored but what later paths need.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from grammar.errors import GrammarError, OutOfBits
from grammar.field_paths import Path
from grammar.pointers import pointer_size
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.integers import Varint
from grammar.vocabulary.members import split_at
from grammar.vocabulary.stream import BitReader
from runtime._core.schema.nodes import Leaf, Pointer
from runtime._core.schema.rules import split_type
from runtime._core.state.problems import Problem
from runtime._errors import ReplayError
from runtime._tools.doctor.layouts import FieldSlot, Kinds, Layouts, Variants
from runtime._tools.doctor.spec_keys import KINDS, Choices, SpecKey, leaf_of

NOTHING: frozenset[Any] = frozenset()


class ValueSpan(NamedTuple):
    """A value that was read, and where it lies. `end` is None if reading it failed."""

    block: "Block"
    slot: FieldSlot
    codec: Codec | None
    start: int
    end: int | None
    value: Any


class ReadResult(NamedTuple):
    """How the reading of a block or a message ended."""

    end: int
    problem: str | None
    blamed: frozenset[SpecKey]
    """The spec keys whose choices led to this result."""
    variants: Variants = NOTHING
    lacks_entity: bool = False
    """Whether the problem is an update for an entity that does not exist."""


@dataclass(eq=False)
class Block:
    """One field block of the replay."""

    class_name: str
    bits: BitReader
    start: int
    length: int | None = None
    """Its length as the replay states it. A baseline has none, and ends with its bytes."""
    entity: int | None = None
    """Its entity's index, or None for a baseline."""
    offset: int | None = None
    """Its record's offset, or None for a baseline."""
    variants: Variants = NOTHING
    baseline: "Block | None" = None
    """The baseline that is applied just before it."""
    paths: "tuple[list[Path], int] | str | None" = None
    """Its paths and the bit at which its values start, or else why they cannot be read."""
    plans: dict[tuple[Kinds, Variants], "_Plan"] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.bits.length if self.length is None else self.length

    def depends_on(self, spec_key: SpecKey) -> bool:
        """Return whether a spec key affects the block, as far as it has been read."""
        return any(spec_key in plan.rows or spec_key in plan.kinds for plan in self.plans.values())


class _Plan:
    def __init__(self, slots: list[FieldSlot]) -> None:
        self.slots = slots
        self.kinds = tuple(dict.fromkeys(kind for slot in slots for kind in slot.kinds))
        self.rows = frozenset(row for slot in slots for row in slot.rows)
        self.results: dict[object, ReadResult] = {}
        # A plain number and an empty vector are the same bits, so that kind cannot be to blame.
        self.deciding_kinds = frozenset(
            kind for slot in slots if _may_hold(slot) for kind in slot.kinds
        )
        self.stuck = None
        for slot in slots:
            if _is_polymorphic(slot):
                break
            if slot.codec is None:
                self.stuck = slot
                break


def _may_hold(slot: FieldSlot) -> bool:
    if not slot.kinds or slot.field is None:
        return False
    is_plain = slot.field.node is leaf_of(slot.field)
    return not is_plain or split_type(slot.field.declared_type).inner is not None


def _is_polymorphic(slot: FieldSlot) -> bool:
    return isinstance(slot.node, Pointer) and len(slot.node.variants) > 1


class OutOfBudget(Exception):
    """The search has read as many values as it may."""


class BlockReader:
    def __init__(self, layouts: Layouts, *, is_strict: bool = False) -> None:
        self.layouts, self.grammar = layouts, layouts.replay_reader.game_spec.grammar
        self._before_values, self._after_values = split_at(self.grammar.field_block, "writes")
        self.is_strict = is_strict
        """Whether to refuse a padded varint. The game writes none, and lost readers meet many."""
        self.budget_left: float = math.inf

    def read(
        self, block: Block, choices: Choices, value_spans: list[ValueSpan] | None = None
    ) -> ReadResult:
        """Read a block, adding each value to `value_spans`. Open choices can raise `Undecided`."""
        self.budget_left -= 4
        if self.budget_left < 0:
            raise OutOfBudget
        self.layouts.replay_reader.source.deadline.check()
        try:
            variants = block.variants
            if block.baseline and self.layouts.polymorphic_paths(self._struct(block)):
                if (first := self.read(block.baseline, choices)).problem:
                    return first
                variants = first.variants
            if isinstance(paths := self._paths(block), str):
                return ReadResult(block.start, paths, NOTHING)
            plan = self._plan(block, paths[0], choices, variants)
        except (GrammarError, ReplayError) as error:
            return ReadResult(block.start, str(error), NOTHING)
        for spec_key in plan.kinds:
            choices[spec_key]
        if plan.stuck and value_spans is None:
            return ReadResult(
                paths[1], str(Problem.NO_SUCH_FIELD.error()), frozenset(plan.stuck.kinds)
            )
        key = type(choices), frozenset(item for item in choices.items() if item[0] in plan.rows)
        if value_spans is not None or (result := plan.results.get(key)) is None:
            result = self._values(block, *paths, choices, variants, value_spans)
            if value_spans is None and not self.layouts.polymorphic_paths(self._struct(block)):
                plan.results[key] = result
        return result

    def slots(self, block: Block) -> list[FieldSlot]:
        """Return where a block's paths lead, under all choices that it has been read with."""
        return [slot for plan in block.plans.values() for slot in plan.slots]

    def _struct(self, block: Block) -> Any:
        return self.layouts.struct(block.class_name)

    def _paths(self, block: Block) -> tuple[list[Path], int] | str:
        if block.paths is None:
            block.bits.position = block.start
            try:
                paths = self._before_values.parse_stream(block.bits).paths
                block.paths = paths, block.bits.position
            except GrammarError as error:
                block.paths = wording(error)
            self.budget_left -= block.bits.position - block.start
        return block.paths

    def _plan(self, block: Block, paths: list[Path], choices: Choices, chosen: Variants) -> _Plan:
        kinds = frozenset(item for item in choices.items() if item[1] and item[0][0] == KINDS)
        if (plan := block.plans.get((kinds, chosen))) is None:
            struct, slot = self._struct(block), self.layouts.slot
            self.budget_left -= 2 * len(paths)
            slots = [slot(struct, path, kinds, chosen) for path in paths]
            plan = block.plans[kinds, chosen] = _Plan(slots)
        return plan

    def _values(
        self,
        block: Block,
        paths: list[Path],
        start: int,
        choices: Choices,
        variants: Variants,
        value_spans: list[ValueSpan] | None,
    ) -> ReadResult:
        plan, bits = self._plan(block, paths, choices, variants), block.bits
        chosen_rows = plan.rows.intersection(choices)
        blamed, problem, number, codec = set(plan.deciding_kinds), None, 0, None
        bits.position = at = start
        last = bits.length if block.length is None else block.start + block.length
        try:
            for number in range(len(paths)):
                slot, at = plan.slots[number], bits.position
                codec, is_leaf = slot.codec, type(slot.node) is Leaf
                if is_leaf and (slot.new or not chosen_rows.isdisjoint(slot.rows)):
                    blamed.update(slot.new, chosen_rows.intersection(slot.rows))
                    codec = self.layouts.slot_codec(slot, choices)
                if codec is None:
                    blamed.update(slot.kinds)
                    raise Problem.NO_SUCH_FIELD.error()
                raw = codec.read(bits)
                if type(codec) is Varint and raw[1] > 1 and self.is_strict and value_spans is None:
                    if not raw[0] >> 7 * (raw[1] - 1):
                        raise Problem.UNREADABLE.error()
                elif at > last and value_spans is None:
                    break
                if not is_leaf and (chosen := self._resized(slot, codec.to_value(raw))) is not None:
                    variants = frozenset({**dict(variants), slot.path: chosen}.items())
                    plan = self._plan(block, paths, choices, variants)
                    chosen_rows = plan.rows.intersection(choices)
                    blamed |= plan.deciding_kinds
                    for spec_key in plan.kinds:
                        choices[spec_key]
                if value_spans is not None:
                    value_spans.append(
                        ValueSpan(block, slot, codec, at, bits.position, codec.to_value(raw))
                    )
            if self._after_values.subcons:
                self._after_values.parse_stream(bits)
        except GrammarError as error:
            problem = wording(error)
            if value_spans is not None:
                value_spans.append(ValueSpan(block, plan.slots[number], codec, at, None, None))
        finally:
            self.budget_left -= number
        problem = problem or _wrong_end(block, bits.position)
        return ReadResult(bits.position, problem, frozenset(blamed), variants)

    def _resized(self, slot: FieldSlot, value: int) -> int | None:
        """Check what the path of a vector or a pointer holds. Returns a variant, if it chooses."""
        if not isinstance(slot.node, Pointer):
            if not 0 <= value <= self.layouts.length_limit:
                raise Problem.VECTOR_TOO_LONG.error()
        elif (size := pointer_size(value)) > len(slot.node.variants):
            raise Problem.NO_SUCH_VARIANT.error()
        elif _is_polymorphic(slot):
            return max(size - 1, 0)
        return None


def _wrong_end(block: Block, end: int) -> str | None:
    if block.entity is None and block.bits.length - end >= 8:
        return str(Problem.BASELINE_BITS_LEFT_OVER.error())
    if block.length not in (None, took := end - block.start):
        return f"the entity's fields take {took} bits, and the replay states {block.length}"
    return None


def wording(error: GrammarError) -> str:
    return str(Problem.UNREADABLE.error() if isinstance(error, OutOfBits) else error)
