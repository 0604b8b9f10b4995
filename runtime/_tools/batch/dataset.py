"""The folder that a batch fills. The driver alone changes what readers see there."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from runtime._model.version import FORMAT_VERSION
from runtime._support.atomic_files import whole_file
from runtime._tools.batch import schemas
from runtime._tools.batch.job import REPLAYS, Job
from runtime._tools.batch.publisher import SUFFIX, Publisher
from runtime._tools.batch.replay_ids import REPLAY_ID_LENGTH
from runtime._tools.batch.tasks import BatchError, Failure, StagedTables

FAILURES = "failures.jsonl"
MANIFEST = "dataset.json"
_OWN_FILES = "[0-9a-f]" * REPLAY_ID_LENGTH + SUFFIX
_BEING_DELETED = "being deleted"
_NAMES_SHOWN = 4


@contextmanager
def opened_dataset(folder: Path, job: Job, overwrite: bool) -> Iterator["Dataset"]:
    """Lock the dataset in `folder`, or make it, and check that it holds the tables of `job`."""
    if folder.exists() and not folder.is_dir():
        raise BatchError(f"{folder} is a file, and a dataset needs a folder")
    (private := folder / ".demogram").mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(private / "lock").acquire(timeout=0)
    except Timeout:
        raise BatchError(f"another batch is writing to {folder}") from None
    with lock:
        known = read_manifest(folder / MANIFEST)
        dataset = Dataset(folder, private)
        dataset.clean_up()
        try:
            dataset.begin(known, job, overwrite)
            yield dataset
        finally:
            dataset.clean_up()


class Dataset:
    """A folder of tables, each a folder with one Parquet file for each replay."""

    def __init__(self, folder: Path, private: Path) -> None:
        self._folder, self._runs = folder, private / "runs"
        self.run_folder = self._runs / secrets.token_hex(8)
        self._publisher = Publisher(folder, private)
        self._schemas: dict[str, pl.Schema] = {}
        self._schema_texts: dict[str, str] = {}
        """Each table's schema as workers print it. Staged files with that text need no check."""

    def clean_up(self) -> None:
        """Finish any change that was cut short, and delete the scratch folders."""
        self._publisher.finish()
        for scratch in (self._runs, self._publisher.blanks):
            shutil.rmtree(scratch, ignore_errors=True)

    def begin(self, known: dict[str, str], job: Job, overwrite: bool) -> None:
        """Start a run. `known` is the manifest: each table that is there, with its origin."""
        contents = job.contents()
        self.run_folder.mkdir(parents=True)
        self._publisher.blanks.mkdir(exist_ok=True)
        for name in contents.keys() - known.keys():
            if (taken := self._folder / name).exists() and (
                taken.is_file() or any(taken.iterdir())
            ):
                raise BatchError(f"{taken} is in the way: it is no table of a dataset")
        is_empty = not any(any(self._files(table)) for table in known)
        if overwrite or is_empty or _BEING_DELETED in known.values():
            self._clear(known)
            self._write_manifest(contents)
        elif known != contents:
            unchanged = {table: contents[table] for table, _ in known.items() & job.old_origins()}
            if difference := _difference(known | unchanged, contents):
                raise BatchError(
                    f"{self._folder} was made with other tables: this run {difference}. Ask for "
                    "the same, give another folder, or start anew with --overwrite (overwrite=True)"
                )
            self._write_manifest(contents)
        (self._folder / FAILURES).unlink(missing_ok=True)
        for table in contents:
            if (first := next(self._files(table), None)) is not None:
                with reporting_damage(first):
                    self._set_schema(table, schemas.read_schema(first))

    def records(self) -> Iterator[dict[str, Any]]:
        """Yield the rows of the table `replays`."""
        return filter(None, map(_record_in, self._files(REPLAYS)))

    def record(self, replay_id: str) -> dict[str, Any] | None:
        """Give a replay's row of `replays`, or None if any of its files is missing."""
        record = _record_in(self._path(REPLAYS, replay_id))
        if record and all(self._path(table, replay_id).exists() for table in record["tables"]):
            return record
        return None

    def set_path(self, replay_id: str, path: str) -> None:
        target, staged = self._path(REPLAYS, replay_id), self.run_folder / "moved"
        schemas.write_table(schemas.read_table(target).with_columns(path=pl.lit(path)), staged)
        staged.replace(target)

    def log_failure(self, failure: Failure) -> None:
        with (self._folder / FAILURES).open("a") as file:
            print(json.dumps({"format_version": FORMAT_VERSION, **asdict(failure)}), file=file)

    def add(self, replay_id: str, staged: StagedTables) -> None:
        """Add a replay, in place of any earlier rows. A `SchemaConflict` changes no row."""
        try:
            self._fit(staged)
        except schemas.SchemaConflict:
            shutil.rmtree(staged.folder)
            raise
        for name in self._schemas.keys() - staged.schemas.keys():
            shutil.copy(self._publisher.blanks / name, staged.folder / name)
        self._publisher.replay(replay_id, staged.folder)

    def _fit(self, staged: StagedTables) -> None:
        """Give the staged tables and the dataset's the same schemas."""
        unusual = [
            name for name, text in staged.schemas.items() if self._schema_texts.get(name) != text
        ]
        own = {name: schemas.read_schema(staged.folder / name) for name in unusual}
        wider = {n: schemas.merge_schemas(n, self._schemas.get(n, s), s) for n, s in own.items()}
        for name, schema in wider.items():
            if schema != self._schemas.get(name):
                self._widen(name, schema)
            if schema == own[name]:
                self._schema_texts[name] = staged.schemas[name]
            else:
                schemas.conform(staged.folder / name, schema, staged.folder / name)

    def _widen(self, table: str, schema: pl.Schema) -> None:
        if table in self._schemas:
            shutil.rmtree(staged := self.run_folder / "wider", ignore_errors=True)
            staged.mkdir()
            for path in self._files(table):
                with reporting_damage(path):
                    schemas.conform(path, schema, staged / path.name)
            self._publisher.table(table, staged)
        self._set_schema(table, schema)

    def _set_schema(self, table: str, schema: pl.Schema) -> None:
        self._schemas[table] = schema
        self._schema_texts.pop(table, None)
        schemas.write_table(pl.DataFrame(schema=schema), self._publisher.blanks / table)

    def _clear(self, tables: dict[str, str]) -> None:
        """Delete all the tables. If this is cut short, the next run finishes it."""
        self._write_manifest(dict.fromkeys(tables, _BEING_DELETED))
        for table in tables:
            for path in self._files(table):
                path.unlink()
            with suppress(OSError):
                (self._folder / table).rmdir()

    def _write_manifest(self, tables: dict[str, str]) -> None:
        manifest = {"format_version": FORMAT_VERSION, "tables": tables}
        with whole_file(self._folder / MANIFEST) as file:
            file.write(json.dumps(manifest, indent=2).encode() + b"\n")

    def _path(self, table: str, replay_id: str) -> Path:
        return self._folder / table / (replay_id + SUFFIX)

    def _files(self, table: str) -> Iterator[Path]:
        """Yield a table's files. `glob` would list the whole folder before the first."""
        if (self._folder / table).is_dir():
            with os.scandir(self._folder / table) as entries:
                yield from (Path(one.path) for one in entries if fnmatch(one.name, _OWN_FILES))


