"""Whole records that are missing from a file, in which all that is left still decodes."""

import gzip
import io
import json
import pickle
from itertools import product

import pytest

import runtime.decode as decode
import runtime.encode as encode
from runtime._query.session import session_of
from tests.core.input.support import Pipe, health_ticks, overwritten
from tests.support.command import demogram
from tests.support.recipes import HEALTH, create, skirmish, units, update

LEAD, STEP, LAST = 7000, 20, 800
TICKS = range(0, LAST + 1, STEP)
pytestmark = pytest.mark.filterwarnings("ignore:there is a gap")


def recording(lost=(), *, counted=True, stop=LAST):
    """Unit 1 loses a point a tick, and item 2 exists from tick 260. A packet comes every 20 ticks,
    and a full packet every 200 before the end. `lost` has ticks, and ("full", tick)."""
    recipe = units()
    for tick in TICKS:
        health, now = {(HEALTH,): 1000 - tick}, recipe.net_tick(LEAD + tick)
        state = [create(1, "Unit", health), *([create(2, "Item")] if tick >= 260 else [])]
        entries = [update(1, health)] if tick else state
        if tick >= 260:
            entries.append(update(2, {(0,): 1}) if tick > 260 else create(2, "Item"))
        entities = recipe.entities(*entries, delta=tick > 0, delta_from=LEAD + tick - STEP)
        if tick not in lost:
            recipe.packet(tick, now, (47, b""), entities)
        if tick % 200 == 0 and tick < LAST and ("full", tick) not in lost:
            recipe.packet(tick, now, recipe.entities(*state, delta=False), role="full_packet")
    recipe.tick = stop
    return recipe.finish(**({"playback_frames": len(TICKS)} if counted else {}))


def from_tick(first):
    return {*range(first, LAST + 1), *(("full", tick) for tick in range(first, LAST))}


LOSSES = {
    "one packet": ({100}, [(80, 200)]),
    "the first delta": ({20}, [(0, 200)]),
    "a create": ({240, 260, 280}, [(220, 400)]),
    "right after a full packet": ({220}, [(200, 400)]),
    "right up to a full packet": ({380, 400}, [(360, 400)]),
    "with a full packet": ({380, 400, ("full", 400), 420}, [(360, 600)]),
    "twice": ({100, 500}, [(80, 200), (480, 600)]),
    "after the last full packet": ({700, 720}, [(680, 740)]),
    "twice after the last full packet": ({660, 720}, [(640, 680), (700, 740)]),
    "all up to the stop record": (from_tick(440), [(420, 800)]),
}


FEW = ["right up to a full packet", "after the last full packet", "all up to the stop record"]


@pytest.mark.parametrize(
    ("kind", "engine", "option"),
    [
        *product(LOSSES, ["fast"], ["partial"]),
        *product(FEW, ["reference"], ["partial"]),
        *product(FEW, ["fast"], ["resume"]),
    ],
)
def test_lost_packets_are_a_gap_and_all_outside_it_is_right(kind, engine, option):
    lost, spans = LOSSES[kind]
    replay = decode.open(recording(lost), engine=engine, **{option: True})
    with pytest.warns(decode.ReplayWarning, match="there is a gap.*packets are missing"):
        written = health_ticks(replay)
    assert [(gap.last_good_tick, gap.resume_tick) for gap in replay.gaps] == spans
    assert replay.error.last_good_tick == spans[0][0]
    outside = [tick for tick in TICKS if not any(start < tick < end for start, end in spans)]
    if LAST in lost:
        outside.remove(LAST)
    assert written == outside
    assert replay.sample("Unit", "health", every=STEP).select("tick", "health").rows() == [
        (tick, 1000 - tick) for tick in outside
    ]
    said = replay.messages(47)["tick"].to_list()
    assert said == sorted(set(said))
    assert replay.lifecycle("Item")["op"].to_list().count("create") == 1
    assert replay.state().partial


