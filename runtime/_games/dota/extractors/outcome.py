"""The final figures: Valve's where it sent them, and otherwise ours."""

from dataclasses import fields

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.common.columns import of_players
from runtime._games.dota.extractors.official import listed_upgrades
from runtime._games.dota.model import catalog
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.results import MatchResult, PlayerResult

_OF_MATCH = [field.name for field in fields(MatchResult) if field.name != "players"]
_OF_PLAYER = (
    *("kills", "deaths", "assists", "level", "last_hits", "denies", "gold", "gold_spent"),
    *("net_worth", "gold_per_min", "xp_per_min", "hero_damage", "tower_damage", "hero_healing"),
    "leaver_status",
)
_CONSUMED = ("moonshard", "aghanims_scepter", "aghanims_shard")


class Outcome(Extractor):
    """Fills the final figures of the match and its players, from `official` or else `derived`."""

    provides = (
        *_OF_MATCH,
        *of_players(*_OF_PLAYER, *_CONSUMED, "win kda kills_per_min total_gold total_xp"),
        *of_players("ability_upgrades_arr ability_upgrades"),
    )
    needs = ("official", "derived", "reported_win", "post_game_messages", "upgrades")

    def extract(self, context: Context, frames: Frames) -> None:
        match = context.match
        official = match.official or MatchResult(radiant_win=context["reported_win"])
        derived = match.derived or MatchResult()
        _fill(match, _OF_MATCH, official, derived)
        reported = {result.player_slot: result for result in official.players}
        listed = listed_upgrades(context)
        for player, ours in zip(match.players, derived.players, strict=True):
            theirs = reported.get(ours.player_slot, PlayerResult(ours.player_slot))
            _fill(player, _OF_PLAYER, theirs, ours)
            if theirs.permanent_buffs is not None:
                for name in _CONSUMED:
                    buff = getattr(context.spec.match_ids, name)
                    setattr(player, name, int(buff in theirs.permanent_buffs))
            if ids := listed.get(ours.player_slot) or theirs.ability_upgrades_arr:
                names = [catalog.ability_name(ability) or str(ability) for ability in ids]
            else:
                ids, names = ours.ability_upgrades_arr or [], context["upgrades"][player.player_id]
            player.ability_upgrades_arr, player.ability_upgrades = list(ids), names
            _rates(player, match.duration)
            if match.radiant_win is not None:
                player.win = int(player.is_radiant == match.radiant_win)


def _fill(target: object, names: list[str] | tuple[str, ...], *sources: object) -> None:
    for name in names:
        values = (getattr(source, name) for source in sources)
        setattr(target, name, next((value for value in values if value is not None), None))


def _rates(player: ParsedPlayer, duration: int | None) -> None:
    if player.kills is not None and player.deaths is not None and player.assists is not None:
        lives = max(player.deaths, 0) + 1
        # In integers, so that a half rounds up exactly.
        player.kda = (200 * (player.kills + player.assists) + lives) // (2 * lives) / 100
    if not duration:
        return
    if player.kills is not None:
        player.kills_per_min = player.kills / (duration / 60)
    if player.gold_per_min is not None:
        player.total_gold = player.gold_per_min * duration // 60
    if player.xp_per_min is not None:
        player.total_xp = player.xp_per_min * duration // 60
