"""Players and handles on the real recordings, against `state()` and against demoparser2."""

import json

import polars as pl
import pytest

from runtime import decode
from runtime._query.handlers.samples import SampleHandler
from runtime._query.session import session_of
from runtime.encode import ReplayBuilder
from tests.support.peers import run_peer
from tests.support.shared import RECORDINGS, recording

WEAPON = "m_pWeaponServices.m_hActiveWeapon"
WHO = {"player_name": "m_iszPlayerName", "steam_id": "m_steamID", "team": "m_iTeamNum"}


def states(replay, frame, count=2):
    """Yield some of a frame's ticks, each as its rows and the state."""
    ticks = frame["tick"].unique().sort()
    for tick in ticks.gather_every(max(len(ticks) // count, 1)):
        yield frame.filter(tick=tick).to_dicts(), replay.state(tick)


@pytest.mark.parametrize("name", [name for name in RECORDINGS if not name.startswith("dota")])
def test_each_pawns_player_is_its_controllers(name):
    replay, count = decode.open(recording(name)), 0
    for rows, state in states(replay, replay.sample("C*PlayerPawn", "m_hController/index")):
        for row in rows:
            controller = state.entities[row["index"]].follow("m_hController")
            assert [row[column] for column in WHO] == [controller[f] for f in WHO.values()]
            assert row["m_hController/index"] == controller.index
            count += 1
    assert count >= 2


@pytest.mark.parametrize("name", ["cs2_14011", "deadlock_2024_midgame"])
def test_events_name_the_player_of_their_pawn(name):
    replay = decode.open(recording(name))
    events = replay.events(["weapon_fire", "player_hurt", "player_death"], missing_ok=True)
    assert events.height
    for rows, state in states(replay, events):
        for row in rows:
            pawn = state.by_handle(row["userid_pawn"], from_event=True)
            assert [row[column] for column in WHO] == [
                *map(pawn.follow("m_hController").get, WHO.values())
            ]
            assert [row[f"player_{axis}"] for axis in "xyz"] == [pawn[axis] for axis in "xyz"]


def test_an_event_that_names_the_attacker_itself_agrees():
    deaths = decode.open(recording("deadlock_2024_midgame")).events("player_death")
    assert deaths["attacker_name"].to_list() == deaths["attackername"].to_list() != []


def test_weapons():
    replay = decode.open(recording("cs2_14011"))
    pawns = replay.sample("CCSPlayerPawn", ["x", f"{WEAPON}/x", f"{WEAPON}/m_iClip1"])
    for rows, state in states(replay, pawns.drop_nulls()):
        for row in rows:
            weapon = state.entities[row["index"]].follow(WEAPON)
            assert row["x"] == row[f"{WEAPON}/x"] == weapon["x"] != 0
            assert row[f"{WEAPON}/m_iClip1"] == weapon["m_iClip1"]


def test_an_ability_has_no_place_but_its_owner_has():
    replay = decode.open(recording("deadlock_10423"))
    frame = replay.sample(
        ["CCitadel_Ability_*", "CCitadelPlayerPawn"], ["x", "m_hOwnerEntity/x"], ticks=[100]
    )
    (place,) = frame["x"].drop_nulls()
    assert {*frame.filter(pl.col("x").is_null())["m_hOwnerEntity/x"].drop_nulls()} == {place}


def test_troopers_follow_nothing_else():
    session = session_of(decode.open(recording("deadlock_2024_midgame")))
    handler = SampleHandler(
        decode.Sample(["CNPC_Trooper", "CNPC_TrooperB*"], ["x", "m_iHealth"]), session
    )
    assert [watch.classes for watch in handler.watches] == [handler.query.classes]


def test_dota_abilities_cameras_and_items():
    replay = decode.open(recording("dota_2024_pregame"))
    frame, state = replay.sample("*", "m_hItems.0015/entity_name", ticks=[800]), replay.state(800)
    players = dict(frame["index", "player_id"].rows())
    for hero in state.find("CDOTA_Unit_Hero_*"):
        abilities = [*filter(None, (hero.follow(f"m_hAbilities.{slot}") for slot in range(35)))]
        assert {players[ability.index] for ability in abilities} == {hero["m_iPlayerID"]}
    cameras = frame.filter(pl.col("class") == "CDOTAPlayerPawn")["player_id"]
    assert cameras.sort().to_list() == [None, *range(10)]  # one is the recorder's
    assert (
        frame.filter("is_real_hero")["m_hItems.0015/entity_name"].to_list()
        == ["item_tpscroll"] * 10
    )


PEER = """
import json, sys
from demoparser2 import DemoParser
parser, asked = DemoParser(sys.argv[1]), ["X", "Y", "Z", "team_num"]
ticks, shots = parser.parse_ticks(asked), parser.parse_event("weapon_fire", player=asked)
names = ["name", "steamid", "team_num", "X", "Y", "Z"]
frames = ticks[["tick", *names]], shots[["tick", *(f"user_{name}" for name in names)]]
print(json.dumps([frame.astype(str).values.tolist() for frame in frames]))
"""


def test_against_demoparser2(tmp_path):
    """It cannot read the one recording that has events, so a script adds some to another."""
    builder = ReplayBuilder.from_replay(recording("cs2_14160"), tick=100)
    pawn = builder.entities[304]
    for step in range(1, 9):
        builder.at(builder.tick + 1)
        if step % 2:
            pawn["CBodyComponent.m_vecX"] = 10.0 * step
        else:
            builder.event(
                "weapon_fire",
                userid=0,
                userid_pawn=(pawn.serial << 15 | pawn.index) - 2**32 * (pawn.serial >= 2**16),
            )
    (path := tmp_path / "shots.dem").write_bytes(builder.to_bytes())
    ticks, shots = (
        [
            (int(tick), name, int(steam_id), *(pytest.approx(float(n), abs=1e-3) for n in rest))
            for tick, name, steam_id, *rest in rows
        ]
        for rows in json.loads(run_peer("demoparser2", PEER, path))
    )
    replay = decode.open(path)
    pawns = replay.sample("CCSPlayerPawn", ["x", "y", "z"], 1).filter(pl.col("steam_id") > 0)
    assert pawns["tick", *WHO, "x", "y", "z"].rows() == ticks and len(ticks) == 9
    events = replay.events("weapon_fire")["tick", *WHO, "player_x", "player_y", "player_z"]
    assert events.rows() == shots and len(shots) == 4
