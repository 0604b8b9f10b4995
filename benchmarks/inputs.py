"""The replays that the benchmarks make for themselves, once."""

import bz2
import subprocess
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.timing import ROOT, demogram
from grammar.stream import parse
from runtime._events.clock_reader import ticks_per_second
from runtime._messages.dialect import Dialect
from runtime._query.replay import Replay
from runtime._spec.layers import Layers
from runtime._spec.sections import MessageRole, RecordRole
from runtime._stream.output import whole_file
from runtime._write.composer import Composer, Message, composer_for
from runtime._write.file import ReplayFile

MATCH_LOOPS = 390
_TICK_FIELDS = {MessageRole.TICK: ("tick",), MessageRole.ENTITIES: ("delta_from", "server_tick")}
# Some peers refuse a replay that does not state its build.
_DOTA_FOLDER, _DEADLOCK_BUILD = b"/opt/srcds/dota/dota_v5900/dota", 10_423

Unpacked = tuple[int, int, bytes]
"""A record's kind, tick and payload."""


def stretched(recording: Path, loops: int = MATCH_LOOPS) -> Path:
    """A short Dota recording whose deltas come again and again, at later ticks."""
    return _rewritten(f"stretched_{loops}.dem", recording, partial(_looped, loops))


def with_build_num(recording: Path) -> Path:
    def stating(composer: Composer, records: list[Unpacked]) -> Iterator[Unpacked]:
        kind, tick, payload = records[0]
        header = composer.dialect.parse(RecordRole.HEADER, payload)
        header.build_num = header.build_num or _DEADLOCK_BUILD
        yield from ((kind, tick, header.SerializeToString()), *records[1:])

    return _rewritten(f"{recording.stem}_with_build.dem", recording, stating)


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
    name: str, source: Path, change: Callable[[Composer, list[Unpacked]], Iterable[Unpacked]]
) -> Path:
    """`change` gets and gives the records before the stop."""
    if (path := _place(name)).exists():
        return path
    packing_all = Layers().with_text("the benchmarks", "[writing]\ncompress_from = 0")
    with Replay(source, specs=packing_all) as replay, whole_file(path) as target:
        dialect, file = replay._recording.dialect, ReplayFile(target)
        composer, limit = composer_for(dialect), dialect.limits["record_bytes"]
        stop, last = composer.ids[RecordRole.STOP], 0
        before_stop = takewhile(lambda record: record.kind != stop, replay._recording.records())
        records = [(record.kind, record.tick, record.payload(limit)) for record in before_stop]
        for kind, last, payload in change(composer, records):
            file.write(composer.record(kind, last, payload))
        file.write(composer.record_of(RecordRole.STOP, last))
        file.summary_is_next()
        seconds = last / ticks_per_second(replay._recording)  # boon refuses a file without it
        summary = {"playback_ticks": last, "playback_time": seconds}
        file.write(composer.record_of(RecordRole.SUMMARY, last, **summary))
        file.finish()
    return path


def _looped(loops: int, composer: Composer, records: list[Unpacked]) -> Iterator[Unpacked]:
    dialect, ids = composer.dialect, composer.ids
    opening = 1 + [kind for kind, _, _ in records].index(ids[RecordRole.FULL_PACKET])
    for kind, tick, payload in records[:opening]:
        if kind == ids[RecordRole.SIGNON_PACKET]:
            messages = [_with_build(dialect, one) for one in _messages(dialect, payload)]
            payload = _packet(composer, messages)
        yield kind, tick, payload
    kind = ids[RecordRole.PACKET]
    deltas = [(at, _messages(dialect, data)) for k, at, data in records[opening:] if k == kind]
    period = deltas[-1][0] - records[opening - 1][1]
    for shift in range(0, loops * period, period):
        for tick, messages in deltas:
            later = (_shifted(dialect, message, shift) for message in messages)
            yield kind, tick + shift, _packet(composer, later)


def _messages(dialect: Dialect, packet: bytes) -> list[Message]:
    data = dialect.parse(RecordRole.PACKET, packet).data
    return [Message(one.id, one.payload) for one in parse(dialect.grammar.packet, data)]


def _packet(composer: Composer, messages: Iterable[Message]) -> bytes:
    return composer.new(RecordRole.PACKET, data=composer.packet_data(messages)).SerializeToString()


def _with_build(dialect: Dialect, message: Message) -> Message:
    if dialect.message_roles.get(message.id) is not MessageRole.SERVER_INFO:
        return message
    info = dialect.parse(MessageRole.SERVER_INFO, message.payload)
    info.game_dir = _DOTA_FOLDER
    return Message(message.id, info.SerializeToString())


def _shifted(dialect: Dialect, message: Message, shift: int) -> Message:
    if (role := dialect.message_roles.get(message.id)) not in _TICK_FIELDS:
        return message
    fields = dialect.parse(role, message.payload)
    for name in filter(fields.HasField, _TICK_FIELDS[role]):
        setattr(fields, name, getattr(fields, name) + shift)
    return Message(message.id, fields.SerializeToString())
