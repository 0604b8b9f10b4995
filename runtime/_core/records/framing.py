"""Reading a replay's outer records with the grammar."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from grammar import snappy
from grammar.errors import GrammarError, Malformed, OutOfBits, OverLimit
from grammar.replay import Grammar
from grammar.vocabulary.stream import BitReader
from runtime._core.input.pieces import Reader
from runtime._core.spec.sections import RecordRole
from runtime._errors import ReplayDataError, ReplayError, TruncatedReplayError, data_error

_READ_AHEAD = 1 << 16


class Record(NamedTuple):
    offset: int
    kind: int
    compressed: bool
    tick: int
    stored: bytes
    """The payload as it is in the file."""

    def payload(self, limit: int) -> bytes:
        return snappy.unpack(self.stored, limit) if self.compressed else self.stored


def cut_short(offset: int) -> ReplayError:
    return TruncatedReplayError("the replay is cut short", offset=offset)


def count_record(number: int, grammar: Grammar) -> None:
    limit = grammar.spec["limits"]["records"]["value"]
    OverLimit.check(number, limit, "records", "there are {} records or more")


def damaged(cause: str, offset: int | None) -> ReplayError:
    error = ReplayDataError(f"the replay is damaged: {cause}", offset=offset)
    error._is_damage = True
    return error


def false_stop(offset: int) -> ReplayError:
    return damaged("zeros or stray bytes stand where a record should be", offset)


def read_record(reader: BitReader, grammar: Grammar, offset: int) -> Record | int:
    """Return the record at the reader's position, or the bytes that it needs at least."""
    start, limit = reader.position, grammar.spec["limits"]["record_bytes"]["value"]
    try:
        parsed = grammar.record.parse_stream(reader)
        end = reader.position
    except OutOfBits as error:
        parsed, end = None, error.needed
    OverLimit.check(
        size := -((start - end) // 8), limit, "record_bytes", "a record claims {} bytes"
    )
    if parsed is None:
        return size
    if end % 8:
        raise Malformed("a record does not end on a whole byte")
    tick = -1 if parsed.tick == grammar.spec["record"]["no_tick"]["value"] else parsed.tick
    return Record(offset, parsed.command.number, parsed.command.flag, tick, parsed.payload)


def final_zeros(start: bytes, needed: int, stream: Reader, grammar: Grammar) -> bytes:
    """Return the zeros that complete a record, from the tail of zeros after the data.

    `start` is all that the data has of the record. Only a stop record or a summary is completed.
    """
    ends = (RecordRole.STOP, RecordRole.SUMMARY)
    kinds = [row["id"] for row in grammar.spec["records"].values() if row.get("role") in ends]
    found: Record | int = needed
    with suppress(GrammarError):
        while start and isinstance(found, int) and found <= len(start) + stream.zero_tail:
            found = read_record(BitReader(start.ljust(found, b"\0")), grammar, 0)
    if isinstance(found, Record) and found.kind in kinds:
        return stream.zeros(needed - len(start))
    return b""


def read_records(stream: Reader, grammar: Grammar) -> Iterator[Record]:
    """Yield every record from the stream's position.

    Only the caller knows which is the last, so reading past the end of the data is an error.
    """
    offset, data = stream.offset, b""
    reader, count = BitReader(data), 0
    while True:
        start = reader.position // 8
        try:
            found = read_record(reader, grammar, offset)
            if isinstance(found, Record):
                count_record(count := count + 1, grammar)
            else:
                data = data[start:] + stream.read(found - (len(data) - start), _READ_AHEAD)
                data += final_zeros(data, found, stream, grammar) if len(data) < found else b""
        except GrammarError as error:
            raise data_error(error, offset=offset) from None
        if isinstance(found, Record):
            offset += reader.position // 8 - start
            yield found
        elif len(data) < found:
            raise cut_short(offset)
        else:
            reader = BitReader(data)
