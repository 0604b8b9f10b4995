"""Several edits as one set of changes, refused where two of them disagree."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from grammar.errors import suggestion
from grammar.text import from_text, to_text
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch
from runtime._core.schema.naming import Naming
from runtime._encoder.builder.errors import EncodeError
from runtime._encoder.builder.tables import EditableTable, Text, Which
from runtime._encoder.rewrite.changes import Changes
from runtime._encoder.rewrite.edits import Edit, EditError

_Setting = tuple[bytes | None, bytes | None]
"""A row's new key and value. None leaves that as the replay has it, tick by tick."""


class _ChangeTrackingTable(EditableTable):
    settings: dict[int, _Setting]

    def replace(self, which: Which, value: Text | None = None, *, key: Text | None = None) -> None:
        index = self._required(which)
        super().replace(index, value, key=key)
        old_key, old_value = self.settings.get(index, (None, None))
        self.settings[index] = (
            old_key if key is None else from_text(key),
            old_value if value is None else from_text(value),
        )

    def remove(self, which: Which) -> None:
        self.replace(which, b"", key=b"")


class CombinedEdits(Changes):
    def __init__(self, edits: Sequence[Edit], naming: Naming) -> None:
        def widened(watch: Watch) -> Watch:
            return Watch(naming.class_globs(watch.classes), naming.field_globs(watch.fields))

        self._edits = edits
        self._fields = [
            (edit, setting._replace(watch=widened(setting.watch)))
            for edit in edits
            for setting in edit._fields
        ]
        self.watches = [setting.watch for _, setting in self._fields]
        self.tables = {name for edit in edits for name, _ in edit._table_steps}
        self._rows: dict[tuple[str, int, bytes], _Setting] = {}
        self._added: dict[str, list[tuple[bytes, bytes]]] = defaultdict(list)
        self._ends: dict[str, int] = {}
        self._claims: dict[tuple[str, object], tuple[Edit, object]] = {}
        self._unused = set(range(len(self._fields)))
        self._setting_for = cache(self._find_setting)

    def prepare(self, first_pass: Engine) -> None:
        for edit in self._edits:
            for name in dict.fromkeys(name for name, _ in edit._table_steps):
                self._take(edit, name, first_pass)

    def _take(self, edit: Edit, name: str, first_pass: Engine) -> None:
        if (original := first_pass.table(name)) is None:
            near = suggestion(name, [table.name for table in first_pass.tables])
            raise EditError(f"{edit.name}: the replay has no table {name!r}.{near}")
        table = _ChangeTrackingTable._copy_of(first_pass.game_spec, original)
        table.settings, self._ends[name] = {}, table._end
        try:
            for change in (change for where, change in edit._table_steps if where == name):
                change(table)
        except EncodeError as error:
            raise EditError(f"{edit.name}: {error}") from None
        added = sorted(table._changed - original.rows.keys())
        if added != list(range(self._ends[name], self._ends[name] + len(added))):
            raise EditError(f"{edit.name}: an edit adds rows at the end of {name}, not at an index")
        for index in sorted(table._changed):
            key, value = table._rows[index]
            if index in added:
                if not key or (name, key) not in self._claims:
                    self._added[name].append((key, value))
                if key:
                    self._claim(edit, name, key, value, f"the row {to_text(key)!r}")
                continue
            old_key, setting = original.rows[index].key, table.settings[index]
            self._claim(edit, name, index, setting, f"row {index} ({to_text(old_key)!r})")
            if key and key != old_key:
                self._claim(edit, name, key, index, f"the row {to_text(key)!r}")
            self._rows[name, index, old_key] = setting

    def _claim(self, edit: Edit, table: str, row: object, result: object, wording: str) -> None:
        other, other_result = self._claims.setdefault((table, row), (edit, result))
        if other_result != result:
            raise EditError(f"{other.name} and {edit.name} set {wording} of {table} differently")

    def row(self, table: str, index: int, key: bytes, value: bytes) -> tuple[bytes, bytes]:
        new_key, new_value = self._rows.get((table, index, key), (None, None))
        return key if new_key is None else new_key, value if new_value is None else new_value

    def added_rows(self, table: str) -> tuple[int, Sequence[tuple[bytes, bytes]]]:
        return self._ends.get(table, 0), self._added[table]

    def field(self, class_name: str, name: str, value: Any) -> Any:
        found = self._setting_for(class_name, name)
        return found[0] if found else value

    def _find_setting(self, class_name: str, name: str) -> tuple[Any, ...]:
        """Find a field's setting. In one edit the last wins, so a glob can have exceptions."""
        values = {}
        for number, (edit, (watch, value)) in enumerate(self._fields):
            if watch.class_pattern.match(class_name) and watch.field_pattern.match(name):
                self._unused.discard(number)
                values[edit] = tuple(value) if isinstance(value, list) else value
        for first, second in pairwise(values):
            if values[first] != values[second]:
                cause = f"{first.name} and {second.name} set a field differently"
                raise EditError(cause, class_name=class_name, field=name)
        return tuple(values.values())

    def finish(self) -> None:
        for number in sorted(self._unused):
            edit, (watch, _) = self._fields[number]
            raise EditError(
                f"{edit.name}: the replay never sends a field {watch.fields[0]!r} "
                f"of a class {watch.classes[0]!r}"
            )
