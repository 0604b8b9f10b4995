"""Cases that the scripted match lacks, on small matches that are written out by hand."""

import dataclasses
import math
import pickle
import typing

import pytest
from pytest import approx

from runtime import analysis, decode, records
from runtime._games.dota.analysis.view import MatchView
from runtime._games.dota.report.deaths import falls
from runtime.decode import CombatLogEntry, GameClock, Gap, ParsedMatch, ParsedPlayer, Pause
from tests.support.scene import Scene
from tests.support.truths import rows

AXE, LINA = "npc_dota_hero_axe", "npc_dota_hero_lina"
FAR = (5000.0, 5000.0)


def at(second):
    return round(30 * second)


def duel(
    axe=lambda second: (0.0, -3000.0), lina=lambda second: FAR, pause=None, seconds=600, **fields
):
    """Axe against Lina, with the horn at tick 0. Where a place is None, the hero lies dead."""
    knots = [(0, 0, True)]
    if pause:
        knots += [(at(pause[0]), at(pause[0]), False), (at(pause[1]), at(pause[0]), True)]
    pauses = [Pause(*map(at, pause))] if pause else []
    clock = GameClock(30, 0.0, 0, False, at(seconds), pauses, *map(list, zip(*knots, strict=True)))
    players = []
    for slot, (hero, where) in enumerate([(AXE, axe), (LINA, lina)]):
        player = ParsedPlayer(slot, hero_name=hero, team=2 + slot, is_radiant=not slot)
        for second in range(seconds + 1):
            player.times.append(at(second))
            player.hp_t.append(500 if where(second) else 0)
            player.position_log.append(
                (at(second), *(where(second) or player.position_log[-1][1:]))
            )
        player.net_worth_t = player.total_earned_xp_t = player.total_earned_gold_t = player.times
        players.append(player)
    ends = {"game_start_tick": 0, "post_game_tick": at(seconds), "game_end_tick": at(seconds)}
    fields = {**ends, "combat_log": [CombatLogEntry(0, "GAME_STATE")], **fields}
    return ParsedMatch(players=players, game_clock=clock, **fields)


def gap(first, last):
    return Gap(at(first), at(last), 0, 0, "damage")


# ---- Roshan ----


def with_aegis(moves, deaths=(), **options):
    """Axe takes the Aegis at 10 s. `moves` are its later (second, slot, is there)."""
    kill = records.RoshanKill(at(9), AXE, 1, ["aegis"], AXE, 2, 0)
    options = {
        "roshans": [kill],
        "aegis_events": [records.AegisEvent(at(10), 0, "pickup", 2)],
        **options,
    }
    match = duel(**options)
    for second, slot, is_there in [] if moves is None else [(10, 0, True), *moves]:
        change = records.InventoryChange(at(second), slot, "item_aegis" if is_there else None)
        match.players[0].inventory_log.append(change)
    match.combat_log += [CombatLogEntry(at(second), "DEATH", target_name=AXE) for second in deaths]
    return match


def fate(match):
    (one,) = analysis.build_rosh_conversions(match)
    return one.aegis_fate, one.aegis_fate_source, one.aegis_end_tick / 30


GONE = [(310, 0, False)]
AEGIS_CASES = {
    "expires": (GONE, [], {}, ("expired", "item", 310)),
    "is_moved_first": (
        [(50, 0, False), (50, 3, True), (310, 3, False)],
        [],
        {},
        ("expired", "item", 310),
    ),
    "outlasts_a_reincarnation": (GONE, [100], {}, ("expired", "item", 310)),
    "expires_just_before_a_death": (GONE, [311], {}, ("expired", "item", 310)),
    "goes_when_its_holder_rises": ([(105, 0, False)], [100], {}, ("consumed", "item", 100)),
    "goes_in_a_gap": (GONE, [], {"gaps": [gap(250, 310)]}, ("unknown", "gap", 310)),
    "has_no_announcement": (GONE, [], {"aegis_events": []}, ("expired", "item", 310)),
    "is_held_at_the_cut": ([], [], {"post_game_tick": None}, ("unknown", "replay_end", 600)),
    "is_never_taken": (None, [], {"aegis_events": []}, ("unknown", "missing_event", 9)),
    "is_unseen_and_used": (None, [100], {}, ("consumed", "holder_death_inference", 100)),
    "is_unseen_in_turbo": (None, [260], {"game_mode": 23}, ("expired", "nominal_expiry", 250)),
    "is_unseen_in_a_pause": (None, [], {"pause": (20, 80)}, ("expired", "nominal_expiry", 370)),
    "is_used_without_a_log": (
        [(99.5, 0, False)],
        [],
        {"combat_log": [], "axe": lambda second: None if 100 <= second < 105 else FAR},
        ("consumed", "item", 99.5),
    ),
}


