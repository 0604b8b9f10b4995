"""The figures against what the script wrote down, for each team, on whichever side it played."""

from collections import Counter, defaultdict
from statistics import fmean, median

import pytest
from pytest import approx

from runtime import decode
from runtime._games.dota.example.game import FIRST_STEAM_ID, GAME
from tests.support.scripted import FOXES, LEAGUE, OWLS, scripted
from tests.support.truths import minute_ticks, same

SIDES = {2: "radiant", 3: "dire"}
SUBJECTS = {
    "owls": (OWLS, None),
    "renamed": (FOXES, None),
    "roamer": (OWLS, OWLS.player(4)[1]),
}


@pytest.fixture(scope="module", params=SUBJECTS)
def subject(request):
    return SUBJECTS[request.param]


@pytest.fixture(scope="module")
def found(subject, league):
    team, steam_id = subject
    return decode.scout(league, **{"player": steam_id} if steam_id else {"team": team.id})


@pytest.fixture
def played(subject):
    """For each match: its truth, the subject's side, and the players who are scouted."""
    team, steam_id = subject
    truths = [scripted(name).truth for name in LEAGUE]
    sides = [2 if truth.teams[2][0] == team.id else 3 for truth in truths]
    assert sorted(sides) == [2, 3]
    return [
        (
            truth,
            side,
            [p for p in truth.players if p.team == side and steam_id in (None, p.steam_id)],
        )
        for truth, side in zip(truths, sides, strict=True)
    ]


def table(frame, keys, *values):
    return {
        tuple(row[key] for key in keys.split()): tuple(row[value] for value in values)
        for row in frame.rows(named=True)
    }


