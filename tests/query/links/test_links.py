"""Players, carriers and followed handles, on scripted replays."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from runtime import decode
from runtime._core.engine.engine import Engine
from runtime.encode import Field, ReplayBuilder
from tests.query.scripts import CREEP, HERO, dota
from tests.support.command import demogram

HANDLE, NONE = "CHandle< CBaseEntity >", 0xFFFFFF
PAWN, CONTROLLER, GUN = "CCSPlayerPawn", "CCSPlayerController", "CAK47"
ANN, BOB = 76561197960265729, 76561197960265731


def body(x, parent=NONE):
    place = {"m_cellX": 32, "m_cellY": 32, "m_cellZ": 32, "m_vecX": x, "m_vecY": 0, "m_vecZ": 0}
    return {"CBodyComponent": place | {"m_hParent": parent}}


def in_event(entity):
    return entity.serial << 15 | entity.index


@pytest.fixture(scope="module")
def duel():
    """Ann has a gun, drops it and is renamed. Bob takes it, dies and leaves. Cy gets his slot."""
    builder = ReplayBuilder("csgo")
    parts = {f"m_cell{a}": "uint16" for a in "XYZ"} | {f"m_vec{a}": "float32" for a in "XYZ"}
    builder.declare_struct("CBodyComponent", parts | {"m_hParent": "CGameSceneNodeHandle"})
    placed = {"CBodyComponent": Field("CBodyComponent", serializer="CBodyComponent")}
    who = {"m_iszPlayerName": "char[128]", "m_steamID": "uint64", "m_iTeamNum": "uint8"}
    builder.declare_class(CONTROLLER, who | {"m_hPlayerPawn": HANDLE})
    links = dict.fromkeys(("m_hController", "m_hOriginalController", "m_hWeapon"), HANDLE)
    builder.declare_class(PAWN, placed | links)
    builder.declare_class(GUN, placed | {"m_iClip1": "int32", "m_hOwnerEntity": HANDLE})
    builder.declare_class("CLift", placed)
    builder.declare_event(
        "hurt", {"userid": "player", "attacker": "player", "attacker_pawn": "handle"}
    )
    builder.declare_event("step", {"userid_pawn": "handle"})
    builder.declare_event("join", {"userid": "player", "team": "byte"})
    builder.declare_event("mark", {"attacker_x": "float"})

    def player(slot, name, steam_id, team, x):
        own = builder.create(
            CONTROLLER, dict(zip(who, (name, steam_id, team), strict=True)), index=slot + 1
        )
        values = {
            "m_hController": own.handle,
            "m_hOriginalController": own.handle,
            "m_hWeapon": NONE,
        }
        pawn = builder.create(PAWN, body(x) | values, index=10 + slot)
        own["m_hPlayerPawn"] = pawn.handle
        return own, pawn

    builder.at(1)
    (ann, anns), (bob, bobs) = player(0, "Ann", ANN, 2, 10), player(1, "Bob", BOB, 3, 20)
    gun = builder.create(
        GUN, body(0, anns.handle) | {"m_iClip1": 30, "m_hOwnerEntity": anns.handle}, index=20
    )
    anns["m_hWeapon"] = gun.handle
    builder.create(GUN, body(3, builder.create("CLift", body(100), index=30).handle), index=21)
    builder.at(2)
    anns["CBodyComponent.m_vecX"], gun["m_iClip1"] = 11, 29
    builder.event("hurt", userid=1, attacker=0, attacker_pawn=in_event(anns))
    builder.at(3)
    gun.update(body(50) | {"m_hOwnerEntity": NONE})
    anns["m_hWeapon"], ann["m_iszPlayerName"] = NONE, "Anna"
    builder.event("step", userid_pawn=in_event(anns))
    builder.at(4)
    gun.update(body(0, bobs.handle) | {"m_hOwnerEntity": bobs.handle})
    bobs.update({"m_hWeapon": gun.handle, "m_hController": NONE})
    builder.at(5)
    bob.delete()
    gun.delete()
    builder.event("hurt", userid=1, attacker=65535, attacker_pawn=-1)
    builder.at(6)
    builder.create(GUN, body(7) | {"m_iClip1": 5}, index=20)
    builder.event("join", userid=1, team=0)
    builder.at(7)
    builder.create(
        CONTROLLER, {"m_iszPlayerName": "Cy", "m_iTeamNum": 1, "m_hPlayerPawn": NONE}, index=2
    )
    builder.event("join", userid=0x101, team=3)
    builder.at(8)
    return builder.to_bytes()


def test_a_pawn_has_its_player_as_of_each_tick(duel, engine):
    frame = decode.open(duel, engine=engine).sample([PAWN, "CLift"], "x", ticks=[2, 4, 7])
    assert frame["tick", "player_name", "steam_id", "team"].rows() == [
        *((2, "Ann", ANN, 2), (2, "Bob", BOB, 3), (2, None, None, None)),
        *((4, "Anna", ANN, 2), (4, "Bob", BOB, 3), (4, None, None, None)),
        *((7, "Anna", ANN, 2), (7, None, None, None), (7, None, None, None)),
    ]


def test_the_players_columns_may_be_named_among_the_fields(duel):
    replay = decode.open(duel)
    named = replay.sample(PAWN, ["player_name", "x", "steam_id"], ticks=[2])
    assert_frame_equal(named, replay.sample(PAWN, "x", ticks=[2]))
    with pytest.raises(decode.UnknownNameError, match="player_name"):
        replay.sample(GUN, "player_name")


def test_only_samples_with_players_have_their_columns(duel):
    replay = decode.open(duel)
    assert replay.sample(CONTROLLER, "m_iTeamNum", ticks=[7])["player_name"].to_list() == [
        "Anna",
        "Cy",
    ]
    assert replay.sample(GUN, "x").columns == ["tick", "index", "serial", "class", "active", "x"]
    assert replay.sample("*Pawn", "x", ticks=[]).schema["steam_id"] == pl.UInt64


def test_a_field_follows_handles(duel, engine):
    fields = ["m_hWeapon/class", "m_hWeapon/m_iClip1", "m_hWeapon/x"]
    fields.append("m_hWeapon/m_hOwnerEntity/m_hOriginalController/m_iszPlayerName")
    frame = decode.open(duel, engine=engine).sample(PAWN, fields, ticks=[1, 2, 4, 6])
    assert frame.columns[-4:] == fields
    assert frame.drop_nulls(fields[0])["tick", *fields].rows() == [
        (1, GUN, 30, 10, "Ann"),
        (2, GUN, 29, 11, "Ann"),
        (4, GUN, 29, 20, "Bob"),  # at 6 his handle is stale, and another gun has the index
    ]


def test_following_on_change_and_with_globs(duel):
    replay = decode.open(duel)
    frame = replay.sample(PAWN, "m_hW*/m_iC*", on_change="m_hWeapon")
    assert frame["tick", "m_hWeapon/m_iClip1"].rows() == [(1, 30), (1, None), (3, None), (4, 29)]
    absent = replay.sample(PAWN, "m_hWeapon/m_iClip1", ticks=[3])
    assert absent.schema["m_hWeapon/m_iClip1"] == pl.Int64


@pytest.mark.parametrize(
    "field, words",
    [
        ("m_hWeapon/m_iClip", "Did you mean 'm_iClip1'"),
        ("m_hWepon/m_iClip1", "Did you mean 'm_hWeapon'"),
        ("m_hWeapon/m_iClip1/x", "'m_iClip1' is not a handle"),
        ("x/class", "'x' is not a handle"),
        ("m_hWeapon.m_iClip1", "as 'm_hWeapon/m_iClip1'"),
        ("m_hWeapon->m_iClip1", "as 'm_hWeapon/m_iClip1'"),
    ],
)
def test_a_wrong_path_is_explained(duel, field, words):
    with pytest.raises(decode.UnknownNameError, match=words):
        decode.open(duel).sample(PAWN, field)
    assert decode.open(duel).sample(PAWN, field, 1, missing_ok=True).height == 16


def test_other_queries_refuse_to_follow(duel, tmp_path):
    with pytest.raises(ValueError, match="on_change cannot"):
        decode.Sample(PAWN, "x", on_change="m_hWeapon/m_iClip1")
    (path := tmp_path / "duel.dem").write_bytes(duel)
    assert "fields of a sample" in demogram("changes", path, "-f", "m_hWeapon/m_iClip1").err


def test_a_carried_weapon_is_where_its_carrier_is(duel, engine):
    replay = decode.open(duel, engine=engine)
    frame = replay.sample(GUN, "x", ticks=[1, 2, 3, 4])
    assert frame.filter(index=20)["x"].to_list() == [10, 11, 50, 20]
    assert frame.filter(index=21)["x"].to_list() == [3] * 4
    assert [replay.state(tick).entities[20]["x"] for tick in (1, 2, 3, 4)] == [10, 11, 50, 20]
    moves = replay.changes(GUN, "x").filter(index=20)
    assert moves["tick", "value_float"].rows() == [(1, 10), (3, 50), (4, 20), (6, 7)]
    seen, parser = [], decode.ReplayParser(duel, engine=engine)
    parser.on_entity(lambda entity, _: entity.index == 20 and seen.append(entity["x"]))
    parser.parse()
    assert seen[:4] == [10, 11, 50, 20]


def test_events_name_their_players(duel, engine):
    frame = decode.open(duel, engine=engine).events(["hurt", "step"])
    assert frame[
        "player_name", "steam_id", "team", "player_x", "attacker_name", "attacker_x_"
    ].rows() == [
        ("Bob", BOB, 3, 20, "Ann", 11),
        ("Anna", ANN, 2, 11, None, None),
        ("Bob", BOB, 3, 20, None, None),  # his controller goes in this very packet
    ]


@pytest.mark.parametrize("has_controller", [False, True])
def test_an_event_that_names_nobody_has_null_players(has_controller):
    builder = ReplayBuilder("csgo")
    builder.declare_class(CONTROLLER, {"m_iszPlayerName": "char[128]"})
    builder.declare_event("join", {"userid": "player"})
    if has_controller:
        builder.create(CONTROLLER, {"m_iszPlayerName": "Ann"}, index=1)
    builder.event("join", userid=-1)
    frame = decode.open(builder.to_bytes()).events()
    assert frame["userid", "player_name", "player_x"].rows() == [(-1, None, None)]


def test_a_key_keeps_its_name_and_a_slot_forgets_who_left(duel):
    frame = decode.open(duel).events("join")
    assert frame["player_name", "team", "player_team"].rows() == [(None, 0, None), ("Cy", 3, 1)]
    assert decode.open(duel).events("mark").columns == ["tick", "name", "attacker_x"]


def test_batches_of_one_packet_give_the_same(duel, monkeypatch):
    queries = (
        decode.Sample("*", ["x", "m_hWeapon/m_iClip1"], 1),
        decode.Events("*"),
        decode.Changes(GUN, "x"),
    )
    whole = decode.open(duel).query(*queries)
    run = Engine.run

    def by_ticks(engine, until_tick=8):
        for tick in range(engine.tick, min(until_tick, 8) + 1):
            yield from run(engine, tick)
        yield from run(engine, until_tick)

    monkeypatch.setattr(Engine, "run", by_ticks)
    assert len([*decode.open(duel).stream(queries[0])]) > 5
    for one, other in zip(decode.open(duel).query(*queries), whole, strict=True):
        assert_frame_equal(one, other)


def test_dota_abilities_and_cameras_have_their_player(engine):
    builder = dota()
    builder.declare_class("CDOTABaseAbility", {"m_iLevel": "int32"})
    builder.declare_class("CDOTAPlayerPawn", {"m_hController": HANDLE})
    builder.at(1)
    controller = builder.create("CDOTAPlayer", {"m_nPlayerID": 4})
    builder.create("CDOTAPlayerPawn", {"m_hController": controller.handle})
    first, second, creeps = (builder.create("CDOTABaseAbility") for _ in range(3))
    hero = builder.create(HERO, {"m_iPlayerID": 7, "m_hAbilities": [first.handle]})
    builder.create(CREEP, {"m_hAbilities": [creeps.handle]})
    builder.at(2)
    hero["m_hAbilities"] = [second.handle]
    builder.at(3)
    hero.delete()
    replay = decode.open(builder.to_bytes(), engine=engine)
    abilities = replay.sample("CDOTABaseAbility", "m_iLevel", 1)["player_id"]
    assert abilities.to_list() == [7, None, None, None, 7, None, None, None, None]
    assert replay.sample("CDOTAPlayerPawn", "m_hController", 1)["player_id"].to_list() == [4] * 3
