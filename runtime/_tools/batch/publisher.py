"""Puts a replay's files into all table folders in one atomic step.

A rename changes only one folder. So each table first gets a symbolic link, and all of those lead
through the one link `shown` to what the table had before: the old rows, or a file with none.
Pointing `shown` at the new files switches every table at once. Each file then replaces its link.

Every step can be repeated, so the next run can finish a change that was cut short.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

SUFFIX = ".parquet"


class Publisher:
    """Moves staged files into a dataset. Unfinished changes are kept under `private`."""

    def __init__(self, dataset: Path, private: Path) -> None:
        self._dataset = dataset
        self._replays, self._tables = private / "new-replay", private / "new-table"
        self.blanks = private / "blank"
        """The folder that has, for each table, a file without rows."""

    def replay(self, replay_id: str, staged: Path) -> None:
        """Publish one replay, from a folder that has a file for each table."""
        (change := self._replays / replay_id).mkdir(parents=True)
        staged.rename(change / "new")
        self.finish()

    def table(self, name: str, staged: Path) -> None:
        """Replace one table's files by those in `staged`, which hold the same rows."""
        self._tables.mkdir(exist_ok=True)
        staged.rename(self._tables / name)
        self.finish()

    def finish(self) -> None:
        """Carry out every change that has been begun."""
        for change in _entries(self._tables):
            for file in _entries(change):
                file.replace(self._dataset / change.name / file.name)
            change.rmdir()
        for change in _entries(self._replays):
            files = _entries(change / "new")
            targets = {one.name: self._dataset / one.name / (change.name + SUFFIX) for one in files}
            for target in targets.values():
                target.parent.mkdir(exist_ok=True)
            if targets and self._shown_target(change, targets) not in ("new", None):
                for table, target in targets.items():
                    _link(target, os.path.relpath(change / "shown" / table, target.parent), change)
                _link(change / "shown", "new", change)
            for file in files:
                file.replace(targets[file.name])
            shutil.rmtree(change)

    def _shown_target(self, change: Path, targets: dict[str, Path]) -> str | None:
        """Make the link `shown` if need be, and give its target, or None if links do not work."""
        shown, before = change / "shown", self.blanks
        if not shown.is_symlink():
            if any(target.exists() for target in targets.values()):
                shutil.rmtree(before := change / "old", ignore_errors=True)
                before.mkdir()
                for table, target in targets.items():
                    shutil.copy(target if target.exists() else self.blanks / table, before / table)
            with suppress(OSError):
                shown.symlink_to(os.path.relpath(before, change), target_is_directory=True)
        return os.readlink(shown) if shown.is_symlink() else None


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def _link(path: Path, to: str, scratch: Path) -> None:
    is_folder = path.is_dir()
    try:
        path.symlink_to(to, is_folder)
    except FileExistsError:
        (staged := scratch / "link").unlink(missing_ok=True)
        staged.symlink_to(to, is_folder)
        staged.replace(path)
