"""The combat log's entry and its enums."""

from collections.abc import Callable

from runtime.gem._enums import CombatLogSource, CombatLogType
from runtime.gem._match_records import CombatLogEntry

__all__ = [
    "COMBAT_LOG_TYPES",
    "CombatLogEntry",
    "CombatLogHandler",
    "CombatLogSource",
    "CombatLogType",
]

COMBAT_LOG_TYPES = frozenset(kind.value for kind in CombatLogType)
CombatLogHandler = Callable[[CombatLogEntry], object]