@pytest.mark.parametrize("case", AEGIS_CASES)
def test_an_aegis_that(case):
    moves, deaths, options, expected = AEGIS_CASES[case]
    assert fate(with_aegis(moves, deaths, **options)) == expected


def test_the_other_sides_twin_does_not_use_up_an_aegis():
    match = with_aegis(GONE)
    match.combat_log.append(CombatLogEntry(at(308), "DEATH", target_name=AXE, target_team=3))
    assert fate(match) == ("expired", "item", 310)
    match.players[1].hero_name, match.combat_log[-1].will_reincarnate = AXE, True
    assert [fall.player.team for fall in falls(MatchView(match), [])] == [3]


def test_what_counts_in_a_window():
    def tower(second, tier, owner, killers):
        name = f"npc_dota_x_tower{tier}_mid"
        return records.TowerKill(
            at(second), owner, None, name, None, killers, None, owner == killers
        )

    def observer(second, team, place):
        return records.WardEvent(at(second), None, None, "observer", team, *place)

    towers = [tower(20, 3, 3, 2), tower(30, 1, 3, 3), tower(40, 2, 2, 3), tower(50, 1, 3, None)]
    towers += [tower(489, 1, 3, 2), tower(491, 2, 3, 2)]
    wards = [observer(20, 2, FAR), observer(20, 2, (-510, -378)), observer(20, 3, FAR)]
    match = with_aegis(GONE, towers=towers, wards=wards, pause=(320, 380))
    (one,) = analysis.build_rosh_conversions(match)
    profile = one.differential_profile
    assert (one.aegis_eval_end_tick, one.first_objective_tick) == (at(490), at(20))
    assert (one.towers_taken, profile.opponent_towers, profile.unattributed_towers) == (2, 1, 1)
    assert (profile.structure_delta, one.enemy_half_observer_delta) == (3 + 1 - 2, 1)
    assert (one.analysis_status, one.analysis_status_reasons) == ("partial", ["killer_unknown"])


# ---- Farming ----


