"""The queries that only Dota's replays answer."""

from dataclasses import dataclass

from runtime._query.queries import GameQuery, Globs
from runtime._support.public import public

_HANDLERS = "runtime._games.dota.live"


@public("runtime.decode")
@dataclass
class CombatLog(GameQuery):
    """Asks for a row for each entry of Dota's combat log, with its names resolved."""

    types: Globs = None
    """The types of entry, such as "DEATH", as globs. None is all."""

    _subject = "combat log"
    _handler = f"{_HANDLERS}.log_columns:CombatLogHandler"


class CombatLogIds(CombatLog):
    """Asks for the same rows in a compact form, which `log_columns.expanded` undoes.

    Names are ids into the enum that is the type of `log_type`. Numbers may have 32 bits, and the
    fields that no entry has are left out, unless `CombatLogEntry` names them.
    """


@public("runtime.decode")
@dataclass
class Modifiers(GameQuery):
    """Asks for a row for each time that a Dota modifier is added, changed or removed."""

    _subject = "table of modifiers"
    _handler = f"{_HANDLERS}.modifiers:ModifiersHandler"
