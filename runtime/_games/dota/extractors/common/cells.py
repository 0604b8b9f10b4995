"""OpenDota's coordinates: the map's cells, in 32-bit floats, rounded half up."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from runtime._games.dota.extractors.base import Context


def cells(context: Context, world: ArrayLike) -> NDArray[np.float64]:
    grid = context.spec.world
    exact = (np.asarray(world, np.float64) + grid.half_size) / grid.cell_width
    return exact.astype(np.float32).astype(np.float64)


def to_tenths(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.floor(values * 10 + 0.5) / 10


def with_cells(context: Context, intervals: pl.DataFrame) -> pl.DataFrame:
    """Add `x` and `y` in whole cells. From the horn on, OpenDota rounds twice."""
    twice, columns = intervals["in_play"].to_numpy(), []
    for axis in "xy":
        exact = cells(context, intervals[axis].to_numpy())
        whole = np.floor(np.where(twice, to_tenths(exact), exact) + 0.5)
        columns.append(pl.Series(axis, whole).cast(pl.Int64, strict=False))
    return intervals.with_columns(columns)


def heat_map(places: Iterable[tuple[int, int]]) -> dict[str, dict[str, int]]:
    """Count cells by x and then by y. A mapping gives each cell's count."""
    counts: dict[str, dict[str, int]] = {}
    for (x, y), count in sorted(Counter(places).items()):
        counts.setdefault(str(x), {})[str(y)] = count
    return counts
