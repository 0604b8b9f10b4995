"""A replay file in the making, and its way to where the user wants it."""

import os
import shutil
from typing import IO

from grammar.records import FileHeader
from grammar.vocabulary.stream import build
from runtime._support.atomic_files import whole_file

Output = str | os.PathLike[str] | IO[bytes]


class ReplayFile:
    """`file` must be empty and seekable: the header points to records that come last."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets = {"summary_offset": 0, "spawn_groups_offset": 0}
        self.write = file.write
        self.write(build(FileHeader, self._offsets))

    def summary_is_next(self) -> None:
        self._offsets["summary_offset"] = self._file.tell()

    def spawn_groups_are_next(self) -> None:
        self._offsets["spawn_groups_offset"] = self._file.tell()

    def finish(self) -> None:
        """Leaves the file at its start, ready to be read."""
        self._file.seek(0)
        self.write(build(FileHeader, self._offsets))
        self._file.seek(0)


def deliver(finished: IO[bytes], output: Output) -> None:
    if isinstance(output, str | os.PathLike):
        with whole_file(output) as file:
            shutil.copyfileobj(finished, file)
    else:
        shutil.copyfileobj(finished, output)
