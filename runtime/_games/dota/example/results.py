"""Valve's own account of the match: its details, its metadata and the file's summary."""

from collections import Counter
from typing import Any

from runtime._games.dota.example.cast import Cast
from runtime._games.dota.example.game import CAPTAINS_MODE, DIRE, GAME, ITEMS, RADIANT, SIDES
from runtime._games.dota.example.objectives import Buildings
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.stage import Stage
from runtime._games.dota.example.truth import Truth

_LANES = ("top", "mid", "bot")
_TOWERS = [f"tower{tier}_{lane}" for lane in _LANES for tier in (1, 2, 3)]
_TOWERS += ["tower4_top", "tower4_bot"]
_BARRACKS = [f"{reach}_rax_{lane}" for lane in _LANES for reach in ("melee", "range")]
_ITEM_SLOTS = (*range(9), 16, 17)
_SAME_NAMES = ("kills", "deaths", "assists", "level", "last_hits", "denies", "net_worth")
_TOTALS = ("hero_damage", "tower_damage", "hero_healing")


def publish(stage: Stage, cast: Cast, buildings: Buildings) -> None:
    """Write the messages with which a server ends a replay, and the file's summary."""
    truth = stage.truth
    teams = [
        {"dota_team": team, "players": [_metadata(p) for p in cast.players if p.team == team]}
        for team in SIDES
    ]
    stage.builder.message(
        "DOTA_UM_MatchMetadata", version=1, match_id=truth.match_id, metadata={"teams": teams}
    )
    stage.builder.message("DOTA_UM_MatchDetails", **_details(truth, cast, buildings))
    stage.builder.summary(game_info={"dota": _summary(truth)})


def _picks_and_bans(truth: Truth, radiant: int) -> list[dict[str, Any]]:
    """List the draft. `radiant` is this list's number for the Radiant, and for no team."""
    steps = truth.facts["draft"]
    if truth.game_mode != CAPTAINS_MODE:
        steps = sorted(steps, key=lambda step: not step.is_pick)
    return [
        {
            "is_pick": s.is_pick,
            "team": (s.team or RADIANT) - RADIANT + radiant,
            "hero_id": s.hero_id,
        }
        for s in steps
    ]


def _team_fields(truth: Truth, *wanted: str) -> dict[str, Any]:
    return {
        f"{side}_team_{name}": value
        for team, side in ((RADIANT, "radiant"), (DIRE, "dire"))
        for name, value in zip(("id", "name", "tag"), truth.teams[team], strict=True)
        if name in wanted and truth.league_id
    }


def _details(truth: Truth, cast: Cast, buildings: Buildings) -> dict[str, Any]:
    def masks(keys: list[str]) -> list[int]:
        sides = buildings.standing.values()
        return [sum(1 << bit for bit, key in enumerate(keys) if key in side) for side in sides]

    return {
        "match_id": truth.match_id,
        "duration": truth.duration,
        "pre_game_duration": truth.pre_game_duration,
        "starttime": truth.start_time,
        "first_blood_time": truth.whole_seconds(truth.facts["first_blood"][0].tick),
        "game_mode": truth.game_mode,
        "lobby_type": truth.lobby_type,
        "leagueid": truth.league_id,
        "human_players": len(cast.players),
        "match_outcome": truth.winner,
        "radiant_team_score": truth.score[RADIANT],
        "dire_team_score": truth.score[DIRE],
        "tower_status": masks(_TOWERS),
        "barracks_status": masks(_BARRACKS),
        "picks_bans": _picks_and_bans(truth, radiant=0),
        "players": [_player_details(truth, player) for player in cast.players],
        **_team_fields(truth, "id", "name", "tag"),
    }


def _player_details(truth: Truth, player: Player) -> dict[str, Any]:
    held = {slot: ITEMS[name]["id"] for slot, (name, _) in player.items.items()}
    return {
        "account_id": player.account_id,
        "player_slot": player.truth.player_slot,
        "team_number": player.team - RADIANT,
        "team_slot": player.truth.team_slot,
        "hero_id": player.truth.hero_id,
        **{f"item_{number}": held.get(slot, 0) for number, slot in enumerate(_ITEM_SLOTS)},
        **{name: player[name] for name in _SAME_NAMES + _TOTALS},
        "gold": player.gold,
        "gold_spent": player["spent_on_items"] + player["spent_on_consumables"],
        "gold_per_min": player["earned_gold"] * 60 // truth.duration,
        "xp_per_min": player["xp"] * 60 // truth.duration,
        "leaver_status": 0,
        "ability_upgrades": [
            {"ability": skill.ability_id, "time": int(truth.clock[skill.tick])}
            for skill in truth.all("skill", player=player.slot)
        ],
        "permanent_buffs": [{"permanent_buff": buff} for buff in player.truth.buffs],
    }


def _metadata(player: Player) -> dict[str, Any]:
    truth, history = player.stage.truth, player.truth.history
    deaths = truth.all("death", by=player.slot, reincarnates=False)
    victims = Counter(death.victim for death in deaths if death.victim is not None)
    levels = history.changes["level"][2 : len(GAME["xp_for_level"]) + 1]
    return {
        "player_slot": player.truth.player_slot,
        "game_player_id": player.id,
        "ability_upgrades": [skill.ability_id for skill in truth.all("skill", player=player.slot)],
        "items": [
            {"item_id": ITEMS[bought.item]["id"], "purchase_time": truth.second(bought.tick)}
            for bought in truth.all("purchase", player=player.slot)
            if bought.item in ITEMS
        ],
        "level_up_times": [truth.second(tick) for tick, _ in levels],
        "kills": [
            {"victim_slot": truth.players[slot].player_slot, "count": count}
            for slot, count in victims.items()
        ],
    }


def _summary(truth: Truth) -> dict[str, Any]:
    is_drafted = truth.game_mode == CAPTAINS_MODE
    return {
        "match_id": truth.match_id,
        "game_mode": truth.game_mode,
        "game_winner": truth.winner,
        "leagueid": truth.league_id,
        "end_time": truth.start_time + int(truth.clock[truth.end_tick] - truth.clock[0]),
        "picks_bans": _picks_and_bans(truth, radiant=RADIANT) if is_drafted else [],
        "player_info": [
            {
                "hero_name": player.hero,
                "player_name": player.name,
                "is_fake_client": False,
                "steamid": player.steam_id,
                "game_team": player.team,
            }
            for player in truth.players
        ],
        **_team_fields(truth, "id", "tag"),
    }
