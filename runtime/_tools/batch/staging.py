"""Parses one replay in a worker, and writes its tables to a scratch folder."""

import json
import secrets
import shutil
import traceback
import warnings
from pathlib import Path
from typing import Any

import polars as pl

from runtime import __version__
from runtime._errors import ReplayError, ReplayWarning
from runtime._games.dota.export.parsed_match import ParsedMatch
from runtime._model import json_extras
from runtime._query.session import session_of
from runtime._replay import Replay
from runtime._support.warn import warn
from runtime._tools.batch.job import REPLAYS, Job, extras_table
from runtime._tools.batch.replay_ids import sha256_of
from runtime._tools.batch.schemas import valid_text, write_table
from runtime._tools.batch.table_fields import fields_for
from runtime._tools.batch.tasks import Failure, ReplayFile, StagedTables

Tables = dict[str, pl.DataFrame]

_RECORD = {
    "path": pl.String(),
    "game": pl.String(),
    "build": pl.Int64(),
    "is_partial": pl.Boolean(),
    "parse_error": pl.String(),
    "warnings": pl.List(pl.String()),
    "tables": pl.List(pl.String()),
    "sha256": pl.String(),
    "size": pl.Int64(),
    "modified_ns": pl.Int64(),
    "settings": pl.String(),
    "demogram_version": pl.String(),
}


def stage_replay(job: Job, file: ReplayFile, run_folder: Path) -> StagedTables | Failure:
    """Parse a replay and write its tables. Raises `OSError` only if they cannot be written."""
    try:
        tables = _tables(job, file)
    except ReplayError as error:
        return Failure(file.path, str(error))
    except BaseException as error:  # Polars' panics and sys.exit() are no `Exception`
        return Failure(file.path, f"{type(error).__name__}: {error}", traceback.format_exc())
    # A new name for each attempt: a worker that was given up for dead may still be writing.
    folder = run_folder / secrets.token_hex(8)
    folder.mkdir()
    for name, frame in tables.items():
        try:
            write_table(frame, folder / name)
        except pl.exceptions.PolarsError as error:
            shutil.rmtree(folder)
            return Failure(file.path, f"Parquet cannot hold {name}: {error}")
    schemas = {name: str(frame.schema) for name, frame in tables.items()}
    return StagedTables(folder, schemas, tables[REPLAYS]["parse_error"].item())


def _tables(job: Job, file: ReplayFile) -> Tables:
    options: dict[str, Any] = {"specs": job.layers, "engine": job.engine, "resume": job.resume}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ReplayWarning)
        with Replay(file.path, partial=True, **options) as replay:
            match_id, tables = _read(job, replay)
            error, game, build = (
                replay.error,
                session_of(replay).reader.game,
                session_of(replay).reader.build,
            )
    record = {
        "path": valid_text(file.path),
        "game": valid_text(game),
        "build": build,
        "is_partial": error is not None,
        "parse_error": error and valid_text(str(error)),
        "warnings": list(dict.fromkeys(valid_text(str(one.message)) for one in caught)),
        "tables": sorted(tables),
        "sha256": sha256_of(file.path),
        "size": file.size,
        "modified_ns": file.modified_ns,
        "settings": job.settings(game, build, error is not None),
        "demogram_version": __version__,
    }
    tables[REPLAYS] = pl.DataFrame([record], _RECORD)
    labels = {
        "match_id": pl.Series([match_id], dtype=pl.UInt64),
        "replay_id": pl.Series([file.replay_id]),
    }
    return {name: _with_ids(frame, labels) for name, frame in tables.items()}


def _read(job: Job, replay: Replay) -> tuple[int | None, Tables]:
    """Give the match's id and its tables. A job with only queries works for any game."""
    session = session_of(replay)
    session.reader.keep_unpacked()
    answers = replay.query(*job.queries.values()) if job.queries else []
    tables = dict(zip(job.queries, answers, strict=True))
    if not (job.tables or job.extractors or session.game.has_match):
        return replay.header.match_id, tables
    match = session.parse(job.extractors, fields_for(job.tables))
    for name, frame in match.to_dataframes(job.tables).items():
        tables[name] = frame.drop("match_id")
    for name, result in match.extras.items():
        if (own := _as_table(match, name, result)) is not None:
            tables[extras_table(name)] = own
    return match.match_id, tables


def _as_table(match: ParsedMatch, name: str, result: object) -> pl.DataFrame | None:
    """Turn an extractor's result into a table. Anything but a frame becomes one row of JSON."""
    if isinstance(result, pl.DataFrame):
        (frame,) = match.to_dataframes(f"extras_{name}").values()
        return frame if "match_id" in result.columns else frame.drop("match_id")
    if result is None:
        return None
    try:
        return pl.DataFrame({"value": [json.dumps(json_extras.written({name: result})[name])]})
    except TypeError as error:
        warn(f"{error}. It is left out.")
        return None


def _with_ids(frame: pl.DataFrame, labels: dict[str, pl.Series]) -> pl.DataFrame:
    first = [value.new_from_index(0, len(frame)).alias(name) for name, value in labels.items()]
    own = [column.alias(f"{column.name}_") if column.name in labels else column for column in frame]
    return pl.DataFrame([*first, *own])
