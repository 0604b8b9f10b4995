"""OpenDota's coordinates: the map's cells, in 32-bit floats, rounded half up."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from runtime._extract.interface import Context


def cells(context: Context, world: ArrayLike) -> NDArray[np.float64]:
    grid = context.spec.world
    exact = (np.asarray(world, np.float64) + grid.half_size) / grid.cell_width
    return exact.astype(np.float32).astype(np.float64)


def to_tenths(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.floor(values * 10 + 0.5) / 10


def interval_cells(context: Context, intervals: pl.DataFrame) -> list[tuple[int, int]]:
    """From the horn on, OpenDota rounds twice."""
    known = intervals.drop_nulls(["x", "y"])
    exact = cells(context, known.select("x", "y").to_numpy())
    twice = known["in_play"].to_numpy()[:, None]
    whole = np.floor(np.where(twice, to_tenths(exact), exact) + 0.5).astype(np.int64)
    return [(x, y) for x, y in whole.tolist()]


def heat_map(places: Iterable[tuple[int, int]]) -> dict[str, dict[str, int]]:
    counts: dict[str, dict[str, int]] = {}
    for (x, y), count in sorted(Counter(places).items()):
        counts.setdefault(str(x), {})[str(y)] = count
    return counts
