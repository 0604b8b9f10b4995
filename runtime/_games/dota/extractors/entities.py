"""Every entity's name, so that a handle can be followed."""

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.columns import as_of, own_handle, renamed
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
        frame = frame.filter(pl.col("op") != "leave").with_columns(own_handle(context))
        known = frame.filter(pl.col("op") != "delete")["tick", "handle", *_FOLLOWED]
        return {"entities": frame, "known_entities": known}


def followed(context: Context, frame: pl.DataFrame) -> pl.DataFrame:
    """Add to rows of `tick` and `handle` the entity that the handle then meant.

    Failing that, it is the next to have the handle: a recording may send an entity later than a
    handle to it.
    """
    known, handles = context["known_entities"], frame["tick", "handle"]
    before, after = (as_of(handles, known, "handle", way) for way in ("backward", "forward"))
    return frame.with_columns(pl.coalesce(before[name], after[name]) for name in _FOLLOWED)