@pytest.mark.parametrize("kind", ["a create", "all up to the stop record"])
def test_lost_packets_are_an_error_where_results_must_be_whole(kind, engine):
    lost, [(last_good, _)] = LOSSES[kind]
    data = recording(lost)
    for call in (
        decode.open(data, engine=engine).changes,
        decode.open(data, engine=engine).state,
        decode.ReplayParser(data, engine=engine, strict=True).parse,
    ):
        with pytest.raises(decode.ReplayDataError, match="packets are missing") as raised:
            call()
        assert raised.value.last_good_tick == last_good
        assert pickle.loads(pickle.dumps(raised.value)).last_good_tick == last_good


@pytest.mark.parametrize("kind", ["a create", "all up to the stop record"])
def test_callbacks_matches_and_commands_mark_the_gap(kind, tmp_path):
    lost, spans = LOSSES[kind]
    (path := tmp_path / "lost.dem").write_bytes(data := recording(lost))
    parser, ticks = decode.ReplayParser(Pipe(gzip.compress(data))), []
    parser.on_tick(ticks.append)
    parser.parse()
    assert [(gap.last_good_tick, gap.resume_tick) for gap in parser.gaps] == spans
    assert not [tick for tick in ticks if spans[0][0] < tick < spans[0][1]]
    assert "packets are missing" in str(parser.parse_error)

    match = decode.parse(data, only=[])
    assert match.gaps == parser.gaps
    assert "packets are missing" in match.parse_error
    with pytest.raises(decode.ReplayDataError, match="packets are missing"):
        decode.parse(data, only=[], strict=True)

    done = demogram("decode", path, "--json")
    assert (done.status, json.loads(done.out)["complete"]) == (3, False)


def test_a_seek_is_marked_only_if_it_meets_the_gap(engine):
    replay = decode.open(recording({240}), engine=engine, partial=True)
    states = [replay.state(tick) for tick in (220, 300, 420)]
    assert [(one.tick, one.partial) for one in states] == [(220, False), (220, True), (420, False)]


def test_damage_after_lost_packets_is_a_second_gap(engine):
    data = recording({100})
    at = next(r.offset for r in session_of(decode.open(data)).reader.records() if r.tick == 500)
    replay = decode.open(overwritten(data, at + 4, b"\xff" * 8), engine=engine, resume=True)
    assert health_ticks(replay) == [t for t in TICKS if not (80 < t < 200 or 480 < t < 600)]
    assert len(replay.gaps) == 2


def test_an_error_that_follows_from_lost_packets_blames_them(engine):
    lost = {260, ("full", 400), ("full", 600)}
    replay = decode.open(recording(lost), engine=engine, partial=True)
    assert "does not exist" in replay.error.cause
    assert "missing before tick 280" in replay.error.advice


def test_the_gaps_are_limited(engine):
    replay = decode.open(recording({100, 500}), engine=engine, partial=True, limits={"gaps": 1})
    assert health_ticks(replay)[-1] == 480
    assert "limits.gaps" in replay.error.cause


@pytest.mark.parametrize(
    ("options", "is_gap"),
    [
        ({}, False),
        ({"stop": LAST + 50_000}, False),
        ({"lost": from_tick(700)}, False),
        ({"stop": LAST + 600, "counted": False}, False),
        ({"stop": LAST + 601, "counted": False}, True),
    ],
)
def test_a_replay_may_idle_before_its_stop_record(options, is_gap, engine):
    replay = decode.open(recording(**options), engine=engine, partial=True)
    assert bool(replay.gaps) == is_gap


def test_a_sparse_script_and_its_clips_have_no_gap(engine):
    builder = encode.ReplayBuilder("dota")
    builder.declare_class("Unit", {"health": "int32"})
    unit = builder.create("Unit", {"health": 1})
    for tick in (5000, 9000):
        builder.at(tick)
        unit["health"] = tick
    data = builder.to_bytes()
    for span in ({}, {"to_tick": 1700}, {"from_tick": 2000, "to_tick": 8000}, {"from_tick": 4000}):
        encode.rewrite(data, clip := io.BytesIO(), engine=engine, **span)
        assert decode.open(clip.getvalue(), engine=engine).error is None


def test_deltas_without_server_ticks_are_no_gap(engine):
    recipe = skirmish()
    recipe.packet(7, recipe.entities(update(1), delta_from=5000))
    assert decode.open(recipe.finish(), engine=engine).error is None