def visits(axe, **options):
    camps = [records.NeutralCamp(7, "small", 0.0, -3000.0)]
    route = analysis.build_farming_routes(duel(axe, seconds=100, neutral_camps=camps, **options))[0]
    return [
        (v.start_tick // 30, v.end_tick // 30, v.end_reason, v.evidence_strength[:4])
        for v in route.segments
    ]


def in_camp(*spans, outside=800.0):
    return lambda second: (0.0 if any(a <= second <= b for a, b in spans) else outside, -3000.0)


def test_a_short_exit_is_merged_and_a_long_one_is_not():
    assert visits(in_camp((10, 12), (17, 19), (25, 26))) == [
        (10, 19, "zone_exit", "weak"),
        (25, 26, "zone_exit", "tran"),
    ]


def test_a_hero_stays_in_a_camp_within_the_margin_but_does_not_enter_there():
    assert visits(in_camp((10, 11), outside=650.0)) == [(10, 100, "log_end", "weak")]


def test_a_blink_breaks_a_visit():
    assert visits(in_camp((10, 11), (13, 14), outside=1200.0)) == [
        (10, 11, "large_jump", "tran"),
        (13, 14, "large_jump", "tran"),
    ]


def test_neither_a_pause_nor_a_corpse_is_a_stay():
    assert visits(in_camp((10, 72)), pause=(11, 71)) == [(10, 72, "zone_exit", "tran")]
    dies = in_camp((10, 11))
    assert visits(lambda second: dies(second) if second < 12 else None) == [
        (10, 11, "death", "tran")
    ]


def test_a_short_gap_breaks_a_visit():
    assert visits(in_camp((10, 16)), gaps=[gap(12, 14)]) == [
        (10, 12, "sample_gap", "tran"),
        (14, 16, "zone_exit", "tran"),
    ]


# ---- Smokes, wards and sight ----


def smoke_of(hero, slot, first, last):
    member = records.SmokeParticipant(hero, slot, at(first), at(last), 45.0)
    return records.SmokeEvent(at(first), hero, 2 + slot, participants=[member])


def dies(match, slot, second):
    match.players[slot].deaths_log.append(records.HeroDeath(at(second), second, None, 0, 0, 9))
    return match


@pytest.mark.parametrize(
    ("victim", "second", "options", "expected"),
    [
        (1, 30, {}, "nothing"),  # a kill across the map
        (1, 30, {"axe": lambda second: FAR}, "won"),
        (0, 30, {}, "lost"),
        (0, 71, {}, "nothing"),
        (0, 71, {"pause": (20, 40)}, "lost"),
        (0, 30, {"gaps": [gap(40, 50)]}, "unknown"),
        (0, 30, {"seconds": 50, "post_game_tick": None}, "unknown"),
    ],
)
def test_a_smokes_outcome(victim, second, options, expected):
    match = dies(duel(smoke_events=[smoke_of(AXE, 0, 10, 25)], **options), victim, second)
    assert analysis.build_smoke_analysis(match)[0].outcome == expected


def test_a_smoke_has_no_verdict_without_its_players_or_their_places():
    nameless = dies(duel(smoke_events=[smoke_of(AXE, 0, 10, 25)]), 0, 30)
    nameless.smoke_events[0].participants[0].player_id = None
    unplaced = dies(duel(lambda second: FAR, smoke_events=[smoke_of(AXE, 0, 10, 25)]), 1, 30)
    unplaced.players[1].position_log.clear()
    smokes = [analysis.build_smoke_analysis(match)[0] for match in (nameless, unplaced)]
    assert rows(smokes, "outcome", "evidence_gaps") == [
        ("unknown", ["player_unknown"]),
        ("unknown", ["position_sample_missing"]),
    ]


def test_what_a_hero_is_given_is_no_item_timing():
    match = duel(seconds=5)
    for slot, item in enumerate(["grisgris", "madstone_bundle", "foragers_mana", "blink"]):
        match.players[0].inventory_log.append(records.InventoryChange(30, slot, f"item_{item}"))
    assert rows(analysis.build_item_timings(match), "item") == [("item_blink",)]


def test_what_a_ward_saw():
    def sighting(second, state):
        return records.HeroVisibilityEvent(at(second), 1, LINA, 0, 0, state, "visible")

    observer = records.WardEvent(
        at(10), 0, AXE, "observer", 2, *FAR, killed_tick=at(100), killer=LINA
    )
    sentry = records.WardEvent(at(90), 1, LINA, "sentry", 3, 5000.0, 4000.0)
    match = duel(
        lina=lambda second: None if second >= 80 else FAR,
        wards=[observer, sentry],
        hero_visibility_events=[sighting(15, "visible"), sighting(25, "hidden")],
        smoke_events=[smoke_of(LINA, 1, 30, 50)],
        pause=(60, 70),
    )
    first, second = analysis.build_ward_lives(match)
    seconds = [
        getattr(first, f"seconds_{state}") for state in ("unknown", "visible", "smoked", "hidden")
    ]
    assert seconds == [5, 10, 20, 25]
    assert (first.lifetime_seconds, first.ending, first.killer_player_id) == (80, "killed", 1)
    assert (first.region, first.in_enemy_half, first.seen_player_ids) == ("dire_half", True, [1])
    assert (second.wards_cleared, second.ending, second.lifetime_seconds) == (1, "unknown", 420)
    assert [analysis.ward_vision_impact(ward, match) for ward in match.wards] == [1, 0]


def test_point_vision_by_day_by_night_in_death_and_in_a_gap():
    match = duel(
        lambda second: None if 20 <= second < 30 else FAR, pause=(100, 160), gaps=[gap(40, 60)]
    )
    seen = [
        analysis.assess_point_vision(match, 2, at(s), 4000, 5000).status
        for s in (10, 25, 50, 350, 370)
    ]
    assert seen == ["supported", "unsupported", "incomplete", "supported", "unsupported"]
    assert [analysis.is_daytime(match, at(second)) for second in (359, 360)] == [True, False]
    assert analysis.is_daytime(ParsedMatch(), 0) is None


def test_a_late_recording_does_not_know_what_came_before():
    match = duel()
    clock = GameClock(30, 0.0, 0, False, at(600), [], [0], [at(400)], [True])
    match = dataclasses.replace(match, game_clock=clock)
    match.players[0].inventory_log += [
        records.InventoryChange(0, 0, "item_blink"),
        records.InventoryChange(90, 1, "item_gem"),
    ]
    found = match.analyze()
    assert rows(found.item_timings, "title", "source") == [
        ("Blink Dagger", "earlier"),
        ("Gem of True Sight", "inventory"),
    ]
    assert {(r.minute, r.winner, *r.evidence_gaps) for r in found.lane_results} == {
        (10, "unknown", "recording_starts_late")
    }
    seen = [
        analysis.assess_point_vision(match, 2, at(second), *FAR).status for second in (359, 360)
    ]
    assert seen == ["incomplete", "unsupported"] and "starts after the horn" in found.caveats[0]


def test_a_shared_hero_is_said():
    match = duel(seconds=5)
    match.players[1].hero_name = AXE
    assert analysis.build_fight_timeline(match, 0, 9).evidence_gaps == ["shared_hero"]
    assert "Several players have one hero" in match.analyze().caveats[0]


def test_a_units_visibility():
    def event(tick, serial, active, state):
        return records.EntityVisibilityEvent(
            tick, 5, serial, "Creep", None, 3, active, state, "visible"
        )

    events = [
        event(10, 1, True, "hidden"),
        event(20, 1, True, "visible"),
        event(30, 1, False, "unknown"),
    ]
    match = duel(entity_visibility_events=[*events, event(40, 2, True, "hidden")])
    for one in (match, decode.load_json(match.to_json())):
        unit = {"entity_index": 5, "entity_serial": 1, "observing_team": 2}
        states = [analysis.entity_visibility_at(one, **unit, tick=tick) for tick in (9, 19, 20, 45)]
        assert states == ["unknown", "hidden", "visible", "unknown"]


def test_effects_that_are_logged_before_their_cast_join_it():
    on_lina = {"attacker_name": AXE, "target_name": LINA}
    log = [
        CombatLogEntry(
            30, "DAMAGE", inflictor_name="item_dagon", value=400, damage_type=2, **on_lina
        ),
        CombatLogEntry(30, "MODIFIER_ADD", inflictor_name="modifier_item_dagon_slow", **on_lina),
        CombatLogEntry(30, "ITEM", inflictor_name="item_dagon", **on_lina),
        CombatLogEntry(
            121, "DAMAGE", inflictor_name="item_dagon", value=1, damage_type=2, **on_lina
        ),
    ]
    (cast,) = analysis.build_fight_timeline(duel(combat_log=log), 0, 300).casts
    assert cast.hits == [analysis.CastHit(LINA, 400, "magical", 0.0, ["modifier_item_dagon_slow"])]


# ---- The map ----


def test_the_map_moves_with_its_towers_and_runes():
    towers = [
        records.Building(f"x_tower{tier}_{lane}", "tower", team, x + 3000, y, None)
        for lane, line in analysis.build_map().lanes.items()
        for team, own in ((2, line[:3]), (3, line[:-4:-1]))
        for tier, (x, y) in zip((3, 2, 1), own, strict=True)
    ]
    rune = records.Rune(0, 1, 4000.0, 500.0, None, "still_there", None, None)
    bounty = records.Rune(0, 5, 5000.0, 4000.0, None, "still_there", None, None)
    match = ParsedMatch(buildings=towers, runes=[bounty, bounty, rune])
    points = (2490, -378), (4000, 500), (-510, -378), (-7500, 4200)
    assert [analysis.region_of(*point, match) for point in points] == [
        "river",
        "river",
        "radiant_half",
        "top_lotus",
    ]
    assert [analysis.region_of(*point) for point in points[:3]] == [
        "dire_half",
        "dire_half",
        "river",
    ]


# ---- Thresholds, arguments and helpers ----


def test_a_spec_changes_a_threshold(spec_file, monkeypatch):
    match = with_aegis(GONE)
    short = spec_file("[analysis_roshan]\nafter_aegis_seconds = 5\n")
    assert match.analyze(specs=short).roshan_conversions[0].aegis_eval_end_tick == at(315)
    assert match.analyze().roshan_conversions[0].aegis_eval_end_tick == at(430)
    monkeypatch.setenv("DEMOGRAM_SPECS", str(short))
    assert rows(match.analyze().roshan_conversions, "aegis_eval_end_tick") == [(at(315),)]


def test_a_match_keeps_the_thresholds_that_it_was_parsed_with(spec_file):
    match = Scene().parse("wards", specs=spec_file("[analysis_map]\nriver_half_width = 9.0\n"))
    for one in (match, decode.load_json(match.to_json()), pickle.loads(pickle.dumps(match))):
        assert one.analyze().map.river_half_width == 9
    other = spec_file("[analysis_map]\nriver_half_width = 7.0\n", "other.toml")
    assert match.analyze(specs=other).map.river_half_width == 7


def test_mistakes_are_named(spec_file):
    match = duel(seconds=5)
    with pytest.raises(decode.SpecError, match="after_aegis_seconds"):
        match.analyze(specs=spec_file("[analysis_roshan]\nafter_aegis_second = 5\n"))
    with pytest.raises(decode.SpecError, match="kill_radius"):
        match.analyze(specs=spec_file('[analysis_smoke]\nkill_radius = "far"\n'))
    with pytest.raises(TypeError, match=r"decode.parse\(\), not str"):
        analysis.analyze("match.dem")
    with pytest.raises(ValueError, match="team must be 2"):
        analysis.assess_point_vision(match, 0, 0, 0, 0)
    with pytest.raises(ValueError, match="no player with the id 12"):
        analysis.assess_point_vision(match, 2, 0, 0, 0, target_player_id=12)
    with pytest.raises(ValueError, match="before start_tick"):
        analysis.build_fight_timeline(match, 20, 10)
    with pytest.raises(ValueError, match="window_s must be 0 or more"):
        analysis.find_fights(match, window_s=math.nan)


def test_helpers():
    assert analysis.format_npc_name("npc_dota_goodguys_tower1_mid") == "tower1 mid"
    names = ["Anti Mage", "ANTI-MAGE", "antimage", "npc_dota_hero_antimage", "nobody", ""]
    assert [*map(analysis.hero_npc_name, names)] == [*["npc_dota_hero_antimage"] * 4, None, None]
    levels = [(1, 100), (2, 300), (2, 700), (30, 0)]
    assert [analysis.xp_to_next_level(*level) for level in levels] == [140, 340, 0, None]
    pixels = analysis.world_to_map_image(0, 0, 1000, 800)
    assert pixels == approx((488.47287, 420.52178))  # gem's
    assert analysis.map_image_to_world(*pixels, 1000, 800) == approx((0, 0), abs=1e-6)
    players = [ParsedPlayer(0, hero_id=2, team=3, player_slot=128, hero_damage=5)]
    picks = [records.DraftEvent(0, 0, 2, None, is_pick, 2) for is_pick in (True, False)]
    assert [analysis.resolve_pick_team(event, players) for event in picks] == [3, 2]
    theirs = {"match_id": 1, "duration": 90, "players": [{"player_slot": 128, "gold_per_min": 301}]}
    analysis.apply_api_rates(ParsedMatch(match_id=1, players=players), theirs)
    assert rows(players, "gold_per_min", "total_gold", "hero_damage") == [(301, 451, 5)]
    with pytest.raises(ValueError, match="of match 1, and not of 2"):
        analysis.apply_api_rates(ParsedMatch(match_id=2), theirs)


def test_every_public_name_has_hints_that_resolve():
    assert decode.analysis is analysis
    assert typing.get_type_hints(ParsedMatch.analyze)["return"] is analysis.MatchAnalysis
    for name in set(analysis.__all__) - {"MAP_REGIONS"}:
        assert typing.get_type_hints(one := getattr(analysis, name)) and one.__doc__
