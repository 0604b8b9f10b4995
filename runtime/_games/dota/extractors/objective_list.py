"""The objectives as one list, in OpenDota's shape."""

from typing import Any

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.log import announced
from runtime._games.dota.extractors.objectives import deaths_of

_TYPES = {
    "first_blood": "CHAT_MESSAGE_FIRSTBLOOD",
    "aegis": "CHAT_MESSAGE_AEGIS",
    "aegis_stolen": "CHAT_MESSAGE_AEGIS_STOLEN",
    "aegis_denied": "CHAT_MESSAGE_DENIED_AEGIS",
    "roshan": "CHAT_MESSAGE_ROSHAN_KILL",
    "tormentor": "CHAT_MESSAGE_MINIBOSS_KILL",
    "courier": "CHAT_MESSAGE_COURIER_LOST",
}


def seat(context: Context, slot: int | None) -> dict[str, Any]:
    """Give the keys by which OpenDota names a player."""
    if slot is None:
        return {}
    return {"slot": slot, "player_slot": context.match.players[slot].player_slot}


class ObjectiveList(Extractor):
    """Fills `objectives` by OpenDota's rules, which take buildings from the log alone."""

    provides = ("objectives",)
    needs = ("log", "announcements")

    def extract(self, context: Context, frames: Frames) -> None:
        found = [
            (event["tick"], _announced(context, event)) for event in announced(context, *_TYPES)
        ]
        for death in deaths_of(context, context.spec.match_names.announced_building):
            kill = {"time": death["time"], "type": "building_kill", "unit": death["source"] or None}
            kill |= {"key": death["target_name"], **seat(context, death["source_player"])}
            found.append((death["tick"], kill))
        context.match.objectives = [
            {key: value for key, value in objective.items() if value is not None}
            for _, objective in sorted(found, key=lambda pair: pair[0])
        ]


def _announced(context: Context, event: dict[str, Any]) -> dict[str, Any]:
    kind, victim = event["kind"], event["other_player"]
    head = {"time": context.stamp(event["tick"]), "type": _TYPES[kind]}
    player = seat(context, event["player_id"])
    if kind == "roshan":
        return head | {"team": event["p1"]}
    if kind == "courier":
        killer = player.get("player_slot", -1)
        return head | {"value": event["value"], "killer": killer, "team": event["p2"]}
    if kind == "first_blood":
        if victim is None:
            return head | player
        victim_slot = context.match.players[victim].player_slot
        return head | player | {"key": str(victim), "victim_player_slot": victim_slot}
    return head | player | ({"team": event["value"]} if kind == "tormentor" else {})
