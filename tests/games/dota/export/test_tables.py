import csv
import json
import re
import sys
from dataclasses import replace
from functools import cache

import polars as pl
import pytest

from runtime import decode
from runtime.decode import CombatLogEntry, ParsedMatch, ParsedPlayer
from tests.support.scripted import parsed, scripted
from tests.support.shared import ROOT

WHO = "player_id player_name hero_name team"
ECONOMY = "gold total_earned_gold total_earned_xp net_worth lh dn xp"
LOG = """tick game_time_s timestamp_s log_type attacker_name damage_source_name target_name
    inflictor_name value_name value attacker_is_hero target_is_hero attacker_is_illusion
    target_is_illusion attacker_is_hero_present target_is_hero_present attacker_is_illusion_present
    target_is_illusion_present attacker_team target_team ability_level gold_reason xp_reason
    damage_type stun_duration rune_type neutral_camp_type neutral_camp_team location_x location_y
    will_reincarnate visible_radiant visible_dire modifier_duration_s modifier_elapsed_duration_s
    modifier_purged_duration_s modifier_purged aura_modifier source"""
SEEN = "tick entity_index entity_serial radiant_state dire_state"
LEDGER = "player_id tick game_time_s hero_kill_gold spent_on_items lost_to_death"
# What someone who comes from gem relies on.
PROMISED = {
    "match": "game_mode leagueid radiant_win game_start_tick tower_status_dire build start_time",
    "player_summary": f"{WHO} steam_id kills kda lane_role damage_pure max_hero_hit_target",
    "player_timeseries": f"{WHO} tick {ECONOMY} hp max_hp mana max_mana",
    "players_minute": f"{WHO} tick game_time_s minute {ECONOMY}",
    "player_breakdowns": "player_id stat key subkey value",
    "positions": "player_id hero_name team tick x y",
    "radiant_advantage": "game_time_s minute radiant_gold_adv radiant_xp_adv",
    "combat_log": LOG,
    **{f"player_{name}_log": f"{LOG} player_id" for name in ("kills", "purchase", "runes")},
    "player_buyback_log": f"{LOG} player_id cost cost_exact net_worth reliable_gold",
    "wards": """tick player_id placer ward_type team x y expires_tick killed_tick killer
        left_attacker left_player_id""",
    "objectives": """type tick team name killer killer_source killer_team killer_player_id
        kill_number drops player_id event_type x y""",
    "chat": "tick player_slot channel text",
    "draft": "tick slot_index hero_id hero_name is_pick team",
    "fights": """fight_index start_tick end_tick first_death_tick last_death_tick deaths
        radiant_kills dire_kills winner centroid_x centroid_y centroid_n""",
    "fight_players": """fight_index player_id deaths buybacks damage_dealt damage_taken healing
        gold_delta xp_delta""",
    "smoke_events": "tick activator team smoked x y activation_x activation_game_time_s",
    "smoke_members": """smoke_event_index activation_tick activator team hero_name player_id
        applied_tick removed_tick applied_x removed_game_time_s modifier_elapsed_duration_s""",
    "courier_snapshots": "tick team state flying x y",
    "neutral_item_finds": "tick player_id item_ability_id item_tier item_key enhancement_key",
    "hero_visibility_events": f"{SEEN} player_id hero_name",
    "entity_visibility": f"{SEEN} class_name npc_name team active",
    "vision_modifiers": """tick end_tick modifier_name target_name caster_name caster_team semantic
        lifecycle_status pairing_status close_evidence evidence_gaps""",
    "vision_modifier_pairing_issues": "tick reason candidate_add_ticks",
    "opendota_objectives": "time type key unit slot player_slot team killer value",
    "opendota_teamfights": "start end last_death deaths players",
    "player_gold_ledger": LEDGER,
    "player_gold_ledger_minutes": LEDGER,
}


@cache
def tables():
    return parsed("all_pick").to_dataframes()


def test_the_promised_tables_and_columns_are_there_and_filled():
    for name, columns in PROMISED.items():
        assert set(columns.split()) <= set(tables()[name].columns), name
        assert len(tables()[name]) or name == "vision_modifier_pairing_issues", name


