"""Long replays made of a short Dota recording, whose packets come again and again."""

import io
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count, cycle, takewhile
from pathlib import Path
from typing import IO, NamedTuple

import runtime.encode as encode
from benchmarks.traffic import Traffic
from grammar.entities import Command
from grammar.vocabulary.stream import parse
from runtime._core.fast.engine import FastEngine
from runtime._core.spec.layers import Layers
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.state.entity import Entity
from runtime._encoder.builder import table_messages
from runtime._encoder.builder.bit_encoder import EncodedBits, EntityEntry, encoded_members, joined
from runtime._encoder.builder.classes import Classes
from runtime._encoder.builder.file import ReplayFile
from runtime._encoder.builder.message_encoder import Message, message_encoder_for
from runtime._encoder.builder.replay_state import ReplayState
from runtime._query.clock.clock_reader import ticks_per_second
from runtime._query.session import session_of
from runtime._replay import Replay

# Some peers refuse a replay that does not state its build.
_DOTA_FOLDER, _DEADLOCK_BUILD = b"/opt/srcds/dota/dota_v5900/dota", 10_423
_TICK_FIELDS = {MessageRole.TICK: ("tick",), MessageRole.ENTITIES: ("delta_from", "server_tick")}
_TICKS_A_PACKET = 2
# The recording is of the quiet before the horn, with a third of a match's entity updates.
_PACKETS_MERGED = 3
_LOOPS_A_FULL_PACKET = 7


class Unpacked(NamedTuple):
    """A record, with its payload decompressed."""

    kind: int
    tick: int
    payload: bytes


class Recording:
    """A short replay's records up to its stop, and the means to write others like them."""

    def __init__(self, source: Path | bytes) -> None:
        packing_all = Layers().with_text("the benchmarks", "[writing]\ncompress_from = 0")
        with Replay(source, specs=packing_all) as replay:
            session = session_of(replay)
            self.spec, self.rate = session.game_spec, ticks_per_second(session.reader)
            self.encoder = message_encoder_for(self.spec)
            self.ids, limit = self.encoder.ids, self.spec.limits["record_bytes"]
            stop = self.ids[RecordRole.STOP]
            before_stop = takewhile(lambda one: one.kind != stop, session.reader.records())
            self.records = [Unpacked(one.kind, one.tick, one.payload(limit)) for one in before_stop]
        self._framed = lru_cache(1 << 12)(self._frame)

    def write(self, records: Iterable[Unpacked], target: IO[bytes]) -> None:
        file, last = ReplayFile(target), 0
        for kind, last, payload in records:
            file.write(self.encoder.record(kind, last, payload))
        file.write(self.encoder.record_of(RecordRole.STOP, last))
        file.summary_is_next()
        # boon refuses a file without the time.
        summary = {"playback_ticks": last, "playback_time": last / self.rate}
        file.write(self.encoder.record_of(RecordRole.SUMMARY, last, **summary))
        file.finish()

    def opening(self) -> list[Unpacked]:
        """Give the records up to the first full packet, with the build stated."""
        end = 1 + [one.kind for one in self.records].index(self.ids[RecordRole.FULL_PACKET])
        return [*map(self._with_build, self.records[:end])]

    def deltas(self) -> list[tuple[int, list[Message]]]:
        """Give the tick and the messages of each packet after the opening."""
        rest, packet = self.records[len(self.opening()) :], self.ids[RecordRole.PACKET]
        return [(tick, self.messages(data)) for kind, tick, data in rest if kind == packet]

    def messages(self, packet: bytes) -> list[Message]:
        data = self.spec.parse(RecordRole.PACKET, packet).data
        return [Message(one.id, one.payload) for one in parse(self.spec.grammar.packet, data)]

    def packet(self, messages: Iterable[Message]) -> bytes:
        data = joined([*map(self._framed, messages)]).to_bytes()
        return self.encoder.new(RecordRole.PACKET, data=data).SerializeToString()

    def shifted(self, messages: Iterable[Message], ticks: int) -> Iterator[Message]:
        """Move the server's ticks in these messages."""
        for message in messages:
            if (role := self.spec.message_roles.get(message.id)) in _TICK_FIELDS:
                fields = self.spec.parse(role, message.payload)
                for name in filter(fields.HasField, _TICK_FIELDS[role]):
                    setattr(fields, name, getattr(fields, name) + ticks)
                message = Message(message.id, fields.SerializeToString())
            yield message

    def _frame(self, message: Message) -> EncodedBits:
        return encoded_members(self.spec.grammar.message, message._asdict())

    def _with_build(self, record: Unpacked) -> Unpacked:
        if record.kind != self.ids[RecordRole.SIGNON_PACKET]:
            return record
        messages = self.messages(record.payload)
        for at, message in enumerate(messages):
            if message.id == self.ids[MessageRole.SERVER_INFO]:
                info = self.spec.parse(MessageRole.SERVER_INFO, message.payload)
                info.game_dir = _DOTA_FOLDER
                messages[at] = Message(message.id, info.SerializeToString())
        return record._replace(payload=self.packet(messages))


