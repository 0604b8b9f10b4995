"""Every entity's name, so that a handle can be followed."""

import numpy as np
import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import own_handle, renamed
from runtime._query.frames.arrays import filled, latest_rows, positions
from runtime._query.queries import Sample

_FOLLOWED = ("index", "serial", "class", "entity_name", "charges")


class Entities(Extractor):
    """Lists the entities with their names.

    `entities` has a row when each appears or goes, and when an ability's level or an item's charges
    change. `known_entities` is what `followed` needs of that.
    """

    provides = ("entities", "known_entities")
    _long_answers = ("all",)

    def listens(self, context: Context) -> Queries:
        fields = context.spec.match_fields
        watched = [fields.level, fields.charges]
        return {"all": Sample("*", watched, on_change=watched, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        fields = context.spec.match_fields
        frame = renamed(frames["all"], level=fields.level, charges=fields.charges)
        frame = frame.with_columns(own_handle(context)).filter(frame["op"] != "leave")
        known = frame["tick", "handle", *_FOLLOWED].filter(frame["op"] != "delete").rechunk()
        return {"entities": frame, "known_entities": known}


def followed(context: Context, frame: pl.DataFrame) -> pl.DataFrame:
    """Add to rows of `tick` and `handle` the entity that the handle then meant.

    Failing that, it is the next to have the handle: a recording may send an entity later than a
    handle to it.
    """
    known, handles, ticks = (
        context["known_entities"],
        filled(frame["handle"], -1),
        frame["tick"].to_numpy(),
    )
    every_handle = known["handle"].to_numpy()
    rows = np.flatnonzero(np.isin(every_handle, handles))  # few of them, as a rule
    known_handles, since = every_handle[rows], known["tick"].to_numpy()[rows]
    before = np.append(rows, -1)[latest_rows(handles, ticks, known_handles, since)]
    # The next row is the latest if time runs backwards.
    after = np.append(rows[::-1], -1)[
        latest_rows(handles, -ticks, known_handles[::-1], -since[::-1])
    ]
    places = positions(before), positions(after)
    pairs = ((known[name][places[0]], known[name][places[1]]) for name in _FOLLOWED)
    return frame.with_columns(pl.coalesce(*pair) for pair in pairs)
