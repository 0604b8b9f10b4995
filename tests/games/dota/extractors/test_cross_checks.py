"""A match checks itself, and follows Valve's rules, so that only a real fault is a difference."""

import json
import pickle

import pytest

from runtime import decode
from tests.support.command import demogram
from tests.support.scene import at_second
from tests.support.scripted import parsed, parsed_recording, scripted
from tests.support.siege import Siege
from tests.support.truths import rows

FACTS = "against", "field", "player_slot", "derived", "official", "is_estimate"


def kill_lina(siege, killer="axe", *, is_logged=True, deaths=1, kills=1, **fields):
    if is_logged:
        siege.log("DEATH", killer, "lina", **fields)
    siege.count(1, "m_iDeaths", deaths)
    siege.count(0, "m_iKills", kills)


def test_a_sound_match_shows_nothing():
    siege = Siege().run_to(10)
    kill_lina(siege)
    siege.raze("bad_tower1_mid")
    for counter, amount in (("m_iTowerKills", 1), ("m_iTotalEarnedGold", 9), ("m_iOtherGold", 9)):
        siege.count(0, counter, amount)
    match = siege.run_to(20).end().parse()
    assert match.check(estimates=True) == []
    assert {one.against for one in match.cross_checks} == {"counter", "entity", "ledger", "clock"}


@pytest.mark.parametrize(
    ("plant", "difference"),
    [
        (lambda s: kill_lina(s, is_logged=False), ("counter", "deaths", 128, 0, 1)),
        (lambda s: kill_lina(s, deaths=0, kills=0), ("counter", "deaths", 128, 1, 0)),
        (lambda s: kill_lina(s, kills=0), ("counter", "kills", 0, 1, 0)),
        (
            lambda s: s.raze("bad_tower1_mid", is_logged=False),
            ("entity", "badguys_tower1_mid", None, 0, 1),
        ),
        (
            lambda s: s.raze("bad_rax_melee_top", is_seen=False),
            ("entity", "badguys_melee_rax_top", None, 1, 0),
        ),
    ],
)
def test_a_count_that_must_be_equal_is_warned_of_and_listed(plant, difference):
    plant(siege := Siege().run_to(10))
    with pytest.warns(
        decode.ReplayWarning, match=f"disagrees with itself.*{difference[1]}"
    ) as told:
        match = siege.run_to(20).end().parse("cross_checks")
    assert len(told) == 1
    for copy in (match, decode.load_json(match.to_json()), pickle.loads(pickle.dumps(match))):
        assert rows(copy.check(), *FACTS) == [(*difference, False)]


def test_a_ledger_that_does_not_add_up_is_only_an_estimate(tmp_path):
    siege = Siege(more_data=["m_iMidasGold", "m_iSummonKillGold"]).run_to(10)
    for counter, amount in (("TotalEarned", 500), ("Midas", 160), ("SummonKill", 40)):
        siege.count(0, f"m_i{counter}Gold", amount)
    (path := tmp_path / "match.dem").write_bytes(siege.run_to(20).end().builder.to_bytes())
    match = decode.parse(path)
    ledger = match.players[0].gold_ledger.final
    assert (ledger.midas_gold, ledger.summon_kill_gold, ledger.spent_on_items) == (160, 40, None)
    assert match.check() == []
    assert rows(match.check(estimates=True), *FACTS) == [
        ("ledger", "total_earned_gold", 0, 200, 500, True)
    ]
    done = demogram("parse", path, "--check")
    assert done.status == 0 and "estimate: Axe (slot 0): total_earned_gold is 200" in done.err


@pytest.mark.parametrize(("shifted", "is_estimate"), [(range(30, 50), False), ([40], True)])
def test_a_clock_that_stays_off_is_a_difference_and_one_late_entry_is_not(shifted, is_estimate):
    siege = Siege()
    for second in range(1, 50):
        timestamp = 1.0 + second - (7 if second in shifted else 0)
        siege.run_to(second).log("GOLD", target="axe", value=1, timestamp=timestamp)
    (one,) = siege.parse("cross_checks").check(estimates=True)
    assert (one.against, one.derived - one.official, one.is_estimate) == ("clock", 7, is_estimate)


@pytest.mark.filterwarnings("ignore:the match holds only")
def test_a_cut_between_two_witnesses_is_no_disagreement():
    siege = Siege().run_to(10)
    siege.log("DEATH", "axe", "lina")
    siege.raze("bad_tower1_mid", is_seen=False)
    for ticks in (1, 2, 3):
        siege.builder.at(at_second(10) + ticks)
    data = siege.builder.to_bytes()
    for replay in (data, data[: int.from_bytes(data[8:12], "little") - 5]):
        assert decode.parse(replay, only="cross_checks").check(estimates=True) == []


def test_what_a_late_recording_missed_is_no_disagreement():
    siege = Siege(started=600, ruins=["bad_tower1_mid"])
    kill_lina(siege, is_logged=False, deaths=5, kills=3)
    siege.builder.at(300)
    kill_lina(siege)
    siege.builder.at(600)
    match = siege.end(radiant_team_score=5, tower_status=[2047, 2039]).parse()
    assert rows(match.check(estimates=True), *FACTS) == [
        ("valve", "radiant_score", None, 4, 5, True)
    ]


@pytest.mark.filterwarnings("ignore:.*(gap|left unread)")
def test_a_gap_is_no_disagreement():
    data = bytearray(scripted().path.read_bytes())
    data[-400_000:-385_000] = bytes(15_000)
    match = decode.parse(bytes(data), resume=True, only=["cross_checks", "official", "derived"])
    assert match.gaps and match.official and match.check() == []


@pytest.mark.parametrize("name", ["dota_2024_pregame", "dota_2022_hero_selection"])
def test_the_real_recordings_show_nothing(name):
    match = parsed_recording(name)
    assert match.cross_checks and match.check(estimates=True) == [] == match.caveats


@pytest.mark.parametrize(
    ("killer", "team", "score"),
    [
        ("npc_dota_goodguys_tower1_mid", 2, 1),
        ("npc_dota_creep_goodguys_melee", None, 1),
        ("npc_dota_neutral_kobold", 4, 0),
        ("npc_dota_roshan", None, 0),
        ("lina", 3, 0),
    ],
)
def test_the_score_has_the_kills_of_towers_and_creeps_but_not_of_neutrals(killer, team, score):
    siege = Siege().run_to(10)
    kill_lina(siege, killer, kills=0, **({"attacker_team": team} if team else {}))
    match = siege.run_to(20).end(radiant_team_score=score, dire_team_score=0).parse("radiant_score")
    assert (match.derived.radiant_score, match.derived.dire_score, match.check()) == (score, 0, [])


def test_times_are_cut_to_whole_seconds_where_opendota_rounds():
    siege = Siege()
    siege.builder.at(at_second(10) + 20)
    kill_lina(siege)
    siege.builder.at(at_second(20) + 29)
    match = siege.end().parse()
    assert (match.duration, match.first_blood_time) == (20, 10)
    assert match.to_opendota()["players"][0]["kills_log"][0]["time"] == 11
    assert "First blood" in match.to_html()


def test_a_match_as_valve_sends_it_passes_the_check():
    """The script has today's types, a real log's habits, and results by Valve's rules."""
    done = demogram("parse", scripted().path, "--check", "--json")
    report, meepo = json.loads(done.out), parsed().find_player("Meepo")
    assert (done.status, report["guessed_types"], report["differences"]) == (0, 0, [])
    assert "warning" not in done.err
    assert (len(meepo.deaths_log), meepo.damage_taken["dota_unknown"]) == (2, 14)