def write_with_build(source: Path, target: IO[bytes]) -> None:
    """Copy a Deadlock replay, with a build in its header."""
    recording = Recording(source)
    first, *rest = recording.records
    header = recording.spec.parse(RecordRole.HEADER, first.payload)
    header.build_num = header.build_num or _DEADLOCK_BUILD
    recording.write([first._replace(payload=header.SerializeToString()), *rest], target)


def write_stretched(source: Path, loops: int, target: IO[bytes]) -> None:
    """Repeat a recording's packets as they are, at later ticks."""
    recording = Recording(source)
    recording.write(_stretched(recording, loops), target)


def _stretched(recording: Recording, loops: int) -> Iterator[Unpacked]:
    yield from (opening := recording.opening())
    deltas, kind = recording.deltas(), recording.ids[RecordRole.PACKET]
    period = deltas[-1][0] - opening[-1].tick
    for shift in range(0, loops * period, period):
        for tick, messages in deltas:
            yield Unpacked(kind, tick + shift, recording.packet(recording.shifted(messages, shift)))


def write_play(source: Path, minutes: int, target: IO[bytes]) -> None:
    """Give a recording of the pre-game the length and the load of a match."""
    with Replay(source) as replay:
        names, horn = session_of(replay).game_spec.settings("clock"), replay.clock.start_time
    assert horn is not None, "the recording does not say when the horn is due"
    in_play = encode.Edit("in play")
    in_play.set_field(names["rules"], names["start_time"], horn)
    in_play.set_field(names["rules"], names["state"], names["in_progress_state"])
    encode.rewrite(source, edited := io.BytesIO(), edits=[in_play])
    play = _Play(edited.getvalue(), horn)
    play.recording.write(play.records(round(60 * minutes * play.recording.rate)), target)


class _Scoreboard:
    """Keeps the players' kills and deaths in step with the log, or a parser would doubt them."""

    def __init__(self, resource: Entity, classes: Classes) -> None:
        self._index, self._classes = resource.index, classes
        self._codec_at = classes.empty(resource.class_name).codec_at
        paths = {field.name: field.path for field in resource.fields()}
        self._paths = {
            str(hero.name): [paths[f"{player}.m_iKills"], paths[f"{player}.m_iDeaths"]]
            for player in (name.rpartition(".")[0] for name in paths if name.endswith(".m_iKills"))
            if (hero := resource.follow(f"{player}.m_hSelectedHero"))
        }

    def update(self, traffic: Traffic, net_tick: int) -> Message:
        encoder = self._classes.message_encoder
        writes = [
            (path, encoder.bit_encoder.value(self._codec_at(path), counter[hero])[0])
            for hero, paths in self._paths.items()
            for path, counter in zip(paths, (traffic.kills, traffic.deaths), strict=True)
        ]
        entry = EntityEntry(self._index, Command.UPDATE, encoder.bit_encoder.block(sorted(writes)))
        return encoder.entities([entry], self._classes.count, net_tick, net_tick - _TICKS_A_PACKET)


