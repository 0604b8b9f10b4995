"""What was derived from the stream, against the results with which Valve ends a replay."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from runtime._errors import ReplayError
from runtime._games.dota.model import catalog
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.results import Difference, MatchResult, PlayerResult

# Valve counts these by rules of its own, or at another moment, so a gap need not be a fault.
_ESTIMATES = {
    *("first_blood_time", "pre_game_duration", "gold", "gold_spent", "net_worth", "gold_per_min"),
    *("xp_per_min", "hero_damage", "tower_damage", "hero_healing", "ability_upgrades_arr"),
}
_NOT_PLAIN = {"players", "player_slot", "items", "item_ids"}
_ANONYMOUS = (0, 2**32 - 1)


def comparisons(match: MatchData) -> list[Difference]:
    """Every fact that both sides hold, whether or not they agree on it."""
    if match.official is None or match.derived is None:
        cause = (
            "it is cut short before Valve's results"
            if match.parse_error
            else "it has no results from Valve, as only a server's replay of a whole match does"
            if match.derived
            else "it was parsed without `official` and `derived`"
        )
        raise ReplayError(f"the match cannot be checked: {cause}")
    found = [
        Difference(*fact, is_estimate=fact[0] in _ESTIMATES)
        for fact in _facts(match.derived, match.official)
    ]
    heroes = {player.player_slot: player.hero_name for player in match.players}
    ours, theirs = ({p.player_slot: p for p in r.players} for r in (match.derived, match.official))
    for slot in sorted({*ours, *theirs}) if theirs else ():
        found += [
            Difference(*fact, slot, heroes.get(slot), fact[0] in _ESTIMATES)
            for fact in _player_facts(ours.get(slot), theirs.get(slot))
        ]
    return found


def _facts(ours: MatchResult | PlayerResult, theirs: Any) -> Iterator[tuple[str, Any, Any]]:
    for name in (field.name for field in fields(ours) if field.name not in _NOT_PLAIN):
        derived, official = getattr(ours, name), getattr(theirs, name)
        is_hidden = name == "account_id" and official in _ANONYMOUS
        if derived is not None and official is not None and not is_hidden:
            yield name, derived, official


def _player_facts(
    ours: PlayerResult | None, theirs: PlayerResult | None
) -> Iterator[tuple[str, Any, Any]]:
    if ours is None or theirs is None:
        yield "player", "present" if ours else "absent", "present" if theirs else "absent"
        return
    yield from _facts(ours, theirs)
    if ours.items is None or theirs.items is None:
        return
    for slot in sorted({*ours.items, *theirs.items}):
        derived, official = ours.items.get(slot, "empty"), theirs.items.get(slot, "empty")
        # An item too new for the table is a name here and a number there.
        is_too_new = official.isdecimal() and slot in ours.items and not catalog.item_id(derived)
        if not is_too_new:
            yield f"items[{slot}]", derived, official
