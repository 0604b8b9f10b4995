"""A test for each kind of fault on which the engines once differed, or failed."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import runtime.decode as decode
from grammar.errors import Malformed
from runtime._core.engine.schedules import Decision
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.fast import machine
from runtime._games.dota.extractors.snapshots import _hero_rows
from runtime._query.session import session_of
from tests.fuzz.seeds import Block
from tests.support.recipes import HEALTH, Recipe, create, field, units, update
from tests.support.views import assert_same, everything, values

SHAPES = {
    "Holder": [
        field("shape", "Shape*", serializer="Number", variants=["Text"]),
        field("holders", "CUtlVector< Holder >", serializer="Holder"),
        field("note", "CUtlString"),
    ],
    "Number": [field("value", "float32")],
    "Text": [field("value", "CUtlString")],
}
AS_TEXT = 3
LONG = "x" * 20_000  # more than the heap has room for


def updated(first, then, baselines=None, **more):
    recipe = Recipe(SHAPES, ["Holder"], baselines)
    recipe.packet(0, recipe.entities(create(1, "Holder", first)))
    recipe.packet(1, recipe.entities((*update(1)[:3], Block(then)), **more))
    return recipe.finish()


@pytest.mark.parametrize(
    "replay",
    [
        lambda: updated({}, [((0, 0), 1.5), ((0,), AS_TEXT), ((2,), LONG)]),
        lambda: updated({(1, 0, 0): AS_TEXT}, [((1, 0, 0, 0), "a"), ((1,), 0), ((2,), LONG)]),
        lambda: updated(
            {},
            [((0,), AS_TEXT), ((2,), LONG)],
            {"Holder": {(0, 0): 1.5}},
            alternate_baselines=[{"entity_index": 1, "baseline_index": 0}],
        ),
    ],
    ids=["a pointer changes", "a vector shrinks", "after an alternate baseline"],
)
def test_an_update_that_is_repeated_for_room_reads_the_same_codecs(replay, monkeypatch):
    monkeypatch.setattr(machine, "_FIRST_SIZE", 64)
    assert decode.open(replay()).state().entities[1]["note"] == LONG
    assert_same(everything(replay(), "fast"), everything(replay(), "reference"))


PROTOBUF = {
    "a group": ("f301 0801 f401", True),
    "groups as deep as allowed": ("f301" * 100 + "f401" * 100, True),
    "groups too deep": ("f301" * 101 + "f401" * 101, False),
    "a group that ends as another": ("f301 fc01", False),
    "a group that never ends": ("f301 0801", False),
    "a group that never began": ("f401", False),
    "a tag of five bytes": ("8880808000 01", True),
    "a tag over 32 bits": ("8880808010 01", False),
    "a length of five bytes": ("3a 8080808000", True),
    "a length of six bytes": ("3a 808080808000", False),
    "a sound inner message": ("9a01 02 0801", True),
    "an unsound inner message": ("9a01 01 08", False),
    "sound packed numbers": ("b201 03 01 8001", True),
    "unsound packed numbers": ("b201 01 80", False),
    "a uint32 whose low half is 0": ("8001 8080808010", True),
}


@pytest.mark.parametrize("name", PROTOBUF)
def test_the_kernel_takes_the_protobuf_that_the_library_takes(engine, name):
    more, is_sound = PROTOBUF[name]
    recipe = units()
    recipe.packet(0, recipe.entities(create(1, "Item")))
    message = recipe.entities(update(1, {(0,): 7}))[1].SerializeToString()
    recipe.packet(1, ("entities", bytes.fromhex(more) + message))
    replay = decode.open(recipe.finish(), engine=engine, partial=True)
    assert values(replay.changes()) == [7] * is_sound
    assert replay.error is None if is_sound else "not valid protobuf" in replay.error.cause


def test_empty_elements_cost_a_query_nothing():
    recipe = Recipe(SHAPES, ["Holder"])
    recipe.packet(0, recipe.entities(create(1, "Holder", {(1,): 5000, (1, 4999, 2): "last"})))
    assert decode.open(recipe.finish()).changes()["name"].to_list() == ["holders.4999.note"]


def test_a_negative_alternate_baseline_is_missing_alike():
    replay = updated({}, [], alternate_baselines=[{"entity_index": 1, "baseline_index": -1}])
    fast, reference = (everything(replay, engine) for engine in ("fast", "reference"))
    assert len(fast["warnings"]) == 1
    assert_same(fast, reference)


def test_a_seek_stops_where_a_plain_pass_does_when_ticks_go_back(engine):
    recipe = units()
    for tick, role in ((0, "full_packet"), (6, "packet"), (4, "full_packet"), (8, "full_packet")):
        message = recipe.entities(create(1, "Item", {(0,): tick}), delta=False)
        recipe.packet(tick, message, role=role)
    replay = decode.open(recipe.finish(), engine=engine, partial=True)
    assert replay.state(8).tick == 8  # a seek passes over damage
    assert replay.state(5).tick == replay.state(5, seek=False).tick == 0
    assert (replay.error.tick, replay.error.last_good_tick) == (4, 6)


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_a_broken_serializer_spoils_only_the_classes_that_hold_it(engine):
    inner, health = field("inner", "Inner*", serializer="Inner"), field("health", "int32")
    shapes = {"First": [inner], "Second": [inner], "Sound": [health], "Inner": [health]}
    recipe = Recipe(shapes, ["First", "Second", "Sound"])
    recipe.packet(0, recipe.entities(create(1, "Sound", {(0,): 5})))
    with decode.open(recipe.finish(), engine=engine) as replay:
        reading = session_of(replay).engine()
        session_of(replay).drain(reading, until_tick=-1)
        reading.sign_on.declared.serializers.serializers[3].fields_index.append(99)
        for name in ("First", "Second", "First"):
            with pytest.raises(Malformed, match="Inner refers to field 99"):
                reading.schema.struct(name)
        session_of(replay).drain(reading)
        assert reading.entity(1)["health"] == 5


@pytest.mark.parametrize("item", [update(1, {(0,): 7}), create(3, "Item")], ids=["old", "new"])
def test_a_query_that_skips_starts_again_at_a_packet_without_lengths(item):
    recipe = units()
    recipe.packet(0, recipe.entities(create(1, "Item"), create(5, "Unit"), delta=False))
    for tick in range(1, 40):
        first = item if tick == 30 else update(1, {(0,): tick})
        entries = first, update(5, {(HEALTH,): tick})
        recipe.packet(tick, recipe.entities(*entries, lengths=tick != 30))
    with decode.open(recipe.finish()) as replay:
        assert replay.sample("Unit", "health", 1)["health"].to_list()[1:] == [*range(1, 40)]
        assert replay.error is None


@pytest.mark.parametrize("written", [0, 1])
def test_a_name_that_is_declared_twice_gives_the_field_that_is_set(engine, written):
    health = field("health", "int32")
    recipe = Recipe({"Unit": [health, health]}, ["Unit"])
    recipe.packet(0, recipe.entities(create(1, "Unit", {(written,): 5})))
    with decode.open(recipe.finish(), engine=engine) as replay:
        assert dict(replay.state().entities[1]) == {"health": 5}


@pytest.mark.parametrize(
    "names, listed",
    [
        (("", "b"), {"0000.value": 5, "b.other": 6}),
        (("a", "a.value"), {"a.value": 5, "a.value.other": 6}),
        (("a.other", "a"), {"a.other.value": 5, "a.other": 6}),
    ],
    ids=["nameless", "longer after", "longer before"],
)
def test_each_name_that_an_entity_lists_can_be_looked_up(engine, names, listed):
    shapes = {
        "Unit": [field(name, "Inner*", serializer="Inner") for name in names],
        "Inner": [field("value", "int32"), field("other", "int32")],
    }
    recipe = Recipe(shapes, ["Unit"])
    recipe.packet(0, recipe.entities(create(1, "Unit", {(0, 0): 5, (1, 1): 6})))
    with decode.open(recipe.finish(), engine=engine) as replay:
        assert dict(replay.state().entities[1]) == listed
        assert replay.changes()["name"].to_list() == [*listed]


@pytest.mark.parametrize("ticks, rows", [([], [[]]), ([30], [[1]])])
def test_a_hero_that_is_sampled_before_the_first_tick_is_in_no_snapshot(ticks, rows):
    class Context(dict):
        match = SimpleNamespace(players=[None])

    owners = pl.DataFrame({"tick": [-1], "player_id": [0], "handle": [7]})
    samples = pl.DataFrame({"tick": [-1, 30], "handle": [7, 7]})
    assert _hero_rows(Context(heroes=owners), samples, np.array(ticks, int))[1].tolist() == rows


def test_a_schedule_that_is_made_at_sign_on_starts_with_the_first_packet(engine):
    recipe = units()
    first = recipe.entities(create(1, "Unit", {(HEALTH,): 5}), delta=False)
    recipe.packet(0, first, role="signon_packet")
    for tick in (4, 7):
        recipe.packet(tick, recipe.net_tick(tick))
    scheduler = SimpleNamespace(wake=lambda *_: Decision(schedule=range(0, 9, 2)))
    waking = Watch(fields=("*",), initial=True, scheduler=lambda: scheduler)
    watchlist = Watchlist([waking, Watch(fields=("*",), updates=False)])
    with decode.open(recipe.finish(), engine=engine) as replay:
        batches = session_of(replay).engine(watchlist).run()
        ticks = [
            tick for batch in batches for one in batch.samples.values() for tick in one["tick"]
        ]
    assert ticks == [4, 6, 7]
