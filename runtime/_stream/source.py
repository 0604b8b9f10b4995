"""A replay's bytes, wherever they are, readable from the start any number of times."""

import io
import os
import time
from collections.abc import Callable, Iterator
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import IO, Any

from runtime._errors import NotAReplayError
from runtime._stream.deadline import Deadline

Input = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]

POLL_SECONDS = 0.05
_SPOOL_IN_MEMORY = 8 << 20
_PIPE_CHUNK = 1 << 20


class Source:
    """What cannot seek, such as a pipe, is kept in a temporary file as it is read."""

    def __init__(self, given: Input, patience: float = 0, deadline: Deadline | None = None) -> None:
        """With `patience`, a file only ends once it has not grown for so many seconds."""
        self.patience, self.deadline = patience, deadline or Deadline()
        self.position = 0
        """Where the latest read ended."""
        self.size: int | None = None
        """None for a pipe, and for a file that is still growing."""
        self.is_unpacked = False
        """Whether it is an archive's contents, so that reading it can find the archive damaged."""
        self._lock = Lock()
        self._owned: list[IO[bytes]] = []
        self._pull: Callable[[int], bytes] | None = None
        self._origin = 0
        if isinstance(given, str | os.PathLike):
            self.name = os.fspath(given)
            file = self._opened(self.name)
        elif isinstance(given, bytes | bytearray | memoryview):
            self.name, file = "the data", io.BytesIO(given)
        elif isinstance(given, io.TextIOBase) or not hasattr(given, "read"):
            raise TypeError(f"a replay is a path, bytes or a binary file, not {given!r}")
        else:
            self.name, file = str(getattr(given, "name", "the input")), given
        if getattr(file, "seekable", bool)():
            self._file, self._origin = file, file.tell()
            if not patience and isinstance(getattr(file, "raw", file), io.FileIO | io.BytesIO):
                self.size = file.seek(0, os.SEEK_END) - self._origin
        else:
            self._pull = getattr(file, "read1", file.read)
            self._file = SpooledTemporaryFile(_SPOOL_IN_MEMORY)  # noqa: SIM115
            self._owned.append(self._file)
        self.is_live = bool(patience or self._pull)
        """Whether a read can have to wait, so that results should be passed on before it."""

    def _opened(self, path: str) -> IO[bytes]:
        try:
            self._owned.append(open(path, "rb", buffering=0))  # noqa: SIM115
        except OSError as error:
            raise NotAReplayError(f"cannot read {path}: {error.strerror}") from None
        return self._owned[-1]

    def read_at(self, position: int, count: int) -> bytes:
        """Up to `count` bytes, and none only at the end."""
        self.deadline.check()
        given_up_at = time.monotonic() + self.patience
        while not (data := self._read_now(position, count)) and time.monotonic() < given_up_at:
            time.sleep(POLL_SECONDS)
            self.deadline.check()
        self.position = position + len(data)
        if not data:
            self.patience = 0  # so that a later pass does not wait all over again
        return data

    def _read_now(self, position: int, count: int) -> bytes:
        with self._lock:
            try:
                while self._pull and self._file.seek(0, os.SEEK_END) <= position:
                    if not self._file.write(self._pull(_PIPE_CHUNK)):
                        self._pull = None
                self._file.seek(self._origin + position)
                return self._file.read(count)
            except OSError as error:
                raise NotAReplayError(
                    f"cannot read {self.name}: {error}", offset=position
                ) from None

    def close(self) -> None:
        for file in self._owned:
            file.close()


class Cursor(io.RawIOBase):
    """A position of its own in a source, so that several passes do not disturb each other."""

    def __init__(self, source: Source, position: int = 0) -> None:
        self._source, self._position = source, position

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        data = self._source.read_at(self._position, size)
        self._position += len(data)
        return data

    def readinto(self, buffer: Any, /) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Pieces(io.RawIOBase):
    """Bytes that are made as they are read, as a file for a `Source`."""

    def __init__(self, pieces: Iterator[bytes], name: str) -> None:
        self._pieces, self.name = filter(None, pieces), name
        self._failure: Exception | None = None

    def read(self, size: int = -1, /) -> bytes:
        """A whole piece, whatever the size. A failure stands for every pass that comes to it."""
        if self._failure is None:
            try:
                return next(self._pieces, b"")
            except Exception as error:
                self._failure = error
        raise self._failure