def test_the_docs_list_every_table():
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs/exports.md").read_text()))
    assert tables().keys() <= named


@pytest.mark.parametrize("players", [[], [ParsedPlayer(0, times=[30], gold_t=[None])]])
def test_an_empty_table_has_the_same_columns_and_types(players):
    empty = ParsedMatch(players=players).to_dataframes()
    assert {k: v.schema for k, v in empty.items()} == {k: v.schema for k, v in tables().items()}
    assert (len(empty["match"]), len(empty["combat_log"])) == (1, 0)
    assert empty["player_summary"]["damage_pure"].to_list() == [None] * len(players)


def test_every_table_starts_with_the_match_and_has_game_time_beside_its_ticks():
    match = parsed("all_pick")
    for name, frame in tables().items():
        assert frame.columns[0] == "match_id"
        assert set(frame["match_id"]) <= {match.match_id}
        assert pl.Null not in frame.dtypes
        if "tick" in frame.columns:
            assert frame.columns[frame.columns.index("tick") + 1] == "game_time", name
    wards = tables()["wards"]
    assert 0 < wards["killed_tick"].null_count() < len(wards)
    for tick, time in (("tick", "game_time"), ("killed_tick", "killed_game_time")):
        expected = [at and match.game_clock.game_time_at(at) for at in wards[tick]]
        assert wards[time].to_list() == expected


def test_rows_belong_to_the_right_player():
    for player in parsed("all_pick").players:

        def own(name, player=player):
            return tables()[name].filter(player_id=player.player_id)

        assert own("positions").select("tick", "x", "y").rows() == player.position_log
        assert set(own("positions")["hero_name"]) == {player.hero_name}
        assert own("player_timeseries")["gold"].to_list() == player.gold_t
        assert own("players_minute")["gold"].to_list() == player.gold_t_min
        assert own("players_minute")["minute"].to_list() == list(range(len(player.times_min)))
        assert own("player_summary").select("steam_id", "kills").row(0) == (
            player.steam_id,
            player.kills,
        )
        assert own("player_purchase_log")["value_name"].to_list() == [
            entry.value_name for entry in player.purchase_log
        ]
        assert own("player_buyback_log")["cost"].to_list() == [one.cost for one in player.buybacks]
        assert dict(own("player_final_items").select("slot", "item").rows()) == player.final_items
        assert own("player_ability_upgrades")["ability_id"].to_list() == player.ability_upgrades_arr
        attacks = own("player_breakdowns").filter(stat="damage_targets", key="null")
        assert dict(attacks.select("subkey", "value").rows()) == player.damage_targets["null"]


def test_objectives_fights_and_smokes_are_those_of_the_match():
    match, objectives = parsed("all_pick"), tables()["objectives"]
    truth = scripted("all_pick").truth
    assert tables()["match"].select("match_id", "duration").row(0) == (
        truth.match_id,
        truth.duration,
    )
    assert objectives["tick"].is_sorted()
    assert objectives.filter(type="tower")["name"].to_list() == [t.tower_name for t in match.towers]
    assert objectives.filter(type="roshan")["drops"].to_list() == [r.drops for r in match.roshans]
    deaths = tables()["fight_players"].group_by("fight_index").agg(pl.sum("deaths"))
    assert deaths.sort("fight_index")["deaths"].to_list() == [f.deaths for f in match.fights]
    assert tables()["smoke_members"].select("activation_tick", "hero_name").rows() == [
        (smoke.tick, hero) for smoke in match.smoke_events for hero in smoke.smoked
    ]


def test_the_log_keeps_absent_apart_from_false_and_loses_no_field():
    match = parsed("all_pick")
    rows = tables()["combat_log"]
    assert (
        replace(match, combat_log=list(match.combat_log))
        .to_dataframes("combat_log")["combat_log"]
        .equals(rows)
    )
    assert any("assist_players" in json.loads(text) for text in rows["extra"].drop_nulls())
    entry = CombatLogEntry(1, "HEAL", attacker_is_hero=False)
    (frame,) = ParsedMatch(combat_log=[entry]).to_dataframes("combat_log").values()
    assert frame.select("attacker_is_hero_present", "target_is_hero_present").rows() == [
        (True, False)
    ]


