"""The match's identity, clock, draft, objectives and talk, against the script's truth."""

import pytest

from tests.support.scripted import against_truth
from tests.support.truths import hero_deaths, rows, same, second_before


@against_truth
def test_identity(match, truth):
    assert (match.match_id, match.game_mode) == (truth.match_id, truth.game_mode)
    assert (match.leagueid or 0, match.lobby_type) == (truth.league_id, truth.lobby_type)
    assert (match.start_time, match.parse_error) == (truth.start_time, None)
    for side, team in (("radiant", 2), ("dire", 3)):
        found = tuple(getattr(match, f"{side}_team_{part}") for part in ("id", "name", "tag"))
        assert found == (truth.teams[team] if truth.league_id else (None, None, None))


@against_truth
def test_the_outcome_is_the_same_from_valve_and_from_the_stream(match, truth):
    def standing(owner, kind, names):
        fallen = [fact.site for fact in truth.all("building", owner=owner, kind=kind)]
        return sum(1 << bit for bit, name in enumerate(names) if name not in fallen)

    lanes = ("top", "mid", "bot")
    towers = [f"tower{tier}_{lane}" for lane in lanes for tier in (1, 2, 3)]
    towers += ["tower4_top", "tower4_bot"]
    barracks = [f"{reach}_rax_{lane}" for lane in lanes for reach in ("melee", "range")]
    for result in (match, match.official, match.derived):
        assert (result.radiant_win, result.duration) == (truth.winner == 2, truth.duration)
        assert result.pre_game_duration == truth.pre_game_duration
        assert result.first_blood_time == int(truth.all("first_blood")[0].time)
        for side, team in (("radiant", 2), ("dire", 3)):
            assert getattr(result, f"{side}_score") == len(hero_deaths(truth, team=team))
            assert getattr(result, f"tower_status_{side}") == standing(team, "tower", towers)
            assert getattr(result, f"barracks_status_{side}") == standing(
                team, "barracks", barracks
            )


@against_truth
def test_the_clock_stops_in_the_pause(match, truth):
    ticks = match.game_start_tick, match.post_game_tick, match.game_end_tick
    assert ticks == (truth.horn_tick, truth.end_tick, truth.last_tick)
    (pause,), clock = truth.all("pause"), match.game_clock
    assert rows(clock.pauses, "start_tick", "end_tick") == [(pause.tick, pause.end_tick)]
    seconds = (pause.end_tick - pause.tick) // 30
    assert match.pauses == [{"time": truth.second(pause.tick), "duration": seconds}]
    times = [raw - truth.horn_clock for raw in truth.clock.values()]
    assert list(clock.game_times(list(truth.clock))) == pytest.approx(times, abs=0.001)


@against_truth
def test_the_draft(match, truth):
    names = "tick", "is_pick", "team", "hero_id"
    same(rows(match.draft, *names), rows(truth.all("draft"), *names))
    picked = {step.hero_id: step.hero_name for step in match.draft if step.is_pick}
    assert picked == {player.hero_id: player.hero for player in truth.players}
    assert all(step.hero_name.startswith("npc_dota_hero_") for step in match.draft)


@against_truth
def test_draft_timings_are_for_captains_mode(match, truth):
    steps = truth.all("draft") if truth.game_mode == 2 else []
    slots = {player.hero_id: player.slot for player in truth.players}
    seconds = [truth.second(tick) for tick in (truth.draft_start_tick, *(s.tick for s in steps))]
    names = "order", "pick", "active_team", "hero_id", "player_slot", "total_time_taken"
    assert rows(match.draft_timings, *names) == [
        (
            n,
            step.is_pick,
            step.team,
            step.hero_id,
            slots.get(step.hero_id),
            seconds[n] - seconds[n - 1],
        )
        for n, step in enumerate(steps, 1)
    ]
    assert rows(match.draft_timings, "extra_time") == rows(steps, "extra_time")


@against_truth
def test_buildings(match, truth):
    found = "tick", "team", "killer", "killer_source", "killer_team", "killer_player_id"
    true = "tick", "owner", "attacker", "source", "team", "by", "name"
    towers, barracks = (truth.all("building", kind=kind) for kind in ("tower", "barracks"))
    same(rows(match.towers, *found, "tower_name", "denied"), rows(towers, *true, "is_deny"))
    same(rows(match.barracks, *found, "barracks_name"), rows(barracks, *true))


