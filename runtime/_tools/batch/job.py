"""The job of a batch: what is made of each replay."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote

from runtime import __version__
from runtime._core.spec.layers import Layers
from runtime._core.spec.rows import meaning
from runtime._core.spec.spec_files import game_files
from runtime._games.dota.export.tables import TABLES, TableNames, chosen_tables, on_request
from runtime._games.dota.extractors.base import Extractor
from runtime._games.dota.extractors.built_in import BUILT_IN
from runtime._games.dota.parse import checked_extractor
from runtime._model.plan import Plan
from runtime._query.engines import EngineName, engine_name
from runtime._query.queries import Query
from runtime._tools.batch.fingerprint import fingerprint, old_fingerprint, source_fingerprint
from runtime._tools.batch.pickling import pickle_job, uninstalled_modules

REPLAYS = "replays"
"""The table that every dataset has, with a row for each replay in it."""


def extras_table(result: str) -> str:
    return f"extras_{quote(result, safe='')}"


@dataclass(frozen=True)
class Job:
    """The tables to make, and the settings to decode with. Workers get it as a pickle."""

    tables: list[str]
    """The names of the built-in tables."""
    extractors: list[Extractor]
    queries: dict[str, Query]
    layers: Layers
    engine: EngineName
    resume: bool

    @classmethod
    def checked(
        cls,
        tables: TableNames = None,
        extractors: Iterable[Extractor | type[Extractor]] = (),
        queries: Mapping[str, Query] | None = None,
        layers: Layers | None = None,
        engine: str = "fast",
        resume: bool = False,
        analysis: bool = False,
    ) -> "Job":
        """Make a job from a user's arguments. A mistake is reported now, not for each replay."""
        layers, queries = layers or Layers(), queries or {}
        own = [*map(checked_extractor, extractors)]
        Plan(BUILT_IN, (), own)
        for game in game_files():
            _overlay_digests(layers, game, None)  # fails if the overlays disagree
        known = [REPLAYS, *(extras_table(name) for x in own for name in x.provides)]
        if not isinstance(queries, Mapping):
            raise TypeError("queries must be a dict, with a table's name for each query")
        for name, query in queries.items():
            _check_query(name, query, [*TABLES, *known])
            known.append(name)
        wanted = chosen_tables(tables, analysis, known)
        # A query may have the name of a table on request, and then stands in its place.
        built_in = [name for name in TABLES if name in wanted]
        if requested := {*wanted} - {*TABLES, *known}:
            built_in += [name for name in on_request() if name in requested]
        return cls(built_in, own, dict(queries), layers, engine_name(engine), resume)

    def contents(self) -> dict[str, str]:
        """Give each table's origin, which a dataset stores to notice a change."""
        contents = dict.fromkeys([REPLAYS, *self.tables], "built in")
        for extractor in self.extractors:
            contents |= dict.fromkeys(map(extras_table, extractor.provides), _origin(extractor))
        return contents | {name: f"query {fingerprint(q)}" for name, q in self.queries.items()}

    def old_origins(self) -> set[tuple[str, str]]:
        """Give the extractors' tables, each with the origin that demogram 0.1.0 stored for it."""
        return {
            (extras_table(name), f"extractor {old_fingerprint(extractor)}")
            for extractor in self.extractors
            for name in extractor.provides
        }

    def settings(self, game: str, build: int | None, is_partial: bool) -> str:
        """Digest the settings that decide one replay's rows, so that a change has it parsed again.

        Overlays for other builds do not count. The limits, `resume` and the version count only for
        a partial replay, of which they might let more be read.
        """
        rows, limits = _overlay_digests(self.layers, game, build)
        return fingerprint([rows, limits, self.resume, __version__]) if is_partial else rows

    def packed(self, for_other_machines: bool) -> bytes:
        """Pickle the job for the workers."""
        return pickle_job(self, uninstalled_modules(self.extractors) if for_other_machines else ())


def _origin(extractor: Extractor) -> str:
    return f"extractor source {source_fingerprint(extractor)}"


def _check_query(name: str, query: object, taken: list[str]) -> None:
    if not isinstance(query, Query):
        raise TypeError(f"queries[{name!r}] is not a query such as decode.Changes(...)")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,99}", name):
        raise ValueError(f"{name!r} cannot name a table: use a letter, then letters, digits and _")
    if name.lower() in map(str.lower, taken):
        raise ValueError(f"there is a table {name!r} already: give the query another name")


@lru_cache(maxsize=256)
def _overlay_digests(layers: Layers, game: str, build: int | None) -> tuple[str, str]:
    """Give two digests of the rows that overlays change: all but the limits, and the limits."""
    merged = layers.merged(game, build)
    origins = {file.origin for file in merged.own_files}
    changed = {}
    for section in merged.touched:
        rows = {**merged.removed(section), **merged[section]}.items()
        if own := [(name, meaning(row)) for name, row in rows if row.origin in origins]:
            changed[section] = own
    limits = changed.pop("limits", None)
    return fingerprint(changed), fingerprint(limits)
