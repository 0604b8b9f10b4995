"""Dota's combat log. The old game event and the message with its bulk form give one entry type."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from runtime._events.game_events import GameEvent, GameEvents
from runtime._events.messages import MessageReader, Sent
from runtime._messages.dialect import Dialect
from runtime._state.batch import Batch
from runtime._state.engine import Engine
from runtime._state.tables import Table, key_in

ENTRY, BULK = "CMsgDOTACombatLogEntry", "CDOTAUserMsg_CombatLogBulkData"
_TYPE_PREFIX = "DOTA_COMBATLOG_"


@dataclass(slots=True)
class CombatLogEntry:
    """A name that is absent is "". Anything else that the entry does not hold is None."""

    tick: int
    log_type: str
    """`DAMAGE`, `DEATH`, ...; for a type that is too new to have a name, its number."""
    game_time_s: int | None = None
    """`timestamp_s` in whole seconds from the horn."""
    timestamp_s: float | None = None
    attacker_name: str = ""
    damage_source_name: str = ""
    """The owner behind the attacker: the hero, for its summons and illusions."""
    target_name: str = ""
    target_source_name: str = ""
    inflictor_name: str = ""
    value_name: str = ""
    """For a purchase, the item."""
    value: int | None = None
    """Signed: a loss of gold is negative."""
    health: int | None = None
    attacker_is_hero: bool | None = None
    target_is_hero: bool | None = None
    attacker_is_illusion: bool | None = None
    target_is_illusion: bool | None = None
    attacker_team: int | None = None
    target_team: int | None = None
    ability_level: int | None = None
    gold_reason: int | None = None
    xp_reason: int | None = None
    damage_type: int | None = None
    stun_duration: float | None = None
    rune_type: int | None = None
    neutral_camp_type: int | None = None
    neutral_camp_team: int | None = None
    location_x: float | None = None
    location_y: float | None = None
    will_reincarnate: bool | None = None
    visible_radiant: bool | None = None
    visible_dire: bool | None = None
    modifier_duration_s: float | None = None
    modifier_elapsed_duration_s: float | None = None
    modifier_purged_duration_s: float | None = None
    modifier_purged: bool | None = None
    aura_modifier: bool | None = None
    source: str = "message"
    """The wire form: `message`, `bulk` or `game_event`."""
    extra: dict[str, Any] = field(default_factory=dict)
    """The message's other fields, as far as it has them, under their protobuf names."""

    @property
    def attacker_is_hero_present(self) -> bool:
        return self.attacker_is_hero is not None

    @property
    def target_is_hero_present(self) -> bool:
        return self.target_is_hero is not None

    @property
    def attacker_is_illusion_present(self) -> bool:
        return self.attacker_is_illusion is not None

    @property
    def target_is_illusion_present(self) -> bool:
        return self.target_is_illusion is not None

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "CombatLogEntry":
        """From a row of `replay.combat_log()`."""
        own = {name: value for name, value in row.items() if name in cls.__dataclass_fields__}
        rest = ((k, v) for k, v in row.items() if k not in own and k != "game_time")
        return cls(**own, extra={name: value for name, value in rest if value is not None})


# Protobuf's names for the fields that the entry names otherwise.
RENAMED = {
    "type": "log_type",
    "timestamp": "timestamp_s",
    "is_attacker_hero": "attacker_is_hero",
    "is_target_hero": "target_is_hero",
    "is_attacker_illusion": "attacker_is_illusion",
    "is_target_illusion": "target_is_illusion",
    "is_visible_radiant": "visible_radiant",
    "is_visible_dire": "visible_dire",
    "modifier_duration": "modifier_duration_s",
    "modifier_elapsed_duration": "modifier_elapsed_duration_s",
    "modifier_purged_duration": "modifier_purged_duration_s",
}
NAMES = (
    "attacker_name",
    "damage_source_name",
    "target_name",
    "target_source_name",
    "inflictor_name",
)


