"""Checks a match against itself, and against the results with which Valve ends a replay."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from runtime import __version__
from runtime._errors import ReplayError
from runtime._games.dota.model import catalog
from runtime._games.dota.model.match import MatchData, late_start
from runtime._games.dota.model.results import Difference, MatchResult, PlayerResult

# Valve counts these by rules of its own, or at another moment, so a gap need not be a fault.
_ESTIMATES = {
    *("first_blood_time", "pre_game_duration", "gold", "gold_spent", "net_worth", "gold_per_min"),
    *("xp_per_min", "hero_damage", "tower_damage", "hero_healing", "ability_upgrades_arr"),
}
_NOT_PLAIN = {"players", "player_slot", "items", "item_ids"}
_ANONYMOUS = (0, 2**32 - 1)
_EMPTY = "empty"
_LAST_INVENTORY_SLOT = 5


def comparisons(match: MatchData) -> list[Difference]:
    """List every fact of which there are two accounts, whether or not they agree."""
    if match.official is not None and match.derived is not None:
        return [*_with_valve(match, match.derived, match.official), *(match.cross_checks or ())]
    if match.cross_checks is not None:
        return list(match.cross_checks)
    cause = (
        "it is cut short before Valve's results"
        if match.parse_error
        else "it has no results from Valve"
        if match.derived
        else "it was parsed without `official` and `derived`"
    )
    raise ReplayError(
        f"the match cannot be checked: {cause}. A match also checks itself, if this version "
        "parses it without `only`, or with `cross_checks` among those fields"
    )


def differences(match: MatchData) -> list[Difference]:
    """List the facts whose two accounts differ, estimates included."""
    return [one for one in comparisons(match) if one.derived != one.official]


def bug_report(match: MatchData) -> dict[str, Any]:
    """Describe the check as plain data that names no player, hero, match or file."""
    facts = [one for one in comparisons(match) if not one.is_estimate]
    return {
        "demogram_version": __version__,
        "build": match.build,
        "game_mode": match.game_mode,
        "is_partial": match.parse_error is not None,
        "has_valves_results": match.official is not None,
        "guessed_types": len(match.guesses),
        "facts_compared": len(facts),
        "differences": [*map(_anonymous, differences(match))],
    }


def _anonymous(difference: Difference) -> dict[str, Any]:
    values = [difference.derived, difference.official]
    if difference.field == "account_id":
        values = [None, None]
    elif difference.field.startswith("items["):
        values = [0 if name == _EMPTY else _item_id(name) for name in values]
    return {
        "field": difference.field,
        "against": difference.against,
        "player_slot": difference.player_slot,
        "derived": values[0],
        "official": values[1],
        "is_estimate": difference.is_estimate,
    }


def _with_valve(match: MatchData, ours: MatchResult, theirs: MatchResult) -> list[Difference]:
    found = [
        Difference(
            name, derived, official, is_estimate=_is_estimate(match, name, derived, official)
        )
        for name, derived, official in _facts(ours, theirs)
    ]
    heroes = {player.player_slot: player.hero_name for player in match.players}
    seen, told = ({player.player_slot: player for player in r.players} for r in (ours, theirs))
    # Older results have no backpack or neutral item, and other things lay in those slots then.
    filled = [slot for player in theirs.players for slot in player.items or ()]
    last_slot = max(_LAST_INVENTORY_SLOT, *filled, 0)
    for slot in sorted({*seen, *told}) if told else ():
        found += [
            replace(one, player_slot=slot, hero_name=heroes.get(slot))
            for one in _of_player(seen.get(slot), told.get(slot), last_slot)
        ]
    # If play ended in a gap, the stream's final figures are those from before it.
    if any(gap.resume_tick >= (match.post_game_tick or 0) for gap in match.gaps):
        return [replace(one, is_estimate=True) for one in found]
    return found


def _is_estimate(match: MatchData, name: str, derived: Any, official: Any) -> bool:
    if name == "duration":
        # How Valve makes whole seconds is inferred, so one second either way proves nothing.
        return bool(abs(derived - official) == 1)
    if name.endswith("_score"):
        # Only a whole log tells the kills of towers and creeps from those of neutrals.
        is_logged = all(death.is_logged for p in match.players for death in p.deaths_log)
        # Few real matches confirm which of the kills that no player got are in the score.
        own = [player for player in match.players if player.is_radiant == (name == "radiant_score")]
        is_only_credit = derived > official == sum(player.kills or 0 for player in own)
        return is_only_credit or not (is_logged and _has_whole_log(match))
    return name in _ESTIMATES


def _has_whole_log(match: MatchData) -> bool:
    return match.has_combat_log is not False and not match.gaps and late_start(match) is None


def _facts(ours: MatchResult | PlayerResult, theirs: Any) -> Iterator[tuple[str, Any, Any]]:
    for name in (field.name for field in fields(ours) if field.name not in _NOT_PLAIN):
        derived, official = getattr(ours, name), getattr(theirs, name)
        is_hidden = name == "account_id" and official in _ANONYMOUS
        if derived is not None and official is not None and not is_hidden:
            yield name, derived, official


def _of_player(
    ours: PlayerResult | None, theirs: PlayerResult | None, last_slot: int
) -> Iterator[Difference]:
    if ours is None or theirs is None:
        yield Difference(
            "player", "present" if ours else "absent", "present" if theirs else "absent"
        )
        return
    for name, derived, official in _facts(ours, theirs):
        yield Difference(name, derived, official, is_estimate=name in _ESTIMATES)
    if ours.items is None or theirs.items is None:
        return
    for slot in sorted({*ours.items, *theirs.items}):
        derived, official = ours.items.get(slot, _EMPTY), theirs.items.get(slot, _EMPTY)
        if _EMPTY not in (derived, official):
            # Items are renamed, and keep their ids. A name that the table lacks has no id to go by.
            if (own_id := _item_id(derived)) is None:
                continue
            if own_id == _item_id(official):
                official = derived
        yield Difference(f"items[{slot}]", derived, official, is_estimate=slot > last_slot)


def _item_id(name: str) -> int | None:
    return int(name) if name.isdecimal() else catalog.item_id(name)
