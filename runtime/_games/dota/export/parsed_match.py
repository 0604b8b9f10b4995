"""The match that `parse()` gives: the model, and the ways out of it."""

import json
import os
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import polars as pl

from runtime._core.spec.layers import SpecPaths
from runtime._games.dota.export import tables as _tables
from runtime._games.dota.export.check import differences
from runtime._games.dota.export.collected_tables import FILE_ATTRIBUTE
from runtime._games.dota.export.json_files import json_pieces, read_fields
from runtime._games.dota.export.opendota import opendota_shape
from runtime._games.dota.export.tables import TableNames
from runtime._games.dota.model.match import MatchData
from runtime._games.dota.model.results import Difference
from runtime._model.json_reader import JsonInput
from runtime._model.json_writer import extra_texts
from runtime._model.record_columns import frame_of
from runtime._model.rows import Rows
from runtime._model.version import FORMAT_VERSION, require_readable
from runtime._support.atomic_files import whole_file
from runtime._support.lazy import LazyModule
from runtime._support.public import public

if TYPE_CHECKING:
    from runtime._games.dota.analysis import api
else:
    api = LazyModule("runtime._games.dota.analysis.api")  # so that parsing does not wait for it

_Path = str | os.PathLike[str]


@public("runtime.decode")
class ParsedMatch(MatchData):
    """A whole Dota 2 match, as `parse()` gives it, with methods to export and check it."""

    @overload
    def to_dataframes(
        self, tables: TableNames = None, *, analysis: bool = False, pandas: Literal[False] = False
    ) -> dict[str, pl.DataFrame]: ...
    @overload
    def to_dataframes(
        self, tables: TableNames = None, *, analysis: bool = False, pandas: bool
    ) -> dict[str, Any]: ...
    def to_dataframes(
        self, tables: TableNames = None, *, analysis: bool = False, pandas: bool = False
    ) -> dict[str, Any]:
        """Give the match as flat tables by name: the default ones, or those named.

        `analysis` adds the tables that are made only on request. Columns and types are the same
        for every match. They are Polars frames, unless you ask for `pandas`.
        """
        frames = _tables.frames_of(self, tables, analysis)
        return _tables.as_pandas(frames) if pandas else frames

    def to_parquet(
        self, folder: _Path, tables: TableNames = None, *, analysis: bool = False
    ) -> list[Path]:
        """Write `<table>.parquet` for each table, and give the paths."""
        frames = self.to_dataframes(_tables.with_mark(self, tables), analysis=analysis)
        return _tables.write_parquet(frames, folder)

    def to_csv(
        self, folder: _Path, tables: TableNames = None, *, analysis: bool = False
    ) -> list[Path]:
        """Write `<table>.csv` for each table, and give the paths. A list is written as JSON."""
        frames = self.to_dataframes(_tables.with_mark(self, tables), analysis=analysis)
        return _tables.write_csv(frames, folder)

    @overload
    def to_json(self, path: None = None) -> str: ...
    @overload
    def to_json(self, path: _Path) -> None: ...
    def to_json(self, path: _Path | None = None) -> str | None:
        """Give every field as JSON text, or write that to a file. `load_json` reads it back."""
        if path is None:
            return "".join(piece.decode() for piece in json_pieces(self))
        with whole_file(path) as file:
            file.writelines(json_pieces(self))
        return None

    def to_dict(self) -> dict[str, Any]:
        """Give what `to_json` holds, as plain dictionaries and lists."""
        return json.loads(self.to_json())

    def to_opendota(self) -> dict[str, Any]:
        """Give the match in the shape of OpenDota's parser and API, ready for `json.dump`."""
        return opendota_shape(self)

    @overload
    def to_html(self, path: None = None) -> str: ...
    @overload
    def to_html(self, path: _Path) -> None: ...
    def to_html(self, path: _Path | None = None) -> str | None:
        """Give the report, one page that works offline, as text, or write it to a file."""
        from runtime._games.dota.report.page import page_html

        if path is None:
            return page_html(self)
        with whole_file(path) as file:
            file.write(page_html(self).encode())
        return None

    def _repr_html_(self) -> str:
        """Give the scoreboard, for a notebook to show."""
        from runtime._games.dota.report.rendering import scoreboard_html

        return scoreboard_html(self)

    def analyze(self, *, specs: SpecPaths = ()) -> "api.MatchAnalysis":
        """Work out Roshans, smokes, farming, fight positions, lanes, item timings and wards.

        `specs` are files that change thresholds, beyond those that the match was parsed with.
        """
        return api.analyze(self, specs=specs)

    def check(self, *, estimates: bool = False) -> list[Difference]:
        """List where the match disagrees with itself, or with Valve's results if it has them.

        The list is empty if all agrees. With `estimates`, it also has the figures that may differ
        in a sound match, such as hero damage and the ledger's sum. It is a `ReplayError` if `only`
        left out all that could be compared.
        """
        return [one for one in differences(self) if estimates or not one.is_estimate]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MatchData):
            return NotImplemented
        names = (field.name for field in fields(self))
        return all(_equal(getattr(self, name), getattr(other, name)) for name in names)

    def __getstate__(self) -> dict[str, Any]:
        kept = {name: value for name, value in vars(self).items() if name != FILE_ATTRIBUTE}
        return {"format_version": FORMAT_VERSION, **kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        require_readable(state.pop("format_version", None), "the pickle")
        vars(self).update(vars(MatchData()) | state)


def load_json(source: JsonInput) -> ParsedMatch:
    """Load the match that `to_json()` wrote, from a path, an open file, or the JSON itself."""
    return ParsedMatch(**read_fields(source))


def _equal(one: Any, other: Any) -> bool:
    """Compare two values of a match. `==` is slow on rows, and on two frames gives a third."""
    if isinstance(one, Rows) and isinstance(other, Rows) and one.kind is other.kind:
        is_same = frame_of(one.kind, one).equals(frame_of(one.kind, other))
        return is_same and extra_texts(one).equals(extra_texts(other))
    if isinstance(one, pl.DataFrame | pl.Series) or isinstance(other, pl.DataFrame | pl.Series):
        return type(one) is type(other) and one.equals(other)
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_equal(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and type(one) is type(other):
        return len(one) == len(other) and all(map(_equal, one, other))
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return np.array_equal(one, other)
    return bool(one == other)
