"""Pieces of two matches from 2015, when tables were LZSS and send tables named no encoders."""

import pytest

import runtime.decode as decode
from grammar import lzss
from grammar.records import SendTablesData
from grammar.string_tables import TableFormat
from grammar.vocabulary.stream import parse
from runtime._core.state.tables import Table, read_entries
from tests.support.recipes import Recipe, create, game_spec, units
from tests.support.shared import shared
from tests.support.views import ENGINES, assert_same, everything

OLDER, NEWER = 1560315800, 1731962898


def part(name):
    return shared(f"replays/dota_2015_parts/{name}")


@pytest.mark.parametrize("size", [4162, 18726, 22356])
def test_lzss(size):
    packed, plain = (
        part(f"lzss/{size}_{kind}").read_bytes() for kind in ("compressed", "decompressed")
    )
    assert lzss.unpack(packed, size) == plain


def test_string_tables():
    recipe = units()
    creates = [path.read_bytes() for path in sorted(part("string_tables").glob("*.pbmsg"))]
    recipe.packet(0, ("clear_tables", b""), *(("create_table", data) for data in creates))
    update = game_spec().protos.message_class("CSVCMsg_UpdateStringTable")(
        table_id=7,
        num_changed_entries=13,
        string_data=part("string_tables/updates/tick_03960_table_7_items_13_size_208").read_bytes(),
    )
    replay = recipe.packet(1, ("update_table", update)).finish()
    assert_same(*(everything(replay, engine) for engine in ENGINES))

    before, after = (decode.open(replay).state(tick).string_tables for tick in (0, 1))
    declared = [game_spec().protos.parse("CSVCMsg_CreateStringTable", data) for data in creates]
    assert len(declared) == 18
    assert [(t.name, list(t.items)) for t in before.tables.values()] == [
        (message.name, list(range(message.num_entries))) for message in declared
    ]
    last_keys = {t.name: t.items[len(t.items) - 1][0] for t in before.tables.values() if t.items}
    assert last_keys["ModifierNames"] == "modifier_item_yasha"
    assert last_keys["CombatLogNames"] == last_keys["EntityNames"] == "item_flask"
    assert before.get_by_name("ActiveModifiers").items[200] == ("200", b"")
    assert before.get_by_name("userinfo").items[0][1].startswith(b"\n\x08SourceTV")

    # The update is for rows that the table has already, and a row keeps its key.
    assert after == before
    grammar, alone = game_spec().grammar, Table(game_spec().grammar, "", TableFormat())
    alone.update(read_entries(grammar, alone.format, update.string_data, 13))
    assert list(alone.rows) == list(range(261, 274))
    assert alone.rows[273].key == b"broodmother_spawn_spiderite"


def baselines_as_a_replay(match, version):
    """An entity of each class, as its baseline makes it. Both engines refuse a baseline that they
    do not read to within a byte of its end."""
    protos = game_spec().protos
    record = protos.parse("CDemoSendTables", part(f"send_tables/{match}.pbmsg").read_bytes())
    schema = protos.parse("CSVCMsg_FlattenedSerializer", parse(SendTablesData, record.data))
    paths = sorted(part("instancebaseline").glob(f"{match}_*.rawbuf"))
    baselines = {path.stem.partition("_")[2]: path.read_bytes() for path in paths}
    recipe = Recipe(schema, baselines, baselines, version=version)
    entries = [create(index, name) for index, name in enumerate(baselines)]
    return recipe.packet(0, recipe.entities(*entries)).finish(), len(baselines)


@pytest.mark.parametrize(("match", "version"), [(OLDER, 954), (NEWER, None)])
def test_every_baseline(match, version):
    replay, count = baselines_as_a_replay(match, version)
    fast = everything(replay, "fast")
    assert (fast["error"], fast["warnings"]) == (None, [])
    assert fast["counts"].created == count > 100
    assert_same(fast, everything(replay, "reference"))


def test_the_quirks_follow_the_build():
    def lycans_mana(version):
        state = decode.open(baselines_as_a_replay(OLDER, version)[0]).state()
        return state.find("CDOTA_Unit_Hero_Lycan")[0]["m_flMana"]

    assert lycans_mana(954) == pytest.approx(221.03, abs=0.005)
    assert lycans_mana(955) > 1e30
    with pytest.raises(decode.ReplayDataError):
        lycans_mana(None)
