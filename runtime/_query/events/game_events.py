"""Game events: values in the order of a descriptor that the replay sends during sign-on."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from grammar.text import to_text
from runtime._core.engine.engine import Engine
from runtime._core.spec.game_spec import GameSpec
from runtime._support.public import public

EVENT_LIST, EVENT = "CMsgSource1LegacyGameEventList", "CMsgSource1LegacyGameEvent"
_UNSIGNED = "handle"


@public("runtime.decode")
class GameEvent(Mapping[str, Any]):
    """One game event: a read-only mapping from its keys to their values."""

    name: str
    """The name of the event, such as `player_death`."""
    tick: int
    """The tick of the packet that holds it."""

    def __init__(
        self, name: str, tick: int, values: dict[str, Any], fields: dict[str, str]
    ) -> None:
        self.name, self.tick, self._values = name, tick, values
        self._fields = fields
        """The protobuf field that each value came in, which says its type."""

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<GameEvent {self.name} at tick {self.tick}: {self._values}>"


class Descriptor(NamedTuple):
    name: str
    keys: list[tuple[str, int]]
    """Each key's name and type number."""


class GameEvents:
    """Turns messages into events, by the descriptors that it has seen."""

    def __init__(self, game_spec: GameSpec) -> None:
        self.list_ids, self.event_ids = game_spec.ids_of(EVENT_LIST), game_spec.ids_of(EVENT)
        self.descriptors: dict[int, Descriptor] = {}
        types = game_spec.spec["event_keys"]
        self.value_fields = {row["id"]: row["field"] for row in types.values()}
        self._unsigned = types[_UNSIGNED]["id"]

    def read(self, message_id: int, tick: int, message: Any, engine: Engine) -> GameEvent | None:
        """Read an event, or else the list of descriptors, which is remembered and gives None."""
        if message_id in self.list_ids:
            for one in message.descriptors:
                keys = [(to_text(key.name), key.type) for key in one.keys]
                self.descriptors[one.eventid] = Descriptor(to_text(one.name), keys)
            return None
        if (descriptor := self.descriptors.get(message.eventid)) is None:
            engine.warn(f"game event {message.eventid} has no descriptor: its keys are numbered")
            descriptor = Descriptor(to_text(message.event_name) or str(message.eventid), [])
        values, fields = {}, {}
        for position, key in enumerate(message.keys):
            name = (
                descriptor.keys[position][0] if position < len(descriptor.keys) else str(position)
            )
            fields[name] = self.value_fields.get(key.type) or self._guessed_field(key, engine)
            value = getattr(key, fields[name])
            if key.type == self._unsigned:
                value %= 2**32
            values[name] = to_text(value) if isinstance(value, bytes) else value
        return GameEvent(descriptor.name, tick, values, fields)

    def _guessed_field(self, key: Any, engine: Engine) -> str:
        engine.warn(f"game-event keys of type {key.type} have no row in [event_keys]: guessing")
        present = [field.name for field, _ in key.ListFields() if field.name != "type"]
        return present[0] if present else self.value_fields[self._unsigned]
