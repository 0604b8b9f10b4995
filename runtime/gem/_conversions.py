"""Where a value is spelled one way in our records and another way in gem's."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from runtime import records
from runtime.gem._clock import GameClock, clock_from, our_clock
from runtime.gem._enums import CombatLogSource, CombatLogType

OFFSET = 16384
"""What gem adds to each coordinate, so that the map's corner is at 0."""

_LOG_TYPES = {kind.value: kind for kind in CombatLogType}
_DAMAGE_TYPES = {0: "others", 1: "physical", 2: "magical", 4: "pure"}
_SOURCES = {
    "message": CombatLogSource.S2_DIRECT,
    "bulk": CombatLogSource.S2_BULK,
    "game_event": CombatLogSource.S1_GAME_EVENT,
}
_OUR_DAMAGE_TYPES = {name: number for number, name in _DAMAGE_TYPES.items()}
_OUR_SOURCES = {theirs: ours for ours, theirs in _SOURCES.items()}


def same(value: Any) -> Any:
    return value


class Conversion(NamedTuple):
    """How one of gem's fields is made, and how it is turned back."""

    read: Callable[..., Any]
    """Takes our `inputs`, None included. A result of None stands for the field's default."""
    write: Callable[[Any], Any] | None = same
    """Gives the value of the first input. None if there is nothing to turn back."""
    inputs: tuple[str, ...] = ()
    """Our fields. If empty, the one of the same name."""


def conversion_for(record: str, field: str) -> Conversion | None:
    """Give a field's conversion, unless its annotation says all."""
    # gem leaves the log's own locations as they were sent.
    if re.search(r"(^|_)[xy]$", field) and record != "CombatLogEntry":
        return _COORDINATE
    return _CONVERSIONS.get(record, {}).get(field)


def _tally(ours: str | None = None, theirs: str | None = None) -> Conversion:
    """Convert a count by name, in which gem reads a missing name as 0. One name may differ."""
    return Conversion(
        lambda counts: defaultdict(int, {theirs if k == ours else k: counts[k] for k in counts}),
        lambda counts: {ours if k == theirs else k: counts[k] for k in counts},
    )


def _without(row: dict[Any, Any], *keys: object) -> dict[Any, Any]:
    return {key: value for key, value in row.items() if key not in keys}


def _moved(path: list[tuple[int, float, float]], by: int) -> list[tuple[int, float, float]]:
    return [(tick, x + by, y + by) for tick, x, y in path]


def states_at(ticks: list[int], changes: list[tuple[int, Any, Any]]) -> list[dict[Any, Any]]:
    """Play changes of (tick, key, value), and give the state at each tick. No value is no key."""
    state: dict[Any, Any] = {}
    states, done = [], 0
    for tick in ticks:
        while done < len(changes) and changes[done][0] <= tick:
            _, key, value = changes[done]
            state = state | {key: value} if value else _without(state, key)
            done += 1
        states.append(state.copy())
    return states


def ability_levels(log: list[records.AbilityLevel], ticks: list[int]) -> list[dict[str, int]]:
    return states_at(ticks, [(row.tick, row.ability, row.level) for row in log])


def _ability_log(snapshots: list[tuple[int, dict[str, int]]]) -> list[records.AbilityLevel]:
    log, before = [], dict[str, int]()
    for tick, levels in snapshots:
        for name in before | levels:
            if levels.get(name, 0) != before.get(name, 0):
                log.append(records.AbilityLevel(tick, name, levels.get(name, 0)))
        before = levels
    return log


def _log_time(seconds: int | None, stamp: float | None) -> int | None:
    """gem does not date what the game logs before the horn."""
    return None if seconds is not None and seconds < 0 and stamp is not None else seconds


_COORDINATE = Conversion(
    lambda value: None if value is None else value + OFFSET,
    lambda value: None if value is None else value - OFFSET,
)
_SOURCE = Conversion(
    lambda source: source and _SOURCES.get(source, CombatLogSource.UNKNOWN),
    lambda source: source and _OUR_SOURCES.get(source, "chat_event"),
)
_WARDS_LEFT = Conversion(lambda rows: [_without(row, "z", "ehandle") for row in rows])
_FLAGS = ("attacker_is_hero", "target_is_hero", "attacker_is_illusion", "target_is_illusion")
_TALLIES = ("damage", "healing", "ability_uses", "item_uses", "gold_reasons", "xp_reasons")

_CONVERSIONS: dict[str, dict[str, Conversion]] = {
    "CombatLogEntry": {
        "log_type": Conversion(lambda kind: _LOG_TYPES.get(kind, CombatLogType.UNKNOWN), str),
        "source": _SOURCE,
        "damage_type": Conversion(
            lambda number, kind: _DAMAGE_TYPES.get(number) if kind == "DAMAGE" else None,
            _OUR_DAMAGE_TYPES.get,
            ("damage_type", "log_type"),
        ),
        "gold_reason": Conversion(
            lambda reason, kind, rune: rune if kind == "PICKUP_RUNE" else reason,
            inputs=("gold_reason", "log_type", "rune_type"),
        ),
        "game_time_s": Conversion(_log_time, inputs=("game_time_s", "timestamp_s")),
        **{
            f"{flag}_present": Conversion(lambda v: v is not None, None, (flag,)) for flag in _FLAGS
        },
    },
    "VisionModifierEvent": {"add_source": _SOURCE, "remove_source": _SOURCE},
    "VisionModifierPairingIssue": {"source": _SOURCE},
    "ParsedPlayer": {
        **dict.fromkeys(_TALLIES, _tally()),
        "damage_taken": _tally("dota_unknown", ""),
        "damage_by_type": _tally("other", "others"),
        "damage_taken_by_type": _tally("other", "others"),
        "position_log": Conversion(
            lambda path: _moved(path, OFFSET), lambda path: _moved(path, -OFFSET)
        ),
        # gem has the shortest decimal of the game's 32-bit float.
        "teamfight_participation": Conversion(lambda part: part and float(str(np.float32(part)))),
        "final_items": Conversion(lambda items: _without(items, 17)),
        "max_hero_hit": Conversion(lambda hit: hit and _without(hit, "slot", "player_slot")),
        "obs_left_log": _WARDS_LEFT,
        "sen_left_log": _WARDS_LEFT,
        "_ability_snapshots": Conversion(
            lambda log, ticks: list(zip(ticks, ability_levels(log, ticks), strict=True)),
            _ability_log,
            ("ability_log", "times"),
        ),
    },
    "ParsedMatch": {
        "game_clock": Conversion(
            lambda clock: clock and clock_from(clock), lambda clock: clock and our_clock(clock)
        )
    },
}

HINTS: dict[str, Any] = {
    "_ability_snapshots": list[tuple[int, dict[str, int]]],
    "game_clock": GameClock,
}
"""The annotations that do not follow from ours, by field."""
