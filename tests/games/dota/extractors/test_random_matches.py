"""Random small matches, with each witness left out in turn. Every fact is the script's, or None.

docs/match.md has the table of what the remaining witnesses must tell.
"""

import os
import random
import warnings
from collections import Counter

import pytest

import runtime.decode as decode
from tests.support.witnessed import HERO, NEUTRAL, TOWERS, WITNESSES, Play

SEEDS = range(int(os.environ.get("DEMOGRAM_MORE_SEEDS", 0)) + 2)
HEROES = ["meepo", "arc_warden", "axe", "lina", "skeleton_king", "lion"]
FIELDS = ("players.deaths_log", "players.total_deaths_t_min", "fights", "first_blood_time")


def scripted(seed, without):
    """The script depends on the seed alone."""
    rng = random.Random(seed)
    heroes = rng.sample(HEROES, 2) + rng.sample(HEROES, 2)
    if rng.random() < 0.5 and heroes[0] != heroes[3]:
        heroes[2] = heroes[0]
    late = {witness: rng.choice([0, 0, 1, 2]) for witness in WITNESSES}
    play = Play(heroes, without=without, late=late)
    for second in range(4, 124, 12):
        play.at(second)
        victims = rng.sample(range(4), rng.choice([1, 1, 2]))
        _round(play, rng, victims)
    return play.end(130)


def _round(play, rng, victims):
    """All are alive when it starts, and again within 12 seconds."""

    def sides(victim):
        return [victim ^ 1], [slot for slot in range(4) if play.teams[slot] != play.teams[victim]]

    first, second = victims[0], play.time
    enemy = rng.choice(sides(first)[1])
    play.hit(enemy, first, rng.randint(1, 500), absorbed=rng.choice([0, 900]))
    if (kind := rng.random()) < 0.15:
        play.kill_copy(first, enemy)
        return
    if kind < 0.3:
        play.take_aegis(first)
        play.reincarnate(first, enemy, dead_for=rng.choice([3, 5]))
        return
    for victim in victims:
        (ally,), enemies = sides(victim)
        killer, helper = rng.sample(enemies, 2)
        tower = TOWERS[play.teams[killer]]
        ways = [(killer, killer)] * 3 + [(tower, killer)]
        ways += [(by, None) for by in (tower, NEUTRAL, ally, victim)]
        by, credit = rng.choice(ways)
        assists = (helper,) if credit is not None and rng.random() < 0.5 else ()
        clones = 3 if play.names[victim] == HERO + "meepo" else 0
        play.kill(victim, by, credit=credit, assists=assists, clones=clones)
    if (sequel := rng.random()) < 0.25:
        play.at(second + 2).buy_back(first)
    elif sequel < 0.5:
        unused = [name for name in HEROES if HERO + name not in (play.names[first ^ 1],)]
        play.at(second + 11).change_hero(first, rng.choice(unused))


def agree(found, true, must_tell):
    """Rows are compared whatever their order within a second."""
    assert len(found) == len(true)
    left = list(true)
    for row in sorted(found, key=lambda row: row.count(None)):
        fitting = [
            one
            for one in left
            if all(a == b or (a is None and not must_tell) for a, b in zip(row, one, strict=True))
        ]
        assert fitting, f"{row} is not among {left}"
        left.remove(fitting[0])


@pytest.mark.parametrize("without", ["nothing", *WITNESSES, "teams", "flags"])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_fact_is_the_scripts_or_none(seed, without):
    play = scripted(seed, {without})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", decode.ReplayWarning)
        match = play.parse(*FIELDS)
    assert [str(one.message) for one in caught] == match.caveats
    has_unknown_victim = any(k.victim is None for p in match.players for k in p.hero_kills_log)
    if without != "teams":
        assert bool(caught) == (without == "log" or has_unknown_victim)

    seconds = Counter(death.time for death in play.deaths)
    for slot, player in enumerate(match.players):
        deaths = [death for death in play.deaths if death.victim == slot]
        kills = [death for death in play.deaths if death.killer == slot]
        helped = [death for death in play.deaths if slot in death.assists]
        assert [d.time for d in player.deaths_log] == [d.time for d in deaths]
        assert player.total_deaths_t_min == [sum(d.time <= t for d in deaths) for t in (0, 60, 120)]
        for ours, true in zip(player.deaths_log, deaths, strict=True):
            is_alone = seconds[true.time] == 1
            is_only_entry = is_alone and true.hero != HERO + "meepo"
            may_lack = without == "log" or (without == "teams" and not is_only_entry)
            assert ours.killer == true.last_hit or (may_lack and ours.killer is None)
            may_lack = without == "announcements" and not is_alone
            assert ours.killer_player_id == true.killer or (
                may_lack and ours.killer_player_id is None
            )
        for rows, true, must_tell in (
            (player.hero_kills_log, kills, without != "announcements"),
            (player.assists_log, helped, without not in ("log", "teams")),
        ):
            found = [(row.time, row.victim, row.victim_player_id) for row in rows]
            agree(found, [(death.time, death.hero, death.victim) for death in true], must_tell)
        counts = (None, None) if without == "counters" else (len(kills), len(deaths))
        assert (player.kills, player.deaths) == counts
        assert player.hero_damage == play.damage[slot]
        bought = [time for buyer, time in play.buybacks if buyer == slot]
        assert [entry.game_time_s for entry in player.buyback_log] == bought
        assert player.buyback_count == len(player.buybacks) == len(bought)
    assert sum(fight.deaths for fight in match.fights) == len(play.deaths)
    first = next((death.time for death in play.deaths if death.killer is not None), None)
    assert match.first_blood_time == first
