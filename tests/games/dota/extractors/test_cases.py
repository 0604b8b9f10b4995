"""What the scripted match does not stage: older builds, gaps in the evidence, and odd lobbies."""

import pytest

import runtime.decode as decode
from runtime.encode import ReplayBuilder
from tests.support.scene import HORN, Scene, at_second
from tests.support.scripted import scripted

AEGIS, DUST = 8, "modifier_item_dustofappearance"
WARD = "npc_dota_observer_wards"


def test_a_replay_with_nothing_in_it_gives_an_empty_match():
    match = decode.parse(ReplayBuilder("dota").at(1).to_bytes())
    assert (match.players, list(match.combat_log), match.parse_error) == ([], [], None)
    assert (match.match_id, match.radiant_score, match.duration_seconds) == (None, None, None)
    assert match.tower_status_dire is None


def test_fields_that_a_build_lacks_are_none_and_both_engines_agree():
    scene = Scene().run_to(61)
    scene.log("DAMAGE", "axe", "lina", value=70)
    scene.log("DEATH", "axe", "lina")
    match = scene.run_to(62).parse()
    axe = match.players[0]
    assert (axe.hero_name, axe.hero_id, axe.player_slot) == ("npc_dota_hero_axe", 2, 0)
    assert (axe.kills, axe.net_worth, axe.gold_ledger, axe.lane, axe.kda) == (None,) * 5
    assert (axe.game_times_min, axe.gold_t_min) == ([0, 60], [None, None])
    assert (match.radiant_gold_adv, axe.position_log, axe.hero_damage) == ([], [], 70)
    (fight,) = match.fights
    assert (fight.centroid_x, fight.winner, fight.players[0].damage_dealt) == (None, "radiant", 70)
    assert scene.parse(engine="reference") == match


def test_a_second_is_sampled_at_the_first_packet_that_reaches_it():
    # The clock rounds up to a second 15 ticks before it: an odd tick, which has no packet.
    (axe, _) = Scene().run_to(61).parse("players.times_min").players
    assert axe.times_min == [HORN, at_second(60) - 14]


def test_a_recording_that_starts_late_claims_nothing_about_what_came_before():
    scene = Scene(started=600)
    standing = scene.unit("CDOTA_NPC_Observer_Ward", WARD, m_hOwnerEntity=scene.heroes[0].handle)
    scene.builder.at(30)
    standing["m_lifeState"] = 1
    scene.log("DEATH", "axe", "lina")
    scene.log("DEATH", "axe", "npc_dota_badguys_tower2_mid")
    match = scene.parse("wards", "first_blood_time")
    assert [kill.tower_name for kill in match.towers] == ["npc_dota_badguys_tower2_mid"]
    assert (match.wards, match.first_blood_time, match.tower_status_dire) == ([], None, None)


def test_one_hero_on_both_sides_is_told_apart_by_team():
    scene = Scene(["nevermore", "nevermore"])
    scene.log("DAMAGE", "nevermore", "npc_creep", value=5, attacker_team=2)
    scene.log("DAMAGE", "nevermore", "npc_creep", value=7, attacker_team=3)
    scene.log("DAMAGE", "nevermore", "npc_creep", value=100)
    with pytest.warns(decode.ReplayWarning, match="several players have the hero .*nevermore"):
        match = scene.parse("players.damage")
    assert [player.damage for player in match.players] == [{"npc_creep": 5}, {"npc_creep": 7}]


def test_without_the_logs_flag_reincarnations_are_guessed():
    scene = Scene(["axe", "viper", "lina", "skeleton_king"])
    king = scene.heroes[3]

    def kill_the_king(second, dead_for):
        scene.run_to(second).log("DEATH", "axe", "skeleton_king")
        king["m_lifeState"] = 2
        scene.run_to(second + dead_for)
        king["m_lifeState"] = 0

    scene.run_to(1).announce(AEGIS, 2)
    scene.run_to(2).log("DEATH", "axe", "lina")  # the Aegis
    scene.run_to(4).log("DEATH", "axe", "lina")
    scene.run_to(6).log(
        "MODIFIER_ADD", target="viper", inflictor_name="modifier_skeleton_king_reincarnation"
    )
    scene.log("DEATH", "lina", "viper")
    kill_the_king(10, dead_for=3)
    kill_the_king(20, dead_for=8)
    scene.run_to(30).log("DEATH", "axe", "axe")
    axe, _, lina, skeleton_king = scene.parse("players.killed", "players.deaths_log").players
    assert [(kill.time, kill.victim[14:]) for kill in axe.hero_kills_log] == [
        (4, "lina"),
        (20, "skeleton_king"),
    ]
    assert (axe.hero_kills, lina.killed) == (2, {})
    assert [death.time for death in axe.deaths_log] == [30]
    assert [(death.time, death.time_dead) for death in skeleton_king.deaths_log] == [(20, 9)]


def test_a_stray_entry_does_not_give_later_wards_the_wrong_killer():
    scene = Scene()
    owner = {"m_hOwnerEntity": scene.heroes[0].handle}
    first, second = (scene.unit("CDOTA_NPC_Observer_Ward", WARD, **owner) for _ in range(2))
    scene.run_to(1).log("DEATH", "npc_dota_stray", WARD)
    scene.run_to(10).log("DEATH", "lina", WARD)
    first["m_lifeState"] = 1
    scene.run_to(20)
    second["m_lifeState"] = 1
    assert [(w.player_id, w.killed_tick, w.killer) for w in scene.parse("wards").wards] == [
        (0, at_second(10), "npc_dota_hero_lina"),
        (0, at_second(20), None),
    ]


