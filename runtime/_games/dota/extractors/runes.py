"""Runes on the map, and those that each player took."""

from collections import defaultdict, deque
from typing import Any

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.common.columns import of_players, renamed
from runtime._games.dota.extractors.log import announced
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.objectives import Rune
from runtime._query.queries import BareSample

_OUTCOMES: Any = {"rune_pickup": "picked_up", "rune_bottle": "bottled", "rune_deny": "denied"}


class Runes(Extractor):
    """Follows each rune on the map from its spawn to its removal."""

    provides = ("runes",)
    needs = ("announcements",)

    def listens(self, context: Context) -> Queries:
        rune, kind = context.spec.match_classes.rune, context.spec.match_fields.rune_type
        return {"runes": BareSample(rune, ["x", "y", kind], on_change=kind, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> None:
        rows = renamed(frames["runes"], x="x", y="y", kind=context.spec.match_fields.rune_type)
        lying: dict[tuple[int, int], Rune] = {}
        removed: dict[int, deque[Rune]] = defaultdict(deque)
        for row in rows.iter_rows(named=True):
            key, tick = (row["index"], row["serial"]), row["tick"]
            if row["op"] == "delete" and (gone := lying.pop(key, None)):
                gone.end_tick, gone.outcome = tick, "not_taken"
                removed[gone.rune_type].append(gone)
            elif row["kind"] is not None and key in lying:
                lying[key].rune_type = row["kind"]
            elif row["kind"] is not None:
                rune = Rune(tick, row["kind"], row["x"], row["y"], None, "still_there", None, None)
                context.match.runes.append(rune)
                lying[key] = rune
        _pair(context, removed)


def _pair(context: Context, removed: dict[int, deque[Rune]]) -> None:
    """Pair each announcement with the earliest removal in reach, which makes the most pairs."""
    reach = context.spec.match_rules.same_moment_ticks
    bottled: dict[tuple[int | None, int], Rune] = {}
    for event in announced(context, *_OUTCOMES):
        tick, waiting = event["tick"], removed[event["value"]]
        bottle = (event["player_id"], event["value"])
        while waiting and (waiting[0].end_tick or 0) < tick - reach:
            waiting.popleft()
        if waiting and (waiting[0].end_tick or 0) <= tick + reach:
            rune = waiting.popleft()
            rune.outcome, rune.player_id = _OUTCOMES[event["kind"]], event["player_id"]
            if rune.outcome == "bottled":
                bottled[bottle] = rune
        elif event["kind"] == "rune_pickup" and bottle in bottled:
            bottled.pop(bottle).used_tick = tick


class RunePickups(Extractor):
    """Lists and counts the runes that each player took."""

    provides = of_players("runes runes_log")
    needs = ("announcements",)

    def extract(self, context: Context, frames: Frames) -> None:
        for event in announced(context, "rune_pickup"):
            if event["player_id"] is None:
                continue
            player, kind = context.match.players[event["player_id"]], event["value"]
            player.runes[str(kind)] = player.runes.get(str(kind), 0) + 1
            entry = CombatLogEntry(
                tick=event["tick"],
                log_type="PICKUP_RUNE",
                value=player.player_id,
                rune_type=kind,
                game_time_s=context.stamp(event["tick"]),
                source="chat_event",
            )
            player.runes_log.append(entry)
