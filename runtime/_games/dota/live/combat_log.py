"""Dota's combat log. The old game event and the message with its bulk form give one entry type."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from runtime._core.engine.engine import Engine
from runtime._core.spec.game_spec import GameSpec
from runtime._core.state.tables import Table, key_in
from runtime._query.events.game_events import GameEvent, GameEvents
from runtime._query.events.messages import MessageReader, Sent
from runtime._support.public import public

ENTRY, BULK = "CMsgDOTACombatLogEntry", "CDOTAUserMsg_CombatLogBulkData"
_TYPE_PREFIX = "DOTA_COMBATLOG_"


@public("runtime.decode")
@dataclass(slots=True)
class CombatLogEntry:
    """One entry of Dota's combat log.

    A name that is absent is "". Anything else that the entry does not hold is None.
    """

    tick: int
    """The tick of the packet that holds it."""
    log_type: str
    """`DAMAGE`, `DEATH` and so on. A type that is too new to have a name has its number."""
    game_time_s: int | None = None
    """`timestamp_s` as whole seconds from the horn."""
    timestamp_s: float | None = None
    """When it happened, in seconds of the raw clock."""
    attacker_name: str = ""
    """The unit that acted, such as `npc_dota_hero_axe`."""
    damage_source_name: str = ""
    """The owner behind the attacker: the hero, for its summons and illusions."""
    target_name: str = ""
    """The unit that was acted on."""
    target_source_name: str = ""
    """The owner behind the target."""
    inflictor_name: str = ""
    """The ability, item or modifier."""
    value_name: str = ""
    """The name that `value` stands for: in a purchase, the item."""
    value: int | None = None
    """The amount of damage, healing, gold or XP, or else an id. A loss of gold is negative."""
    health: int | None = None
    """The target's health afterwards."""
    attacker_is_hero: bool | None = None
    """Whether the attacker is a hero. An illusion of one counts."""
    target_is_hero: bool | None = None
    """Whether the target is a hero. An illusion of one counts."""
    attacker_is_illusion: bool | None = None
    """Whether the attacker is an illusion."""
    target_is_illusion: bool | None = None
    """Whether the target is an illusion."""
    attacker_team: int | None = None
    """The number of the attacker's team."""
    target_team: int | None = None
    """The number of the target's team."""
    ability_level: int | None = None
    """The level of the ability that was used."""
    gold_reason: int | None = None
    """Valve's number for why gold was gained or lost."""
    xp_reason: int | None = None
    """Valve's number for why XP was gained."""
    damage_type: int | None = None
    """1 physical, 2 magical, 4 pure."""
    stun_duration: float | None = None
    """The seconds for which it stuns the target."""
    rune_type: int | None = None
    """Valve's number for the rune."""
    neutral_camp_type: int | None = None
    """Valve's number for the size of a neutral creep's camp."""
    neutral_camp_team: int | None = None
    """The team on whose side that camp is."""
    location_x: float | None = None
    """Where it happened, in world units from west to east."""
    location_y: float | None = None
    """Where it happened, in world units from south to north."""
    will_reincarnate: bool | None = None
    """In a death, whether the target is about to come back, as with an Aegis."""
    visible_radiant: bool | None = None
    """Whether Radiant could see it."""
    visible_dire: bool | None = None
    """Whether Dire could see it."""
    modifier_duration_s: float | None = None
    """The seconds for which a modifier is meant to last."""
    modifier_elapsed_duration_s: float | None = None
    """The seconds that a modifier had lasted."""
    modifier_purged_duration_s: float | None = None
    """The seconds that the game reports for a modifier that was purged."""
    modifier_purged: bool | None = None
    """Whether the modifier was removed by a purge."""
    aura_modifier: bool | None = None
    """Whether the modifier comes from an aura."""
    source: str = "message"
    """The form in which it was sent: `message`, `bulk` or `game_event`."""
    extra: dict[str, Any] = field(default_factory=dict)
    """The message's other fields, as far as it has them, under their protobuf names."""

    @property
    def attacker_is_hero_present(self) -> bool:
        """Whether the entry holds `attacker_is_hero`."""
        return self.attacker_is_hero is not None

    @property
    def target_is_hero_present(self) -> bool:
        """Whether the entry holds `target_is_hero`."""
        return self.target_is_hero is not None

    @property
    def attacker_is_illusion_present(self) -> bool:
        """Whether the entry holds `attacker_is_illusion`."""
        return self.attacker_is_illusion is not None

    @property
    def target_is_illusion_present(self) -> bool:
        """Whether the entry holds `target_is_illusion`."""
        return self.target_is_illusion is not None

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> "CombatLogEntry":
        """Make an entry from a row of `replay.combat_log()`, given as a dictionary."""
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