def _record_in(path: Path) -> dict[str, Any] | None:
    with suppress(FileNotFoundError, pl.exceptions.PolarsError):
        return schemas.read_table(path).row(0, named=True)
    return None


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise BatchError(f"{path} is damaged: delete it, and run again ({error})") from None


def read_manifest(path: Path) -> dict[str, str]:
    try:
        manifest = json.loads(path.read_bytes())
        if (version := manifest["format_version"]) != FORMAT_VERSION:
            raise BatchError(
                f"{path.parent} is a dataset of format {version}, and this demogram writes format "
                f"{FORMAT_VERSION}: give another folder"
            )
        if all(re.fullmatch(r"[A-Za-z][\w%.~-]*", name) for name in manifest["tables"]):
            return dict(manifest["tables"])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        pass
    raise BatchError(f"{path} is not what demogram wrote: give another folder")


def _difference(old: dict[str, str], new: dict[str, str]) -> str:
    kinds = {
        "adds": [name for name in new if name not in old],
        "leaves out": [name for name in old if name not in new],
        "has other code for": [name for name in new if old.get(name, new[name]) != new[name]],
    }
    return " and ".join(f"{kind} {_first_names(names)}" for kind, names in kinds.items() if names)


def _first_names(names: list[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" ({rest} more)" if rest > 0 else "")
