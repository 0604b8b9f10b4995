"""Damage, in a replay or its archive, and going on after it."""

import bz2
import io
import json
import pickle
import random
import zipfile

import pytest

import runtime.decode as decode
import runtime.encode as encode
from runtime._query.session import session_of
from tests.core.input.support import CONTAINERS, health_ticks, overwritten, relay, zipped
from tests.support.command import demogram
from tests.support.recipes import HEALTH, Recipe, create, delete, field, units, update
from tests.support.scripted import parsed, scripted

RECIPE, AT = relay()
WHOLE = RECIPE.finish()
pytestmark = pytest.mark.filterwarnings("ignore:there is a gap")

DAMAGE = {
    "a payload": overwritten(WHOLE, AT[13] + 3, b"\xff" * 4),
    "a size that runs past the end": overwritten(WHOLE, AT[13] + 2, b"\xff\x7f"),
    "a size over the limit": overwritten(WHOLE, AT[13] + 2, b"\xff\xff\xff\x7f"),
    "a hole of zeros": overwritten(WHOLE, AT[13], bytes(AT[17] - AT[13])),
    "a tick that goes back": overwritten(WHOLE, AT[13] + 1, b"\5"),
    "a packet turned into a stop": overwritten(WHOLE, AT[13], b"\0"),
}


def span(first, last):
    return list(range(first, last + 1))