def signed(value: Any) -> Any:
    """Restore the sign of a number or a column. A loss is sent as an unsigned 32-bit number."""
    return (value + 2**31) % 2**32 - 2**31


def as_sent(message: Any) -> dict[str, Any]:
    """Give the fields that an entry's message holds, under the entry's names."""
    return {
        RENAMED.get(one.name, one.name): value if one.has_presence else list(value)
        for one, value in message.ListFields()
    }


def _name_at(table: Table | None, index: int) -> str:
    key = key_in(table, index) if index else ""
    return f"#{index}" if key is None else key


class CombatLogReader:
    """Reads entries as dictionaries under the entry's names, with no key for what is absent."""

    def __init__(self, game_spec: GameSpec) -> None:
        self._settings = game_spec.settings("combat_log")
        self._keys = {key: row["field"] for key, row in game_spec.spec["combat_log_keys"].items()}
        self._events = events = GameEvents(game_spec)
        self.entry_ids = [*game_spec.ids_of(ENTRY)]
        self.sources = {
            **dict.fromkeys(self.entry_ids, "message"),
            **dict.fromkeys(game_spec.ids_of(BULK), "bulk"),
            **dict.fromkeys([*events.list_ids, *events.event_ids], "game_event"),
        }
        self.reader = MessageReader(game_spec, self.sources if self._settings else ())
        self.types_with_a_name_as_value = self._settings.get("types_with_a_name_as_value", ())
        self.tables = [self._settings["names"]] if self._settings else []
        self.descriptor = game_spec.protos.message_class(ENTRY).DESCRIPTOR
        types = self.descriptor.fields_by_name["type"].enum_type.values
        self._types = {one.number: one.name.removeprefix(_TYPE_PREFIX) for one in types}
        self.type_names = [*self._types.values()]
        self.default_type = self.descriptor.fields_by_name["type"].default_value

    def type_name(self, given: str | int) -> str:
        """Spell a type as rows do, given its number or any spelling of its name."""
        text = str(given).upper().removeprefix(_TYPE_PREFIX)
        return self._types.get(int(text), text) if text.isdecimal() else text

    def type_of(self, number: int) -> str:
        return self._types.get(number) or str(number)

    def namer(self, engine: Engine) -> Callable[[int], str]:
        """Make the look-up of names. The table only grows, so its state after a batch will do."""
        table = engine.table(self._settings["names"]) if self._settings else None
        return cache(partial(_name_at, table))

    def rows(self, sent: Sent, engine: Engine) -> Iterator[dict[str, Any]]:
        """Read the entries that a message holds."""
        name = self.namer(engine)
        for row in self.unresolved(sent, engine):
            row["log_type"] = log_type = self.type_of(row.get("log_type", self.default_type))
            for key in NAMES:
                row[key] = name(row.get(key, 0))
            is_named = log_type in self.types_with_a_name_as_value
            row["value_name"] = name(row.get("value", 0)) if is_named else ""
            if "value" in row:
                row["value"] = signed(row["value"])
            row["tick"], row["source"] = sent.tick, self.sources[sent.id]
            yield row

    def unresolved(self, sent: Sent, engine: Engine) -> list[dict[str, Any]]:
        """Read the entries that a message holds, with numbers in place of their names."""
        if (message := self.reader.parse(sent, engine)) is None:
            return []
        if (source := self.sources[sent.id]) == "game_event":
            event = self._events.read(sent.id, sent.tick, message, engine)
            is_entry = event is not None and event.name == self._settings["event"]
            return [self._from_event(event)] if event and is_entry else []
        return [*map(as_sent, message.combat_entries if source == "bulk" else [message])]

    def _from_event(self, event: GameEvent) -> dict[str, Any]:
        # Before the event had these two keys, only heroes' doings were logged.
        row: dict[str, Any] = {"attacker_is_hero": True, "target_is_hero": True}
        for key, value in event.items():
            if (one := self.descriptor.fields_by_name.get(self._keys.get(key, ""))) is not None:
                convert = {one.CPPTYPE_BOOL: bool, one.CPPTYPE_FLOAT: float}.get(one.cpp_type, int)
                if isinstance(value, int | float):
                    row[RENAMED.get(one.name, one.name)] = convert(value)
        return row