def stretch(fact):
    return "pre-game" if fact.time < 0 else ("0-10", "10-20")[int(fact.time // 600)]


def spread(seconds):
    return len(seconds), median(seconds), min(seconds), max(seconds)


def by(team, side):
    return "team" if team == side else "opponent"


def test_matches(found, played):
    expected = {
        (truth.match_id,): (SIDES[side], truth.teams[5 - side][1], truth.winner == side, False)
        for truth, side, _ in played
    }
    same(table(found.matches, "match_id", "side", "opponent", "is_win", "is_partial"), expected)
    assert (found.caveats, found.failures, found.repeats) == ([], [], 0)
    assert set(found.coverage.select("matches", "partial_matches").rows()) == {(1, 0)}


def test_wards(found, played):
    groups, squares = defaultdict(list), defaultdict(list)
    for truth, side, players in played:
        for ward in (w for p in players for w in truth.all("ward", player=p.slot)):
            groups[key := (SIDES[side], stretch(ward), ward.kind)].append(ward.fate == "killed")
            squares[*key, ward.place[0] // 400, ward.place[1] // 400].append(ward.place)
    counts = table(found.wards, "side stretch ward_type", "wards", "destroyed", "matches")
    assert len(counts) == 2 * 3 * 2  # no match reaches 20 minutes
    same(counts, {key: (len(groups[key]), sum(groups[key]), 1) for key in {*groups, *counts}})
    spots = [
        (*key[:3], *map(fmean, zip(*places, strict=True)), len(places))
        for key, places in squares.items()
    ]
    same(sorted(found.ward_spots[:, :6].rows()), [approx(spot) for spot in sorted(spots)])


def test_smokes(found, played):
    expected = {}
    for truth, side, _ in played:
        for smoke in truth.all("smoke", team=side):
            key, kills = (SIDES[side], stretch(smoke)), len(smoke.kills)
            assert key not in expected and not smoke.losses
            expected[key] = 1, kills > 0, kills == 0, kills, 0
            route = found.smoke_routes.filter(match_id=truth.match_id, stretch=key[1])
            assert route.select("x", "y").row(0) == smoke.place
            assert set(route["outcome"]) == {"won" if kills else "nothing"}
            assert (route.height > 2) == bool(smoke.members) and route["game_time"].is_sorted()
    used = found.smokes.filter(found.smokes["smokes"] > 0)
    same(table(used, "side stretch", "smokes", "won", "nothing", "kills", "losses"), expected)


def test_lanes(found, played):
    leads = defaultdict(list)
    for truth, side, players in played:
        roles = {GAME["roles"][str(p.position)]["lane"]: p.lane for p in players}
        for minute in (6, 10):
            tick = minute_ticks(truth)[minute]
            for role, lane in roles.items():
                ours, theirs = (
                    [
                        sum(
                            p.history.at(name, tick)
                            for p in truth.players
                            if (p.team, p.lane) == at
                        )
                        for name in ("net_worth", "xp")
                    ]
                    for at in ((side, lane), (5 - side, lane))
                )
                won, lost = sum(ours) > 1.1 * sum(theirs), sum(theirs) > 1.1 * sum(ours)
                row = won, not (won or lost), lost, ours[0] - theirs[0], ours[1] - theirs[1]
                leads[minute, role].append(row)
    expected = {}
    for key, rows in leads.items():
        won, drawn, lost, gold, xp = map(sum, zip(*rows, strict=True))
        expected[key] = won, drawn, lost, gold / 2, xp / 2, 2
    values = "won", "drawn", "lost", "net_worth_lead", "xp_lead", "matches"
    same(table(found.lanes, "minute lane", *values), expected)


def test_roshans_and_conversions(found, played):
    seconds, gains = defaultdict(list), defaultdict(Counter)
    for truth, side, _ in played:
        for number, roshan in enumerate(truth.all("roshan"), 1):
            seconds[number, by(roshan.team, side)].append(int(roshan.time))
            own = gains[number, by(roshan.converter, side)]
            own.update(roshan.gains)
            own["count"] += 1
            own["building"] += roshan.gains["tower"] + roshan.gains["barracks"] > 0
            own["consumed"] += number == 1  # the plot has the thief die with it
    values = "kills", "median_seconds", "earliest_seconds", "latest_seconds"
    same(table(found.roshans, "roshan by", *values), {k: spread(v) for k, v in seconds.items()})
    values = "conversions", "with_building", "towers_taken", "barracks_taken", "aegis_consumed"
    names = "count", "building", "tower", "barracks", "consumed"
    expected = {key: tuple(own[name] for name in names) for key, own in gains.items()}
    same(table(found.conversions, "roshan by", *values), expected)


def test_heroes_and_items(found, played):
    heroes, seconds = {}, {}
    for truth, side, players in played:
        for player in players:
            who = player.steam_id - FIRST_STEAM_ID, player.hero
            kills = player.history.at("kills", truth.end_tick)
            heroes[who] = player.name, 1, truth.winner == side, kills
            for bought in truth.all("purchase", player=player.slot, is_starting=False):
                seconds.setdefault((*who, f"item_{bought.item}"), truth.second(bought.tick))
    values = "player_name", "matches", "wins", "kills"
    same(table(found.heroes, "account_id hero_name", *values), heroes)
    timings = table(found.items, "account_id hero_name item", "times", "median_seconds")
    same(timings, {key: (1, seconds[key]) for key in timings})
    minor = "recipe", "ward", "tpscroll", "smoke", "magic", "bottle", "bracer", "boots", "null"
    assert {key[2].split("_")[1] for key in seconds.keys() - timings.keys()} <= set(minor)


def test_draft(found, played):
    phases = [1] * 9 + [2] * 9 + [3] * 6  # Captains Mode since 7.34
    expected = Counter(
        (phase, by(step.team, side), "pick" if step.is_pick else "ban", step.hero_id)
        for truth, side, _ in played
        for phase, step in zip(phases, truth.all("draft"), strict=True)
    )
    same(
        table(found.draft, "phase by action hero_id", "times"),
        {k: (n,) for k, n in expected.items()},
    )
    wins = sum(truth.winner == side for truth, side, _ in played)
    assert found.draft.filter(by="team", action="pick")["wins"].sum() == 5 * wins
