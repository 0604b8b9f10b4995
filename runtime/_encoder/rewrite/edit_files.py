"""Edits as TOML files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from grammar.errors import BadLayout, suggestion
from runtime._core.spec.toml_files import expect, read_document
from runtime._encoder.rewrite.edits import Edit, EditError

FORMAT = 1
_ROW = {"table": str, "key": str, "index": int}
_VALUE = {"value": str, "value_hex": str}
_KEYS: Mapping[str, Mapping[str, type]] = {
    "add": {"table": str, "key": str, **_VALUE},
    "replace": {**_ROW, "new_key": str, **_VALUE},
    "remove": _ROW,
    "set": {"class": str, "field": str, "value": object, "value_hex": str},
}


def load_edit(path: str | os.PathLike[str]) -> Edit:
    edit = Edit(os.fspath(path))
    try:
        document = read_document(Path(path).read_bytes(), FORMAT)
        for action, entries in document.items():
            if action not in _KEYS:
                known = ", ".join(f"[[{name}]]" for name in _KEYS)
                raise BadLayout(f"{action!r} is none of {known}.{suggestion(action, _KEYS)}")
            for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
                try:
                    _add(edit, action, entry)
                except BadLayout as error:
                    raise BadLayout(f"[[{action}]] number {number}: {error}") from None
    except OSError as error:
        raise EditError(f"cannot read the edit {edit.name}: {error.strerror}") from None
    except BadLayout as error:
        raise EditError(f"{edit.name}: {error}") from None
    if not (edit._table_steps or edit._fields):
        raise EditError(f"{edit.name}: it holds no edit")
    return edit


def _add(edit: Edit, action: str, entry: Any) -> None:
    keys = _KEYS[action]
    expect("it", entry, dict)
    for key, given in entry.items():
        if key not in keys:
            raise BadLayout(f"it cannot have the key {key!r}.{suggestion(key, keys)}")
        expect(key, given, keys[key])
    value = _value(entry)
    if action == "set":
        _one_of(entry, "value", "value_hex")
        edit.set_field(_one_of(entry, "class"), _one_of(entry, "field"), value)
    elif action == "add":
        edit.add_row(_one_of(entry, "table"), _one_of(entry, "key"), value or b"")
    elif action == "remove":
        edit.remove_row(_one_of(entry, "table"), _one_of(entry, "key", "index"))
    elif value is None and "new_key" not in entry:
        raise BadLayout("it needs value, value_hex or new_key")
    else:
        table, which = _one_of(entry, "table"), _one_of(entry, "key", "index")
        edit.replace_row(table, which, value, key=entry.get("new_key"))


def _one_of(entry: Mapping[str, Any], *keys: str) -> Any:
    if len(given := [entry[key] for key in keys if key in entry]) != 1:
        raise BadLayout(f"it needs {' or '.join(keys)}{', but not both' if given else ''}")
    return given[0]


def _value(entry: Mapping[str, Any]) -> Any:
    if "value_hex" not in entry:
        return entry.get("value")
    try:
        return bytes.fromhex(_one_of(entry, "value", "value_hex"))
    except BadLayout:
        raise
    except ValueError:
        raise BadLayout("value_hex must be pairs of hex digits") from None
