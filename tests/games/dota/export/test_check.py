import pickle
from copy import deepcopy
from dataclasses import replace

import pytest

from runtime import decode
from runtime.decode import Difference, ParsedMatch, ReplayError
from tests.release.files import stored
from tests.support.scripted import parsed


@pytest.fixture
def match():
    whole = parsed()
    return replace(whole, official=deepcopy(whole.official), derived=deepcopy(whole.derived))


@pytest.mark.parametrize("name", ["captains", "all_pick", "real_schema"])
def test_a_scripted_match_agrees_with_its_own_results(name):
    match = parsed(name)
    assert match.check(estimates=True) == []
    assert (match.guesses, match.caveats) == ({}, [])
    assert {one.against for one in match.cross_checks} == {"counter", "entity", "ledger", "clock"}


@pytest.mark.parametrize(
    "field", ["radiant_win", "dire_score", "tower_status_dire", "barracks_status_dire"]
)
def test_a_wrong_fact_of_the_match_is_listed(match, field):
    right = getattr(match.official, field)
    setattr(match.derived, field, right ^ 1)
    assert match.check() == [Difference(field, right ^ 1, right)]


@pytest.mark.parametrize("field", ["kills", "deaths", "assists", "last_hits", "denies", "level"])
def test_a_wrong_fact_of_a_player_is_listed_whatever_the_order(match, field):
    right = getattr(match.derived.players[7], field)
    setattr(match.derived.players[7], field, right + 1)
    match.official.players.reverse()
    assert match.check() == [Difference(field, right + 1, right, 130, match.players[7].hero_name)]


def test_items_are_compared_slot_by_slot(match):
    match.derived.players[0].items = {0: "item_blink", 1: "item_new", 2: "item_gem", 3: "item_gem"}
    match.official.players[0].items = {0: "item_blink", 1: "99999", 2: "99999", 16: "item_gem"}
    assert [(one.field, one.derived, one.official) for one in match.check()] == [
        ("items[2]", "item_gem", "99999"),
        ("items[3]", "item_gem", "empty"),
        ("items[16]", "empty", "item_gem"),
    ]


def test_a_missing_player_is_a_difference_and_an_unknown_fact_is_not(match):
    match.derived.players.pop()
    match.derived.duration = match.official.players[0].kills = None
    match.official.players[1].account_id = 2**32 - 1
    (difference,) = match.check()
    assert str(difference).endswith(
        "(slot 132): player is absent in the stream, but present by Valve"
    )


def test_estimates_are_listed_on_request(match):
    match.derived.players[0].hero_damage += 1
    assert match.check() == []
    assert ("hero_damage", 0) in [(d.field, d.player_slot) for d in match.check(estimates=True)]


@pytest.mark.parametrize(("error", "is_estimate"), [(1, True), (-1, True), (2, False), (-2, False)])
def test_one_second_of_duration_is_only_an_estimate(match, error, is_estimate):
    right = match.official.duration
    match.derived.duration += error
    expected = Difference("duration", right + error, right, is_estimate=is_estimate)
    assert match.check(estimates=True) == [expected]


def test_a_score_without_the_kill_of_a_tower_is_only_an_estimate(match):
    match.official.dire_score -= 1
    assert match.check() == [] != match.check(estimates=True)
    match.official.dire_score -= 1
    assert [one.field for one in match.check()] == ["dire_score"]


def test_a_renamed_item_is_the_same_item(match):
    match.derived.players[0].items = {0: "item_desolator_2", 1: "item_unheard_of"}
    match.official.players[0].items = {0: "item_stygian_desolator", 1: "item_blink"}
    assert match.check(estimates=True) == []
    match.official.players[0].items[0] = "item_desolator"
    assert [one.field for one in match.check()] == ["items[0]"]


def test_slots_that_older_results_lack_are_estimates(match):
    for player in match.official.players:
        player.items = {slot: item for slot, item in player.items.items() if slot < 6}
    assert match.check() == [] != match.check(estimates=True)


def test_a_match_that_a_release_stored_is_still_checked_against_valve():
    for match in (
        decode.load_json(stored("0.1.0", "match.json")),
        pickle.loads(stored("0.1.0", "match.pickle")),
    ):
        assert (match.cross_checks, match.check()) == (None, [])
        match.derived.players[0].kills += 1
        assert [one.field for one in match.check()] == ["kills"]


def test_a_match_with_nothing_to_compare_does_not_pass(match):
    assert replace(match, official=None).check() == []
    with pytest.raises(ReplayError, match="no results from Valve"):
        replace(match, official=None, cross_checks=None).check()
    with pytest.raises(ReplayError, match="cut short"):
        ParsedMatch(parse_error="cut").check()
