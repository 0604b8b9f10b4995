"""Expands files, folders and globs into one list of replays."""

import glob
import os
import sqlite3
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from runtime._core.input.archives import ARCHIVE_SUFFIXES
from runtime._tools.batch.tasks import Failure, ReplayFile

PathName = str | os.PathLike[str]
Paths = PathName | Iterable[PathName]

SUFFIXES = (".dem", *ARCHIVE_SUFFIXES)
_BROADCAST_MARKS = ("sync", "sync.json")
_FRAGMENTS = ("start", "full", "delta")


class Inputs:
    """The replays that `paths` name, each once and sorted. The list is on disk, to save memory."""

    def __init__(self, paths: Paths) -> None:
        self.unusable: list[Failure] = []
        self._list = sqlite3.connect("")
        self._list.execute("create table replays (path blob primary key) without rowid")
        for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
            found = ((os.fsencode(os.path.realpath(p)),) for p in self._expand(os.fspath(given)))
            self._list.executemany("insert or ignore into replays values (?)", found)

    def close(self) -> None:
        self._list.close()

    def __len__(self) -> int:
        return self._list.execute("select count(*) from replays").fetchone()[0]

    def __iter__(self) -> Iterator[ReplayFile | Failure]:
        for (path,) in self._list.execute("select path from replays order by path"):
            yield _stat_replay(os.fsdecode(path))

    def _expand(self, given: str) -> Iterator[str]:
        path, is_empty = os.path.expanduser(given), True
        exists = os.path.lexists(path)
        for match in [path] if exists else glob.iglob(path, recursive=True):
            for found in self._search(match) if os.path.isdir(match) else [match]:
                is_empty = False
                yield found
        if is_empty:
            reason = f"it holds no {', '.join(SUFFIXES)} file" if exists else "no such file"
            self.unusable.append(Failure(given, reason))

    def _search(self, folder: str) -> Iterator[str]:
        """Yield the replays in a folder, at any depth, and the folder if it is a broadcast."""
        if is_broadcast := _is_broadcast(Path(folder)):
            yield folder
        try:
            with os.scandir(folder) as entries:
                for entry in (entry for entry in entries if not entry.name.startswith(".")):
                    if entry.is_dir(follow_symlinks=False):
                        if not (is_broadcast and entry.name.isdecimal()):  # a fragment's folder
                            yield from self._search(entry.path)
                    elif entry.name.lower().endswith(SUFFIXES):
                        yield entry.path
        except OSError as error:
            self.unusable.append(Failure(folder, f"cannot list it: {error.strerror}"))


def _is_broadcast(folder: Path) -> bool:
    """Other programs write files named sync.json too, so a fragment must lie beside it."""
    has_mark = any(os.path.isfile(folder / mark) for mark in _BROADCAST_MARKS)
    return has_mark and any(
        path.parent.name.isdecimal() and path.name.removesuffix(".bin") in _FRAGMENTS
        for path in folder.glob("*/*")
    )


def _stat_replay(path: str) -> ReplayFile | Failure:
    try:
        facts = [os.stat(path)]
        if stat.S_ISDIR(facts[0].st_mode):
            facts = [part.stat() for part in Path(path).rglob("*") if part.is_file()] or facts
        elif not stat.S_ISREG(facts[0].st_mode):
            return Failure(path, "it is a pipe or a device, and a batch needs files")
    except OSError as error:
        return Failure(path, f"cannot read it: {error.strerror}")
    size, modified = sum(one.st_size for one in facts), max(one.st_mtime_ns for one in facts)
    return ReplayFile(path, size, modified)