class _Play:
    """The records of a match: the recording's entities, looped, among made-up messages."""

    def __init__(self, source: bytes, horn: float) -> None:
        self.recording = recording = Recording(source)
        self._horn, self._opening = horn, recording.opening()
        with Replay(source) as replay:
            state = replay.state()
            end = ReplayState(session_of(replay).reader, FastEngine, state.tick)
        tables, self._server_lead = end.tables, end.net_tick - end.tick
        log_names = recording.spec.settings("combat_log")["names"]
        table = next(one for one in tables if one.name == log_names)
        table_messages.updates(recording.encoder, tables)  # these rows are in the recording
        self._traffic = Traffic(
            recording.encoder,
            {str(hero.name): hero["m_iTeamNum"] for hero in state.find("CDOTA_Unit_Hero_*")},
            [one.index for one in state.find("CDOTAPlayerController") if one["m_iTeamNum"] > 1],
            lambda name: row.index if (row := table.get(name)) else table.add(name),
        )
        self._new_names = table_messages.updates(recording.encoder, tables)
        self._scoreboard = _Scoreboard(state.find("CDOTA_PlayerResource")[0], end.classes)

    def records(self, last_tick: int) -> Iterator[Unpacked]:
        recording, loop = self.recording, self._loop()
        yield from (so_far := [*self._opening])
        ticks = range(so_far[-1].tick + _TICKS_A_PACKET, last_tick + 1, _TICKS_A_PACKET)
        full_packet = None
        for number, tick, (own_tick, own) in zip(count(1), ticks, cycle(loop)):
            messages = [*recording.shifted(own, tick - own_tick)]
            if number == len(loop):
                messages += self._new_names
            deaths = self._traffic.deaths.total()
            messages += [*self._log(tick, tick == ticks[-1]), *self._traffic.orders_and_effects()]
            if self._traffic.deaths.total() > deaths:
                messages.append(self._scoreboard.update(self._traffic, tick + self._server_lead))
            record = Unpacked(recording.ids[RecordRole.PACKET], tick, recording.packet(messages))
            yield record
            if full_packet is None:
                so_far.append(record)
            if number % (_LOOPS_A_FULL_PACKET * len(loop)) == 0:
                # Each loop ends in the same state.
                full_packet = full_packet or self._full_packet(so_far)
                yield self._moved(full_packet, tick)

    def _loop(self) -> list[tuple[int, list[Message]]]:
        """Merge the recording's packets, each group at its first one's tick, without their log."""
        recording, loop = self.recording, list[tuple[int, list[Message]]]()
        log = recording.encoder.message_row("DOTA_UM_CombatLogDataHLTV")["id"]
        for number, (tick, messages) in enumerate(recording.deltas()):
            left_out = {log}
            if number % _PACKETS_MERGED:
                left_out.add(recording.ids[MessageRole.TICK])
            else:
                loop.append((tick, []))
            kept = (one for one in messages if one.id not in left_out)
            loop[-1][1].extend(recording.shifted(kept, loop[-1][0] - tick))
        return loop

    def _log(self, tick: int, is_last: bool) -> Iterator[Message]:
        rate, names = self.recording.rate, self.recording.spec.settings("clock")
        seconds = (tick + self._server_lead) / rate
        if seconds < self._horn:
            return
        if seconds < self._horn + _TICKS_A_PACKET / rate:
            yield self._traffic.game_state(seconds, names["in_progress_state"])
        yield from self._traffic.log(seconds)
        if is_last:
            yield self._traffic.fall_of_the_ancient(seconds)
            yield self._traffic.game_state(seconds, names["post_game_state"])

    def _full_packet(self, records: list[Unpacked]) -> Unpacked:
        """Make a full packet of the state after these records, as a clip opens with."""
        self.recording.write(records, whole := io.BytesIO())
        encode.rewrite(whole.getvalue(), clip := io.BytesIO(), from_tick=records[-1].tick)
        return Recording(clip.getvalue()).opening()[-1]

    def _moved(self, full_packet: Unpacked, tick: int) -> Unpacked:
        recording = self.recording
        fields = recording.spec.parse(RecordRole.FULL_PACKET, full_packet.payload)
        messages = recording.messages(fields.packet.SerializeToString())
        moved = [*recording.shifted(messages, tick - full_packet.tick)]
        moved.append(self._scoreboard.update(self._traffic, tick + self._server_lead))
        fields.packet.ParseFromString(recording.packet(moved))
        return Unpacked(full_packet.kind, tick, fields.SerializeToString())
