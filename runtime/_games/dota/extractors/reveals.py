"""Windows in which a modifier revealed a unit, from pairs of log entries."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.log import modifier_entries
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.vision import VisionModifierEvent, VisionModifierPairingIssue
from runtime._model.bounds import require_within, with_deadline
from runtime._model.rows import records_of

# The name of each flag in a window, and in the log.
_FLAGS = {
    "caster_is_hero": "attacker_is_hero",
    "caster_is_illusion": "attacker_is_illusion",
    "target_is_hero": "target_is_hero",
    "target_is_illusion": "target_is_illusion",
}
_OF_BOTH = (
    *("attacker_team", "target_team", "source", "game_time_s", "aura_modifier"),
    *("modifier_duration_s", "modifier_elapsed_duration_s"),
)
_OF_REMOVAL = (*_OF_BOTH, "modifier_purged", "modifier_purged_duration_s")


@dataclass
class _Removal:
    entry: CombatLogEntry
    candidates: list[VisionModifierEvent]
    """The windows that were open then, and that it does not contradict."""


def _flags(entry: CombatLogEntry) -> dict[str, bool | None]:
    return {
        name: getattr(entry, logged) if getattr(entry, f"{logged}_present") else None
        for name, logged in _FLAGS.items()
    }


class Reveals(Extractor):
    provides = ("vision_modifiers", "vision_modifier_pairing_issues")
    needs = ("log", "timeline")

    def extract(self, context: Context, frames: Frames) -> None:
        match, kinds = context.match, vars(context.spec.vision_modifiers)
        semantics = {name: kind for kind, names in kinds.items() for name in names}
        rows = modifier_entries(context, *semantics)
        full = records_of(CombatLogEntry, context["raw_log"][rows["entry"]])
        windows: dict[tuple[str, str], list[VisionModifierEvent]] = defaultdict(list)
        unpaired, doubts = [], 0
        together = zip(full, rows["attacker_player"], rows["target_player"], strict=True)
        for entry, *slots in with_deadline(context, together):
            key = (entry.inflictor_name, entry.target_name)
            windows[key] = [window for window in windows[key] if window.end_tick is None]
            if entry.log_type == "MODIFIER_ADD":
                windows[key].append(_opened(context, entry, semantics[key[0]], slots))
                match.vision_modifiers.append(windows[key][-1])
            else:
                removal = _Removal(entry, [w for w in windows[key] if _agrees(w, entry)])
                if not _pair(context, removal):
                    unpaired.append(removal)
                    doubts += len(removal.candidates)
                    require_within(context, "match_rows", doubts, "ways to pair its reveals")
        # Each later pairing may leave an earlier removal just one window.
        while len(left := _still_unpaired(context, unpaired)) < len(unpaired):
            unpaired = left
        match.vision_modifier_pairing_issues = [_issue(removal) for removal in unpaired]
        for window in match.vision_modifiers:
            if window.close_evidence == "unobserved":
                _infer_end(context, window)


def _still_unpaired(context: Context, removals: list[_Removal]) -> list[_Removal]:
    return [removal for removal in with_deadline(context, removals) if not _pair(context, removal)]


def _opened(
    context: Context, entry: CombatLogEntry, semantic: str, slots: list[int | None]
) -> VisionModifierEvent:
    values: dict[str, Any] = {f"add_{name}": getattr(entry, name) for name in _OF_BOTH}
    for name, flag in _flags(entry).items():
        values |= {name: bool(flag), f"{name}_present": flag is not None}
    gaps = []
    for role, logged, slot in zip(
        ("caster", "target"), (entry.attacker_team, entry.target_team), slots, strict=True
    ):
        team = logged or (None if slot is None else context.match.players[slot].team)
        source = "protocol" if logged else "snapshot_fallback" if team else "unknown"
        values |= {f"{role}_team": team, f"{role}_team_source": source}
        gaps += [] if team else [f"{role}_team_unknown"]
    return VisionModifierEvent(
        tick=entry.tick,
        end_tick=None,
        modifier_name=entry.inflictor_name,
        target_name=entry.target_name,
        caster_name=entry.attacker_name,
        semantic=semantic,
        evidence_gaps=gaps,
        **values,
    )


def _agrees(window: VisionModifierEvent, entry: CombatLogEntry) -> bool:
    if window.caster_name and entry.attacker_name and window.caster_name != entry.attacker_name:
        return False
    return all(
        flag is None or not getattr(window, f"{name}_present") or getattr(window, name) == flag
        for name, flag in _flags(entry).items()
    )


def _age(context: Context, window: VisionModifierEvent, tick: int) -> float:
    start, end = context.clock.raw_times([window.tick, tick])
    return float(end - start)


def _pair(context: Context, removal: _Removal) -> bool:
    entry, tolerance = removal.entry, context.spec.match_rules.modifier_tolerance_seconds
    removal.candidates = windows = [w for w in removal.candidates if w.end_tick is None]
    same_caster = [w for w in windows if w.caster_name and w.caster_name == entry.attacker_name]
    same_age = []
    if (elapsed := entry.modifier_elapsed_duration_s) is not None and windows:
        errors = [abs(_age(context, window, entry.tick) - elapsed) for window in windows]
        best = min(*errors, tolerance)
        same_age = [window for window, error in zip(windows, errors, strict=True) if error <= best]
    for found in (same_caster, same_age, windows):
        if len(found) == 1:
            found[0].pairing_status = "unique_fallback" if found is windows else "exact"
            _close(context, found[0], entry)
            return True
    return False


def _close(context: Context, window: VisionModifierEvent, entry: CombatLogEntry) -> None:
    rules = context.spec.match_rules
    for name, value in {**{n: getattr(entry, n) for n in _OF_REMOVAL}, **_flags(entry)}.items():
        setattr(window, f"remove_{name}", value)
    window.end_tick, window.close_evidence = entry.tick, "observed"
    window.remove_caster_name, window.lifecycle_status = entry.attacker_name or None, "removed"
    duration = window.add_modifier_duration_s or entry.modifier_duration_s or 0
    lasted = entry.modifier_elapsed_duration_s or _age(context, window, entry.tick)
    tolerance = max(rules.modifier_tolerance_seconds, rules.modifier_tolerance_share * duration)
    if duration > 0 and not entry.modifier_purged and abs(lasted - duration) <= tolerance:
        window.lifecycle_status = "expired"


def _issue(removal: _Removal) -> VisionModifierPairingIssue:
    entry = removal.entry
    for window in removal.candidates:
        window.lifecycle_status = "incomplete"
        window.close_evidence = window.pairing_status = "ambiguous"
    return VisionModifierPairingIssue(
        tick=entry.tick,
        reason="ambiguous" if removal.candidates else "unmatched",
        modifier_name=entry.inflictor_name,
        caster_name=entry.attacker_name,
        target_name=entry.target_name,
        candidate_add_ticks=[window.tick for window in removal.candidates],
        **{name: getattr(entry, name) for name in _OF_REMOVAL},
        **_flags(entry),  # type: ignore[arg-type]
    )


def _infer_end(context: Context, window: VisionModifierEvent) -> None:
    duration = window.add_modifier_duration_s or 0
    age = _age(context, window, context["timeline"].end_tick)
    window.evidence_gaps.append("removal_not_observed")
    window.pairing_status = "unmatched"
    if duration > 0 and age > duration + context.spec.match_rules.modifier_tolerance_seconds:
        window.lifecycle_status, window.close_evidence = "expired", "duration_inferred"
