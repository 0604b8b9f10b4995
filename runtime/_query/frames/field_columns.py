"""The columns that a sample has for the fields that were asked for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from grammar.vocabulary.codec import Kind
from runtime._core.engine.engine import Engine
from runtime._core.schema.naming import Naming
from runtime._core.state.tables import key_in
from runtime._query.frames.arrays import distinct, masked, positions
from runtime._query.frames.wide_frames import Column, ColumnNames, Wide
from runtime._support.globs import any_of


def field_columns(
    wide: Wide, globs: Sequence[str], naming: Naming, names: ColumnNames
) -> Iterator[pl.Series]:
    """Make a column of each field that matches and has a value, under the name that matched."""
    for axis, parts in naming.axes.items():
        if axis in globs and axis not in wide.columns and wide.has(*parts).any():
            yield masked(names.of(axis, Kind.FLOAT), *wide.axis(axis))
    matches = any_of(globs, and_inside=True).match
    pieces: dict[str, list[Column]] = defaultdict(list)
    for name, columns in wide.columns.items():
        asked = next(filter(matches, naming.field_spellings(name)), None)
        for column in columns if asked else ():
            pieces[names.of(asked or name, column.codec.kind)].append(column)
    for name, columns in pieces.items():
        yield wide.series(columns).alias(name)


def entity_names(wide: Wide, engine: Engine) -> pl.Series:
    """Make the column `entity_name`. The watch must have the field that indexes the names."""
    naming = engine.naming
    indices, places = distinct(wide.ids(naming.name_index))
    table = engine.table(naming.entity_names) if indices.max(initial=-1) >= 0 else None
    keys = [key_in(table, index) for index in indices.tolist()]
    names = [None if key is None else str(key) for key in keys]
    return pl.Series("entity_name", names, pl.String)[positions(places)]
