import bz2
import io
import os
import threading

import polars as pl
import pytest
import zstandard

import runtime.decode as decode
from runtime._core.fast import feed, machine
from tests.support.recipes import BODY, BUFFS, HEALTH, NAME, create, skirmish, units, update
from tests.support.views import assert_same, everything, values

REPLAY = skirmish().finish(playback_time=0.25, game_info={"dota": {"match_id": 7518690009}})


@pytest.mark.parametrize(
    "pack",
    [
        bytes,
        bz2.compress,
        lambda data: bz2.compress(data[:99]) + bz2.compress(data[99:]),
        zstandard.compress,
        zstandard.ZstdCompressor(write_content_size=False).compress,
    ],
)
def test_archives_are_told_by_content(tmp_path, pack, engine):
    (path := tmp_path / "match é.dem.bz2").write_bytes(pack(REPLAY))
    with decode.open(path, engine=engine) as replay:
        assert (replay.header.ticks, replay.header.match_id) == (6, 7518690009)
        assert replay.state().entities[1]["health"] == 94


def test_a_file_object_is_read_from_its_position_and_left_open():
    file = io.BytesIO(b"junk" + REPLAY)
    file.seek(4)
    with decode.open(file) as replay:
        assert replay.state(2).entities[1]["health"] == 98
    assert not file.closed
    with pytest.raises(ValueError, match="closed"):
        replay.state()


def test_a_pipe_answers_more_than_one_query():
    read_end, write_end = os.pipe()

    def trickle():
        with open(write_end, "wb", buffering=0) as pipe:
            for at in range(0, len(REPLAY), 5):
                pipe.write(REPLAY[at : at + 5])

    threading.Thread(target=trickle).start()
    with open(read_end, "rb") as pipe, decode.open(pipe) as replay:
        assert (len(replay.lifecycle()), replay.state(1).tick, replay.header.ticks) == (2, 1, 6)


def test_wrong_arguments(tmp_path):
    with pytest.raises(ValueError, match="'fast' or 'reference'"):
        decode.open(REPLAY, engine="quick")
    with pytest.raises(TypeError, match="binary file"):
        decode.open(io.StringIO("text"))


def test_an_entity_is_a_mapping(engine):
    state = decode.open(REPLAY, engine=engine).state(3)
    [unit] = state.find("U*")
    assert (state.tick, unit.index, unit.serial, unit.class_name) == (3, 1, 1, "Unit")
    assert (unit["body.position"], unit["steam_id"]) == ((1, 2, 3), 76561197960265729)
    assert next(unit.fields()) == ((HEALTH,), "health", 97)
    absent = ("mana", "body", "body.visible", "buffs.0000.stacks", "health.x", "items.x", "nope", 3)
    assert [name in unit for name in absent] == [False] * len(absent)


def test_changes_has_a_column_for_each_kind_of_value(engine):
    frame = decode.open(REPLAY, engine=engine).changes("Unit")
    assert frame.columns[:8] == [
        "tick",
        "game_time",
        "index",
        "serial",
        "class",
        "name",
        "path",
        "op",
    ]
    present = [{k: v for k, v in row.items() if v is not None} for row in frame[:5, 5:].to_dicts()]
    assert present == [
        {"name": "health", "path": "0", "op": "create", "value_int": 100},
        {"name": "name", "path": "2", "op": "create", "value_string": "first"},
        {"name": "body.position", "path": "5/0", "op": "create", "value_vector": [1, 2, 3]},
        {"name": "steam_id", "path": "6", "op": "create", "value_uint": 76561197960265729},
        {"name": "health", "path": "0", "op": "update", "value_int": 99},
    ]


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ("health", ["health"]),
        ("buffs", ["buffs.0000.stacks", "buffs.0030.stacks", "buffs.0030.label"]),
        (["buffs.0030.*", "*.visible"], ["buffs.0030.stacks", "buffs.0030.label", "body.visible"]),
        ("buffs.*.stacks", ["buffs.0000.stacks", "buffs.0030.stacks"]),
    ],
)
def test_changes_by_glob(engine, fields, names):
    block = {
        (HEALTH,): 1,
        (BUFFS, 0, 0): 2,
        (BUFFS, 30, 0): 3,
        (BUFFS, 30, 1): "x",
        (BODY, 1): True,
    }
    recipe = units()
    recipe.packet(0, recipe.entities(create(1, "Unit", block), create(2, "Item", {(0,): 1})))
    replay = decode.open(
        recipe.packet(1, recipe.entities(update(1, block))).finish(), engine=engine
    )
    assert replay.changes("Un*", fields)["name"].to_list() == names * 2
    assert replay.changes("Un*", fields, initial=False)["tick"].to_list() == [1] * len(names)


def test_an_empty_result_has_the_same_columns():
    empty, full = decode.open(units().finish()), decode.open(REPLAY)
    assert (len(empty.changes()), empty.changes().schema) == (0, full.changes().schema)
    assert empty.lifecycle().schema == full.lifecycle().schema
    assert full.changes().schema["value_vector"] == pl.List(pl.Float64)


def test_text_that_is_not_utf8_is_marked_and_kept(engine):
    recipe = units()
    recipe.packet(0, recipe.entities(create(1, "Unit", {(NAME,): b"a\xff"})))
    replay = decode.open(recipe.finish(), engine=engine)
    name = replay.state().entities[1]["name"]
    assert (type(name), name, name.raw) == (decode.LossyText, "a\ufffd", b"a\xff")
    assert replay.changes().select("value_string", "value_bytes").rows() == [("a\ufffd", b"a\xff")]


def test_records_that_span_chunks_or_outgrow_the_room_to_unpack(monkeypatch):
    recipe = skirmish(ticks=20)
    recipe.record(12, bytes(3_000_000))
    for tick in range(21, 26):
        long = update(1, {(NAME,): "x" * 200 * (tick - 20)})
        recipe.packet(tick, recipe.entities(long), compressed=True)
    replay = recipe.finish()
    monkeypatch.setattr(feed, "_ROOM_TO_UNPACK", 700)
    assert_same(everything(replay, "fast"), everything(replay, "reference"))
    assert len(values(decode.open(replay).changes(fields="name"))[-1]) == 1000


def test_every_step_can_be_repeated_after_a_buffer_was_full(monkeypatch):
    recipe = skirmish()
    recipe.packet(7, recipe.create_table("names", [(i, b"key%d" % i, b"v") for i in range(40)]))
    block = {(BUFFS, i, 1): "x" * i for i in range(30)}
    recipe.packet(
        8, recipe.entities(update(1, block), create(2, "Unit", block), update_baseline=True)
    )
    replay = recipe.finish()
    monkeypatch.setattr(machine, "_FIRST_SIZE", 1)
    assert_same(everything(replay, "fast"), everything(replay, "reference"))


def test_a_tick_is_any_whole_number(engine):
    replay = decode.open(REPLAY, engine=engine)
    assert [replay.state(tick).tick for tick in (-5, 2**64)] == [-1, 6]
    with pytest.raises(TypeError):
        replay.state(3.0)
