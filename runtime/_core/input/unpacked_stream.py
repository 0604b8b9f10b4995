"""The replay in a source, unpacked if need be, and readable from any offset."""

import io
import logging
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from threading import RLock
from typing import IO, Any
from weakref import WeakSet

from grammar.errors import Malformed, OutOfBits
from grammar.records import MAGIC, FileHeader
from grammar.vocabulary.stream import BitReader
from runtime._core.input.archives import MAGIC_BYTES, archive_kind, is_checked_last, unpacked
from runtime._core.input.pieces import CHUNK, Cut, Damage, Piece, Reader, peeked, size_of, skipped
from runtime._core.input.source import Source
from runtime._core.input.wrong_files import AGAIN, ENOUGH_TO_TELL, kind_of, wrong_file
from runtime._errors import ReplayError, TruncatedReplayError, data_error

_ALWAYS_KEPT = 4 * CHUNK
_log = logging.getLogger("demogram")


class UnpackedStream:
    """A replay's unpacked bytes, from which any number of readers can start.

    An archive's start is kept, and the first pass to go beyond that takes over the unpacking that
    is under way. So opening a replay and decoding it unpack it once.
    """

    def __init__(self, source: Source, limits: Mapping[str, int]) -> None:
        self._source, self.limits = source, dict(limits)
        self.check_deadline = source.deadline.check
        self.archive = archive_kind(peeked(source.pieces(0), MAGIC_BYTES)[0])
        self._lock = RLock()
        self._kept: IO[bytes] = io.BytesIO()
        self._kept_size, self._keeps_all = 0, False
        self._faults: dict[int, Malformed] = {}
        self._onward: Iterator[Piece] | None = None
        """The unpacking that is under way, which has reached the end of what is kept."""
        self._unpackers: WeakSet[Generator[Piece]] = WeakSet()
        try:
            self.header, self.first_record = self._file_header()
        except BaseException:
            self.close()
            raise

    def stream(self, offset: int | None = None) -> Reader:
        """Start a reader at an offset, by default at the first record."""
        offset = self.first_record if offset is None else offset
        file = self._source if self.archive is None else None
        return Reader(self._pieces(offset), offset, is_live=self._source.is_live, file=file)

    def keep_unpacked(self) -> None:
        """From now on, unpack an archive only once, into a temporary file."""
        self._keeps_all = True

    def close(self) -> None:
        self._kept.close()
        for unpacker in list(self._unpackers):
            with suppress(ValueError):  # it is running, in another thread
                unpacker.close()

    def _pieces(self, offset: int) -> Iterator[Piece]:
        if self.archive is None:
            yield from self._source.pieces(offset)
            return
        while True:
            with self._lock:
                self.check_deadline()
                if offset < self._kept_size:
                    piece = self._read_kept(offset)
                else:
                    onward, self._onward = self._onward or self._unpack_from(self._kept_size), None
                    if not self._keeps_all and self._kept_size >= _ALWAYS_KEPT:
                        onward = skipped(onward, offset - self._kept_size)
                        break
                    # An interruption here ends the generator, which is why it is not put back yet.
                    new = next(onward, None)
                    self._onward = onward if new is None or self._keep(new) else None
                    if new is None:
                        return
                    continue
            offset += size_of(piece)
            yield piece
        yield from onward

    def _unpack_from(self, offset: int) -> Iterator[Piece]:
        _log.debug("%s: unpacking its %s archive", self._source.name, self.archive)
        self._unpackers.add(unpacker := unpacked(self._source, self.limits))
        return skipped(unpacker, offset)

    def _read_kept(self, offset: int) -> Piece:
        if offset in self._faults:
            return self._faults[offset]
        end = min((at for at in self._faults if at > offset), default=self._kept_size)
        self._kept.seek(offset)
        return self._kept.read(min(end - offset, CHUNK))

    def _keep(self, piece: Piece) -> bool:
        """Store a piece. Return False if the disk is full: passes then unpack for themselves."""
        if not isinstance(piece, bytes):
            self._faults[self._kept_size], piece = piece, b"\0"
        try:
            if self._kept_size >= _ALWAYS_KEPT and isinstance(self._kept, io.BytesIO):
                from tempfile import TemporaryFile

                start, file = self._kept.getvalue(), TemporaryFile(buffering=0)  # noqa: SIM115
                _write_all(file, start)
                self._kept = file
            self._kept.seek(self._kept_size)
            _write_all(self._kept, piece)
        except OSError as error:
            _log.debug("%s: cannot keep it unpacked: %s", self._source.name, error)
            self._faults.pop(self._kept_size, None)
            self._keeps_all = False
            return False
        self._kept_size += len(piece)
        return True

    def _file_header(self) -> tuple[Any, int]:
        name = self._source.name
        start, pieces = peeked(self._pieces(0), len(MAGIC))
        if not MAGIC.startswith(start[: len(MAGIC)]):
            start, pieces = peeked(pieces, ENOUGH_TO_TELL)
            if not MAGIC.startswith(start.rstrip(b"\0") or b"?"):
                raise self._damage(start, pieces) or wrong_file(self._source, start, self.archive)
            start = start.rstrip(b"\0")
            pieces = iter([start])
        while True:
            try:
                header = FileHeader.parse_stream(reader := BitReader(start[:ENOUGH_TO_TELL]))
                return header, reader.position // 8
            except OutOfBits as error:
                needed = -(-error.needed // 8)
            start, pieces = peeked(pieces, needed)
            if len(start) < needed:
                break
        fault = next((piece for piece in pieces if isinstance(piece, Malformed)), None)
        if fault is not None and not isinstance(fault, Cut):
            raise data_error(fault, offset=len(start))
        if not (start or fault):
            raise wrong_file(self._source, start, self.archive)
        held = f"it holds only the first {len(start)} bytes of a replay"
        cause = held if start else f"its {self.archive} archive ends before anything unpacks"
        raise TruncatedReplayError(f"{name} is cut short: {cause}", offset=len(start), advice=AGAIN)

    def _damage(self, start: bytes, pieces: Iterator[Piece]) -> ReplayError | None:
        """Look for damage to the archive, which may be why its contents look like nothing known."""
        if is_checked_last(self.archive) and kind_of(start) is None:
            for piece in pieces:
                if isinstance(piece, Damage):
                    return data_error(piece, offset=0)
        return None


def _write_all(file: IO[bytes], data: bytes) -> None:
    while data:
        data = data[file.write(data) :]
