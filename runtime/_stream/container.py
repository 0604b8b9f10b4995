"""Archives around a replay, told apart by content: Valve serves zstd under the name .dem.bz2."""

import bz2
from collections.abc import Callable
from typing import Any

import zstandard

from grammar.errors import Malformed, OutOfBits
from grammar.records import MAGIC, FileHeader
from grammar.stream import BitReader
from runtime._errors import NotAReplayError, ReplayDataError, TruncatedReplayError
from runtime._stream.source import Cursor, Source

Read = Callable[[int], bytes]
CHUNK = 1 << 20


def _bzip2(cursor: Any) -> Read:
    return bz2.BZ2File(cursor).read1


def _zstd(cursor: Any) -> Read:
    return zstandard.ZstdDecompressor().stream_reader(cursor, read_across_frames=True).read1


_ARCHIVES = {b"BZh": ("bzip2", _bzip2), b"\x28\xb5\x2f\xfd": ("zstd", _zstd)}
_SOURCE_1 = (b"PBUFDEM\0", b"HL2DEMO\0")


class Stream:
    """One pass over the unpacked replay. It starts behind the file header."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._read: Read = Cursor(source).read
        self.archive: str | None = None
        self._damage: Malformed | None = None
        self.offset = 0
        start = self.read(len(MAGIC), len(MAGIC))
        self._read, self.offset = Cursor(source).read, 0
        for magic, (name, unpacker) in _ARCHIVES.items():
            if start.startswith(magic):
                self.archive, self._read = name, unpacker(Cursor(source))
        self.has_checksum = self.archive is not None or source.is_unpacked
        self.header = self._file_header()

    def read(self, at_least: int, at_most: int = CHUNK) -> bytes:
        """Fewer than `at_least` bytes only at the end. A damaged archive is `Malformed`."""
        pieces, size = [], 0
        while size < at_least:
            if self._damage:
                raise self._damage
            try:
                piece = self._read(max(at_least, at_most) - size)
            except EOFError:
                break
            except (OSError, zstandard.ZstdError) as error:
                self._damage = Malformed(f"the {self.archive} archive is damaged: {error}")
                continue
            if not piece:
                break
            pieces.append(piece)
            size += len(piece)
        self.offset += size
        return b"".join(pieces)

    def read_to_the_end(self) -> None:
        while self.read(1):
            pass

    def skip_to(self, offset: int) -> None:
        if self.archive is None:
            self._read, self.offset = Cursor(self._source, offset).read, offset
        while self.offset < offset and self.read(1, min(CHUNK, offset - self.offset)):
            pass

    def _file_header(self) -> Any:
        name, data, needed = self._source.name, b"", len(MAGIC)
        while True:
            try:
                data += self.read(needed - len(data), 0)
                if self.archive and not MAGIC.startswith(data[: len(MAGIC)]):
                    self.read(CHUNK)  # as far as the first block's checksum
            except Malformed as error:
                raise ReplayDataError(str(error), offset=0) from None
            if not MAGIC.startswith(data[: len(MAGIC)]) or not (data or self.archive):
                raise NotAReplayError(f"{name} is not a Source 2 replay: {_looks(data)}", offset=0)
            if len(data) < needed:
                raise TruncatedReplayError(f"{name} is cut short in its header", offset=len(data))
            try:
                return FileHeader.parse_stream(BitReader(data))
            except OutOfBits as error:
                needed = -(-error.needed // 8)


def _looks(start: bytes) -> str:
    if not start:
        return "it is empty"
    if start in _SOURCE_1:
        return "it is a Source 1 replay"
    return f"it starts with {start!r}, and not with {MAGIC!r}"
