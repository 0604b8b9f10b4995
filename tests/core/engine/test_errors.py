import bz2
import random

import pytest
import zstandard

import runtime.decode as decode
from grammar.string_tables import TableFormat
from tests.support.recipes import (
    BUFFS,
    HEALTH,
    NAME,
    UNITS,
    Recipe,
    create,
    field,
    skirmish,
    units,
    update,
)
from tests.support.views import values


def test_a_cut_names_its_place_and_keeps_what_came_before(engine):
    recipe = skirmish(ticks=3)
    offset = recipe.offset
    cut = recipe.packet(4, recipe.entities(update(1, {(HEALTH,): 0}))).unfinished()[:-1]
    for query in ("state", "changes", "lifecycle"):
        with pytest.raises(decode.TruncatedReplayError, match=f"byte {offset}, last good tick 3"):
            getattr(decode.open(cut, engine=engine), query)()

    replay = decode.open(cut, engine=engine, partial=True)
    assert (replay.error.offset, replay.error.tick, replay.header.ticks) == (offset, 3, None)
    assert (replay.state().entities[1]["health"], replay.state().partial) == (97, True)
    assert values(replay.changes(fields="health")) == [100, 99, 98, 97]
    assert not replay.state(2).partial


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data,
        lambda data: data + bytes(100),
        lambda data: bz2.compress(data) + bz2.compress(bytes(5000))[:-8],
        lambda data: zstandard.compress(data) + zstandard.compress(b"\7" * 99)[:-2],
    ],
    ids=["no stop", "zeros for a tail", "bzip2", "zstd"],
)
def test_other_ways_to_be_cut_short(engine, spoil):
    data = skirmish().packet(7, (47, b"\xff")).unfinished()
    with pytest.raises(decode.TruncatedReplayError) as raised:
        decode.open(spoil(data), engine=engine).state()
    assert raised.value.tick == 7


def test_a_record_that_ends_in_a_tail_of_zeros_is_not_trusted(engine):
    data = skirmish().packet(7, (47, bytes(3))).unfinished()
    assert decode.open(data, engine=engine).error.last_good_tick == 7
    assert decode.open(data + bytes(100), engine=engine).error.last_good_tick == 6


def test_damage_names_the_class_and_field_and_spoils_no_earlier_result(engine):
    recipe = skirmish(ticks=2)
    offset = recipe.offset
    _, message = recipe.entities(update(1, {(HEALTH,): 1, (BUFFS, 1, 1): "some text"}))
    message.entity_data = message.entity_data[:-4]
    damaged = recipe.packet(3, ("entities", message)).finish()
    with pytest.raises(decode.ReplayDataError) as raised:
        decode.open(damaged, engine=engine).state()
    place = (
        f"(byte {offset}, tick 3, entity 1, class Unit, field buffs.0001.label, last good tick 2)"
    )
    assert str(raised.value).endswith(f"{place}. {raised.value.advice}")
    assert "is damaged, or a patch" in raised.value.advice

    replay = decode.open(damaged, engine=engine, partial=True)
    assert (replay.state().tick, replay.state().entities[1]["health"]) == (2, 98)
    assert values(replay.changes(fields="health")) == [100, 99, 98]
    assert replay.error.field == "buffs.0001.label"


def test_a_wrong_codec_is_caught_at_its_entity_by_the_lengths(engine, spec_file):
    schema = {"A": [field("angle", "New_t")]}
    recipe = Recipe(schema, specs=[spec_file('types.New_t = "f32"')])
    entries = [create(index, "A", {(0,): 0.0}) for index in (4, 5, 6)]
    with pytest.raises(decode.ReplayDataError, match=r"take 11 bits, .* states 35") as raised:
        decode.open(recipe.packet(0, recipe.entities(*entries)).finish(), engine=engine).state()
    assert (raised.value.entity, raised.value.class_name, raised.value.field) == (4, "A", "angle")


def _from_a_wider_schema(block):
    wider = Recipe({**UNITS, "Unit": [*UNITS["Unit"], field("extra", "bool")]}, ["Unit", "Item"])
    return wider.entities(create(1, "Unit", block))


def _with(message, **changes):
    for name, value in changes.items():
        setattr(message[1], name, value)
    return message


