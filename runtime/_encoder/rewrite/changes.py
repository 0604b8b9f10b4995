"""What one pass over a replay changes."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch
from runtime._core.schema.nodes import Struct
from runtime._core.schema.reach import structs_in


class Changes:
    """The base class of a rewrite's changes, which changes nothing.

    Results must not depend on the tick. That keeps baselines, deltas and full packets in agreement.
    """

    reencodes = False
    """Whether to build everything anew from its decoded values, changed or not."""
    restates_creates = False
    """Whether each create states all its entity's fields, and so relies on no earlier one."""
    watches: Sequence[Watch] = ()
    """The entity fields that `field` may change."""
    tables: Collection[str] = ()
    """The string tables that `row` and `added_rows` may change."""

    def prepare(self, first_pass: Engine) -> None:
        """Prepare before any writing, with an engine that has been through the whole replay."""

    def finish(self) -> None:
        """Finish after all writing, while the output can still be refused."""

    def field(self, class_name: str, name: str, value: Any) -> Any:
        return value

    def row(self, table: str, index: int, key: bytes, value: bytes) -> tuple[bytes, bytes]:
        return key, value

    def added_rows(self, table: str) -> tuple[int, Sequence[tuple[bytes, bytes]]]:
        """Return the index of the first row to add to a table, and the keys and values."""
        return 0, ()

    def may_change_message(self, kind: int) -> bool:
        return False

    def changes_message(self, kind: int, payload: bytes) -> bool:
        """Return whether to change a message of a kind that `may_change_message` allows."""
        return True

    def message(self, kind: int, payload: bytes) -> bytes | None:
        """Return a message's new payload, or None to drop it."""
        return payload

    def may_change_record(self, kind: int) -> bool:
        return False

    def record(self, kind: int, payload: bytes) -> bytes | None:
        """Return a record's new payload, or None to drop it."""
        return payload


def may_hold(struct: Struct, watches: Sequence[Watch]) -> bool:
    """Return False only if no field of this class can match, whatever its vectors' lengths."""
    globs = [g for watch in watches if watch.class_pattern.match(struct.name) for g in watch.fields]
    names = " ".join(name for inner in structs_in(struct) for name in inner.names)
    words = (re.split(r"[.*?]|\[.*\]", glob) for glob in globs)
    return any(all(word in names or word.isdecimal() for word in needed) for needed in words)
