"""The supply of records to the kernel, a chunk of the file at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grammar.errors import GrammarError
from grammar.replay import Grammar
from grammar.vocabulary.stream import BitReader
from runtime._core.fast.kernel.layout import DATA_PADDING, Role, Task
from runtime._core.fast.machine import Machine
from runtime._core.input.pieces import CHUNK, Reader
from runtime._core.records.framing import Record, count_record, cut_short, final_zeros, read_record
from runtime._errors import data_error

_ROOM_TO_UNPACK = 1 << 17  # a larger packet is rare, and left to the engine
_LONGEST_RECORD_HEAD = 64


def is_timed(records: NDArray[Any]) -> NDArray[np.bool_]:
    """Mark the records whose ticks mean something: the packets after sign-on."""
    return (records["role"] == int(Role.PACKET)) | (records["role"] == int(Role.FULL_PACKET))


class RecordFeed:
    """Fills the kernel's `data` and `records` from a stream.

    `data` holds a chunk of the file, then room to unpack a packet, then what `append` adds.
    """

    def __init__(self, machine: Machine, stream: Reader, grammar: Grammar) -> None:
        self._machine, self._stream, self._grammar = machine, stream, grammar
        self._chunk_offset, self._chunk_size, self._unframed = stream.offset, 0, 0
        self._count, self._most_records = 0, grammar.spec["limits"]["records"]["value"]
        self._read_size = CHUNK // 16  # at first, since a seek needs little
        machine.records.used = machine.m.next_record = 0

    def refill(self) -> None:
        """Replace the kernel's records with the next ones. There is at least one, or an error."""
        offset = self._chunk_offset + self._unframed
        try:
            is_framed = self._frame(offset) or (self._read_directly(offset) and self._frame(offset))
            while not is_framed:
                self._read_more(offset)
                is_framed = self._frame(offset)
            count_record(self._count + 1, self._grammar)
            self._count += self._machine.records.used
            if (excess := self._count - self._most_records) > 0:
                self.keep(self._machine.records.used - excess)
        except GrammarError as error:
            raise data_error(error, offset=offset) from None

    def keep(self, count: int) -> None:
        """Leave the records after the first `count` for the next refill."""
        self._unframed = int(self._machine.records.array["offset"][count]) - self._chunk_offset
        self._count -= self._machine.records.used - count
        self._machine.records.used = count

    def record(self, number: int) -> Record:
        offset, kind, _, compressed, tick, start, size = self._machine.records.array[number].item()
        return Record(offset, kind, bool(compressed), tick, self.bytes_at(start, size))

    def bytes_at(self, start: int, size: int) -> bytes:
        """Return bytes of the kernel's data. `start` and `size` are in bits."""
        data = self._machine.data.array[start // 8 : (start + size + 7) // 8].tobytes()
        if start % 8 == 0:
            return data
        reader = BitReader(data)
        reader.position = start % 8
        return reader.read_bytes(size)

    def append(self, data: bytes) -> tuple[int, int]:
        """Put bytes where the kernel can read them. Returns their start and end in bits."""
        buffer = self._machine.data
        buffer.reserve(buffer.used + len(data) + DATA_PADDING)
        return 8 * buffer.append_bytes(data), 8 * buffer.used

    def _frame(self, offset: int) -> bool:
        m = self._machine.m
        m.subject, m.start, m.end = offset, 8 * self._unframed, 8 * self._chunk_size
        self._machine.call(Task.FRAME)
        self._unframed = m.start // 8
        m.unpack_start, m.unpack_room = self._chunk_size, min(_ROOM_TO_UNPACK, m.record_bytes)
        self._machine.data.used = self._chunk_size + m.unpack_room + DATA_PADDING
        self._machine.data.reserve(self._machine.data.used + DATA_PADDING)
        return self._machine.records.used > 0

    def _read_directly(self, offset: int) -> bool:
        """Read a chunk straight into the kernel's data, if the stream can."""
        data, size = self._machine.data, self._chunk_size - self._unframed
        if size > CHUNK:
            return False
        data.reserve(size + self._read_size)
        data.array[:size] = data.array[self._unframed : self._chunk_size]
        count = self._stream.read_into(data.array[size : size + self._read_size].data)
        self._chunk_offset, self._chunk_size, self._unframed = offset, size + count, 0
        self._read_size = min(2 * self._read_size, CHUNK)
        return count > 0

    def _read_more(self, offset: int) -> None:
        """Read more of the file, after the kernel has found no whole record."""
        rest = self._machine.data.array[self._unframed : self._chunk_size].tobytes()
        found = read_record(BitReader(rest[:_LONGEST_RECORD_HEAD]), self._grammar, offset)
        if isinstance(found, Record) or found <= len(rest):
            found = read_record(BitReader(rest), self._grammar, offset)
        assert isinstance(found, int), "the kernel refused a record that the grammar reads"
        data, self._machine.data.used = self._machine.data, 0
        self.append(rest)
        self.append(self._stream.read(found - len(rest), self._read_size))
        if data.used < found:
            self.append(final_zeros(data.contents.tobytes(), found, self._stream, self._grammar))
        self._chunk_offset, self._chunk_size, self._unframed = offset, data.used, 0
        if data.used < found:
            raise cut_short(offset)
