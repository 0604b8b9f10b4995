"""Game events, and the list that describes them."""

from collections.abc import Mapping
from typing import Any

from grammar.errors import suggestion
from runtime._encoder.builder.errors import EncodeError
from runtime._encoder.builder.message_encoder import Message, MessageEncoder
from runtime._encoder.builder.protobuf import fill


class GameEvents:
    def __init__(self, message_encoder: MessageEncoder) -> None:
        self._list_row = message_encoder.message_row(message_encoder.setting("event_list"))
        self._event_row = message_encoder.message_row(message_encoder.setting("event"))
        self._protos = message_encoder.game_spec.protos
        self._key_types: Mapping[str, Any] = {
            name: (row["id"], row["field"])
            for name, row in message_encoder.game_spec.spec["event_keys"].items()
        }
        self._slots = dict(self._key_types.values())
        self._descriptors: dict[str, Any] = {}
        self.list_id: int = self._list_row["id"]
        self.has_declared = False

    def take_list(self, payload: bytes) -> None:
        listed = self._protos.parse(self._list_row["message"], payload)
        self._descriptors = {descriptor.name: descriptor for descriptor in listed.descriptors}

    def declare(self, name: str, keys: Mapping[str, str]) -> None:
        if name in self._descriptors:
            raise EncodeError(f"the event {name} is declared already")
        for key, kind in keys.items():
            if kind not in self._key_types:
                raise EncodeError(f"a key is one of {', '.join(self._key_types)}", field=key)
        self._descriptors[name] = self._new(self._list_row).descriptors.add(
            eventid=max((known.eventid for known in self._descriptors.values()), default=-1) + 1,
            name=name,
            keys=[{"name": key, "type": self._key_types[kind][0]} for key, kind in keys.items()],
        )
        self.has_declared = True

    def list_message(self) -> Message:
        listed = self._new(self._list_row, descriptors=self._descriptors.values())
        return Message(self.list_id, listed.SerializeToString())

    def message(self, name: str, values: Mapping[str, Any]) -> Message:
        """Encode an event. A key that is not given is sent as zero or empty."""
        if (descriptor := self._descriptors.get(name)) is None:
            raise EncodeError(f"there is no event {name!r}.{suggestion(name, self._descriptors)}")
        names = [key.name for key in descriptor.keys]
        for key in values.keys() - set(names):
            raise EncodeError(f"the event {name} has no key {key!r}.{suggestion(key, names)}")
        event = self._new(self._event_row, eventid=descriptor.eventid)
        for key in descriptor.keys:
            sent = event.keys.add(type=key.type)
            if slot := self._slots.get(key.type):
                value = values.get(key.name, getattr(sent, slot))
                if (
                    key.type == self._key_types["handle"][0]
                    and isinstance(value, int)
                    and value >> 31 == 1
                ):
                    value -= 2**32  # read as unsigned, though its protobuf field is signed
                try:
                    fill(sent, {slot: value})
                except EncodeError as error:
                    raise EncodeError(error.cause, field=f"{name}.{key.name}") from None
        return Message(self._event_row["id"], event.SerializeToString())

    def _new(self, row: Mapping[str, Any], **fields: Any) -> Any:
        return self._protos.message_class(row["message"])(**fields)
