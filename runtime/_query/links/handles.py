"""Fields that follow a handle, such as `m_pWeaponServices.m_hActiveWeapon/m_iClip1`."""

from collections.abc import Iterator, Sequence
from functools import cache

import polars as pl

from grammar.vocabulary.codec import Kind
from runtime._query.frames.batch_frames import VALUE_TYPES
from runtime._query.frames.wide_frames import ColumnNames
from runtime._query.links.carriers import Carriers
from runtime._query.links.history import Columns, Histories, Moments, first_handles
from runtime._query.names import Names
from runtime._query.queries import FOLLOW
from runtime._support.globs import any_of

_ANY_CLASS = ("*",)
_OF_ANY_ENTITY = {
    "index": Kind.INT,
    "serial": Kind.INT,
    "class": Kind.STRING,
    "entity_name": Kind.STRING,
}


class FollowedFields:
    """Makes the columns of a sample's fields that go through one handle or more."""

    def __init__(self, histories: Histories, paths: Sequence[str]) -> None:
        self._naming = histories.naming
        self._paths = [path.split(FOLLOW) for path in paths]
        self.handles = [path[0] for path in self._paths]
        """The fields that the sampled entities must report."""
        self._carriers = Carriers.if_needed(histories, _ANY_CLASS, [p[-1] for p in self._paths])
        self._hops = []
        for depth in range(1, max(map(len, self._paths), default=0)):
            fields = [path[depth] for path in self._paths if depth < len(path)]
            if self._carriers and not self._naming.axes.keys().isdisjoint(fields):
                fields.append(self._carriers.parent)
            self._hops.append(histories.add(_ANY_CLASS, fields))

    def columns(self, own: Columns, moments: Moments, names: ColumnNames) -> Iterator[pl.Series]:
        """Follow the handles among the rows' `own` columns. A column with no value is left out."""

        @cache
        def target(*steps: str) -> Columns:
            if not steps:
                return own
            source = target(*steps[:-1])
            handles = first_handles(self._naming, source, steps[-1:], len(moments.values))
            found = self._hops[len(steps) - 1].by_handle(handles, moments)
            found |= self._carriers.placed(found, moments) if self._carriers else {}
            return {name: column for name, column in found.items() if column.count()}

        reached: list[tuple[str, ...]] = []
        for path in self._paths:
            routes: list[tuple[str, ...]] = [()]
            for glob in path:
                routes = [(*r, name) for r in routes for name in _matching(glob, target(*r))]
            reached += routes
        for route in dict.fromkeys(reached):
            column = target(*route[:-1])[route[-1]]
            kind = next(kind for kind, dtype in VALUE_TYPES.items() if column.dtype == dtype)
            yield column.alias(names.of(FOLLOW.join(map(_field_name, route)), kind))
        target.cache_clear()


def followed_kind(
    names: Names, classes: Sequence[str], path: str, *, missing_ok: bool
) -> Kind | None:
    """Check each step of a path. Return the kind of its last field, if it names just one."""
    *handles, last = path.split(FOLLOW)
    is_one = True
    for glob in handles:
        is_one &= bool(names.kinds(classes, [glob], missing_ok=missing_ok))
        if not missing_ok:
            names.require_handle(classes, glob)
        classes = _ANY_CLASS
    kind = _OF_ANY_ENTITY.get(last) or names.kinds(classes, [last], missing_ok=missing_ok).get(last)
    return kind if is_one else None


def _matching(glob: str, columns: Columns) -> list[str]:
    matches = any_of([glob], and_inside=True).match
    return [
        name
        for name in columns
        if (name == glob if name in _OF_ANY_ENTITY else matches(_field_name(name)))
    ]


def _field_name(column: str) -> str:
    """Drop the kind that a name's second column has, as in `m_flMana (int)`."""
    return column.partition(" (")[0]
