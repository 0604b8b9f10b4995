"""Copying, re-encoding and clipping, and how the command fails."""

import bz2
import json
import struct
from functools import cache

import polars as pl
import pytest

import runtime.decode as decode
import runtime.encode as encode
from tests.encoder.support import (
    dialect_of,
    from_last_full_packet,
    messages,
    packet_messages,
    recordings,
    records,
    rewritten,
    states,
    summed_up,
)
from tests.support.command import demogram
from tests.support.peers import run_peer
from tests.support.shared import RECORDINGS, recording
from tests.support.views import entity_rows

DOTA = [case for case in recordings("dota_2024_pregame") if case.values[0].startswith("dota")]
GEM_DUMP = """
import hashlib, json, sys
from gem.parser import ReplayParser
parser, last, steps = ReplayParser(sys.argv[1]), {}, hashlib.sha256()
def seen(entity, op):
    last[entity.get_index()] = entity
    steps.update(repr((parser.tick, entity.get_index(), op)).encode())
parser.on_entity(seen)
parser.parse()
values = {index: repr(sorted(entity.to_map().items())) for index, entity in last.items()}
print(json.dumps({"error": parser.parse_error and str(parser.parse_error),
                  "steps": steps.hexdigest(), "values": values}))
"""


def read_by_gem(path):
    return json.loads(run_peer("gem", GEM_DUMP, path))


@cache
def reencoded(name):
    return rewritten(recording(name), reencode=True)


def script():
    builder = encode.ReplayBuilder()
    builder.declare_class("CUnit", {"m_iHealth": "int32"})
    unit = builder.create("CUnit", {"m_iHealth": 0})
    for tick in range(10, 101, 10):
        builder.at(tick).message("DOTA_UM_ChatMessage", message_text=f"at {tick}")
        unit["m_iHealth"] = tick
    return builder.to_bytes()


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.dem").write_bytes(script())
    return tmp_path / "in.dem"


@pytest.mark.parametrize("name", RECORDINGS)
def test_no_edits_give_the_same_file(name):
    assert rewritten(recording(name)) == recording(name).read_bytes()


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_an_archive_is_unpacked(engine):
    assert rewritten(bz2.compress(script()), engine=engine) == script()


@pytest.mark.parametrize("name", recordings("dota_2024_pregame"))
def test_reencoding_keeps_state_and_changes(name):
    old, new = decode.open(recording(name)), decode.open(reencoded(name))
    assert reencoded(name) != recording(name).read_bytes()
    assert [record[:2] for record in records(reencoded(name))] == [
        record[:2] for record in records(recording(name))
    ]
    assert new.changes().equals(old.changes())
    assert new.lifecycle().equals(old.lifecycle())
    assert summed_up(new.state()) == summed_up(old.state())
    assert new.header == old.header


@pytest.mark.parametrize("name", DOTA)
def test_gem_reads_a_reencoded_recording_as_the_original(name, tmp_path):
    (tmp_path / "new.dem").write_bytes(reencoded(name))
    original = read_by_gem(recording(name))
    assert original["error"] is None
    assert len(original["values"]) > 50
    assert read_by_gem(tmp_path / "new.dem") == original


def test_gem_reads_a_script(source):
    assert read_by_gem(source)["values"] == {"0": "[('m_iHealth', 100)]"}


CLIPS = {
    "cs2_14011": (120, 380),  # alternate baselines and polymorphic pointers
    "cs2_14132": (60, 61),
    "cs2_14160": (2, 150),
    "deadlock_10423": (50, 140),
    "deadlock_2024_midgame": (8000, 8400),
    "dota_2022_hero_selection": (3, 1900),  # a client's recording
    "dota_2024_pregame": (301, 700),
}


@pytest.mark.parametrize("name", recordings("cs2_14011"))
def test_a_clip_of_a_recording(name):
    """The same state at its first tick and the same writes after it: the same at every tick."""
    first, last = CLIPS[name]
    clip = rewritten(recording(name), from_tick=first, to_tick=last)
    old, new = (states(source, [first, last]) for source in (recording(name), clip))
    for one, other in zip(old, new, strict=True):
        assert entity_rows(one) == entity_rows(other)
        assert one.string_tables == other.string_tables
    old, new = decode.open(recording(name)), decode.open(clip)
    for query in (decode.Replay.changes, decode.Replay.lifecycle):
        later = pl.col("tick").is_between(first + 1, last)
        assert query(new).filter(later).equals(query(old).filter(later))
    assert new.lifecycle()["tick"].min() == first
    assert (new.header.ticks, new.error) == (last, None)


