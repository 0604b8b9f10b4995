"""The functions that gem's users know, on bits written by hand."""

from types import SimpleNamespace

import pytest

import runtime.decode as decode
from grammar import lzss, snappy
from tests.support.bits import text, u
from tests.support.recipes import units

NO_KEY = NO_VALUE = "0"


def key(data, slot=None, shared=0):
    return "1" + ("0" if slot is None else "1" + u(slot, 5) + u(shared, 5)) + text(data + b"\0")


def value(data):
    return "1" + u(len(data), 17) + text(data)


def packed(*entries):
    bits = "".join(entries)
    return int(bits[::-1], 2).to_bytes(len(bits) // 8 + 1, "little")


TWO = packed("1" + key(b"npc_axe") + value(b"a"), "0" + u(3, 8) + key(b"lina", 0, 4) + NO_VALUE)


def creation(data=TWO, **more):
    fields = {
        "name": "Names",
        "num_entries": 2,
        "string_data": data,
        "flags": 0,
        "user_data_size_bits": 0,
    }
    flags = dict.fromkeys(
        ("user_data_fixed_size", "data_compressed", "using_varint_bitcounts"), False
    )
    return SimpleNamespace(**fields | flags | more)


def change(*entries, table_id=0):
    return SimpleNamespace(
        table_id=table_id, num_changed_entries=len(entries), string_data=packed(*entries)
    )


def test_parse_string_table():
    items = decode.parse_string_table(TWO, 2, "Names", False, 0, 0, False)
    assert items == [
        decode.StringTableItem(0, "npc_axe", b"a"),
        decode.StringTableItem(5, "npc_lina", b""),
    ]
    assert decode.parse_string_table(b"", 0, "Names", False, 0, 0, False) == []
    with pytest.raises(decode.ReplayDataError, match="Names"):
        decode.parse_string_table(TWO[:5], 2, "Names", False, 0, 0, False)


@pytest.mark.parametrize("pack", [None, snappy.pack, lzss.pack])
def test_handle_create(pack):
    tables = decode.StringTables()
    tables.add(decode.StringTable(0, "First", {}, False, 0, 0, False))
    table = decode.handle_create(
        creation(pack(TWO) if pack else TWO, data_compressed=bool(pack)), tables
    )
    assert table is tables.get_by_name("Names") is tables.get_by_id(1)
    assert table.items == {0: ("npc_axe", b"a"), 5: ("npc_lina", b"")}
    assert (tables.name_index, tables.get_by_id(2), tables.get_by_name("x")) == (
        {"First": 0, "Names": 1},
        None,
        None,
    )


@pytest.mark.parametrize(("options", "left"), [({}, b"a"), ({"keep_value": False}, b"")])
def test_an_update_keeps_the_key_which_joins_the_history(options, left):
    decode.handle_create(creation(), tables := decode.StringTables())
    update = change("1" + NO_KEY + NO_VALUE, "1" + key(b"!", 0, 7) + value(b"b"))
    items = decode.handle_update(update, tables, **options).items
    assert (items[0], items[1]) == (("npc_axe", left), ("npc_axe!", b"b"))


def test_a_key_sent_again_renames_its_row_only_as_gem_has_it(engine):
    recipe = units()
    made = recipe.create_table("Names", [(0, b"first", b"a")])
    again = recipe.update_table(1, [(0, b"second", b"b")])
    state = decode.open(recipe.packet(0, made).packet(1, again).finish(), engine=engine).state()
    assert state.string_tables.get_by_name("Names").items == {0: ("first", b"b")}
    (tables := decode.StringTables()).add(decode.StringTable(0, "instancebaseline"))
    decode.handle_create(made[1], tables)
    assert decode.handle_update(again[1], tables).items == {0: ("second", b"b")}


def test_an_unknown_table():
    with pytest.raises(KeyError) as raised:
        decode.handle_update(change("100", table_id=3), decode.StringTables())
    assert isinstance(raised.value, decode.ReplayError)
    assert str(raised.value) == "an update is for string table 3, which does not exist"


@pytest.mark.parametrize(
    ("spec", "left"), [("format = 1", b""), ("tables.keep_value = true", b"new")]
)
def test_decoding_follows_the_same_rule_from_the_spec(engine, spec_file, spec, left):
    recipe = units()
    recipe.packet(0, recipe.create_table("names", [(0, b"a", b"old")]))
    for tick, data in enumerate((b"new", None), 1):
        recipe.packet(tick, recipe.update_table(1, [(0, None, data)]))
    state = decode.open(recipe.finish(), engine=engine, specs=spec_file(spec)).state()
    assert state.string_tables.get_by_name("names").items == {0: ("a", left)}
