"""Pieces of two matches from 2015, when tables were LZSS and send tables named no encoders."""

import pytest

import runtime.decode as decode
from grammar import lzss
from grammar.records import SendTablesData
from grammar.string_tables import TableFormat
from grammar.vocabulary.stream import parse
from runtime._core.state.tables import Table, read_entries
from runtime.encode import ReplayBuilder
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


@pytest.mark.parametrize(("match", "version"), [(OLDER, 928), (NEWER, None)])
def test_the_players_are_found_in_either_layout_and_nothing_seems_renamed(match, version):
    replay = baselines_as_a_replay(match, version)[0]
    parsed = decode.parse(replay)  # a warning would be an error
    assert [p.player_slot for p in parsed.players] == [*range(5), *range(128, 133)]
    assert parsed.players[0].player_name == {OLDER: "Thias", NEWER: "Cancaro Man"}[match]
    for player in parsed.players:
        assert (player.net_worth, player.gold, player.kills, player.last_hits) == (625, 625, 0, 0)
        assert 0 < player.account_id < 2**31
        ledger = player.gold_ledger.final
        assert (ledger.income_gold, ledger.bounty_gold) == (0, None)
    assert (parsed.guesses, parsed.lobby_type, parsed.check(estimates=True)) == ({}, None, [])


def test_flat_arrays_go_by_player_id_and_a_sides_data_is_right_only_about_its_own():
    start = baselines_as_a_replay(OLDER, 928)[0]
    builder = ReplayBuilder.from_replay(start, tick=0, build=928)
    of_class = {entity.class_name: entity for entity in builder.entities.values()}
    resource, lycan = of_class["CDOTA_PlayerResource"], of_class["CDOTA_Unit_Hero_Lycan"]
    builder.at(30)
    resource.update({"m_hSelectedHero.0007": lycan.handle, "m_iKills.0007": 3})
    resource.update({"m_iLastHitCount.0007": 41, "m_iTotalEarnedGold.0007": 2000})
    of_class["CDOTA_DataDire"]["m_iUnreliableGold.0007"] = 900
    of_class["CDOTA_DataRadiant"]["m_iUnreliableGold.0007"] = 1
    of_class["CDOTA_DataSpectator"]["m_iNetWorth.0007"] = 2625
    data = builder.at(60).to_bytes()
    players = decode.parse(data, only=["players.kills", "players.gold_t"]).players
    assert [player.kills for player in players] == [0] * 7 + [3, 0, 0]
    one = players[7]
    assert (one.hero_name, one.last_hits) == ("npc_dota_hero_lycan", 41)
    assert (one.gold, one.net_worth) == (900, 2625) == (one.gold_t[-1], one.net_worth_t[-1])
    assert (one.lh_t[-1], one.total_earned_gold_t[-1]) == (41, 2000)
    heroes = decode.open(data).sample("CDOTA_Unit_Hero_*", "m_iHealth", ticks=[60])
    assert heroes.filter("is_real_hero")["class"].to_list() == ["CDOTA_Unit_Hero_Lycan"]