def test_removals_are_paired_by_age_or_else_reported():
    scene = Scene()

    def dust(second, kind, target, **fields):
        scene.run_to(second).log(f"MODIFIER_{kind}", "axe", target, inflictor_name=DUST, **fields)

    for second, target in ((1, "lina"), (1, "npc_bear"), (5, "lina"), (5, "npc_bear")):
        dust(second, "ADD", target, modifier_duration=12.0)
    dust(6, "REMOVE", "npc_bear")
    dust(8, "REMOVE", "lina", modifier_elapsed_duration=3.0)
    dust(9, "REMOVE", "npc_wolf")
    match = scene.run_to(20).parse("vision_modifiers")
    assert [(w.end_tick, w.lifecycle_status, w.close_evidence) for w in match.vision_modifiers] == [
        (None, "expired", "duration_inferred"),
        (None, "incomplete", "ambiguous"),
        (at_second(8), "removed", "observed"),
        (None, "incomplete", "ambiguous"),
    ]
    assert [(i.reason, i.candidate_add_ticks) for i in match.vision_modifier_pairing_issues] == [
        ("ambiguous", [at_second(1), at_second(5)]),
        ("unmatched", []),
    ]


def test_chat_in_the_old_message_and_text_that_is_not_utf8():
    scene = Scene()
    controller = scene.builder.create("CDOTAPlayerController", {"m_nPlayerID": 1})
    said = {"entityindex": controller.index, "param1": b"Player 2", "param2": b"gg \xff"}
    scene.builder.message("UM_SayText2", **said)
    assert scene.parse("chat").chat == [
        decode.records.ChatEntry(HORN, 1, "all", "gg \ufffd", "Player 2")
    ]


def test_greed_grows_with_the_seconds_that_had_a_kill():
    scene = Scene(["alchemist", "lina"])
    scene.log("DEATH", "alchemist", "npc_creep")
    greed = "modifier_alchemist_goblins_greed"
    scene.log("MODIFIER_ADD", "alchemist", "alchemist", inflictor_name=greed)
    for second, team in ((1, 3), (2, 3), (3, 2), (4, 3), (50, 3)):
        scene.run_to(second).log("DEATH", "alchemist", "npc_creep", target_team=team)
    alchemist = scene.parse("players.performance_others").players[0]
    assert alchemist.performance_others == {"greevils_greed_gold": 3 + 6 + 9 + 3}


def test_valves_figure_wins_even_when_it_is_zero_and_ours_is_kept():
    scene = Scene()
    scene.log("DAMAGE", "axe", "lina", value=70)
    scene.log("HEAL", "axe", "lina", value=20)
    scene.run_to(5).log("DEATH", "axe", "npc_dota_badguys_fort")
    scene.log("GAME_STATE", value=6)
    players = [{"player_slot": 0, "hero_damage": 0, "item_0": 1, "item_9": 999_999}]
    scene.builder.message("DOTA_UM_MatchDetails", duration=6, players=players)
    match = scene.parse("duration")
    assert (match.duration, match.official.duration, match.derived.duration) == (6, 6, 5)
    assert (match.radiant_win, match.official.radiant_win) == (True, None)
    assert (match.players[0].hero_damage, match.derived.players[0].hero_damage) == (0, 70)
    assert match.players[0].hero_healing == 20
    assert match.official.players[0].items == {0: "item_blink", 16: "999999"}


def test_a_threshold_can_be_changed_by_a_spec(tmp_path):
    scene = Scene()
    scene.run_to(1).log("DEATH", "axe", "lina")
    scene.run_to(21).log("DEATH", "lina", "axe")
    (spec := tmp_path / "longer.toml").write_text("[match_rules]\nfight_ticks = 900")
    assert [fight.winner for fight in scene.parse("fights").fights] == ["radiant", "dire"]
    assert [fight.winner for fight in scene.parse("fights", specs=spec).fights] == ["draw"]


def test_without_its_counter_a_buybacks_cost_is_estimated(tmp_path):
    (spec := tmp_path / "older.toml").write_text('[ledger_fields]\nspent_on_buybacks = "m_iNone"')
    match = decode.parse(scripted().path, only="players.buybacks", specs=spec)
    (true,) = scripted().truth.all("buyback")
    (ours,) = match.players[true.player].buybacks
    assert (ours.cost_exact, ours.reliable_gold) == (False, None)
    assert ours.cost == pytest.approx(200 + true.net_worth // 13, abs=1)


def test_a_death_that_the_log_calls_final_is_not_guessed_away():
    scene = Scene()
    scene.run_to(1).announce(AEGIS, 1)
    scene.run_to(3).log("DEATH", "axe", "lina", will_reincarnate=False)
    assert len(scene.run_to(5).parse("players.deaths_log").players[1].deaths_log) == 1


def test_a_unit_that_is_only_flagged_as_a_hero_draws_no_first_blood():
    scene = Scene(["lone_druid", "lina"]).run_to(2)
    names = {"attacker_name": "npc_dota_hero_lina", "target_name": "npc_dota_lone_druid_bear1"}
    scene.builder.combat_log(type="DOTA_COMBATLOG_DEATH", is_target_hero=True, **names)
    match = scene.run_to(4).parse("first_blood_time", "fights")
    assert (match.first_blood_time, match.fights) == (None, [])


def test_a_tower_that_falls_after_the_end_still_stands_in_the_result():
    scene = Scene()
    scene.run_to(5).log("GAME_STATE", value=6)
    scene.run_to(8).log("DEATH", "axe", "npc_dota_badguys_tower1_top")
    assert scene.run_to(10).parse("derived").derived.tower_status_dire == 2047


def test_a_player_is_found_by_the_heros_title():
    match = Scene(["nevermore", "zuus"]).run_to(1).parse("players.hero_name")
    assert [match.find_player(name).player_id for name in ("Shadow Fiend", "zeus")] == [0, 1]
