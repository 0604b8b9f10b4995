"""How a pass runs and ends: whole, in an error, or by going on after damage."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from grammar.errors import BadLayout, GrammarError, OutOfBits
from runtime._core.engine.batch import Batch, Op
from runtime._core.engine.core import Core
from runtime._core.engine.gaps import Checkpoint, Gap, next_full_packet
from runtime._core.engine.guesses import guess_advice
from runtime._core.input.pieces import ZERO_TAIL
from runtime._core.records.framing import cut_short, false_stop
from runtime._core.records.reader import FAULTS
from runtime._core.state.problems import Problem
from runtime._errors import (
    LimitError,
    ReplayDataError,
    ReplayError,
    SpecError,
    TruncatedReplayError,
    data_error,
)

NEVER = 2**62
_PLACE = ("offset", "tick", "entity", "class_name", "field")
# What a wrong codec leads to, between two entities.
_OF_ENTITIES = [
    str(problem.error())
    for problem in (Problem.UNREADABLE, Problem.INDEX_TOO_LARGE, Problem.BITS_LEFT_OVER)
]
_log = logging.getLogger("demogram")


class Engine(Core):
    """One pass over a replay. `run` can be called again, to go further."""

    def run(self, until_tick: int = NEVER, until_offset: int = NEVER) -> Iterator[Batch]:
        """Apply records up to and including a tick, or up to an offset, or to the end.

        On an error, all that came before its record is yielded first. The entities may then hold
        part of that record. With `resumes`, only an error that no full packet follows is raised.
        """
        while True:
            try:
                yield from self._batches(until_tick, until_offset)
                break
            except BadLayout as error:
                raise SpecError(str(error)) from None
            except MemoryError:
                raise LimitError("there is not as much memory as the limits allow") from None
            except FAULTS as fault:
                self.stop_tick, self._summaries = None, []
                self.error = self._located(fault)
            yield _before_damage(self._take_batch(), self.error)
            if not self._resume(self.error):
                self.replay_reader.blame_archive(self.error, self._stream)
                if isinstance(self.error, TruncatedReplayError):
                    self._warn_of_lengths()
                raise self.error from None
        self._warn_of_lengths()

    def _batches(self, until_tick: int, until_offset: int) -> Iterator[Batch]:
        while self.stop_tick is None:
            self._check_deadline()
            paused = self._advance(until_tick, until_offset)
            if self.stop_tick is not None:
                self._check_stop(self.stop_tick)
            yield self._take_batch()
            if paused:
                break
        if self.stop_tick is not None and self.replay_reader.unpacked.archive:
            self._check_archive()

    @property
    def partial_reason(self) -> ReplayError | None:
        """Why what this pass gave is not the whole replay: its error, or else its first gap."""
        if self.error is not None or not self.gaps:
            return self.error
        more = f"; {len(self.gaps)} gaps in all" * (len(self.gaps) > 1)
        error = ReplayDataError(f"{self.gaps[0]}{more}", offset=self.gaps[0].offset)
        error.tick = error.last_good_tick = self.gaps[0].last_good_tick
        return error

    def _warn_of_lengths(self) -> None:
        if self._wrong_length is not None:
            self.warn(f"going on without the entity lengths: {self._wrong_length}")

    def _check_stop(self, tick: int) -> None:
        """Zeros read as a stop at tick 0, and one wrong byte makes a stop of a packet."""
        offset, replay_reader = self.offset, self.replay_reader
        is_early = tick < self.tick or not (self._synced or self.tick >= 0)
        if not (is_early or self._stop_has_data) and replay_reader.source.is_live:
            return
        if self.summary() is not None:
            is_false = False
        elif is_early or self._stop_has_data:
            self._stream.read(ZERO_TAIL)
            is_false = self._stream.offset - offset > 2 * ZERO_TAIL
        else:
            is_ahead = replay_reader.unpacked.header.summary_offset > offset
            summary = replay_reader.summary() if is_ahead else None
            is_false = summary is not None and summary.playback_ticks > tick
        if is_false:
            raise false_stop(offset)
        if is_early:
            raise cut_short(offset)

    def _check_archive(self) -> None:
        """Its checksum is at its very end, and damage can unpack to bits that still decode."""
        self.summary()
        self._stream.read_to_the_end()
        if self._stream.is_cut:
            self.warn("the archive is cut short after the match's end, and lacks its last checksum")

    def _located(self, fault: GrammarError | ReplayError) -> ReplayError:
        if isinstance(fault, GrammarError):
            error: ReplayError = data_error(
                Problem.UNREADABLE.error() if isinstance(fault, OutOfBits) else fault
            )
        elif isinstance(fault, TruncatedReplayError) and fault.offset != self._untimed_offset:
            error = self.replay_reader.diagnosed(fault, self._stream.offset)
        else:
            error = fault
        error.tick = self.tick if error.tick is None else error.tick
        if error.offset is None:
            error.offset = self.offset
            error.entity, error.class_name, field = self._place()
            error.field = error.field or field
        in_packet = error.offset == self.offset != self._untimed_offset
        self._unknown.forget_from(error.offset)
        in_entities = in_packet and (error.entity is not None or error.cause in _OF_ENTITIES)
        if (first := self._wrong_length) and not isinstance(error, TruncatedReplayError):
            if first.offset == error.offset:
                place = {name: getattr(first, name) for name in _PLACE}
                error = type(error)(f"{first.cause}; after that, {error.cause}", **place)
            else:
                error.cause = f"{error.cause}; before that, {first}"
        error.last_good_tick = self.tick_before if in_packet else self.tick
        if in_entities and (guesses := self.guesses):
            error.advice = guess_advice(guesses, error)
        return error

    def _resume(self, error: ReplayError) -> bool:
        """Go on to the next full packet, with the entities as they stood before the damage. That
        packet then deletes, recreates and creates them like any other, so reports stay in step."""
        if not self._checkpoints:
            return False
        start, has_failed = error.offset or 0, False
        if (latest := self._checkpoints[-1]).after is not None and latest.offset == start:
            # The full packet is damaged itself, so its gap goes on.
            self.error, has_failed = (error := latest.after), True
            del self._checkpoints[-1], self.gaps[-1]
        last_good, found = error.last_good_tick, None
        assert last_good is not None
        if self._resumptions < self.game_spec.limits["gaps"]:
            found = next_full_packet(self.replay_reader, start + 1, last_good)
        else:
            error.cause += "; there are more gaps than limits.gaps allows"
        if found or has_failed:
            self._redo(self._checkpoints[-1], error.offset or 0)
        if found is None:
            return False
        self._resumptions += 1
        cause = error.cause + (f". {error.advice}" if error.advice else "")
        self.gaps.append(Gap(last_good, found.tick, error.offset or 0, found.offset, cause))
        _log.debug("%s: %s", self.replay_reader.source.name, self.gaps[-1])
        self.error, self._sampled_to = None, max(found.tick - 1, last_good)
        self._stream = self.replay_reader.stream(found.offset)
        self._move()
        self._checkpoints.append(self._checkpoint(found.offset, error))
        return True

    def _redo(self, checkpoint: Checkpoint, until_offset: int) -> None:
        """Nothing undoes half a record, so decode again what led up to it, and report nothing."""
        if self._wrong_length and (self._wrong_length.offset or 0) >= until_offset:
            self._wrong_length = None
        self._stream, self._sampled_to = (
            self.replay_reader.stream(checkpoint.offset),
            checkpoint.sampled,
        )
        with self._going_back(*checkpoint.ticks):
            if checkpoint.sign_on != (self.server_info, self._serializers, self.class_names):
                self.server_info, self._serializers, self.class_names = checkpoint.sign_on
                self._schema = None
                self._schema_changed()
            self._tables.clear()
            self._tables_changed()
            for table in checkpoint.tables:
                self._tables.append(table.copy())
                self._fill_table(len(self._tables) - 1, b"", 0)
            with suppress(*FAULTS):  # the damaged record may not even be read as far as its offset
                while self.stop_tick is None and not self._advance(NEVER, until_offset):
                    self._check_deadline()
                    self._take_batch()
            self._take_batch()


def _before_damage(batch: Batch, error: ReplayError) -> Batch:
    """Samples that came due by the bad record's own tick go too: that tick may be the damage."""
    batch = batch.before(error.offset or 0)
    is_late = (batch.events["op"] >= Op.SAMPLE) & (batch.events["tick"] > error.last_good_tick)
    count = len(is_late) - int(np.logical_and.accumulate(is_late[::-1]).sum())
    writes = batch.writes[batch.writes["event"] < count]
    return replace(batch, events=batch.events[:count], writes=writes)