@pytest.mark.parametrize("container", ["plain", "bzip2"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_no_cut_and_can_be_passed(kind, container, engine):
    data = CONTAINERS[container](DAMAGE[kind])
    replay = decode.open(data, engine=engine, partial=True)
    assert health_ticks(replay) == span(0, 12)
    error = pickle.loads(pickle.dumps(replay.error))
    assert isinstance(error, decode.ReplayDataError)
    assert (error.offset, error.last_good_tick, replay.gaps) == (AT[13], 12, [])
    assert isinstance(error, decode.LimitError) or "is damaged" in str(error)

    replay = decode.open(data, engine=engine, resume=True)
    with pytest.warns(decode.ReplayWarning, match="gap between ticks 12 and 20"):
        assert health_ticks(replay) == span(0, 12) + span(20, 40)
    assert replay.gaps == [decode.Gap(12, 20, AT[13], AT["full", 20], error.cause)]
    assert "gap" in str(replay.error)


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_copy_ends_at_the_damage(kind, engine):
    with pytest.raises(decode.ReplayDataError):
        encode.rewrite(DAMAGE[kind], io.BytesIO(), engine=engine, reencode=True)
    copy = io.BytesIO()
    done = encode.rewrite(DAMAGE[kind], copy, engine=engine, reencode=True, partial=True)
    assert (done.error.offset, done.error.last_good_tick) == (AT[13], 12)
    copied = decode.open(copy.getvalue(), partial=True)
    assert health_ticks(copied) == span(0, 12)
    assert isinstance(copied.error, decode.TruncatedReplayError)


def half_applied():
    """In place of tick 13: a packet that changes all it can, and then fails."""
    recipe, _ = relay(12)
    entries = [create(1, "Item", serial=9), delete(2), create(5, "Unit"), update(5, {(HEALTH,): 1})]
    entries[-1] = (6, *entries[-1][1:])
    recipe.trees[6] = recipe.new_tree("Unit")
    table = recipe.update_table(0, [(1, b"1", b"\xff")])
    recipe.packet(13, table, (199, b""), recipe.entities(*entries))
    return recipe.unfinished() + WHOLE[AT[14] :]


def test_half_a_packet_leaves_no_trace(engine):
    replay = decode.open(half_applied(), engine=engine, resume=True)
    assert replay.lifecycle().select("tick", "index", "op").rows() == [
        (0, 1, "create"),
        (0, 2, "create"),
        (20, 1, "recreate"),
        (20, 3, "create"),
        (20, 2, "delete"),
    ]
    samples = replay.sample("Unit", "health", every=4).select("tick", "health").rows()
    assert samples == [(tick, 1000 - tick) for tick in (0, 4, 8, 12, 20, 24, 28, 32, 36, 40)]
    state, whole = replay.state(), decode.open(WHOLE).state()
    assert (state.partial, state.string_tables) == (True, whole.string_tables)
    assert [dict(e) for e in state.find()] == [dict(e) for e in whole.find()]
    inside = replay.state(15, seek=False)
    assert (inside.partial, inside.tick, [*inside.entities]) == (True, 12, [1, 2])
    assert not replay.state(12).partial


def test_callbacks_go_on_after_a_gap(engine):
    parser, calls, ticks = decode.ReplayParser(half_applied(), engine=engine, resume=True), [], []
    parser.on_entity(lambda e, op: calls.append((parser.tick, e.index, e.class_name, op)), "Item")
    parser.on_entity(lambda unit, _: ticks.append(1000 - unit["health"]), "Unit")
    with pytest.warns(decode.ReplayWarning, match="gap"):
        parser.parse()
    assert calls == [(0, 2, "Item", "create"), (20, 3, "Item", "create"), (20, 2, "Item", "delete")]
    assert ticks == span(0, 12) + span(20, 40)
    assert (len(parser.gaps), parser.truncated_at_tick) == (1, None)
    assert "gap" in str(parser.parse_error)


def spoiled(*places):
    data = WHOLE
    for place in places:
        data = overwritten(data, AT[place] + 3, b"\xff" * 4)
    return data


def with_a_full_packet_that_fails():
    recipe, _ = relay(19)
    recipe.trees[7] = recipe.new_tree("Unit")
    recipe.packet(20, recipe.entities(update(7), delta=False), role="full_packet")
    return spoiled(13)[: AT[20]] + recipe.records[-1] + WHOLE[AT[21] :]


@pytest.mark.parametrize(
    ("data", "gaps", "ticks", "ending"),
    [
        (spoiled(3, 25), [(2, 10), (24, 30)], span(0, 2) + span(10, 24) + span(30, 40), None),
        (spoiled(0), [(-1, 0)], span(0, 40), None),
        (spoiled(13, ("full", 20)), [(12, 30)], span(0, 12) + span(30, 40), None),
        (with_a_full_packet_that_fails(), [(12, 30)], span(0, 12) + span(30, 40), None),
        (spoiled(13)[: AT[25]], [(12, 20)], span(0, 12) + span(20, 24), "cut short"),
        (spoiled(35, ("full", 40)), [], span(0, 34), "protobuf"),
    ],
    ids=["two", "first packet", "bad full packet", "failing full packet", "then a cut", "too late"],
)
def test_gaps(data, gaps, ticks, ending, engine):
    replay = decode.open(data, engine=engine, resume=True)
    assert health_ticks(replay) == ticks
    assert [(gap.last_good_tick, gap.resume_tick) for gap in replay.gaps] == gaps
    assert (ending or "gap") in replay.error.cause
    assert replay.state().entities[1]["health"] == 1000 - ticks[-1]


def test_the_number_of_gaps_is_limited(engine):
    replay = decode.open(spoiled(3, 25), engine=engine, resume=True, limits={"gaps": 1})
    assert (health_ticks(replay)[-1], "limits.gaps" in replay.error.cause) == (24, True)


def test_a_tick_far_ahead_costs_no_earlier_sample(engine):
    recipe, _ = relay(12)
    data = recipe.packet(2**30).unfinished() + WHOLE[AT[13] :]
    replay = decode.open(data, engine=engine, partial=True)
    assert replay.sample("Unit", "health", every=5)["tick"].to_list() == [0, 5, 10]
    assert (replay.error.offset, replay.error.last_good_tick) == (AT[13], 12)


def test_resuming_and_refusing_exclude_each_other():
    for call in (decode.parse, decode.ReplayParser):
        with pytest.raises(ValueError, match="choose one"):
            call(WHOLE, strict=True, resume=True)


def test_a_damaged_bzip2_block_costs_only_itself(engine):
    recipe, at = relay(noise=10_000)
    packed = bz2.compress(recipe.finish(), 1)  # in blocks of 100 kB, or ten ticks
    data = overwritten(packed, 150_000, b"wrong")
    replay = decode.open(data, engine=engine, partial=True)
    assert health_ticks(replay) == span(0, 8)
    assert "bzip2 archive is damaged" in replay.error.cause
    assert (replay.error.offset, replay.error.last_good_tick) == (at[9], 8)
    resumed = decode.open(data, engine=engine, resume=True)
    assert health_ticks(resumed) == span(0, 8) + span(20, 40)


@pytest.mark.filterwarnings("ignore:passing over", "ignore:going on", "ignore:.*baseline")
@pytest.mark.parametrize("kind", [kind for kind in CONTAINERS if kind not in ("plain", "zstd")])
def test_damage_to_an_archive_with_checksums_never_passes(kind):
    packed, rng, errors = CONTAINERS[kind](WHOLE), random.Random(0), []
    for at in rng.sample(range(len(packed)), 15):
        data = overwritten(packed, at, bytes([packed[at] ^ 1 << rng.randrange(8)]))
        try:
            assert health_ticks(decode.open(data)) == span(0, 40), at
        except decode.ReplayError as error:
            errors.append(str(error))
            with pytest.raises(decode.ReplayError):
                encode.rewrite(data, io.BytesIO())
    assert sum("archive is damaged" in error for error in errors) > len(errors) * 2 / 3


@pytest.mark.parametrize(
    ("at", "new"), [(16, b"\7"), (AT[13] + 2, b"\xff\xff\xff\x7f")], ids=["header", "packet"]
)
def test_a_copy_and_a_clip_name_the_archive_that_unpacked_wrongly(at, new):
    """The clip ends before the bad record, but nothing vouches for its part either."""
    packed = CONTAINERS["zip, stored"](WHOLE)
    data = overwritten(packed, packed.index(WHOLE) + at, new)
    for options in ({}, {"to_tick": 5}):
        with pytest.raises(decode.ReplayDataError, match="zip archive is damaged"):
            encode.rewrite(data, io.BytesIO(), **options)


def test_a_zip_with_other_files_is_cut_or_damaged_like_any():
    files = {"readme": b"good game, well played", "match.dem": WHOLE, "notes": b"nothing much"}
    packed = zipped(files, zipfile.ZIP_STORED)
    with pytest.raises(decode.TruncatedReplayError):
        decode.open(packed[: packed.index(b"played")])
    for at in (packed.index(b"PK\3\4", 1), packed.index(WHOLE)):
        with pytest.raises(decode.ReplayDataError, match="zip archive is damaged"):
            decode.open(overwritten(packed, at, b"x"))
    packed = zipped(files)
    assert health_ticks(decode.open(packed[: packed.index(b"notes") + 6])) == span(0, 40)


def test_strict_finds_damage_in_a_value_that_no_extractor_needs():
    recipe = units()
    recipe.packet(0, recipe.entities(*(create(index, "Unit") for index in range(20))))
    _, message = entities = recipe.entities(update(0, {(HEALTH,): 2**30}))
    message.entity_data = message.entity_data[:-2] + b"\xff\xff"  # a varint with no end
    data = recipe.packet(1, entities).finish()
    assert decode.parse(data, only=[]).parse_error is None
    with pytest.raises(decode.ReplayDataError):
        decode.parse(data, only=[], strict=True)


def test_a_match_with_a_gap_is_marked_in_every_export(tmp_path):
    data, whole = scripted().path.read_bytes(), parsed()
    middle = next(
        record for record in session_of(decode.open(data)).reader.records() if record.tick > 2000
    )
    (path := tmp_path / "match.dem").write_bytes(overwritten(data, middle.offset, bytes(300)))
    with pytest.warns(decode.ReplayWarning, match="gap"):
        match = decode.parse(path, resume=True, only=["players.kills"])
    [gap] = match.gaps
    assert 0 < gap.resume_tick - gap.last_good_tick <= 1800
    assert (match.game_end_tick, match.truncated_at_tick) == (whole.game_end_tick, None)
    assert match.parse_error == str(gap)
    assert json.loads(match.to_json())["parse_error"] == str(gap)
    assert match.to_opendota()["parse_error"] == str(gap)
    assert match.to_dataframes()["match"]["parse_error"][0] == str(gap)
    done = demogram("decode", path, "--resume", "--json")
    assert (done.status, done.lines[0]["complete"], len(done.lines[0]["gaps"])) == (3, False, 1)


def test_a_guess_is_offered_and_named_in_an_error_that_it_may_cause(engine, spec_file):
    schema = {"A": [field("angle", "New_t"), field("mode", "Also_t")]}
    recipe = Recipe(schema)
    fine = recipe.packet(0, recipe.entities(create(1, "A", {(0,): 5}))).finish()
    guesses = {"Also_t": ["A.mode"], "New_t": ["A.angle"]}
    assert decode.open(fine, engine=engine).guesses == guesses
    assert decode.parse(fine, engine=engine, only=[]).guesses == guesses
    assert "doctor" not in str(decode.open(fine[:-20], engine=engine).error)

    recipe = Recipe(schema, specs=[spec_file('types.New_t = "f32"')])
    entries = [create(index, "A", {(0,): 0.0}) for index in (4, 5, 6)]
    with pytest.raises(decode.ReplayDataError, match=r"read New_t \(in A.angle\).*demogram doctor"):
        decode.open(recipe.packet(0, recipe.entities(*entries)).finish(), engine=engine).state()
