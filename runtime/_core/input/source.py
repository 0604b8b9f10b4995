"""A replay's bytes, wherever they are, readable from the start any number of times."""

import io
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Lock
from typing import IO

from grammar.errors import OverLimit
from runtime._core.input.pieces import CHUNK
from runtime._errors import NotAReplayError
from runtime._support.deadline import Deadline

Input = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]

POLL_SECONDS = 0.05
_SPOOL_IN_MEMORY = 8 << 20
_FIRST_READ = CHUNK // 16
# A `Path` makes one slash of the two. A drive's name has only one letter.
_URL = re.compile(r"(?i)\s*[a-z][a-z0-9+.-]+:[/\\]")
_URL_ADVICE = (
    "Download it first and give its path, or use `demogram fetch` with the match id; "
    "in Python you can also pass an open response, such as that of `urllib.request.urlopen`."
)
_ADVICE: dict[type[Exception], str] = {
    FileNotFoundError: "Check the path.",
    NotADirectoryError: "Check the path.",
    PermissionError: "Make it readable, or open a copy.",
    IsADirectoryError: "Name a replay in it.",
}


class Source:
    """The bytes of a path, a buffer or a file object, readable at any position.

    What cannot seek, such as a pipe, is kept in a temporary file as it is read.
    """

    def __init__(
        self, given: Input, follow_seconds: float = 0, deadline: Deadline | None = None
    ) -> None:
        """With `follow_seconds`, a file only ends once it has not grown for so many seconds."""
        self.follow_seconds, self.deadline = follow_seconds, deadline or Deadline()
        self.position = self.farthest = 0
        """Where the latest read ended, and the farthest. Any thread may look, to show progress."""
        self.size: int | None = None
        """The size in bytes, or None for a pipe and for a file that is still growing."""
        self._lock, self._is_closed = Lock(), False
        self._pipe: io.FileIO | None = None
        self._owned: list[IO[bytes]] = []
        self._pull: Callable[[int], bytes] | None = None
        self.origin = 0
        """Where a file object stood when it was passed in. Positions count from there."""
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
            self._file, self.origin = file, file.tell()
            if not follow_seconds and isinstance(
                getattr(file, "raw", file), io.FileIO | io.BytesIO
            ):
                self.size = file.seek(0, os.SEEK_END) - self.origin
        else:
            from tempfile import SpooledTemporaryFile

            self._pull = getattr(file, "read1", file.read)
            if isinstance(raw := getattr(file, "raw", file), io.FileIO) and os.name == "posix":
                self._pipe = raw
            self._file = SpooledTemporaryFile(_SPOOL_IN_MEMORY)  # noqa: SIM115
            self._owned.append(self._file)
        self.is_stream = self._pull is not None
        self.is_live = bool(follow_seconds or self._pull)
        """Whether a read can have to wait, so that results should be passed on before it."""

    def _opened(self, path: str) -> IO[bytes]:
        try:
            self._owned.append(open(path, "rb", buffering=0))  # noqa: SIM115
        except (OSError, ValueError) as error:
            if _URL.match(path):
                raise NotAReplayError(f"{path} is a URL, not a file", advice=_URL_ADVICE) from None
            cause = getattr(error, "strerror", error)
            advice = _ADVICE.get(type(error), "Check the path, and the disk that it is on.")
            raise NotAReplayError(f"cannot read {path}: {cause}", advice=advice) from None
        return self._owned[-1]

    def pieces(self, position: int, end: int | None = None) -> Iterator[bytes]:
        """Yield the bytes from a position, in small pieces at first: a seek needs little."""
        size = _FIRST_READ
        while end is None or position < end:
            if not (data := self.read_at(position, min(size, end - position if end else size))):
                return
            position, size = position + len(data), min(2 * size, CHUNK)
            yield data

    def whole_size(self, limit: int) -> int:
        """Return the size in bytes. For a pipe, that means waiting for its end."""
        for _ in self.pieces(self.farthest) if self.size is None else ():
            OverLimit.check(self.farthest, limit, "unpacked_bytes", "the input has {} bytes")
        return self.farthest if self.size is None else self.size

    def read_at(self, position: int, count: int) -> bytes:
        """Read up to `count` bytes. The result is empty only at the end."""
        self.deadline.check()
        given_up_at = time.monotonic() + self.follow_seconds
        while not (data := self._read_now(position, count)) and time.monotonic() < given_up_at:
            time.sleep(POLL_SECONDS)
            self.deadline.check()
        self.position = position + len(data)
        if data:
            self.farthest = max(self.farthest, position + len(data))
        else:
            self.follow_seconds = 0  # so that a later pass does not wait all over again
        return data

    def read_into(self, position: int, target: memoryview) -> int:
        """Read straight into memory, if this is a finished file. Return the count, or else 0."""
        self.deadline.check()
        with self._lock, suppress(OSError):  # `read_at` reports that
            if self.size is None or self._is_closed or not hasattr(self._file, "readinto"):
                return 0
            self._file.seek(self.origin + position)
            self.position = position + (count := int(self._file.readinto(target)))
            self.farthest = max(self.farthest, self.position if count else 0)
            return count
        return 0

    def _read_now(self, position: int, count: int) -> bytes:
        with self._lock:
            if self._is_closed:
                raise ValueError("the replay is closed")
            try:
                while self._pull and self._file.seek(0, os.SEEK_END) <= position:
                    self._wait_for_pipe()
                    if not self._file.write(self._pull(CHUNK)):
                        self._pull = None
                self._file.seek(self.origin + position)
                return self._file.read(count)
            except OSError as error:
                raise NotAReplayError(
                    f"cannot read {self.name}: {error}", offset=position
                ) from None

    def _wait_for_pipe(self) -> None:
        """Wait until the pipe has data, in steps, so that the timeout and Ctrl-C still work.

        Once Polars is loaded, a signal no longer ends a blocked read.
        """
        if self._pipe is not None:
            import select

            (waiting := select.poll()).register(self._pipe, select.POLLIN)
            while not waiting.poll(1000 * POLL_SECONDS):
                self.deadline.check()

    def close(self) -> None:
        self._is_closed = True
        for file in self._owned:
            file.close()


class Pieces(io.RawIOBase):
    """Bytes that are made as they are read, as a file for a `Source`."""

    def __init__(self, pieces: Iterator[bytes], name: str) -> None:
        self._pieces, self.name = filter(None, pieces), name
        self._failure: Exception | None = None

    def read(self, size: int = -1, /) -> bytes:
        """Return the next piece, whatever the size. A failure is raised again for every pass."""
        if self._failure is None:
            try:
                return next(self._pieces, b"")
            except Exception as error:
                self._failure = error
        raise self._failure
