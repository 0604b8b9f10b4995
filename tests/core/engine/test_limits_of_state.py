"""Small files that ask for vast strings, tables, entities and schemas."""

import os
from functools import cache
from itertools import pairwise

import pytest

import runtime.decode as decode
from grammar import lzss, snappy
from grammar.records import SendTablesData
from grammar.string_tables import TableFormat
from grammar.vocabulary.stream import build
from tests.support.bits import bits_of
from tests.support.capped import read_capped
from tests.support.recipes import (
    BUFFS,
    NAME,
    Recipe,
    create,
    field,
    game_spec,
    send_tables,
    skirmish,
    units,
)

GRAMMAR, LIMITS = game_spec().grammar, game_spec().limits
CODES = {operation.name: operation.code for operation in GRAMMAR.field_paths.operations}
FLAGS = {"Flags": [field("flags", "CUtlVector< bool >")]}
VARIABLE = TableFormat(flags=1, varint_lengths=True)
on_request = pytest.mark.skipif(
    not os.environ.get("DEMOGRAM_SLOW_LIMITS"), reason="DEMOGRAM_SLOW_LIMITS is not set"
)


def as_bytes(bits):
    return int(bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")


def sending(*messages, recipe=None):
    return (recipe or units()).packet(0, *messages, compressed=True).finish()


def with_fields(pair, **fields):
    for name, value in fields.items():
        setattr(pair[1], name, value)
    return pair


def table(data, count, **fields):
    made = units().create_table("names", [])
    return with_fields(made, string_data=data, num_entries=count, **fields)


def creating(block, recipe=None):
    """An entity of the first class, with these bits as its block."""
    recipe = recipe or units()
    details = {"class_id": 0, "serial": 0, "spawn_group": 0}
    layout = GRAMMAR.entity_header(len(recipe.classes), False)
    head = bits_of(layout, {"gap": 1, "command": "create", "details": details})
    message = with_fields(recipe.entities(), updated_entries=1, entity_data=as_bytes(head + block))
    return sending(message, recipe=recipe)


def writing(block):
    recipe = units()
    recipe.new_tree = lambda name: type(tree := Recipe.new_tree(recipe, name))(tree.struct, 2**40)
    return sending(recipe.entities(create(1, "Unit", block)), recipe=recipe)


def flags_set(count):
    """A block that sets so many elements, at two bits each."""
    return (
        CODES["next_and_descend_to_first"]
        + CODES["next"] * (count - 1)
        + CODES["end"]
        + "1" * count
    )


def many_entities(baseline):
    recipe = Recipe(FLAGS, baselines={"Flags": baseline})
    return sending(recipe.entities(*(create(n, "Flags") for n in range(1000))), recipe=recipe)


def one_entity_again_and_again(baseline):
    recipe = Recipe(FLAGS, baselines={"Flags": baseline})
    recipe.packet(0, recipe.entities(create(1, "Flags")))
    recipe.records += recipe.records[-1:] * 20_000
    return recipe.finish()


def with_schema(tables, classes=("Unit", "Item")):
    recipe, tables = units(), send_tables(tables) if isinstance(tables, dict) else tables
    data = build(SendTablesData, tables.SerializeToString())
    recipe.record("send_tables", recipe._message("send_tables", data=data), compressed=True)
    listed = [{"class_id": number, "network_name": name} for number, name in enumerate(classes)]
    recipe.record("class_info", recipe._message("class_info", classes=listed), compressed=True)
    return sending(recipe.entities(create(1, "Unit"), create(2, "Item")), recipe=recipe)


def nested(depth, width):
    """Each level holds the next, and the outermost too."""
    names = ["Unit", *(f"Level{level}" for level in range(depth))]
    return {"Item": [], names[-1]: []} | {
        name: [field("f", "S*", serializer=held) for held in [inner] * width + ["Unit"]]
        for name, inner in pairwise(names)
    }


def wide_classes(count):
    tables = send_tables({"Unit": [field("f", "bool")], "Item": []})
    for serializer in tables.serializers:
        serializer.fields_index.extend([0] * count)
    return tables


def variants_of_itself():
    """Side by side, they would take more words than the kernel's offsets can count."""
    pointer = field("self", "Unit*", serializer="Unit", variants=["Unit"] * 30_000)
    tables = send_tables({"Unit": [field("f", "bool"), pointer], "Item": []})
    tables.serializers[0].fields_index.extend([0] * 100_000)
    return with_schema(tables)


def with_more(tables, data):
    tables.MergeFromString(data)
    return tables


def large_values():
    recipe, value = units(), bytes(1 << 20)
    return sending(recipe.create_table("names", [(n, None, value) for n in range(130)], VARIABLE))


def table_snapshot(count, times=1):
    recipe = units()
    snapshot = {"table_name": "instancebaseline", "items": [{}] * count}
    data = recipe._message("string_tables", tables=[snapshot]).SerializeToString()
    recipe.record("string_tables", data * times, compressed=True)
    return recipe.finish()


HUGE_LZSS = lzss.MAGIC + b"\xff\xff\xff\x7f" + bytes(1 << 22)
LONG_VECTOR, FULL_VECTOR = {(0,): 65_536}, as_bytes(flags_set(60_000))
EMPTY_ROWS = as_bytes("100" * 8) * (LIMITS["table_rows"] // 8)
DEEP = {"Deep": [field("next", "Deep*", serializer="Deep")]}

# The part of a name before the colon is the row.
QUICK = {
    "record_bytes: LZSS": lambda: sending(table(HUGE_LZSS, 1, data_compressed=True)),
    "record_bytes: a table": lambda: sending(table(b"\xff\xff\xff\x7f", 1, data_compressed=True)),
    "string_bytes: a field": lambda: writing({(NAME,): "x" * (4 << 20)}),
    "string_bytes: a key": lambda: sending(
        units().create_table("t", [(0, b"x" * (2 << 20), None)])
    ),
    "vector_length: a length": lambda: writing({(BUFFS,): 2**31}),
    "vector_length: an index": lambda: writing({(BUFFS, 2**30, 0): 1}),
    "table_rows: a count": lambda: sending(table(EMPTY_ROWS * 8, 2**21)),
    "table_rows: an index": lambda: sending(units().update_table(0, [(2**31, None, None)])),
    "table_bytes: packed values": large_values,
    "tables: empty ones": lambda: sending(*[table(b"", 0)] * 1100),
    "tables: a snapshot": lambda: table_snapshot(0, 100_000),
    "table_bytes: a snapshot": lambda: table_snapshot(20_000, 100),
    "entities: an index": lambda: sending(units().entities(create(2**30, "Item"))),
    "entities: deletions": lambda: sending(
        with_fields(units().entities(), entity_data=b"\xff" * 9)
    ),
    "path_depth: itself": lambda: creating(
        CODES["next"] + CODES["descend_to_first"] * 10_000, Recipe(DEEP)
    ),
    "schema_depth: a chain": lambda: with_schema(nested(2000, 1)),
    "schema_fields: doubling": lambda: with_schema(nested(50, 2)),
    "schema_fields: wide classes": lambda: with_schema(wide_classes(600_000)),
    "schema_fields: variants of itself": variants_of_itself,
    "schema_declarations: empty ones": lambda: with_schema(
        with_more(send_tables({}), b"\x1a\0" * 100_000)
    ),
    "schema_bytes: a symbol": lambda: with_schema({"x" * (9 << 20): []}),
    "name_bytes: a field": lambda: with_schema({"Unit": [field("x" * 2000, "bool")]}),
    "classes: listed": lambda: with_schema({}, [""] * 70_000),
}
# These reach their limit only after a second or so.
SLOW = {
    "entity_bytes: long vectors": lambda: many_entities(LONG_VECTOR),
    "entity_bytes: large baselines": lambda: many_entities(FULL_VECTOR),
    "work_per_byte: a long vector": lambda: one_entity_again_and_again(LONG_VECTOR),
    "work_per_byte: a large baseline": lambda: one_entity_again_and_again(FULL_VECTOR),
    "block_fields: a bit each": lambda: creating(CODES["next"] * 10_000_000),
    "packet_messages: zeros": lambda: units().packet(0).unfinished() + zeros_packet(),
    "table_rows: a snapshot": lambda: table_snapshot(300_000),
}
# The reference engine takes longer than is allowed over the rows that come before the limit.
FAST_ONLY = {
    "table_bytes: empty rows": lambda: sending(*[table(EMPTY_ROWS, LIMITS["table_rows"])] * 100)
}


def zeros_packet():
    recipe = units()
    recipe.record("packet", recipe._message("packet", data=bytes(15 << 20)), compressed=True)
    return recipe.records[-1]


@pytest.mark.parametrize(
    ("recipes", "engines"),
    [
        pytest.param(QUICK, ["fast", "reference"], id="quick"),
        pytest.param(SLOW, ["fast"], id="slow-fast"),
        pytest.param(SLOW, ["reference"], id="slow-reference", marks=on_request),
        pytest.param(FAST_ONLY, ["fast"], id="fast-only", marks=on_request),
    ],
)
def test_each_is_refused_in_capped_memory(tmp_path, recipes, engines):
    outcomes = read_capped({name: make() for name, make in recipes.items()}, tmp_path, engines)
    for (name, engine), outcome in outcomes.items():
        print(f"{outcome.cpu_seconds:5.2f} s  {engine:9}  {name}")
    assert {
        key: outcome
        for key, outcome in outcomes.items()
        if outcome.error != "LimitError" or f"limits.{key[0].split(':')[0]}" not in outcome.text
    } == {}


@cache
def modest():
    recipe = skirmish(ticks=1)
    names = recipe.create_table("names", [(2, b"key", b"z" * 100)], VARIABLE, snappy.pack)
    block = {(NAME,): "eleven long", (BUFFS,): 4, (BUFFS, 3, 0): 1}
    message = recipe.entities(create(7, "Unit", block))
    return recipe.packet(2, recipe.net_tick(2), names, message).finish()


NEEDED = {
    "string_bytes": 11,
    "vector_length": 4,
    "path_depth": 3,
    "block_fields": 4,
    "packet_messages": 3,
    "entities": 8,
    "tables": 2,
    "table_rows": 3,
    "table_bytes": 3 * 256 + len("01key") + 100,
    "classes": 2,
    "schema_depth": 2,
    "schema_fields": 12,
    "schema_declarations": 16,
    "name_bytes": len("CUtlVector< Buff >"),
}


@pytest.mark.parametrize("row", NEEDED)
def test_a_limit_is_exact_and_can_be_set(engine, row):
    assert decode.open(modest(), engine=engine, limits={row: NEEDED[row]}).error is None
    with pytest.raises(decode.LimitError, match=rf"limits\.{row}\b"):
        decode.open(modest(), engine=engine, limits={row: NEEDED[row] - 1}).state()


@pytest.mark.parametrize(("row", "low"), [("entity_bytes", 1 << 20), ("work_per_byte", 1)])
def test_the_limits_on_memory_and_work_can_be_set(engine, row, low):
    recipe = Recipe(FLAGS, baselines={"Flags": LONG_VECTOR})
    replay = sending(recipe.entities(*(create(n, "Flags") for n in range(4))), recipe=recipe)
    assert decode.open(replay, engine=engine).error is None
    with pytest.raises(decode.LimitError, match=rf"limits\.{row}\b"):
        decode.open(replay, engine=engine, limits={row: low}).state()


def test_rows_that_are_replaced_do_not_add_up(engine):
    recipe = skirmish(ticks=0)
    recipe.packet(1, recipe.create_table("names", [], VARIABLE))
    for tick in range(2, 30):
        recipe.packet(tick, recipe.update_table(1, [(0, None, bytes([tick]) * 200)]))
    state = decode.open(recipe.finish(), engine=engine, limits={"table_bytes": 1000}).state()
    assert state.string_tables.get_by_name("names").items == {0: ("", bytes([29]) * 200)}


def test_lzss_stops_at_the_size_that_it_declares():
    endless = (
        lzss.MAGIC + b"\x08\0\0\0" + b"\xfea" + b"\0\x0f" * 7 + (b"\xff" + b"\0\x0f" * 8) * 9999
    )
    groups = []
    with pytest.raises(lzss.Malformed, match="more than the 8 bytes"):
        lzss.unpack(endless, 100, lambda: groups.append(1))
    assert len(groups) == 1
