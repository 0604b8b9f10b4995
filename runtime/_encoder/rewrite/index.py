"""Where each record of a replay lies, so that runs of them can be copied unread."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grammar.errors import Malformed
from grammar.vocabulary.stream import BitReader
from runtime._core.engine.batch import integers
from runtime._core.engine.watchlist import Watchlist
from runtime._core.fast.feed import RecordFeed
from runtime._core.fast.setup import new_machine
from runtime._core.input.pieces import CHUNK, Reader
from runtime._core.records.ending import Ending
from runtime._core.records.framing import Record, cut_short, read_record, read_records
from runtime._core.records.reader import ReplayReader
from runtime._core.spec.sections import RecordRole
from runtime._encoder.builder.file import ReplayFile
from runtime._errors import ReplayDataError, ReplayError, TruncatedReplayError, data_error
from runtime._query.engines import EngineName

_PLACE = integers("offset", "kind", "tick")

Visit = Callable[[Record], bytes | None]
"""Gives the bytes that take a record's place, or None to keep it."""


def _places(
    replay_reader: ReplayReader, stream: Reader, engine: EngineName
) -> Iterator[NDArray[Any]]:
    """Yield the records' offsets, kinds and ticks.

    It ends in an error, at the data's end at last.
    """
    if engine is EngineName.REFERENCE:
        for record in read_records(stream, replay_reader.game_spec.grammar):
            yield np.array([(record.offset, record.kind, record.tick)], _PLACE)
    machine, _ = new_machine(replay_reader, Watchlist())
    feed = RecordFeed(machine, stream, replay_reader.game_spec.grammar)
    while True:
        feed.refill()
        yield machine.records.contents[["offset", "kind", "tick"]].astype(_PLACE)


class RecordIndex:
    def __init__(
        self, replay_reader: ReplayReader, engine: EngineName, damage: ReplayError | None = None
    ) -> None:
        """Scan the records. If decoding has found `damage`, they end there."""
        self._replay_reader = replay_reader
        self._stream, scanned = replay_reader.stream(), replay_reader.stream()
        pieces = [np.empty(0, _PLACE)]
        try:
            for piece in _places(replay_reader, scanned, engine):
                pieces.append(piece)
        except (TruncatedReplayError, ReplayDataError) as error:
            ending: ReplayError = error
        places = np.concatenate(pieces)
        if damage is not None:
            ending, places = damage, places[places["offset"] < (damage.offset or 0)]
        self.kinds, self.ticks = places["kind"], places["tick"]
        self.offsets = np.append(places["offset"], ending.offset or 0)
        """The offset of each record, and then that of their end."""
        self.is_timed = self.having(RecordRole.PACKET, RecordRole.FULL_PACKET)

        stops = np.flatnonzero(self.having(RecordRole.STOP))
        self.stop = int(stops[0]) if len(stops) else len(places)
        """The number of the stop record, or of the first that is missing."""
        self.count = len(places)
        self.error = self._fault(ending, scanned)
        if self.error is not None:
            self.count = self.stop
            replay_reader.blame_archive(self.error, scanned)
            if self.error.last_good_tick is None:
                ticks = self.ticks[: self.stop][self.is_timed[: self.stop]]
                self.error.tick = self.error.last_good_tick = int(ticks[-1] if len(ticks) else -1)

    def _fault(self, ending: ReplayError, scanned: Reader) -> ReplayError | None:
        offset, is_cut = int(self.offsets[self.stop]), isinstance(ending, TruncatedReplayError)
        if self.stop == self.count:
            return self._replay_reader.cut_or_damage(ending, scanned.offset) if is_cut else ending
        ticks = self.ticks[: self.stop][self.is_timed[: self.stop]]
        has_signed_on = bool(self.having(RecordRole.SYNC)[: self.stop].any())
        try:
            stop = Ending.at(self._replay_reader, offset)
            if fault := stop.fault(
                int(ticks[-1]) if len(ticks) else -1, has_signed_on=has_signed_on
            ):
                return fault
            scanned.read_to_the_end()  # for an archive's checksum
        except Malformed as malformed:
            return data_error(malformed, offset=offset)
        return None

    def having(self, *roles: RecordRole) -> NDArray[np.bool_]:
        known = self._replay_reader.game_spec.record_roles
        return np.isin(self.kinds, [kind for kind, role in known.items() if role in roles])

    def bytes_left(self) -> int:
        """Count the bytes after the last whole record. Nothing can be copied afterwards."""
        self._stream.skip_to(int(self.offsets[self.count]))
        return sum(map(len, iter(lambda: self._stream.read(1), b""))) + self._stream.zero_tail

    def copy(
        self, file: ReplayFile, first: int, end: int, wanted: NDArray[np.bool_], visit: Visit
    ) -> None:
        """Copy records `first` up to `end`, passing the wanted to `visit`.

        Calls must go forward.
        """
        stream, grammar = self._stream, self._replay_reader.game_spec.grammar
        is_summary = self.having(RecordRole.SUMMARY)
        is_spawn_groups = (
            self.offsets[:-1] == self._replay_reader.unpacked.header.spawn_groups_offset
        )
        stream.skip_to(int(self.offsets[first]))
        for number in np.flatnonzero((wanted | is_summary | is_spawn_groups)[first:end]) + first:
            start, stop = self.offsets[number : number + 2].tolist()
            self._copy_up_to(file, start)
            data = stream.read(stop - start, 0)
            data += stream.zeros(stop - start - len(data))
            if wanted[number]:
                if not isinstance(record := read_record(BitReader(data), grammar, start), Record):
                    raise cut_short(start)
                data = data if (changed := visit(record)) is None else changed
            if data and is_summary[number]:
                file.summary_is_next()
            elif data and is_spawn_groups[number]:
                file.spawn_groups_are_next()
            file.write(data)
        self._copy_up_to(file, int(self.offsets[end]))

    def _copy_up_to(self, file: ReplayFile, offset: int) -> None:
        while (left := offset - self._stream.offset) > 0:
            if not file.write(self._stream.read(1, min(left, CHUNK)) or self._stream.zeros(left)):
                raise cut_short(self._stream.offset)
