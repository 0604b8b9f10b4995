"""Going on at the next full packet, after damage or lost packets."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, NamedTuple

from runtime._core.engine.faults import LostPackets
from runtime._core.engine.gaps import Gap
from runtime._core.engine.sign_on import Declarations
from runtime._core.input.wrong_files import AGAIN
from runtime._core.records.resync import next_full_packet
from runtime._core.state.tables import Table
from runtime._errors import ReplayDataError, ReplayError

if TYPE_CHECKING:
    from runtime._core.engine.engine import Engine

_log = logging.getLogger("demogram")


class Checkpoint(NamedTuple):
    """A place from which decoding needs no entities: the end of sign-on, or of a gap."""

    offset: int
    tables: list[Table]
    declared: Declarations
    tick: int
    net_tick: int
    queued_to: int | None


class Recovery:
    """Decides whether and where a pass goes on after a fault, and lists the gaps that it leaves."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._replay_reader = engine, engine.replay_reader
        self.gaps: list[Gap] = []
        self._checkpoints: list[tuple[Checkpoint, ReplayError | None]] = []
        """Each comes with the error that opened the gap before it."""
        self._attempts = 0
        self._has_full_packets_left = True

    def first_gap_as_error(self) -> ReplayError | None:
        if not self.gaps:
            return None
        first, count = self.gaps[0], len(self.gaps)
        cause = f"{first}; {count} gaps in all" if count > 1 else str(first)
        error = ReplayDataError(cause, offset=first.offset)
        error.tick = error.last_good_tick = first.last_good_tick
        return error

    def note_end_of_sign_on(self, offset: int) -> None:
        engine = self._engine
        if engine.resumes and not (self._checkpoints or engine.indices()):
            self._checkpoints.append((engine.checkpoint(offset), None))

    def pass_damage(self, error: ReplayError) -> bool:
        """Move the engine to the next full packet, or return False if it cannot go on.

        The entities are first put back as they stood before the damage. The full packet then
        deletes, recreates and creates them like any other packet, so reports stay in step.
        """
        if not self._has_full_packets_left:
            if isinstance(error, ReplayDataError):
                error.advice = (
                    "The likely cause is the packets missing before tick "
                    f"{self.gaps[-1].resume_tick}. {AGAIN}"
                )
            return False
        if not self._checkpoints:
            return False
        engine, start, is_in_gap = self._engine, error.offset or 0, False
        latest, earlier_error = self._checkpoints[-1]
        if earlier_error is not None and latest.offset == start:
            # The full packet is damaged itself, so its gap goes on.
            engine.error = error = earlier_error
            is_in_gap = True
            del self._checkpoints[-1], self.gaps[-1]
        last_good, found = error.last_good_tick, None
        assert last_good is not None
        if self._may_try_again(error):
            found = next_full_packet(self._replay_reader, start + 1, last_good)
        if found or is_in_gap:
            engine.decode_again(self._checkpoints[-1][0], error.offset or 0)
        if found is None:
            return False
        cause = f"{error.cause}. {error.advice}" if error.advice else error.cause
        self._go_on(Gap(last_good, found.tick, error.offset or 0, found.offset, cause))
        self._checkpoints.append((engine.checkpoint(found.offset), error))
        return True

    def pass_lost_packets(self, lost: LostPackets, error: ReplayError) -> bool:
        """Move the engine past lost packets, or return False if it may not go on.

        The deltas that follow build on what was lost, so the gap lasts until the next full packet.
        Only where there is none are they applied, since they hold the end of the match.
        """
        engine, found = self._engine, None
        if not (engine.allows_gaps and self._may_try_again(error)):
            return False
        if self._has_full_packets_left:
            self._replay_reader.keep_unpacked()
            found = next_full_packet(self._replay_reader, lost.last.offset + 1, lost.last.tick + 1)
        if found is None:
            self._has_full_packets_left = False
            cause = f"{lost}, and no full packet follows, so entities may be wrong from there on"
            gap = Gap(lost.last.tick, engine.tick, engine.offset, engine.offset, cause)
        else:
            offset = min(engine.offset, found.offset)
            gap = Gap(lost.last.tick, found.tick, offset, found.offset, str(lost))
        engine.rewind_to(lost.last)
        self._go_on(gap)
        if found and self._checkpoints:
            self._checkpoints.append((engine.checkpoint(found.offset), error))
        return True

    def note_lost_end(self, lost: LostPackets, stop_tick: int, stop_offset: int) -> None:
        """List the packets that are missing just before the stop record as a gap."""
        self.gaps.append(Gap(lost.last.tick, stop_tick, stop_offset, stop_offset, str(lost)))

    def _may_try_again(self, error: ReplayError) -> bool:
        if self._attempts < self._replay_reader.game_spec.limits["gaps"]:
            return True
        error.cause += "; there are more gaps than limits.gaps allows"
        return False

    def _go_on(self, gap: Gap) -> None:
        self._attempts += 1
        self.gaps.append(gap)
        _log.debug("%s: %s", self._replay_reader.source.name, gap)
        self._engine.continue_after(gap)
