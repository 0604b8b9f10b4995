"""Where each line stands in the log, and how rows become lines of JSON."""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto

import numpy as np
import polars as pl

_PLACE = ("tick", "phase", "order")
_LINES_AT_ONCE = 20_000
# Players' text cannot match this, since its quotes are escaped.
_ABSENT = r',"\w+":null'


class Phase(IntEnum):
    """The order in which the parser writes the lines of one tick."""

    NEW_ENTITIES = auto()
    MESSAGES = auto()
    COMBAT_LOG = auto()
    CHANGED_WARDS = auto()
    # It writes the rest as the next tick starts, so they go by this tick's clock.
    PAUSES = auto()
    DRAFT = auto()
    ROSTER = auto()
    INTERVALS = auto()
    END = auto()


def placed(
    rows: pl.DataFrame, phase: Phase, *keys: str | pl.Expr, **named: pl.Expr | str
) -> pl.DataFrame:
    """Select the keys of one kind of line, after the columns that place it.

    `rows` has `tick`, `time` on the raw clock, and `type`. It may have `order`, which places a row
    within its phase. Rows that tie keep their order.
    """
    order = pl.col("order") if "order" in rows.columns else pl.lit(0)
    place = pl.col("tick"), pl.lit(phase.value).alias("phase"), order.alias("order")
    numbers = (column.cast(pl.Int64) for column in (*place, pl.col("time")))
    return rows.select(*numbers, "type", *keys, **named)


def of_type(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    return rows.with_columns(type=pl.lit(name))


def as_text(kinds: Sequence[pl.DataFrame], horn: int) -> Iterator[pl.Series]:
    """Merge the frames that `placed` gave, and yield their lines, some thousands at a time."""
    kinds = [rows.sort(_PLACE, maintain_order=True) for rows in kinds if rows.height]
    if not kinds:
        return
    places = (rows.select(*_PLACE, kind=pl.lit(at, pl.UInt8)) for at, rows in enumerate(kinds))
    merged = pl.concat(places).sort(_PLACE, maintain_order=True)["kind"].to_numpy()
    written = np.zeros(len(kinds), np.int64)
    for start in range(0, len(merged), _LINES_AT_ONCE):
        chunk = merged[start : start + _LINES_AT_ONCE]
        counts = np.bincount(chunk, minlength=len(kinds))
        texts = [
            _as_json(kinds[at].slice(written[at], counts[at]), horn) for at in counts.nonzero()[0]
        ]
        written += counts
        yield pl.concat(texts).gather(chunk.argsort(kind="stable").argsort())


def _as_json(rows: pl.DataFrame, horn: int) -> pl.Series:
    keys = [column for column in rows if column.name not in _PLACE and column.count()]
    values = pl.DataFrame(keys).with_columns(pl.col("time") - horn)
    return values.to_struct("line").struct.json_encode().str.replace_all(_ABSENT, "")