@against_truth
def test_roshan_and_what_he_drops(match, truth):
    found = rows(match.roshans, "tick", "killer_source", "killer_team", "killer_player_id", "drops")
    same(found, rows(truth.all("roshan"), "tick", "source", "team", "by", "drops"))
    assert [kill.kill_number for kill in match.roshans] == [1, 2]
    found = rows(match.aegis_events, "tick", "player_id", "event_type")
    same(found, rows(truth.all("aegis"), "tick", "player", "how"))
    teams = match.to_dataframes("objectives")["objectives"].filter(type="aegis")["team"]
    same(teams.to_list(), [truth.players[event.player].team for event in truth.all("aegis")])
    found = rows(match.banner_plants, "tick", "player_id", "team", "x", "y")
    same(found, [(b.tick, b.player, b.team, *b.place) for b in truth.all("banner")])


@against_truth
def test_the_tormentor_shrines_and_wisdom(match, truth):
    found = rows(match.tormentors, "tick", "killer_player_id", "killer_team")
    same(found, rows(truth.all("tormentor"), "tick", "by", "team"))
    same(rows(match.shrines, "tick", "team"), rows(truth.all("shrine"), "tick", "team"))
    taken = rows(truth.all("rune_use", type=8), "tick", "player")
    same(sorted(rows(match.wisdom_captures, "tick", "player_id")), sorted(taken))


@against_truth
def test_couriers(match, truth):
    found = rows(match.courier_deaths, "tick", "killer_source", "killer_player_id", "team")
    same(found, rows(truth.all("courier_death"), "tick", "source", "by", "team"))
    for player in truth.players:
        snapshots = [row for row in match.courier_snapshots if row.player_id == player.slot]
        assert len(snapshots) >= (truth.duration + truth.pre_game_duration) // 5 - 1
        at = player.courier.at
        assert rows(snapshots, "team", "state", "flying", "x", "y") == [
            (player.team, at("state", row.tick), at("flying", row.tick), *at("place", row.tick))
            for row in snapshots
        ]


@against_truth
def test_opendotas_objectives(match, truth):
    def who(slot):
        return (
            {} if slot is None else {"slot": slot, "player_slot": truth.players[slot].player_slot}
        )

    def announced(tick, kind, **fields):
        return tick, {"time": second_before(truth, tick), "type": f"CHAT_MESSAGE_{kind}", **fields}

    (first,), (courier,) = truth.all("first_blood"), truth.all("courier_death")
    (tormentor,), slots = truth.all("tormentor"), [player.player_slot for player in truth.players]
    kinds = {"pickup": "AEGIS", "stolen": "AEGIS_STOLEN", "denied": "DENIED_AEGIS"}
    victim = {"key": str(first.victim), "victim_player_slot": slots[first.victim]}
    lost = {"team": courier.team, "killer": slots[courier.by], "value": courier.bounty}
    expected = [
        announced(first.tick, "FIRSTBLOOD", **who(first.by), **victim),
        announced(courier.tick, "COURIER_LOST", **lost),
        announced(tormentor.tick - 3, "MINIBOSS_KILL", **who(tormentor.by), team=tormentor.team),
        *(announced(kill.tick, "ROSHAN_KILL", team=kill.team) for kill in truth.all("roshan")),
        *(announced(a.tick, kinds[a.how], **who(a.player)) for a in truth.all("aegis")),
    ]
    for fallen in truth.all("building"):
        row = {"time": truth.second(fallen.tick), "type": "building_kill", "key": fallen.name}
        expected.append((fallen.tick, {**row, "unit": fallen.source, **who(fallen.by)}))
    same(match.objectives, [row for _, row in sorted(expected, key=lambda pair: pair[0])])


@against_truth
def test_chat(match, truth):
    channels = {11: "all", 12: "team"}
    said = [
        (line.tick, line.player, channels[line.channel], line.text) for line in truth.all("chat")
    ]
    same(rows(match.chat, "tick", "player_slot", "channel", "text"), said)
    found = rows(match.chat_wheel, "tick", "player_id", "message_id")
    same(found, rows(truth.all("wheel"), "tick", "player", "message_id"))
