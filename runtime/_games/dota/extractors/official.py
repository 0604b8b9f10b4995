"""Valve's own results, from the two messages with which a server ends a replay."""

from dataclasses import fields
from typing import Any

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.identity import sent
from runtime._games.dota.model import catalog
from runtime._games.dota.model.results import MatchResult, PlayerResult

_NOT_PLAIN = ("player_slot", "items", "item_ids", "ability_upgrades_arr", "permanent_buffs")


class Official(Extractor):
    """Fills `official`, if the replay ends with Valve's results."""

    provides = ("official",)
    needs = ("post_game_messages", "reported_win")

    def extract(self, context: Context, frames: Frames) -> None:
        messages = context["post_game_messages"]
        if (details := messages.details) is None:
            return
        result = context.match.official = MatchResult(
            radiant_win=context["reported_win"],
            duration=sent(details, "duration"),
            pre_game_duration=sent(details, "pre_game_duration"),
            first_blood_time=sent(details, "first_blood_time"),
            radiant_score=sent(details, "radiant_team_score"),
            dire_score=sent(details, "dire_team_score"),
            players=[_player(context, player) for player in details.players],
        )
        for name in ("tower_status", "barracks_status"):
            for side, mask in zip(("radiant", "dire"), getattr(details, name), strict=False):
                setattr(result, f"{name}_{side}", mask)


def _player(context: Context, player: Any) -> PlayerResult:
    plain = [field.name for field in fields(PlayerResult) if field.name not in _NOT_PLAIN]
    result = PlayerResult(player.player_slot, **{name: sent(player, name) for name in plain})
    slots = enumerate(context.spec.match_ids.reported_slots)
    items = {slot: sent(player, f"item_{number}") for number, slot in slots}
    if any(item is not None for item in items.values()):
        ids = result.item_ids = {slot: item for slot, item in items.items() if (item or 0) > 0}
        result.items = {slot: catalog.item_name(item) or str(item) for slot, item in ids.items()}
    result.ability_upgrades_arr = [upgrade.ability for upgrade in player.ability_upgrades] or None
    result.permanent_buffs = {b.permanent_buff: b.stack_count for b in player.permanent_buffs}
    return result


def listed_upgrades(context: Context) -> dict[int, list[int]]:
    """Give the metadata's lists of ability ids, by `player_slot`."""
    metadata = context["post_game_messages"].metadata
    teams = () if metadata is None else metadata.metadata.teams
    return {p.player_slot: list(p.ability_upgrades) for team in teams for p in team.players}