FAULTS = {
    "leads to no value": lambda r: _from_a_wider_schema({(7,): True}),
    "entity that does not exist": lambda r: (
        r.trees.update({9: r.new_tree("Item")}) or r.entities(update(9))
    ),
    "over limits.entities": lambda r: r.entities(create(16384, "Item")),
    "does not list": lambda r: Recipe(UNITS, ["Unit", "Item", "Buff"]).entities(create(1, "Buff")),
    "goes on after its last entity": lambda r: _with(
        r.entities(create(1, "Unit", {(NAME,): "long"}), delta=False), updated_entries=0
    ),
    "string table that does not exist": lambda r: _with(r.update_table(0, []), table_id=5),
    "over limits.table_rows": lambda r: r.update_table(0, [(2**21, None, None)]),
    "key that was not sent": lambda r: _with(
        r.update_table(0, []), num_changed_entries=1, string_data=b"\x07\0\0\0"
    ),
    "not valid protobuf": lambda r: ("entities", b"\x3a\x7f"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_each_fault_is_named(engine, cause):
    recipe = units()
    offset = recipe.offset
    replay = recipe.packet(5, FAULTS[cause](recipe)).finish()
    with pytest.raises(decode.ReplayDataError, match=cause) as raised:
        decode.open(replay, engine=engine).state()
    assert (raised.value.offset, raised.value.tick) == (offset, 5)


def test_a_baseline_must_be_read_to_its_end(engine):
    recipe = units(baselines={"Item": units().baseline("Item", {(0,): 1}) + b"\0"})
    with pytest.raises(decode.ReplayDataError, match=r"baseline goes on.*class Item"):
        decode.open(
            recipe.packet(0, recipe.entities(create(1, "Item"))).finish(), engine=engine
        ).state()


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b"\x47\x07\x03\x05ab", "does not unpack"),
        (b"\x07\x07\xff\xff\xff\x7f", "over the limit"),
        (b"\xff" * 6, "varint is too long"),
    ],
)
def test_a_bad_record(engine, record, cause):
    recipe = skirmish()
    offset = recipe.offset
    recipe.records.append(record)
    replay = decode.open(recipe.finish(), engine=engine, partial=True)
    assert isinstance(replay.error, decode.ReplayDataError)
    assert (cause in replay.error.cause, replay.error.offset) == (True, offset)
    assert replay.state().entities[1]["health"] == 94


def test_limits_can_be_changed(engine, spec_file):
    recipe = units()
    replay = recipe.packet(0, recipe.entities(create(1, "Unit", {(BUFFS,): 11}))).finish()
    with pytest.raises(decode.ReplayDataError, match=r"limits.vector_length.*field buffs,"):
        decode.open(replay, engine=engine, specs=spec_file("limits.vector_length = 10")).state()


def test_a_packet_that_does_not_unpack_names_its_own_tick(engine):
    recipe = skirmish()
    recipe.records.append(b"\x47\x07\x03\x05ab")
    assert decode.open(recipe.finish(), engine=engine).error.tick == 7


def test_an_archive_is_read_as_far_as_its_checksum(engine):
    tail = random.Random(1).randbytes(1_500_000)
    packed = zstandard.ZstdCompressor(write_checksum=True).compress(skirmish().finish() + tail)
    assert decode.open(packed, engine=engine).error is None
    with pytest.raises(decode.ReplayDataError, match="Any part of the replay may be wrong"):
        decode.open(packed[:-1] + bytes([packed[-1] ^ 1]), engine=engine).state()


def test_a_table_value_that_does_not_unpack_costs_only_itself(engine):
    recipe = skirmish()
    _, message = recipe.create_table("names", [(0, b"a", b"z" * 99)], TableFormat(flags=1))
    message.string_data = message.string_data[:-3] + b"\xff\xff\xff"
    state = decode.open(recipe.packet(7, ("create_table", message)).finish(), engine=engine).state()
    with pytest.warns(decode.ReplayWarning, match="row 0 of the table names"):
        assert state.string_tables.get_by_name("names").items == {0: ("a", b"")}
    assert state.entities[1]["health"] == 94


def test_wrong_lengths_are_reported_in_a_cut_replay_too(engine):
    recipe = skirmish()
    cut = recipe.packet(7, recipe.entities(update(1), lengths=[9])).unfinished()
    with pytest.warns(decode.ReplayWarning, match="entity lengths"):
        decode.open(cut, engine=engine, partial=True).state()
