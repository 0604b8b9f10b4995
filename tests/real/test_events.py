from collections import Counter

import pytest

import runtime.decode as decode
from runtime._games.dota.live.combat_log import RENAMED
from runtime._query.session import session_of
from tests.support.shared import RECORDINGS, expected_summary, recording, shared
from tests.support.views import entity_rows


@pytest.mark.parametrize("name", RECORDINGS)
def test_game_events_and_the_combat_log(name):
    summary, replay = expected_summary(name), decode.open(recording(name))
    events, log = replay.query(decode.Events(), decode.CombatLog(missing_ok=True))
    assert Counter(events["name"]) == summary["game_events"]
    for row, wanted in zip(log.to_dicts(), summary.get("combat_log", []), strict=True):
        got = {k: v for k, v in row.items() if v is not None and v != ""}
        wanted = {RENAMED.get(key, key): value for key, value in wanted.items()}
        wanted["log_type"] = wanted["log_type"].removeprefix("DOTA_COMBATLOG_")
        # A packet comes every other tick, so an entry can be a tick older than its packet.
        assert got.pop("game_time") == pytest.approx(got["timestamp_s"] - 175.9667, abs=0.04)
        del got["game_time_s"], got["source"]
        assert got == pytest.approx(wanted)

    parser, called = decode.ReplayParser(recording(name)), []
    parser.on_game_event(lambda event: called.append((event.tick, event.name)))
    parser.parse()
    assert called == events[["tick", "name"]].rows()


@pytest.mark.parametrize(
    ("name", "match_id", "chat"),
    [("dota_2024_pregame", 7518690009, []), ("dota_2022_hero_selection", 6660075552, [1677, 1692])],
)
def test_the_parser(name, match_id, chat):
    parser, said = decode.ReplayParser(recording(name)), []
    parser.on_chat_message(lambda message: said.append(message.tick))
    parser.parse()
    assert (parser.match_id, parser.game_mode, parser.radiant_win, said) == (
        match_id,
        22,
        None,
        chat,
    )


def test_the_broadcast_gives_the_same_state_as_its_replay():
    live = decode.open(shared("replays/deadlock_2024_broadcast")).state()
    recorded = decode.open(recording("deadlock_2024_midgame")).state()
    assert (live.tick, live.string_tables) == (recorded.tick, recorded.string_tables)
    assert entity_rows(live) == entity_rows(recorded)


def test_dota_positions_players_and_modifiers():
    replay = decode.open(recording("dota_2024_pregame"))
    forts = replay.sample("CDOTA_BaseNPC_Fort", ["x", "y"], ticks=[0])
    assert forts[["x", "y"]].row(0) == pytest.approx((5528, 5000), abs=0.05)
    heroes = replay.sample("CDOTA_Unit_Hero_*", [], ticks=[812])
    assert (sorted(heroes["player_id"]), heroes["is_real_hero"].all()) == (list(range(10)), True)
    assert replay.modifiers(from_tick=0)["name"].str.starts_with("modifier_").all()


def test_event_handles_point_to_cs2_pawns():
    replay = decode.open(recording("cs2_14011"))
    state, shooters = replay.state(), replay.events("weapon_fire")["userid_pawn"]
    assert {state.by_handle(h, from_event=True).class_name for h in shooters} == {"CCSPlayerPawn"}


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("deadlock_2024_midgame", "CNPC_Trooper"),
        ("cs2_14011", "CCSGameRulesProxy"),
        ("dota_2022_hero_selection", "CDOTA_PlayerResource"),
    ],
)
def test_skipping_other_classes_changes_nothing(name, classes):
    replay = decode.open(recording(name))
    whole, lifecycle = replay.query(decode.Changes(), decode.Lifecycle())
    assert replay.changes(classes).equals(whole.filter(whole["class"] == classes))
    assert replay.lifecycle().equals(lifecycle)
    assert session_of(replay).completed.has_skipped
