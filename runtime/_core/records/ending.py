"""How a replay ends: whether its stop record is true, and whether all that should be there is."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, Self

from runtime._core.input.pieces import ZERO_TAIL, Reader
from runtime._core.records.framing import Record, cut_short, false_stop, read_records
from runtime._core.records.reader import FAULTS, NEAR_AN_END, ReplayReader
from runtime._core.spec.sections import RecordRole
from runtime._errors import ReplayError, TruncatedReplayError


class Ending:
    """A record that reads as a stop, and what follows it.

    `following` gives the records after it, from `stream`. They are only read when needed, since a
    live replay may not have them yet.
    """

    def __init__(
        self, replay_reader: ReplayReader, stop: Record, following: Iterator[Record], stream: Reader
    ) -> None:
        self._replay_reader, self._game_spec = replay_reader, replay_reader.game_spec
        self.stop, self._following, self._stream = stop, following, stream
        self._has_read_on = self._has_broken_record = False
        self._summary: Any = None

    @classmethod
    def at(cls, replay_reader: ReplayReader, offset: int) -> Self:
        """Read the stop record at an offset."""
        stream = replay_reader.stream(offset)
        records = read_records(stream, replay_reader.game_spec.grammar)
        return cls(replay_reader, next(records), records, stream)

    def summary(self) -> Any:
        """Return the CDemoFileInfo that follows the stop record, or None."""
        if not self._has_read_on:
            self._summary, self._has_read_on = self._read_summary(), True
        return self._summary

    def fault(self, last_tick: int, *, has_signed_on: bool) -> ReplayError | None:
        """Return why this is no true stop record, or None if it is one.

        Zeros read as a stop at tick 0, and one wrong byte makes a stop of a packet. `last_tick` is
        that of the last packet before it, or -1.
        """
        stop, replay_reader = self.stop, self._replay_reader
        is_early = stop.tick < last_tick or not (has_signed_on or last_tick >= 0)
        is_odd = is_early or bool(stop.payload(self._game_spec.limits["record_bytes"]))
        if not is_odd and replay_reader.source.is_live:
            return None
        if self.summary() is not None:
            is_false = False
        elif is_odd:
            self._stream.read(ZERO_TAIL)
            is_false = self._stream.offset - stop.offset > 2 * ZERO_TAIL
        else:
            is_ahead = replay_reader.unpacked.header.summary_offset > stop.offset
            summary = replay_reader.summary() if is_ahead else None
            is_false = summary is not None and summary.playback_ticks > stop.tick
        if is_false:
            return false_stop(stop.offset)
        return cut_short(stop.offset) if is_early else None

    def lacks_packets(self, last_tick: int) -> bool:
        """Return whether packets are missing between the last one and the stop record.

        A server may idle before it stops, and a clip may end between two packets. So where the
        summary counts the packets, that count decides.
        """
        idle, limits = self.stop.tick - max(last_tick, 0), self._game_spec.limits
        if idle <= limits["idle_ticks"]:
            return False
        if (summary := self.summary()) is None or not summary.HasField("playback_frames"):
            return idle > limits["uncounted_idle_ticks"]
        return bool(self._count_packets() < summary.playback_frames)

    def check_rest(self) -> list[str]:
        """Read what follows the stop record, and return warnings about it.

        An archive's checksum comes last, and damage can unpack to bits that still decode.
        """
        found, archive = [], self._replay_reader.unpacked.archive
        if self._has_lost_summary():
            found.append(
                "the summary at the end of the replay is cut off or damaged: all of the play is "
                "there, but what only the summary tells, such as the match id, may be missing"
            )
        if archive:
            self.summary()
            self._stream.read_to_the_end()
        if archive and self._stream.is_cut:
            found.append(
                "the archive is cut short after the match's end, and lacks its last checksum"
            )
        return found

    def _has_lost_summary(self) -> bool:
        """Return whether a summary was written and cannot be read. Not every replay has one."""
        replay_reader = self._replay_reader
        is_promised = replay_reader.unpacked.header.summary_offset > self.stop.offset
        if not is_promised and replay_reader.source.is_live:
            return False
        if self.summary() is not None:
            return False
        return replay_reader.summary() is None if is_promised else self._has_broken_record

    def _count_packets(self) -> int:
        count = 0
        with suppress(*FAULTS):
            for record in self._replay_reader.records():
                if record.offset >= self.stop.offset:
                    break
                count += self._game_spec.record_roles.get(record.kind) is RecordRole.PACKET
        return count

    def _read_summary(self) -> Any:
        try:
            for record in islice(self._following, NEAR_AN_END):
                role = self._game_spec.record_roles.get(record.kind)
                if role is RecordRole.SUMMARY:
                    return self._replay_reader.parse(role, record)
                if role is RecordRole.STOP:  # padding reads as stops
                    break
        except TruncatedReplayError as cut:
            self._has_broken_record = (cut.offset or 0) < self._stream.offset
        except FAULTS:
            self._has_broken_record = True
        return None
