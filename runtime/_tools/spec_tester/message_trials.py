"""Trials of the messages in a packet: their ids, their protobuf fields, and game events."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from hypothesis import strategies as st

from runtime._core.spec.proto_overlay import declared
from runtime._core.spec.protobuf import built_in_protos
from runtime._encoder.builder.protobuf import fill
from runtime._tools.spec_tester.strategies import field_values, message_values, payloads
from runtime._tools.spec_tester.target import Target
from runtime._tools.spec_tester.trial import Trial, expect

_CARRIER = "Tested"


def _read_back(target: Target, key: str | int, payload: bytes) -> Iterator[tuple[str, Any]]:
    """Send one message, and yield each engine's name with the row that a query gives for it."""
    builder = target.builder()
    builder.at(1).message(key, payload)
    for engine, replay in target.in_both_engines(builder.to_bytes()):
        rows = replay.messages(key, payload=True).to_dicts()
        expect(engine, [row["payload"] for row in rows], [payload])
        yield engine, rows[0]


def _column(row: dict[str, Any], field: str) -> Any:
    """A field whose name a query uses too, such as `tick`, has an underscore after it."""
    return _present(row[f"{field}_" if f"{field}_" in row else field])


def _present(value: Any) -> Any:
    """Leave out the fields that were not sent."""
    if isinstance(value, dict):
        return {name: _present(one) for name, one in value.items() if one not in (None, [])}
    return [*map(_present, value)] if isinstance(value, list) else value


def _free_id(target: Target) -> int:
    taken = {row["id"] for row in target.spec["messages"].values()}
    return next(number for number in count(1) if number not in taken)


def plain_messages(target: Target, message_id: int | None = None) -> Trial:
    """Any bytes under an id that no row has, by default the lowest."""
    number = _free_id(target) if message_id is None else message_id

    def run(payload: bytes) -> None:
        for engine, row in _read_back(target, number, payload):
            expect(engine, (row["id"], row["message"]), (number, str(number)))

    return Trial(f"messages of the unknown id {number}", payloads, run)


def named_messages(target: Target, name: str) -> Trial:
    """The message of a row of `[messages]`, with any of its fields, or else with any bytes."""
    spec_row = target.spec["messages"][name]
    proto = "message" in spec_row and target.game_spec.protos.message_class(spec_row["message"])

    def run(case: Any) -> None:
        payload = fill(proto(), case).SerializeToString() if proto else case
        for engine, row in _read_back(target, spec_row["id"], payload):
            expect(engine, row["message"], name)
            if proto:
                expect(engine, {field: _column(row, field) for field in case}, case)

    cases = message_values(proto.DESCRIPTOR) if proto else payloads
    return Trial(f"messages of the id {spec_row['id']}", cases, run)


def _carrying(target: Target, message: str) -> Target:
    """Give any protobuf message an id, so that it can be sent on its own."""
    return target.with_row("messages", _CARRIER, {"id": _free_id(target), "message": message})


def proto_field(target: Target, key: str, is_removed: bool) -> Trial:
    """Values of one field. One that is removed is sent under its old number, and must not show."""
    owner, _, name = key.rpartition(".")
    carrier = _carrying(target, owner)
    proto = (built_in_protos() if is_removed else carrier.game_spec.protos).message_class(owner)
    field = proto.DESCRIPTOR.fields_by_name[name]

    def run(value: Any) -> None:
        payload = fill(proto(), {name: value}).SerializeToString()
        for engine, row in _read_back(carrier, _CARRIER, payload):
            read = _column(row, name)
            expect(engine, *((read or None, None) if is_removed else (read, value)))

    return Trial(f"field {field.number} of {owner}", field_values(field), run)


def enum_value(target: Target, key: str, is_removed: bool) -> Trial | None:
    """The value's number, in a field of its enum. None if no message has such a field."""
    enum, _, name = key.rpartition(".")
    protos = built_in_protos() if is_removed else target.game_spec.protos
    number = protos.pool.FindEnumTypeByName(enum).values_by_name[name].number
    users = (
        (owner, field)
        for file in target.game_spec.protos.files.file
        for owner, message in declared(file)
        for field in getattr(message, "field", ())
        if field.type_name == f".{enum}"
    )
    if (user := next(users, None)) is None:
        return None
    (owner, field), carrier = user, _carrying(target, user[0])
    proto = carrier.game_spec.protos.message_class(owner)
    known = proto.DESCRIPTOR.fields_by_name[field.name].enum_type.values_by_name

    def run(sent: Any) -> None:
        payload = fill(proto(), {field.name: sent}).SerializeToString()
        for engine, row in _read_back(carrier, _CARRIER, payload):
            expect(engine, _column(row, field.name), [number] if is_list else number)
            expect(engine, name in known, not is_removed)

    is_list, sent = field.label == field.LABEL_REPEATED, number if is_removed else name
    return Trial(f"{owner}.{field.name}", st.just([sent] if is_list else sent), run)


def event_keys(target: Target, name: str) -> Trial:
    """A game event with one key, of this type."""
    message = target.spec["proto_keys"]["event_keys"]["message"]
    fields = target.game_spec.protos.message_class(message).DESCRIPTOR.fields_by_name
    cases = field_values(fields[target.spec["event_keys"][name]["field"]])
    if name == "handle":  # which is read as unsigned
        cases = st.integers(0, 2**32 - 1)
    return Trial("game events", cases, partial(_event_round_trip, target, name))


def _event_round_trip(target: Target, key_type: str, value: Any) -> None:
    builder = target.builder()
    builder.declare_event("tested", {"key": key_type})
    builder.at(1).event("tested", key=value)
    for engine, replay in target.in_both_engines(builder.to_bytes()):
        expect(engine, replay.events("tested")["key"].to_list(), [value])
