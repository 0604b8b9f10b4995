"""The file header of a replay being written, and the saving of the finished file."""

import os
import shutil
from typing import IO

from grammar.records import FileHeader
from grammar.vocabulary.stream import build
from runtime._support.atomic_files import whole_file

Output = str | os.PathLike[str] | IO[bytes]


class ReplayFile:
    """A replay being written. `file` must be empty and seekable, as the header is written last."""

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
        """Write the header, and leave the file at its start."""
        self._file.seek(0)
        self.write(build(FileHeader, self._offsets))
        self._file.seek(0)


def deliver(finished: IO[bytes], output: Output) -> None:
    if isinstance(output, str | os.PathLike):
        with whole_file(output) as file:
            shutil.copyfileobj(finished, file)
    else:
        shutil.copyfileobj(finished, output)