def test_parquet_holds_the_same_tables_and_the_version(tmp_path):
    paths = parsed("all_pick").to_parquet(tmp_path / "new" / "folder")
    assert [path.stem for path in paths] == list(tables())
    for path in paths:
        frame = pl.read_parquet(path)
        assert frame.equals(tables()[path.stem]) and frame.schema == tables()[path.stem].schema
        assert pl.read_parquet_metadata(path)["demogram.format"] == "1"


def test_csv_keeps_text_lists_and_large_numbers(tmp_path):
    match = parsed("all_pick")
    players = [replace(match.players[0], player_name='a,"b"\nc', stuns=float("inf"))]
    paths = replace(match, players=players).to_csv(tmp_path)
    rows = {}
    for path in paths:
        with path.open(newline="", encoding="utf-8") as file:
            rows[path.stem] = list(reader := csv.DictReader(file))
        assert reader.fieldnames == tables()[path.stem].columns
    (player,) = rows["player_summary"]
    assert (player["player_name"], player["stuns"]) == ('a,"b"\nc', "Infinity")
    assert player["steam_id"] == str(match.players[0].steam_id)
    assert [json.loads(row["smoked"]) for row in rows["smoke_events"]] == [
        smoke.smoked for smoke in match.smoke_events
    ]
    assert rows["match"][0]["format_version"] == "1"


def test_a_name_is_no_formula_in_csv_and_no_path(tmp_path):
    player = ParsedPlayer(0, player_name="=1+1", hero_name="../../hero", damage={"@x": -1})
    match = ParsedMatch(radiant_team_name="../team", players=[player])
    paths = match.to_csv(tmp_path / "out")
    assert sorted(paths) == sorted(path for path in tmp_path.rglob("*") if path.is_file())
    assert [path.stem for path in paths] == list(ParsedMatch().to_dataframes())
    summary, counts = (
        pl.read_csv(tmp_path / "out" / f"player_{name}.csv") for name in ("summary", "breakdowns")
    )
    assert (summary["player_name"][0], *counts["key", "value"].row(0)) == ("'=1+1", "'@x", -1)


def test_files_of_a_partial_match_include_the_table_that_says_so(tmp_path):
    paths = ParsedMatch(parse_error="cut short").to_parquet(tmp_path, "wards")
    assert [path.stem for path in paths] == ["wards", "match"]
    assert pl.read_parquet(paths[1])["parse_error"].to_list() == ["cut short"]


def test_an_extractors_frame_is_a_table_and_stays_in_the_folder(tmp_path):
    frame = pl.DataFrame({"tick": [9000]})
    match = replace(parsed("all_pick"), extras={"../casts": frame, "count": 3})
    (path,) = match.to_parquet(tmp_path, "extras_../casts")
    assert path.parent == tmp_path
    time = match.game_clock.game_time_at(9000)
    assert pl.read_parquet(path).rows() == [(match.match_id, 9000, time)]


def test_a_wrong_table_or_folder_is_named(tmp_path):
    with pytest.raises(decode.UnknownNameError, match=r"no table 'ward'.*wards"):
        ParsedMatch().to_dataframes(["chat", "ward"])
    (file := tmp_path / "file").write_text("kept")
    with pytest.raises(NotADirectoryError, match="need a folder"):
        ParsedMatch().to_csv(file)


def test_pandas_keeps_integers_whole_beside_nulls():
    pytest.importorskip("pandas")
    frames = parsed("all_pick").to_dataframes(pandas=True)
    assert {k: v.shape for k, v in frames.items()} == {k: v.shape for k, v in tables().items()}
    killed = frames["wards"]["killed_tick"]
    assert killed.isna().any() and killed.dtype.kind == "i"


def test_without_pandas_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"demogram\[pandas\]"):
        ParsedMatch().to_dataframes("chat", pandas=True)
