"""String-table entries, and the history that lets a key reuse the start of an earlier one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from construct import Construct, If, Struct, this

from grammar import snappy
from grammar.errors import Malformed
from grammar.text import from_text
from grammar.vocabulary.codec import plain
from grammar.vocabulary.composites import Blob, String
from grammar.vocabulary.field_codecs import Codecs
from grammar.vocabulary.integers import Constant
from grammar.vocabulary.structures import Flag, Never


class TableFormat(NamedTuple):
    """What svc_CreateStringTable says of a table's values."""

    fixed_size: bool = False
    size_bits: int = 0
    flags: int = 0
    varint_lengths: bool = False


def may_pack(codecs: Codecs, table: TableFormat) -> bool:
    packed_flag = codecs.spec["table_entry"]["packed_flag"]["value"]
    return not table.fixed_size and bool(table.flags & packed_flag)


def table_entry(codecs: Codecs, table: TableFormat) -> Construct:
    """Return the layout of one entry. A create or update message lists them by rising index."""
    if table.fixed_size:
        data = Blob(Constant(table.size_bits), unit=1)
    else:
        data = Blob(
            codecs.integer("table_entry", "length" if table.varint_lengths else "old_length")
        )
    key = Struct(
        "from_history" / Flag,
        "slot" / If(this.from_history, codecs.integer("table_entry", "history_slot")),
        "shared" / If(this.from_history, codecs.integer("table_entry", "shared_length")),
        "suffix" / String(),
    )
    value = Struct(
        "packed" / (Flag if may_pack(codecs, table) else Never),  # snappy
        "data" / data,
    )
    return Struct(
        "gap" / codecs.integer("table_entry", "gap"),  # from the index before, at first from -1
        "has_key" / Flag,
        "key" / If(this.has_key, key),
        "has_value" / Flag,
        "value" / If(this.has_value, value),
    )


class SentKey(NamedTuple):
    slot: int | None
    shared: int
    suffix: bytes


class Entry(NamedTuple):
    """An entry at its absolute index, with its key and value as they were sent."""

    position: int
    key: SentKey | None
    data: bytes | None
    packed: bool


def located(parsed: Iterable[Any]) -> Iterator[Entry]:
    """Turn one message's parsed entries into `Entry`s, with absolute indices."""
    index = -1
    for entry in parsed:
        index += plain(entry.gap)
        key, value = entry.key, entry.value
        sent = key and SentKey(
            plain(key.slot), plain(key.shared) or 0, from_text(plain(key.suffix))
        )
        yield Entry(index, sent, value and plain(value.data), bool(value and value.packed))


class KeyHistory:
    """The keys of one message's latest entries, slot 0 the oldest. Every entry joins it."""

    def __init__(self, codecs: Codecs) -> None:
        self._codecs = codecs
        self.keys: deque[bytes] = deque(maxlen=codecs.spec["table_entry"]["history_size"]["value"])

    def expand(self, key: SentKey) -> bytes:
        if key.slot is None:
            return key.suffix
        if not 0 <= key.slot < len(self.keys):
            raise Malformed("a string-table key refers to a key that was not sent")
        return self.keys[key.slot][: max(key.shared, 0)] + key.suffix

    @cached_property
    def _reach(self) -> tuple[int, int]:
        """The number of slots, and of bytes in one, that an entry can refer to."""
        parts = ("history_slot", "shared_length")
        last_slot, most = (self._codecs.integer("table_entry", part).bounds[1] for part in parts)
        return last_slot + 1, most

    def shorten(self, key: bytes) -> dict[str, Any]:
        """Return the `key` member of an entry, sharing the longest prefix that the history has."""
        slots, most = self._reach
        slot, shared, longest = None, 2, min(most, len(key))  # 2 bytes are not worth it
        for position, earlier in enumerate(islice(self.keys, slots)):
            while shared < longest and earlier.startswith(key[: shared + 1]):
                slot, shared = position, shared + 1
        if slot is None:
            return {"from_history": False, "slot": None, "shared": None, "suffix": key}
        return {"from_history": True, "slot": slot, "shared": shared, "suffix": key[shared:]}


def to_entries(
    codecs: Codecs,
    table: TableFormat,
    rows: Iterable[tuple[int, bytes | None, bytes | None]],
    known_key: Callable[[int], bytes | None] = lambda _: None,
) -> Iterator[dict[str, Any]]:
    """Yield the values that `table_entry` builds from, for (index, key, value) rows in order.

    `known_key` gives the key that the reader already has at an index: that one joins the history.
    """
    history, packable, previous = KeyHistory(codecs), may_pack(codecs, table), -1
    for index, key, data in rows:
        value = None
        if data is not None:
            packed = snappy.pack(data) if packable else data
            value = {"packed": len(packed) < len(data), "data": min(data, packed, key=len)}
        yield {
            "gap": index - previous,
            "has_key": key is not None,
            "key": None if key is None else history.shorten(key),
            "has_value": value is not None,
            "value": value,
        }
        known = known_key(index)
        history.keys.append((key or b"") if known is None else known)
        previous = index
