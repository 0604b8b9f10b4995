"""The records that have failed so far, and the baselines, as exhibits for the search."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from grammar.errors import GrammarError
from runtime._core.state.problems import Problem
from runtime._errors import ReplayError
from runtime._tools.doctor.blocks import Block, BlockReader, Mark
from runtime._tools.doctor.findings import Failure
from runtime._tools.doctor.packets import (
    Baselines,
    Cast,
    EntityData,
    Exhibit,
    entity_messages,
    living,
    read,
)
from runtime._tools.doctor.spec_keys import KINDS, Answers, Question
from runtime._tools.doctor.trials import Trial, engine_for, run

_BASELINES_A_QUESTION = 8
_RECORDS_AHEAD = 40
PLACES_OF_A_CHANGE = 3
_DAMAGE_DOES_THIS_LATER = str(Problem.NO_SUCH_ENTITY.error())


class Failing(NamedTuple):
    data: EntityData
    blocks: list[Block]
    """All that were read, in order."""
    problem: str
    end: int


class Scene:
    """The record at which a trial has failed, with what it refers to."""

    def __init__(self, evidence: "Evidence", trial: Trial, answers: Answers) -> None:
        assert trial.fault is not None
        self.trial, self.fault, self._reader = trial, trial.fault, evidence.reader
        self.answers = Answers(answers)
        self._offset, self._replay_reader = (
            trial.fault.offset or 0,
            self._reader.layouts.replay_reader,
        )
        run(before := engine_for(self._replay_reader, answers.changes), until_offset=self._offset)
        evidence.baselines.take(trial.engine)
        entities = living(before, self._reader.layouts)
        self._cast = Cast(trial.engine, entities, evidence.baselines)
        self._baselines = list(evidence.baselines.by_row.values())
        self.data = {trusts: list(self._entity_data(1, trusts)) for trusts in (True, False)}
        """By whether it trusts the stated lengths."""

    def _entity_data(self, records: int, trusts_lengths: bool) -> Iterator[EntityData]:
        with suppress(GrammarError, ReplayError):
            for record in islice(self._replay_reader.records(self._offset), records):
                for message in entity_messages(self._replay_reader.game_spec, record):
                    yield EntityData(message, self._cast, record.offset, trusts_lengths)

    def exhibits(self, trusts_lengths: bool) -> list[Exhibit]:
        found: list[Exhibit] = []
        for trusting, plain in zip(self.data[True], self.data[False], strict=True):
            if trusts_lengths and (blocks := trusting.separate_blocks()) is not None:
                found += [*blocks, *filter(None, (block.baseline for block in blocks))]
            else:
                found.append(plain)
        return found

    def failed_exhibits(self) -> list[Exhibit]:
        if self.failing is None or not self.failing.blocks:
            return []
        last = self.failing.blocks[-1]
        return [last if last.entity is None or last.length is not None else self.failing.data]

    @cached_property
    def failing(self) -> Failing | None:
        """None if the fault does not lie in entity data."""
        for data in self.data[True]:
            if (reading := data.read(self._reader, self.answers)).problem:
                return Failing(data, data.latest, reading.problem, reading.end)
        return None

    def failure(self, mended: Answers | None = None) -> Failure:
        """A wrong codec shows some way after its field. Only a mend tells which field that was."""
        failure = plain_failure(self.fault)
        if (failing := self.failing) is None or not failing.blocks:
            return failure
        blocks, failure.cause = failing.blocks, failing.problem
        parting = (self._parting(block, mended) for block in blocks) if mended else ()
        if (mark := next(filter(None, parting), None)) is None:
            marks: list[Mark] = []
            if not self._reader.read(blocks[-1], self.answers, marks).problem:
                return Failure(failure.cause, failure.offset, failure.tick, bit=failing.end)
            suspects = [mark for mark in marks if mark.slot.new or mark.end is None]
            mark = suspects[0] if suspects else marks[0] if len(marks) == 1 else None
        block = mark.block if mark else blocks[-1]
        later = blocks[blocks.index(block) :]
        failure.entity = next((b.entity for b in later if b.entity is not None), failure.entity)
        failure.class_name, failure.in_baseline = block.class_name, block.entity is None
        failure.field, failure.bit = (mark.slot.name, mark.start) if mark else (None, block.start)
        failure.declared_type = mark.slot.field.declared_type if mark and mark.slot.field else None
        return failure

    def _parting(self, block: Block, mended: Answers) -> Mark | None:
        """The first value that takes other bits once mended."""
        before: list[Mark] = []
        after: list[Mark] = []
        if any(block.bears_on(question) for question in mended.changes):
            self._reader.read(block, self.answers, before)
            self._reader.read(block, mended, after)
        pairs = zip(before, after, strict=False)
        return next((new for old, new in pairs if old.end != new.end), None)

    def is_a_change(self) -> bool:
        """Damage strikes once. A change of format fails wherever the same thing is sent again."""
        if self.failing is None:
            return False
        places, passed, blamed = set[int | None](), set[Question](), set[Question]()
        exhibits: list[Exhibit] = [*self._baselines, *self._entity_data(_RECORDS_AHEAD, True)]
        for exhibit in exhibits:
            reading = read(self._reader, exhibit, self.answers)
            new_names = {question for question in reading.blamed if question.section != KINDS}
            if reading.problem not in (None, _DAMAGE_DOES_THIS_LATER):
                places.add(exhibit.offset)
                blamed |= new_names
            elif reading.problem is None:
                passed |= new_names
        return len(places) + (None in places) >= PLACES_OF_A_CHANGE or bool(blamed - passed)


def plain_failure(error: ReplayError) -> Failure:
    place: Any = error.offset, error.tick, error.entity, error.class_name, error.field
    return Failure(error.cause, *place)


class Evidence:
    def __init__(self, reader: BlockReader) -> None:
        self.reader, self.baselines = reader, Baselines()
        self.scenes: list[Scene] = []

    def exhibits(self, *, all_baselines: bool, trusts_lengths: bool) -> list[Exhibit]:
        """A replay has baselines for classes that it makes no entity of, too."""
        found = [one for scene in self.scenes for one in scene.exhibits(trusts_lengths)]
        if all_baselines:
            found += self.baselines.by_row.values()
        return list(dict.fromkeys(found))

    def few(self, questions: Iterable[Question]) -> list[Exhibit]:
        """Enough for most cases: each block that has failed, and each question's shortest
        baselines."""
        found = [one for scene in self.scenes for one in scene.failed_exhibits()]
        blocks = sorted(dict.fromkeys(self.baselines.by_row.values()), key=lambda one: one.size)
        new_names = self.reader.layouts.new_names
        for question in questions:
            own = (block for block in blocks if question in new_names(block.class_name))
            found += islice(own, _BASELINES_A_QUESTION)
        return list(dict.fromkeys(found))