def _name_at(table: Table | None, index: int) -> str:
    key = key_in(table, index) if index else ""
    return f"#{index}" if key is None else key


class CombatLog:
    """Makes rows: dictionaries with the entry's names, and no key for what is absent."""

    def __init__(self, dialect: Dialect) -> None:
        self._settings = dialect.settings("combat_log")
        self._keys = {key: row["field"] for key, row in dialect.spec["combat_log_keys"].items()}
        self._events = events = GameEvents(dialect)
        self._bulk_ids = dialect.ids_of(BULK)
        self._event_ids = {*events.list_ids, *events.event_ids}
        ids = [*dialect.ids_of(ENTRY), *self._bulk_ids, *self._event_ids]
        self.reader = MessageReader(dialect, ids if self._settings else ())
        self.tables = [self._settings["names"]] if self._settings else []
        self.descriptor = dialect.protos.message_class(ENTRY).DESCRIPTOR
        self._names = {
            field: RENAMED.get(field.name, field.name) for field in self.descriptor.fields
        }
        self._repeated = [name for one, name in self._names.items() if not one.has_presence]
        types = self.descriptor.fields_by_name["type"].enum_type.values
        self._types = {one.number: one.name.removeprefix(_TYPE_PREFIX) for one in types}
        self.type_names = [*self._types.values()]

    def type_name(self, given: str | int) -> str:
        """As rows spell it, from its number or any spelling of its name."""
        text = str(given).upper().removeprefix(_TYPE_PREFIX)
        return self._types.get(int(text), text) if text.isdecimal() else text

    def rows(self, batch: Batch, engine: Engine) -> Iterator[tuple[Sent, dict[str, Any]]]:
        """Names are looked up as the table stands after the batch: it only ever grows."""
        table = engine.table(self._settings["names"]) if self._settings else None
        name = cache(lambda index: _name_at(table, index))
        default_type = self.descriptor.fields_by_name["type"].default_value
        with_a_name_as_value = self._settings.get("types_with_a_name_as_value", ())

        for sent, message in self.reader.parsed(batch, engine):
            for source, row in self._unresolved(sent, message, engine):
                log_type = row.get("log_type", default_type)
                row["log_type"] = log_type = self._types.get(log_type) or str(log_type)
                for key in NAMES:
                    row[key] = name(row.get(key, 0))
                row["value_name"] = (
                    name(row.get("value", 0)) if log_type in with_a_name_as_value else ""
                )
                if "value" in row:
                    row["value"] = (row["value"] + 2**31) % 2**32 - 2**31
                row["tick"], row["source"] = sent.tick, source
                yield sent, row

    def _unresolved(
        self, sent: Sent, message: Any, engine: Engine
    ) -> list[tuple[str, dict[str, Any]]]:
        if sent.id in self._event_ids:
            event = self._events.read(sent.id, sent.tick, message, engine)
            is_entry = event is not None and event.name == self._settings["event"]
            return [("game_event", self._from_event(event))] if event and is_entry else []
        if sent.id in self._bulk_ids:
            return [("bulk", self._from_message(entry)) for entry in message.combat_entries]
        return [("message", self._from_message(message))]

    def _from_message(self, message: Any) -> dict[str, Any]:
        names = self._names
        row = {names[one]: value for one, value in message.ListFields()}
        for name in self._repeated:
            if name in row:
                row[name] = list(row[name])
        return row

    def _from_event(self, event: GameEvent) -> dict[str, Any]:
        # Before the event had these two keys, only heroes' doings were logged.
        row: dict[str, Any] = {"attacker_is_hero": True, "target_is_hero": True}
        for key, value in event.items():
            if (one := self.descriptor.fields_by_name.get(self._keys.get(key, ""))) is not None:
                convert = {one.CPPTYPE_BOOL: bool, one.CPPTYPE_FLOAT: float}.get(one.cpp_type, int)
                if isinstance(value, int | float):
                    row[self._names[one]] = convert(value)
        return row
