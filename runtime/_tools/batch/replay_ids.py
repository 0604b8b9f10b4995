"""Gives each file its `replay_id`. A file that has moved keeps its id, and so counts once."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable
from typing import Any

from runtime._tools.batch.schemas import valid_text
from runtime._tools.batch.tasks import ReplayFile

REPLAY_ID_LENGTH = 16


class ReplayIds:
    """The ids in a dataset's `records`, the rows of `replays`. It is on disk, to save memory."""

    def __init__(self, records: Iterable[dict[str, Any]]) -> None:
        self._rows = sqlite3.connect("")
        self._rows.executescript(
            "create table replays (id primary key, path, size, sha256);"
            "create index paths on replays (path); create index sizes on replays (size)"
        )
        insert = "insert or ignore into replays values (:replay_id, :path, :size, :sha256)"
        self._rows.executemany(insert, records)

    def close(self) -> None:
        self._rows.close()

    def id_of(self, file: ReplayFile) -> str:
        path = valid_text(file.path)
        if known := self._rows.execute("select id from replays where path = ?", [path]).fetchone():
            return known[0]
        if moved := self._id_before_move(file):
            self._rows.execute("update replays set path = ? where id = ?", [path, moved])
            return moved
        replay_id = _digest(file.path)
        # The id may be taken, by a replay that has since moved away from this path.
        while self._rows.execute("select 1 from replays where id = ?", [replay_id]).fetchone():
            replay_id = _digest(replay_id)
        return replay_id

    def _id_before_move(self, file: ReplayFile) -> str | None:
        alike = "select sha256, id, path from replays where size = ? and sha256 not null"
        vacated = {
            digest: replay_id
            for digest, replay_id, path in self._rows.execute(alike, [file.size])
            if not os.path.exists(path) or os.path.realpath(path) == file.path
        }
        return vacated.get(sha256_of(file.path)) if vacated else None


def sha256_of(path: str) -> str | None:
    """Hash a file. A broadcast's folder, or a file that cannot be read, gives None."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:REPLAY_ID_LENGTH]
