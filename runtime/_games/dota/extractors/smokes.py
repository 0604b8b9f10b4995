"""Smokes, and whom each hid."""

from statistics import fmean
from typing import Any

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.log import inflicted_by
from runtime._games.dota.extractors.snapshots import position_of
from runtime._games.dota.model.vision import SmokeEvent, SmokeParticipant
from runtime._model.bounds import with_deadline


class Smokes(Extractor):
    """Finds each use of Smoke of Deceit in the log, and the heroes that it hid."""

    provides = ("smoke_events",)
    needs = ("log", "_tracks")

    def extract(self, context: Context, frames: Frames) -> None:
        names, smokes = context.spec.match_names, context.match.smoke_events
        kinds = "ITEM", "MODIFIER_ADD", "MODIFIER_REMOVE"
        rows = inflicted_by(context, [names.smoke_item, names.smoke_modifier], *kinds).dicts()
        # The modifiers may be logged ahead of the use that gave them.
        rows.sort(key=lambda entry: (entry["tick"], entry["log_type"] != "ITEM"))
        for entry in with_deadline(context, rows):
            if entry["log_type"] == "ITEM":
                smokes.append(_activation(context, entry))
            elif entry["on_real_hero"]:
                (_join if entry["log_type"] == "MODIFIER_ADD" else _leave)(context, entry)
        for smoke in smokes:
            smoke.smoked = [member.hero_name for member in smoke.participants]
            if placed := [m for m in smoke.participants if m.applied_x is not None]:
                smoke.x = fmean(member.applied_x or 0.0 for member in placed)
                smoke.y = fmean(member.applied_y or 0.0 for member in placed)


def _activation(context: Context, entry: dict[str, Any]) -> SmokeEvent:
    slot = entry["attacker_player"]
    team = entry["attacker_team"] if slot is None else context.match.players[slot].team
    smoke = SmokeEvent(entry["tick"], entry["attacker_name"], team)
    smoke.activation_x, smoke.activation_y = position_of(context, slot, entry["tick"])
    smoke.activation_game_time_s = entry["time"]
    return smoke


def _join(context: Context, entry: dict[str, Any]) -> None:
    tick, hero, slot = entry["tick"], entry["target_name"], entry["target_player"]
    own = [s for s in context.match.smoke_events if s.activator == entry["attacker_name"]]
    if not own or tick - own[-1].tick > context.spec.match_rules.smoke_join_ticks:
        return
    if all(member.hero_name != hero for member in own[-1].participants):
        member = SmokeParticipant(hero, slot, tick, applied_game_time_s=entry["time"])
        member.modifier_duration_s = entry["modifier_duration_s"]
        member.applied_x, member.applied_y = position_of(context, slot, tick)
        own[-1].participants.append(member)


def _leave(context: Context, entry: dict[str, Any]) -> None:
    rules, tick = context.spec.match_rules, entry["tick"]
    members = (member for smoke in context.match.smoke_events for member in smoke.participants)
    hidden = [m for m in members if m.hero_name == entry["target_name"] and m.removed_tick is None]
    for member in hidden[-1:]:
        start, end = map(context.clock._raw_time, (member.applied_tick, tick))
        longest = member.modifier_duration_s or rules.smoke_seconds
        if end - start > longest + rules.smoke_tolerance_seconds:
            return
        member.removed_tick, member.removed_game_time_s = tick, entry["time"]
        member.modifier_elapsed_duration_s = entry["modifier_elapsed_duration_s"]
        member.removed_x, member.removed_y = position_of(context, member.player_id, tick)
