from copy import deepcopy
from dataclasses import replace

import pytest

from runtime.decode import Difference, ParsedMatch, ReplayError
from tests.support.scripted import parsed


@pytest.fixture
def match():
    whole = parsed()
    return replace(whole, official=deepcopy(whole.official), derived=deepcopy(whole.derived))


@pytest.mark.parametrize("name", ["captains", "all_pick", "real_schema"])
def test_a_scripted_match_agrees_with_its_own_results(name):
    assert parsed(name).check() == []


@pytest.mark.parametrize(
    "field", ["radiant_win", "duration", "dire_score", "tower_status_dire", "barracks_status_dire"]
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


def test_a_match_without_results_does_not_pass(match):
    with pytest.raises(ReplayError, match="no results from Valve"):
        replace(match, official=None).check()
    with pytest.raises(ReplayError, match="cut short"):
        ParsedMatch(parse_error="cut").check()
