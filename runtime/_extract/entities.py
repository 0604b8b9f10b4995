"""Every entity's name, so that a handle can be followed."""

import polars as pl

from runtime._extract.columns import as_of, own_handle, renamed
from runtime._extract.interface import Context, Extractor, Frames, Queries, Results
from runtime._query.queries import Sample


class Entities(Extractor):
    """A row when each appears or goes, and when an ability's level or an item's charges change."""

    provides = ("entities",)

    def listens(self, context: Context) -> Queries:
        fields = context.spec.match_fields
        watched = [fields.level, fields.charges]
        return {"all": Sample("*", watched, on_change=watched, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        fields = context.spec.match_fields
        frame = renamed(frames["all"], level=fields.level, charges=fields.charges)
        return {"entities": frame.filter(pl.col("op") != "leave").with_columns(own_handle(context))}


def followed(context: Context, frame: pl.DataFrame) -> pl.DataFrame:
    """To rows of `tick` and `handle`, adds the entity that the handle then meant, or else the next
    to have it: a recording may send an entity later than a handle to it."""
    columns = ["index", "serial", "class", "entity_name", "charges"]
    known = context["entities"].filter(pl.col("op") != "delete").select("tick", "handle", *columns)
    handles = frame.select("tick", "handle")
    before, after = (as_of(handles, known, "handle", way) for way in ("backward", "forward"))
    return frame.with_columns(before[name].fill_null(after[name]) for name in columns)
