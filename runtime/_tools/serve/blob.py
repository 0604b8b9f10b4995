"""The aggregate, which OpenDota calls the blob: `to_opendota()` with its parser's keys alone."""

from typing import Any

from runtime._games.dota.extractors.common.columns import of_players

_OF_MATCH = """version match_id teamfights pauses objectives chat radiant_gold_adv radiant_xp_adv
    cosmetics draft_timings players"""
_OF_PLAYER = """player_slot obs_placed sen_placed creeps_stacked camps_stacked rune_pickups
    firstblood_claimed teamfight_participation towers_killed roshans_killed observers_placed stuns
    max_hero_hit times gold_t lh_t dn_t xp_t camps_stacked_t hero_damage_t hero_healing_t obs_log
    sen_log obs_left_log sen_left_log purchase_log kills_log buyback_log runes_log connection_log
    lane_pos obs sen actions pings purchase gold_reasons xp_reasons killed item_uses ability_uses
    ability_targets damage_targets hero_hits damage damage_taken damage_inflictor runes killed_by
    kill_streaks multi_kills life_state healing damage_inflictor_received randomed repicked
    pred_vict neutral_tokens_log neutral_item_history performance_others"""

NEEDED_FIELDS = (
    *("match_id", "opendota_teamfights", "pauses", "objectives", "chat", "chat_wheel"),
    *("radiant_gold_adv", "cosmetics", "draft_timings", "has_combat_log"),
    *of_players(
        "obs_placed damage gold_t_min total_hero_damage_t_min obs_log purchase_log starting_items",
        "killed opendota buyback_log runes_log connection_log lane_pos actions gold_reasons",
        "ability_uses neutral_item_history",
    ),
)
"""A field of each extractor that those keys come from. The others need not run."""


def blob_of(shape: dict[str, Any]) -> dict[str, Any]:
    """Leave out what OpenDota's API adds to its parser's output."""
    blob = _only(shape, _OF_MATCH)
    blob["players"] = [_only(player, _OF_PLAYER) for player in shape["players"]]
    for objective in blob.get("objectives", ()):
        objective.pop("victim_player_slot", None)
    return blob


def _only(values: dict[str, Any], keys: str) -> dict[str, Any]:
    return {key: values[key] for key in keys.split() if key in values}
