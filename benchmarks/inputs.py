"""The replays that the benchmarks make for themselves, once."""

import bz2
import subprocess
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.timing import ROOT, demogram
from grammar.vocabulary.stream import parse
from runtime._core.spec.game_spec import GameSpec
from runtime._core.spec.layers import Layers
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._encoder.builder.file import ReplayFile
from runtime._encoder.builder.message_encoder import Message, MessageEncoder, message_encoder_for
from runtime._query.clock_reader import ticks_per_second
from runtime._query.session import session_of
from runtime._replay import Replay
from runtime._support.atomic_files import whole_file

MATCH_LOOPS = 390
_TICK_FIELDS = {MessageRole.TICK: ("tick",), MessageRole.ENTITIES: ("delta_from", "server_tick")}
# Some peers refuse a replay that does not state its build.
_DOTA_FOLDER, _DEADLOCK_BUILD = b"/opt/srcds/dota/dota_v5900/dota", 10_423

Unpacked = tuple[int, int, bytes]
"""A record's kind, tick and payload."""


def stretched(replay_reader: Path, loops: int = MATCH_LOOPS) -> Path:
    """A short Dota recording whose deltas come again and again, at later ticks."""
    return _rewritten(f"stretched_{loops}.dem", replay_reader, partial(_looped, loops))


def with_build_num(replay_reader: Path) -> Path:
    def stating(message_encoder: MessageEncoder, records: list[Unpacked]) -> Iterator[Unpacked]:
        kind, tick, payload = records[0]
        header = message_encoder.game_spec.parse(RecordRole.HEADER, payload)
        header.build_num = header.build_num or _DEADLOCK_BUILD
        yield from ((kind, tick, header.SerializeToString()), *records[1:])

    return _rewritten(f"{replay_reader.stem}_with_build.dem", replay_reader, stating)


def as_bzip2(replay: Path) -> Path:
    if not (path := _place(f"{replay.name}.bz2")).exists():
        with whole_file(path) as file:
            file.write(bz2.compress(replay.read_bytes()))
    return path


def scripted(minutes: int) -> Path:
    if not (path := _place(f"scripted_{minutes}.dem")).exists():
        subprocess.run(demogram("example", path, "--minutes", str(minutes)), cwd=ROOT, check=True)
    return path


def _place(name: str) -> Path:
    folder = user_cache_path("demogram") / "benchmark inputs"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def _rewritten(
    name: str, source: Path, change: Callable[[MessageEncoder, list[Unpacked]], Iterable[Unpacked]]
) -> Path:
    """`change` gets and gives the records before the stop."""
    if (path := _place(name)).exists():
        return path
    packing_all = Layers().with_text("the benchmarks", "[writing]\ncompress_from = 0")
    with Replay(source, specs=packing_all) as replay, whole_file(path) as target:
        game_spec, file = session_of(replay).game_spec, ReplayFile(target)
        message_encoder, limit = message_encoder_for(game_spec), game_spec.limits["record_bytes"]
        stop, last = message_encoder.ids[RecordRole.STOP], 0
        before_stop = takewhile(
            lambda record: record.kind != stop, session_of(replay).reader.records()
        )
        records = [(record.kind, record.tick, record.payload(limit)) for record in before_stop]
        for kind, last, payload in change(message_encoder, records):
            file.write(message_encoder.record(kind, last, payload))
        file.write(message_encoder.record_of(RecordRole.STOP, last))
        file.summary_is_next()
        seconds = last / ticks_per_second(
            session_of(replay).reader
        )  # boon refuses a file without it
        summary = {"playback_ticks": last, "playback_time": seconds}
        file.write(message_encoder.record_of(RecordRole.SUMMARY, last, **summary))
        file.finish()
    return path


def _looped(
    loops: int, message_encoder: MessageEncoder, records: list[Unpacked]
) -> Iterator[Unpacked]:
    game_spec, ids = message_encoder.game_spec, message_encoder.ids
    opening = 1 + [kind for kind, _, _ in records].index(ids[RecordRole.FULL_PACKET])
    for kind, tick, payload in records[:opening]:
        if kind == ids[RecordRole.SIGNON_PACKET]:
            messages = [_with_build(game_spec, one) for one in _messages(game_spec, payload)]
            payload = _packet(message_encoder, messages)
        yield kind, tick, payload
    kind = ids[RecordRole.PACKET]
    deltas = [(at, _messages(game_spec, data)) for k, at, data in records[opening:] if k == kind]
    period = deltas[-1][0] - records[opening - 1][1]
    for shift in range(0, loops * period, period):
        for tick, messages in deltas:
            later = (_shifted(game_spec, message, shift) for message in messages)
            yield kind, tick + shift, _packet(message_encoder, later)


def _messages(game_spec: GameSpec, packet: bytes) -> list[Message]:
    data = game_spec.parse(RecordRole.PACKET, packet).data
    return [Message(one.id, one.payload) for one in parse(game_spec.grammar.packet, data)]


def _packet(message_encoder: MessageEncoder, messages: Iterable[Message]) -> bytes:
    return message_encoder.new(
        RecordRole.PACKET, data=message_encoder.packet_data(messages)
    ).SerializeToString()


def _with_build(game_spec: GameSpec, message: Message) -> Message:
    if game_spec.message_roles.get(message.id) is not MessageRole.SERVER_INFO:
        return message
    info = game_spec.parse(MessageRole.SERVER_INFO, message.payload)
    info.game_dir = _DOTA_FOLDER
    return Message(message.id, info.SerializeToString())


def _shifted(game_spec: GameSpec, message: Message, shift: int) -> Message:
    if (role := game_spec.message_roles.get(message.id)) not in _TICK_FIELDS:
        return message
    fields = game_spec.parse(role, message.payload)
    for name in filter(fields.HasField, _TICK_FIELDS[role]):
        setattr(fields, name, getattr(fields, name) + shift)
    return Message(message.id, fields.SerializeToString())
