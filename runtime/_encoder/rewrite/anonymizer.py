"""The anonymiser, which replaces what the specs call personal and drops what might be."""

from collections import Counter
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from grammar.errors import Malformed
from grammar.vocabulary.spec import Row
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch
from runtime._core.schema.naming import naming_for
from runtime._core.spec.game_spec import PAYLOADS, GameSpec
from runtime._core.spec.sections import Personal
from runtime._encoder.builder.message_encoder import message_encoder_for
from runtime._encoder.rewrite.aliases import Aliases
from runtime._encoder.rewrite.changes import Changes


class _Kinds:
    """The records or the messages of a game, by id."""

    def __init__(self, rows: Mapping[str, Row], roles: Mapping[int, Any], word: str) -> None:
        self._word = word
        self._names = {row["id"]: name for name, row in rows.items()}
        self.protos = {row["id"]: row.get("message") for row in rows.values()}
        self.protos |= {kind: PAYLOADS[role] for kind, role in roles.items() if role in PAYLOADS}

    def name(self, kind: int) -> str:
        return self._names.get(kind, f"{self._word} {kind}")


class Anonymizer(Changes):
    def __init__(
        self, game_spec: GameSpec, dropped: Counter[str], aliases: Aliases | None = None
    ) -> None:
        self._game_spec, self._dropped, spec = game_spec, dropped, game_spec.spec
        self._aliases = aliases or Aliases(game_spec)
        self._in_fields, self._in_protos, self._in_events = (
            {name: Personal(row["kind"]) for name, row in spec[f"personal_{part}"].items()}
            for part in ("fields", "messages", "events")
        )
        widened = naming_for(game_spec).field_globs
        self._watches = {
            Watch(fields=widened((glob, f"*.{glob}"))): kind
            for glob, kind in self._in_fields.items()
        }
        self.watches = [Watch(fields=tuple(g for watch in self._watches for g in watch.fields))]
        self.tables = self._in_tables = spec["personal_tables"]
        self._records = _Kinds(spec["records"], game_spec.record_roles, "record")
        self._messages = _Kinds(spec["messages"], game_spec.message_roles, "message")
        message_encoder = message_encoder_for(game_spec)
        self._event_list, self._event = (
            message_encoder.message_row(message_encoder.setting(name))["id"]
            for name in ("event_list", "event")
        )
        self._event_keys: dict[int, list[Personal]] = {}
        self._field_kind, self._is_personal = (
            cache(self._kind_of_field),
            cache(self._holds_personal),
        )

    def _descriptor(self, name: str) -> Any:
        try:
            return self._game_spec.protos.pool.FindMessageTypeByName(name)
        except KeyError:
            return None

    def prepare(self, first_pass: Engine) -> None:
        """Learn the tables' names too, before any text that mentions one is written."""
        counts = self._dropped.copy()
        for table in first_pass.tables:
            for index, row in sorted(table.rows.items()) if table.name in self.tables else ():
                self.row(table.name, index, row.key, table.value(index) or b"")
        self._dropped.clear()
        self._dropped.update(counts)
        self._aliases.avoid_originals()

    def field(self, class_name: str, name: str, value: Any) -> Any:
        return self._aliases.of(self._field_kind(name), value)

    def _kind_of_field(self, name: str) -> Personal:
        kinds = [kind for watch, kind in self._watches.items() if watch.field_pattern.match(name)]
        return kinds[-1] if kinds else Personal.KEEP

    def row(self, table: str, index: int, key: bytes, value: bytes) -> tuple[bytes, bytes]:
        rule = self._in_tables[table]
        key = self._aliases.of(Personal(rule.get("key", Personal.KEEP)), key)
        if value and "message" in rule:
            return key, self._scrubbed(rule["message"], value, f"values of {table}") or b""
        if (kind := Personal(rule.get("value", Personal.KEEP))) is Personal.DROP and value:
            self._dropped[f"values of {table}"] += 1
        return key, self._aliases.of(kind, value)

    def may_change_record(self, kind: int) -> bool:
        return self._is_personal(self._records.protos.get(kind))

    def record(self, kind: int, payload: bytes) -> bytes | None:
        return self._scrubbed(self._records.protos.get(kind), payload, self._records.name(kind))

    def may_change_message(self, kind: int) -> bool:
        is_event = kind in (self._event, self._event_list)
        return is_event or self._is_personal(self._messages.protos.get(kind))

    def changes_message(self, kind: int, payload: bytes) -> bool:
        """Look inside a game event, since most hold nothing personal."""
        if kind not in (self._event, self._event_list):
            return True
        try:
            message = self._game_spec.protos.parse(self._messages.protos[kind] or "", payload)
        except Malformed:
            return True
        if kind == self._event_list:
            self._take_event_list(message)
            return True
        kinds = self._event_keys.get(message.eventid, ())
        return len(kinds) != len(message.keys) or any(k is not Personal.KEEP for k in kinds)

    def message(self, kind: int, payload: bytes) -> bytes | None:
        proto, label = self._messages.protos.get(kind), self._messages.name(kind)
        return self._scrubbed(proto, payload, label, kind)

    def _scrubbed(
        self, proto: str | None, payload: bytes, label: str, kind: int | None = None
    ) -> bytes | None:
        if proto is None or self._in_protos.get(proto) is Personal.DROP:
            self._dropped[label] += 1
            return None
        try:
            message = self._game_spec.protos.parse(proto, payload)
            if kind == self._event_list:
                self._take_event_list(message)
            elif kind == self._event:
                self._scrub_event(message)
        except Malformed:
            self._dropped[f"{label} (unreadable)"] += 1
            return None
        self._scrub(message)
        size = message.ByteSize()
        message.DiscardUnknownFields()
        if len(scrubbed := message.SerializeToString()) < size:
            self._dropped[f"unknown fields of {label}"] += 1
        return scrubbed

    def _scrub(self, message: Any) -> None:
        for field, value in message.ListFields():
            kind = self._in_protos.get(field.full_name, Personal.KEEP)
            is_repeated = hasattr(value, "extend")
            if kind is Personal.DROP:
                message.ClearField(field.name)
                if value:
                    self._dropped[field.full_name] += 1
            elif field.message_type:
                if not field.message_type.GetOptions().map_entry:
                    for inner in value if is_repeated else [value]:
                        self._scrub(inner)
            elif kind is not Personal.KEEP and is_repeated:
                value[:] = [self._aliases.of(kind, item) for item in value]
            elif kind is not Personal.KEEP:
                setattr(message, field.name, self._aliases.of(kind, value))

    def _holds_personal(self, proto: str | None) -> bool:
        """Return whether a message can hold personal data. One with no protobuf can."""
        if proto is None:
            return True
        seen, unseen = set(), [self._descriptor(proto)]
        while unseen:
            if (descriptor := unseen.pop()) is not None and descriptor.full_name not in seen:
                seen |= {descriptor.full_name, *(field.full_name for field in descriptor.fields)}
                unseen += [field.message_type for field in descriptor.fields]
        return any(self._in_protos.get(name, Personal.KEEP) is not Personal.KEEP for name in seen)

    def _take_event_list(self, listed: Any) -> None:
        def kind(name: str) -> Personal:
            rules = reversed(self._in_events.items())
            return next((kind for glob, kind in rules if fnmatchcase(name, glob)), Personal.KEEP)

        self._event_keys = {
            event.eventid: [kind(f"{event.name}.{key.name}") for key in event.keys]
            for event in listed.descriptors
        }

    def _scrub_event(self, event: Any) -> None:
        kinds = self._event_keys.get(event.eventid)
        if kinds is None or len(kinds) < len(event.keys):
            raise Malformed("an event is not as its list describes it")
        for kind, key in zip(kinds, event.keys, strict=False):
            for field, value in key.ListFields():
                if field.name != "type":
                    setattr(key, field.name, self._aliases.of(kind, value))
