"""Windows in which a modifier revealed a unit, from pairs of log entries."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.log import modifier_entries
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.vision import VisionModifierEvent, VisionModifierPairingIssue
from runtime._model.bounds import with_deadline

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


@dataclass(eq=False)
class _Window:
    """A reveal while it is being paired with its removal."""

    event: VisionModifierEvent
    start: float
    """The raw clock when it was added."""
    waiting: list["_Removal"] = field(default_factory=list)
    """The removals that could not be told to be this window's or another's."""
    is_superseded: bool = False
    """A later window of the same hero and caster was removed, so this one is over too."""


@dataclass(eq=False)
class _Removal:
    """A MODIFIER_REMOVE entry while it is being paired with its window."""

    entry: CombatLogEntry
    time: float
    """The raw clock."""
    candidates: list[_Window]
    """The windows that were open then, and that it does not contradict."""
    is_paired: bool = False


def _flags(entry: CombatLogEntry) -> dict[str, bool | None]:
    return {name: getattr(entry, logged) for name, logged in _FLAGS.items()}


class Reveals(Extractor):
    """Pairs the log's additions and removals of the modifiers that reveal a unit."""

    provides = ("vision_modifiers", "vision_modifier_pairing_issues")
    needs = ("log", "timeline")

    def extract(self, context: Context, frames: Frames) -> None:
        match, kinds = context.match, vars(context.spec.vision_modifiers)
        semantics = {name: kind for kind, names in kinds.items() for name in names}
        rows = modifier_entries(context, *semantics)
        *times, end = context.clock.raw_times(
            np.append(rows["tick"], context["timeline"].end_tick)
        ).tolist()
        most = context.spec.match_rules.modifier_candidates
        windows, removals = [], []
        still_open: dict[tuple[str, str], list[_Window]] = defaultdict(list)
        together = zip(
            rows.records(), times, rows.tuples("attacker_player", "target_player"), strict=True
        )
        for entry, time, slots in with_deadline(context, together):
            key = (entry.inflictor_name, entry.target_name)
            # With only the latest as candidates, the work for an entry has a bound.
            own = [w for w in still_open[key] if w.event.end_tick is None][-most:]
            if entry.log_type == "MODIFIER_ADD":
                windows.append(_Window(_opened(context, entry, semantics[key[0]], slots), time))
                own.append(windows[-1])
            else:
                removals.append(_Removal(entry, time, [w for w in own if _agrees(w.event, entry)]))
                _settle(context, removals[-1])
            still_open[key] = own
        match.vision_modifiers = [window.event for window in windows]
        match.vision_modifier_pairing_issues = [_issue(r) for r in removals if not r.is_paired]
        for window in windows:
            if window.event.close_evidence == "unobserved":
                _infer_end(context, window, end)


def _settle(context: Context, removal: _Removal) -> None:
    """Pair a removal, and then each earlier one that this leaves with just one window."""
    if (window := _pair(context, removal)) is None:
        for candidate in removal.candidates:
            candidate.waiting.append(removal)
        return
    earlier = list(window.waiting)
    while earlier:
        if not (waiting := earlier.pop()).is_paired and (window := _pair(context, waiting)):
            earlier += window.waiting


def _opened(
    context: Context, entry: CombatLogEntry, semantic: str, slots: tuple[int | None, ...]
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
        if not team:
            gaps.append(f"{role}_team_unknown")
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
    for added, removed in (
        (window.caster_name, entry.attacker_name),
        (window.add_target_team, entry.target_team),
    ):
        if added and removed and added != removed:
            return False
    for name, logged in _FLAGS.items():
        flag = getattr(entry, logged)
        if flag not in (None, getattr(window, name)) and getattr(window, f"{name}_present"):
            return False
    return True


def _is_overdue(context: Context, window: _Window, time: float) -> bool:
    duration = window.event.add_modifier_duration_s or 0
    tolerance = context.spec.match_rules.modifier_tolerance_seconds
    return bool(duration > 0 and time - window.start > duration + tolerance)


def _pair(context: Context, removal: _Removal) -> _Window | None:
    """Close the window that a removal belongs to, and return it. None if that is in doubt."""
    entry, tolerance = removal.entry, context.spec.match_rules.modifier_tolerance_seconds
    removal.candidates = windows = [w for w in removal.candidates if w.event.end_tick is None]
    same_caster = [w for w in windows if w.event.caster_name == entry.attacker_name != ""]
    same_age = []
    if (elapsed := entry.modifier_elapsed_duration_s) is not None and windows:
        errors = [abs(removal.time - window.start - elapsed) for window in windows]
        best = min(*errors, tolerance)
        same_age = [window for window, error in zip(windows, errors, strict=True) if error <= best]
    # The rest are for when a removal was missed, which must not put all later ones in doubt.
    running = [w for w in same_age or windows if not _is_overdue(context, w, removal.time)]
    is_one_unit = entry.target_is_hero and not entry.target_is_illusion
    latest = [w for w in running if w in same_caster][-1:] if is_one_unit else []
    undoubted = [w for w in running if not w.waiting]
    for found in (same_caster, same_age, windows, running, latest, undoubted):
        if len(found) == 1:
            (window,), removal.is_paired = found, True
            is_exact = found is same_caster or found is same_age
            _close(context, window, removal, "exact" if is_exact else "unique_fallback")
            for other in same_caster if is_one_unit else ():
                other.is_superseded |= other.start < window.start
            return window
    return None


def _close(context: Context, window: _Window, removal: _Removal, pairing_status: Any) -> None:
    rules, event, entry = context.spec.match_rules, window.event, removal.entry
    for name, value in {**{n: getattr(entry, n) for n in _OF_REMOVAL}, **_flags(entry)}.items():
        setattr(event, f"remove_{name}", value)
    event.end_tick, event.close_evidence = entry.tick, "observed"
    event.remove_caster_name, event.lifecycle_status = entry.attacker_name or None, "removed"
    event.pairing_status = pairing_status
    duration = event.add_modifier_duration_s or entry.modifier_duration_s or 0
    lasted = entry.modifier_elapsed_duration_s or removal.time - window.start
    tolerance = max(rules.modifier_tolerance_seconds, rules.modifier_tolerance_share * duration)
    if duration > 0 and not entry.modifier_purged and abs(lasted - duration) <= tolerance:
        event.lifecycle_status = "expired"


def _issue(removal: _Removal) -> VisionModifierPairingIssue:
    entry = removal.entry
    events = [window.event for window in removal.candidates]
    for event in events:
        event.lifecycle_status = "incomplete"
        event.close_evidence = event.pairing_status = "ambiguous"
    return VisionModifierPairingIssue(
        tick=entry.tick,
        reason="ambiguous" if events else "unmatched",
        modifier_name=entry.inflictor_name,
        caster_name=entry.attacker_name,
        target_name=entry.target_name,
        candidate_add_ticks=[event.tick for event in events],
        **{name: getattr(entry, name) for name in _OF_REMOVAL},
        **_flags(entry),  # type: ignore[arg-type]
    )


def _infer_end(context: Context, window: _Window, end_of_play: float) -> None:
    event = window.event
    event.evidence_gaps.append("removal_not_observed")
    event.pairing_status = "unmatched"
    if _is_overdue(context, window, end_of_play):
        event.lifecycle_status, event.close_evidence = "expired", "duration_inferred"
    elif window.is_superseded:
        event.lifecycle_status = "incomplete"