@pytest.mark.parametrize("engine", ["fast", "reference"])
@pytest.mark.parametrize(("first", "last"), [(30, 50), (25, 55), (31, 32), (0, 0), (100, 900)])
def test_a_clip_at_each_of_its_ticks(first, last, engine):
    clip = rewritten(script(), from_tick=first, to_tick=last, engine=engine)
    ticks = range(first, min(last, 100) + 1)
    assert [s.entities[0]["m_iHealth"] for s in states(clip, ticks)] == [t - t % 10 for t in ticks]
    said = [tick for tick, _ in messages(clip, "DOTA_UM_ChatMessage")]
    assert said == [tick for tick in ticks if tick and tick % 10 == 0]
    *_, spawn_groups, summary = records(clip)
    assert struct.unpack_from("<II", clip, 8) == (summary[3], spawn_groups[3])
    sought = decode.open(from_last_full_packet(clip)).state()
    assert sought.entities == decode.open(clip).state().entities


def test_what_is_unknown_is_copied():
    builder = encode.ReplayBuilder()
    builder.declare_class("CUnit", {"m_iHealth": "int32"})
    builder.create("CUnit", {"m_iHealth": 1})
    builder.message(9999, b"a message of the future")
    builder.message("DOTA_UM_ChatMessage", b"\xa2\x06\x03new")  # field 100
    replay = builder.to_bytes()
    stop = next(offset for name, *_, offset in records(replay) if name == "DEM_Stop")
    replay = replay[:stop] + b"\x3f\x00\x06future" + replay[stop:]
    edit = encode.Edit().set_field("CUnit", "m_iHealth", 2)

    for options in ({"edits": edit}, {"reencode": True}):
        found = {name: data for name, _, data, _ in records(rewritten(replay, **options))}
        assert found[63] == b"future"
        assert packet_messages(dialect_of(replay), found["DEM_Packet"])[-2:] == [
            (9999, b"a message of the future"),
            (612, b"\xa2\x06\x03new"),
        ]


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--from-tick", 9, "--to-tick", 3], 2, "cannot start"),
        (["--from-tick", 101], 1, "ticks 0 to 100"),
        (["--edit", "missing.toml"], 1, "missing.toml"),
    ],
)
def test_a_failure_leaves_the_old_output(source, options, status, cause):
    (output := source.with_name("out.dem")).write_bytes(b"old")
    done = demogram("rewrite", source, output, *options)
    assert (done.status, output.read_bytes()) == (status, b"old")
    assert cause in done.err
    assert sorted(source.parent.iterdir()) == [source, output]


def test_the_input_is_never_replaced(source):
    (link := source.with_name("link.dem")).symlink_to(source)
    for output in (source, link):
        assert demogram("rewrite", source, output, "--anonymize").status == 2
    assert source.read_bytes() == script()


@pytest.mark.parametrize("ending", [b"", bytes(9)])
@pytest.mark.parametrize("options", [[], ["--anonymize"], ["--from-tick", 20, "--reencode"]])
def test_a_cut_replay_stays_marked(source, options, ending):
    cut = next(offset for _, tick, _, offset in records(source) if tick == 60)
    source.write_bytes(script()[:cut] + (ending or script()[cut : cut + 5]))
    output = source.with_name("out.dem")
    with pytest.raises(decode.TruncatedReplayError):
        encode.rewrite(source, output)
    assert not output.exists()
    done = demogram("rewrite", source, output, *options)
    assert (done.status, "cut short" in done.err) == (3, True)
    state = decode.open(output.read_bytes(), partial=True).state()
    assert (state.partial, state.entities[0]["m_iHealth"]) == (True, 50)
    assert decode.open(rewritten(source, to_tick=40)).error is None


def test_a_damaged_replay_is_refused_or_copied_up_to_the_damage(source):
    at = next(offset for _, tick, _, offset in records(source) if tick == 60) + 5
    source.write_bytes(script()[:at] + b"\xff" * 8 + script()[at + 8 :])
    output = source.with_name("out.dem")
    with pytest.raises(decode.ReplayDataError, match="tick 60"):
        encode.rewrite(source, output, anonymize=True)
    assert list(source.parent.iterdir()) == [source]

    done = demogram("rewrite", source, output, "--anonymize")
    assert (done.status, "tick 60" in done.err) == (3, True)
    copy, original = (decode.open(path.read_bytes(), partial=True) for path in (output, source))
    assert isinstance(copy.error, decode.TruncatedReplayError)
    assert copy.error.last_good_tick == original.error.last_good_tick < 60
    assert decode.open(rewritten(source, to_tick=40, anonymize=True, partial=True)).error is None
