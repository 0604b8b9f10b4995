"""A part of a replay that stands alone. It keeps the original's tick numbers."""

import numpy as np

from runtime._core.engine.engine import NEVER, Engine
from runtime._core.records.framing import Record
from runtime._core.records.reader import ReplayReader
from runtime._core.spec.sections import RecordRole
from runtime._encoder.builder import table_messages
from runtime._encoder.builder.errors import EncodeError
from runtime._encoder.builder.file import ReplayFile
from runtime._encoder.builder.full_state import full_state
from runtime._encoder.builder.message_encoder import message_encoder_for
from runtime._encoder.builder.replay_state import ReplayState
from runtime._encoder.builder.sign_on import reading
from runtime._encoder.rewrite.changes import Changes
from runtime._encoder.rewrite.index import RecordIndex, Visit
from runtime._encoder.rewrite.patcher import Patcher


class _RestatedCreates(Changes):
    restates_creates = True


def _keep(_: Record) -> None:
    return None


class Clip:
    def __init__(
        self,
        replay_reader: ReplayReader,
        index: RecordIndex,
        from_tick: int | None,
        to_tick: int | None,
    ) -> None:
        self._replay_reader, self._index = replay_reader, index
        self._message_encoder = message_encoder_for(replay_reader.game_spec)
        self.warnings: list[str] = []
        self._nothing = np.zeros(len(index.kinds), bool)
        timed = np.flatnonzero(index.is_timed[: index.stop])
        ticks = index.ticks[timed]
        last_tick = int(ticks[-1] if len(ticks) else -1)
        if index.error is None:
            last_tick = int(index.ticks[index.stop])
        self._from_tick = from_tick or 0
        self._to_tick = min(NEVER if to_tick is None else to_tick, last_tick)
        spoils_all = index.error is not None and index.error._spoils_all
        is_reached = to_tick is None or to_tick >= last_tick or spoils_all
        self.error = index.error if is_reached else None
        """The replay's fault, if the clip reaches it."""
        if not len(ticks) or self._from_tick > last_tick or self._to_tick < ticks[0]:
            span = f"ticks {ticks[0]} to {last_tick}" if len(ticks) else "no packets"
            raise self.error or EncodeError(f"the clip would be empty: the replay has {span}")

        def first_with(tick: int) -> int:
            later = timed[ticks >= tick]
            return int(later[0]) if len(later) else index.stop

        self._first = first_with(self._from_tick) if self._from_tick > ticks[0] else 0
        self._end = first_with(self._to_tick + 1)
        while self._end > max(self._first, timed[0]) and index.ticks[self._end - 1] > self._to_tick:
            self._end -= 1
        self._packet_count = int(index.having(RecordRole.PACKET)[self._first : self._end].sum())

    def write(self, file: ReplayFile, engine_class: type[Engine]) -> None:
        index, wanted = self._index, self._nothing
        visit: Visit = _keep
        if self._first:
            state = ReplayState(self._replay_reader, engine_class, self._from_tick - 1)
            self._open(file, state)
            self.warnings += state.warnings
            if state.has_entity_baselines:
                patcher = Patcher(
                    self._replay_reader, engine_class, _RestatedCreates(), self._to_tick
                )
                wanted, visit = patcher.wanted(index), patcher.visit
        index.copy(file, self._first, self._end, wanted, visit)
        if self.error is None:
            file.write(self._message_encoder.record_of(RecordRole.STOP, self._to_tick))
            if index.error is None:
                index.copy(file, index.stop + 1, index.count, ~self._nothing, self._moved)
            if not index.having(RecordRole.SUMMARY)[index.stop : index.count].any():
                file.summary_is_next()
                file.write(self._summary(b""))

    def _open(self, file: ReplayFile, state: ReplayState) -> None:
        """Write sign-on, and the state before the first tick as a full packet at that tick."""
        message_encoder, index = self._message_encoder, self._index
        creations = [table_messages.creation(message_encoder, table) for table in state.tables]
        for record in state.sign_on.records(message_encoder, creations, state.lasting):
            file.write(record)
        rows = message_encoder.game_spec.spec["records"]
        lasting = [rows[name]["id"] for name in message_encoder.setting("lasting_records")]
        skipped = index.offsets[: self._first] >= state.sign_on_end
        for number in np.flatnonzero(skipped & np.isin(index.kinds[: self._first], lasting)):
            index.copy(file, int(number), int(number) + 1, self._nothing, _keep)
        if state.has_entities:
            contents = state.classes, state.tables, state.entities
            net_tick = state.net_tick + self._from_tick - state.tick  # or the clock would slip
            records = full_state(*contents, self._from_tick, net_tick, opening=())
            file.write(b"".join(records))
            self._packet_count += len(records) - 1

    def _moved(self, record: Record) -> bytes:
        """Return a record from after the stop record, moved to the clip's last tick."""
        game_spec = self._message_encoder.game_spec
        with reading(record):
            payload = record.payload(game_spec.limits["record_bytes"])
            if game_spec.record_roles.get(record.kind) is RecordRole.SUMMARY:
                return self._summary(payload)
        return self._message_encoder.record(record.kind, self._to_tick, payload)

    def _summary(self, original: bytes) -> bytes:
        message_encoder, info = self._message_encoder, self._replay_reader.server_info
        summary = message_encoder.game_spec.parse(RecordRole.SUMMARY, original)
        summary.playback_ticks, summary.playback_frames = self._to_tick, self._packet_count
        summary.playback_time = self._to_tick * (info.tick_interval if info else 0)
        kind = message_encoder.ids[RecordRole.SUMMARY]
        return message_encoder.record(kind, self._to_tick, summary.SerializeToString())
