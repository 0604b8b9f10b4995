"""The records that have failed so far, and the baselines, as test cases for the search."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from grammar.errors import GrammarError
from runtime._errors import ReplayError
from runtime._tools.doctor.blocks import Block, BlockReader, ValueSpan
from runtime._tools.doctor.findings import Failure
from runtime._tools.doctor.packets import (
    Baselines,
    EntityData,
    PacketContext,
    TestCase,
    entity_messages,
    live_entities,
    read,
)
from runtime._tools.doctor.spec_keys import KINDS, Choices, SpecKey
from runtime._tools.doctor.trials import Trial, engine_for, run

_BASELINES_PER_KEY = 8
_RECORDS_AHEAD = 40
LEAST_FAILURES_OF_A_CHANGE = 3


class FailedRead(NamedTuple):
    data: EntityData
    blocks: list[Block]
    """The blocks that were read, in order."""
    problem: str
    end: int


class FailedRecord:
    """The record at which a trial has failed, with what it refers to."""

    def __init__(self, evidence: "Evidence", trial: Trial, choices: Choices) -> None:
        assert trial.fault is not None
        self.trial, self.fault, self._reader = trial, trial.fault, evidence.reader
        self.choices = Choices(choices)
        self._offset, self._replay_reader = (
            trial.fault.offset or 0,
            self._reader.layouts.replay_reader,
        )
        run(before := engine_for(self._replay_reader, choices.changes), until_offset=self._offset)
        evidence.baselines.take(trial.engine)
        entities = live_entities(before, self._reader.layouts)
        self._context = PacketContext(trial.engine, entities, evidence.baselines)
        self._baselines = list(evidence.baselines.by_row.values())
        self.data = {trusts: list(self._entity_data(1, trusts)) for trusts in (True, False)}
        """Its entity messages, by whether the stated lengths are trusted."""

    def _entity_data(self, records: int, trusts_lengths: bool) -> Iterator[EntityData]:
        with suppress(GrammarError, ReplayError):
            for record in islice(self._replay_reader.records(self._offset), records):
                for message in entity_messages(self._replay_reader.game_spec, record):
                    yield EntityData(message, self._context, record.offset, trusts_lengths)

    def test_cases(self, trusts_lengths: bool) -> list[TestCase]:
        found: list[TestCase] = []
        for trusting, plain in zip(self.data[True], self.data[False], strict=True):
            if trusts_lengths and (blocks := trusting.separate_blocks()) is not None:
                found += [*blocks, *filter(None, (block.baseline for block in blocks))]
            else:
                found.append(plain)
        return found

    def failed_test_cases(self) -> list[TestCase]:
        if self.failing is None or not self.failing.blocks:
            return []
        last = self.failing.blocks[-1]
        return [last if last.entity is None or last.length is not None else self.failing.data]

    @cached_property
    def failing(self) -> FailedRead | None:
        """The read that fails, or None if the fault does not lie in entity data."""
        for data in self.data[True]:
            if (result := data.read(self._reader, self.choices)).problem:
                return FailedRead(data, data.latest, result.problem, result.end)
        return None

    def failure(self, mended: Choices | None = None) -> Failure:
        """Describe the failure.

        A wrong codec shows some way after its field, so only `mended` can tell which field it was.
        """
        failure = plain_failure(self.fault)
        if (failing := self.failing) is None or not failing.blocks:
            return failure
        blocks, failure.cause = failing.blocks, failing.problem
        differences = (self._first_difference(block, mended) for block in blocks) if mended else ()
        if (value_span := next(filter(None, differences), None)) is None:
            value_spans: list[ValueSpan] = []
            if not self._reader.read(blocks[-1], self.choices, value_spans).problem:
                return Failure(failure.cause, failure.offset, failure.tick, bit=failing.end)
            suspects = [
                value_span
                for value_span in value_spans
                if value_span.slot.new or value_span.end is None
            ]
            value_span = (
                suspects[0] if suspects else value_spans[0] if len(value_spans) == 1 else None
            )
        block = value_span.block if value_span else blocks[-1]
        later = blocks[blocks.index(block) :]
        failure.entity = next((b.entity for b in later if b.entity is not None), failure.entity)
        failure.class_name, failure.in_baseline = block.class_name, block.entity is None
        failure.field, failure.bit = (
            (value_span.slot.name, value_span.start) if value_span else (None, block.start)
        )
        failure.declared_type = (
            value_span.slot.field.declared_type if value_span and value_span.slot.field else None
        )
        return failure

    def _first_difference(self, block: Block, mended: Choices) -> ValueSpan | None:
        """Return the first value that takes other bits once mended."""
        before: list[ValueSpan] = []
        after: list[ValueSpan] = []
        if any(block.depends_on(spec_key) for spec_key in mended.changes):
            self._reader.read(block, self.choices, before)
            self._reader.read(block, mended, after)
        pairs = zip(before, after, strict=False)
        return next((new for old, new in pairs if old.end != new.end), None)

    def is_a_change(self) -> bool:
        """Return whether the format has changed. Damage strikes once, and a change recurs."""
        if self.failing is None:
            return False
        places, passed, blamed = set[int | None](), set[SpecKey](), set[SpecKey]()
        test_cases: list[TestCase] = [*self._baselines, *self._entity_data(_RECORDS_AHEAD, True)]
        for test_case in test_cases:
            result = read(self._reader, test_case, self.choices)
            new_names = {spec_key for spec_key in result.blamed if spec_key.section != KINDS}
            # An entity whose create was damaged is missing in every later record too.
            if result.problem and not result.lacks_entity:
                places.add(test_case.offset)
                blamed |= new_names
            elif result.problem is None:
                passed |= new_names
        return len(places) + (None in places) >= LEAST_FAILURES_OF_A_CHANGE or bool(blamed - passed)


def plain_failure(error: ReplayError) -> Failure:
    place: Any = error.offset, error.tick, error.entity, error.class_name, error.field
    return Failure(error.cause, *place)


class Evidence:
    def __init__(self, reader: BlockReader) -> None:
        self.reader, self.baselines = reader, Baselines()
        self.failed_records: list[FailedRecord] = []

    def test_cases(self, *, all_baselines: bool, trusts_lengths: bool) -> list[TestCase]:
        """Return the failed records' test cases, and optionally even unused classes' baselines."""
        found = [
            one
            for failed_record in self.failed_records
            for one in failed_record.test_cases(trusts_lengths)
        ]
        if all_baselines:
            found += self.baselines.by_row.values()
        return list(dict.fromkeys(found))

    def few_test_cases(self, spec_keys: Iterable[SpecKey]) -> list[TestCase]:
        """Return each block that has failed, and each spec key's shortest baselines."""
        found = [
            one
            for failed_record in self.failed_records
            for one in failed_record.failed_test_cases()
        ]
        blocks = sorted(dict.fromkeys(self.baselines.by_row.values()), key=lambda one: one.size)
        new_names = self.reader.layouts.new_names
        for spec_key in spec_keys:
            own = (block for block in blocks if spec_key in new_names(block.class_name))
            found += islice(own, _BASELINES_PER_KEY)
        return list(dict.fromkeys(found))
