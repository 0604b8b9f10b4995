"""An edit: changes to named rows and fields, which hold for the whole replay."""

import itertools
from collections.abc import Callable
from operator import methodcaller
from typing import Any, NamedTuple, Self

from runtime._core.engine.watchlist import Watch
from runtime._encoder.builder.tables import EditableTable, Text, Which
from runtime._errors import ReplayError
from runtime._support.public import public

_numbers = itertools.count(1)


@public("runtime.encode")
class EditError(ReplayError):
    """An edit cannot be read, names what the replay lacks, or conflicts with another."""


class FieldSetting(NamedTuple):
    watch: Watch
    value: Any


@public("runtime.encode")
class Edit:
    """Rows are named as they stand at the end of the replay or clip, whatever other edits do.

    `name` is for error messages. Each method returns the edit, so that calls can be chained.
    """

    def __init__(self, name: str | None = None) -> None:
        self.name = name or f"edit {next(_numbers)}"
        self._table_steps: list[tuple[str, Callable[[EditableTable], object]]] = []
        self._fields: list[FieldSetting] = []

    def __repr__(self) -> str:
        return f"<Edit {self.name!r}>"

    def __getstate__(self) -> dict[str, Any]:
        """Plain values, so that a pickle names no private class."""
        fields = [(*one.watch.classes, *one.watch.fields, one.value) for one in self._fields]
        return vars(self) | {"_fields": [], "set_fields": fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = state.pop("set_fields", ())
        vars(self).update(state)
        for setting in fields:
            self.set_field(*setting)

    def change_table(self, table: str, change: Callable[[EditableTable], object]) -> Self:
        """Call `change` with this edit's own copy of a table, which it can read and change."""
        self._table_steps.append((table, change))
        return self

    def add_row(self, table: str, key: Text, value: Text = b"") -> Self:
        """Add a row after the table's own rows."""
        return self.change_table(table, methodcaller("add", key, value))

    def replace_row(
        self, table: str, which: Which, value: Text | None = None, *, key: Text | None = None
    ) -> Self:
        """Give the row of this index or key another value, another key, or both."""
        return self.change_table(table, methodcaller("replace", which, value, key=key))

    def remove_row(self, table: str, which: Which) -> Self:
        """Empty a row's key and value. The format cannot remove a row."""
        return self.change_table(table, methodcaller("remove", which))

    def set_field(self, classes: str, field: str, value: Any) -> Self:
        """Wherever the replay sends this field, send `value`. Both names are globs."""
        self._fields.append(FieldSetting(Watch((classes,), (field,)), value))
        return self
