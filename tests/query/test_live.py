import json
import subprocess
import sys
import threading

import pytest

import runtime.decode as decode
from grammar import broadcast
from grammar.vocabulary.stream import build
from runtime._core.spec.sections import RecordRole
from runtime._query.session import session_of
from tests.support.bits import pin, text
from tests.support.recipes import game_spec, skirmish
from tests.support.shared import ROOT
from tests.support.views import entity_rows, values

FRAME = broadcast.frame(game_spec().grammar.codecs)


def frame(kind, tick, payload):
    return {
        "command": {"number": kind, "flag": False},
        "tick": tick,
        "unused": 0,
        "payload": payload,
    }


def test_known_broadcast_frames():
    pin(FRAME, frame(7, 258, b"ab"), text(bytes.fromhex("07 02010000 00 02000000 6162")))
    pin(FRAME, frame(0, 1, None), text(bytes.fromhex("00 01000000 00")))


def fragments():
    """The skirmish: its sign-on, its first packet as the full fragment, then one delta a tick."""
    recording = session_of(decode.open(skirmish().finish())).reader
    roles, made = recording.game_spec.record_roles, {"0/start.bin": b""}
    for record in recording.records():
        role, payload = roles[record.kind], record.payload(2**20)
        if role in (RecordRole.PACKET, RecordRole.SIGNON_PACKET):
            payload = recording.game_spec.parse(role, payload).data
        if role is RecordRole.STOP:
            return made | {"11/delta.bin": build(FRAME, frame(0, 6, None))}
        name = "5/full.bin" if record.tick == 0 else f"{4 + record.tick}/delta.bin"
        name = name if role is RecordRole.PACKET else "0/start.bin"
        made[name] = made.get(name, b"") + build(
            FRAME, frame(record.kind, max(record.tick, 0), payload)
        )
    raise AssertionError


def write(folder, files):
    for name, data in {"sync.json": b'{"fragment": 5, "signup_fragment": 0}', **files}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def test_a_broadcast_folder(tmp_path, engine):
    replay = decode.open(write(tmp_path, fragments()), engine=engine)
    assert entity_rows(replay.state()) == entity_rows(decode.open(skirmish().finish()).state())
    assert (replay.header.game, replay.error) == ("dota", None)

    (tmp_path / "8/delta.bin").write_bytes(b"\x07\x01")
    with pytest.raises(decode.ReplayDataError, match="8/delta"):
        decode.open(tmp_path, engine=engine).state()
    (tmp_path / "8/delta.bin").unlink()
    cut = decode.open(tmp_path, engine=engine, partial=True)
    assert (type(cut.error), cut.state().tick) == (decode.TruncatedReplayError, 3)


def test_following_a_broadcast(tmp_path):
    files = fragments()
    late = {name: files.pop(name) for name in ("10/delta.bin", "11/delta.bin")}
    parser, ticks = decode.ReplayParser(write(tmp_path, files), follow=20), []
    parser.on_entity(
        lambda *_: ticks.append(parser.tick) or parser.tick != 5 or write(tmp_path, late), "Unit"
    )
    parser.parse()
    assert (ticks, parser.parse_error) == (list(range(7)), None)


def test_rows_of_a_growing_file_come_before_its_end(tmp_path, engine):
    whole, start = skirmish().finish(), len(skirmish(ticks=3).unfinished()) + 2
    (path := tmp_path / "live.dem").write_bytes(whole[:start])
    healths = []
    with (
        decode.open(path, follow=20, engine=engine) as replay,
        path.open("ab", buffering=0) as file,
    ):
        for batch in replay.stream(decode.Changes("Unit", "health")):
            healths += values(batch)
            if healths[-1] == 97:  # the rest comes only once the first rows are out, and late
                threading.Timer(0.1, file.write, [whole[start:]]).start()
    assert healths == list(range(100, 93, -1))


def test_a_file_that_stops_growing_is_cut_short(tmp_path):
    (path := tmp_path / "live.dem").write_bytes(skirmish().unfinished())
    with pytest.raises(decode.TruncatedReplayError):
        decode.open(path, follow=0.1).state()


def test_standard_input_is_answered_as_it_comes():
    whole, start = skirmish().finish(), len(skirmish(ticks=0).unfinished())
    command = [sys.executable, "-m", "runtime", "changes", "-", "-f", "health", "--format", "jsonl"]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        process.stdin.write(whole[:start])
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["value_int"] == 100
        rest, _ = process.communicate(whole[start:])
        watchdog.cancel()
    assert (process.returncode, len(rest.splitlines())) == (0, 6)
