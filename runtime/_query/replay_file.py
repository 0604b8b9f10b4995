"""A replay's file, remembered so that it can be opened again as it was the first time."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runtime._query.session import Session


class ReplayFile:
    """A path, the file's size and time when it was opened, and the way to open it."""

    def __init__(self, path: str | os.PathLike[str], opener: Callable[[Path], Session]) -> None:
        self.path, self._opener = Path(path).absolute(), opener
        self._stamp = self._stamp_now()

    def has_changed(self) -> bool:
        """Tell whether the file has gone, or has been written to."""
        return self._stamp is None or self._stamp_now() != self._stamp

    def open(self) -> Session:
        """Open it with the specs and the options of the first time."""
        return self._opener(self.path)

    def _stamp_now(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns
