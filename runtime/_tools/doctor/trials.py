"""A trial: one pass of the fast engine over the whole file, with some rows added."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from grammar.errors import GrammarError
from runtime._core.engine.batch import Batch, Op
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.records.reader import ReplayReader
from runtime._core.schema.nodes import Leaf, Node, Struct, inner_structs
from runtime._core.spec.game_spec import game_spec_for, spec_errors
from runtime._errors import ReplayError, ReplayTimeoutError, SpecError, TruncatedReplayError
from runtime._query.engines import EngineName, load_engine
from runtime._tools.doctor.overlay import rows_as_toml
from runtime._tools.doctor.spec_keys import SpecKey, fields_in, leaf_of

_WRITES_A_BATCH = 2000
_MOST_SAMPLES = 200


def engine_for(
    replay_reader: ReplayReader, rows: Mapping[SpecKey, Any], watchlist: Watchlist | None = None
) -> Engine:
    if rows:
        replay_reader = copy(replay_reader)  # which shares an archive's unpacked bytes
        replay_reader.layers = replay_reader.layers.with_text(
            "the doctor's rows", rows_as_toml(rows)
        )
        replay_reader.game_spec = game_spec_for(
            replay_reader.layers, replay_reader.game, replay_reader.build
        )
    with spec_errors():
        return load_engine(EngineName.FAST)(replay_reader, watchlist)


def run(engine: Engine, sampler: "Sampler | None" = None, /, **bounds: int) -> ReplayError | None:
    try:
        for batch in engine.run(**bounds):
            if sampler is not None:
                sampler.take(engine, batch)
    except (SpecError, ReplayTimeoutError):
        raise
    except ReplayError as error:
        return error
    return None


def has_sound_schema(engine: Engine) -> bool:
    with suppress(GrammarError, ReplayError):
        return engine.has_schema and engine.schema is not None and engine.class_count > 0
    return False


class Trial:
    def __init__(
        self,
        replay_reader: ReplayReader,
        rows: Mapping[SpecKey, Any],
        sampler: "Sampler | None" = None,
    ) -> None:
        self.engine = engine_for(replay_reader, rows, sampler.watchlist if sampler else None)
        self.error = run(self.engine, sampler)
        self.is_cut = isinstance(self.error, TruncatedReplayError)
        self.decodes = self.error is None or self.is_cut
        self.wrong_length = self.engine.wrong_length
        """The first block of a wrong length. It refuses no file, but often shows a wrong codec."""
        self.fault = self.wrong_length or (None if self.decodes else self.error)

    @property
    def reach(self) -> tuple[bool, bool, float, int]:
        """How far it got, as a key to compare by.

        A trial that finds no entities has got nowhere, and one that updates none may have read only
        the full packets.
        """
        counts, end = self.engine.counts, math.inf if self.fault is None else self.fault.offset
        return bool(counts.created), bool(counts.updated), end or 0, counts.updated

    @property
    def classes(self) -> list[str]:
        """The classes that it has met entities of."""
        return [struct.name for struct in _roots(self.engine.watchlist)]


def _roots(watchlist: Watchlist) -> list[Struct]:
    labels = watchlist.labels[1:]
    return [label.node for label in labels if not label.name and isinstance(label.node, Struct)]


class Sample(NamedTuple):
    field: str
    """The field, as `Serializer.field`."""
    value: Any
    update_offset: int | None
    """The offset of a record that updates the field to this value, if one was seen."""


@dataclass(frozen=True)
class _ByOwnName(Watch):
    """A watch of fields by their last name. A glob for each would take longer than the pass."""

    names: frozenset[str] = frozenset()
    contains_names: dict[Node, bool] = field(default_factory=dict, compare=False)

    def wants(self, name: str, node: Node) -> bool:
        structs = [node] if isinstance(node, Struct) else inner_structs(node)
        if not structs:
            return name.rstrip("0123456789.").rpartition(".")[2] in self.names
        if node not in self.contains_names:
            names = (one.name.rstrip("0123456789") for _, one in fields_in(structs))
            self.contains_names[node] = not self.names.isdisjoint(names)
        return self.contains_names[node]


class Sampler:
    """Collects distinct values from all over the file, for the fields of each spec key."""

    def __init__(self, users: Mapping[SpecKey, Collection[str]]) -> None:
        self._users = users
        self._names = {name.rpartition(".")[2] for fields in users.values() for name in fields}
        own_names = frozenset(name.rstrip("0123456789") for name in self._names)
        self.watchlist = Watchlist([_ByOwnName(fields=("*",), initial=True, names=own_names)])
        self._found: dict[SpecKey, dict[Any, Sample]] = {spec_key: {} for spec_key in users}
        self._fields: dict[tuple[Node, str], str] = {}
        self._walked = 0
        self._labels: dict[SpecKey, dict[int, str]] = {spec_key: {} for spec_key in users}
        self._labelled = 0

    def samples(self, spec_key: SpecKey) -> list[Sample]:
        found = list(self._found.get(spec_key, {}).values())
        return found[:: -(-len(found) // _MOST_SAMPLES) or 1]

    def take(self, engine: Engine, batch: Batch) -> None:
        self._sort_new_labels()
        for spec_key, labels in self._labels.items():
            writes = batch.writes[np.isin(batch.writes["label"], list(labels))]
            # Keep each number once. Longer values are references, which all differ.
            writes = writes[::-1][np.unique(writes["value"][::-1], return_index=True)[1]]
            writes = writes[:: -(-len(writes) // _WRITES_A_BATCH) or 1]
            for label in np.unique(writes["label"]).tolist():
                own, leaf = writes[writes["label"] == label], self.watchlist.labels[label].node
                assert isinstance(leaf, Leaf)
                values = batch.values.take(np.ascontiguousarray(own["value"]), leaf.codec)
                events = batch.events[["op", "offset"]][own["event"]].tolist()
                for value, (op, offset) in zip(_as_python(values), events, strict=True):
                    sample = Sample(labels[label], value, offset if op == Op.UPDATE else None)
                    if op == Op.UPDATE or repr(value) not in self._found[spec_key]:
                        self._found[spec_key][repr(value)] = sample

    def _sort_new_labels(self) -> None:
        labels = self.watchlist.labels
        if len(labels) == self._labelled:
            return
        roots = _roots(self.watchlist)
        for owner, member in fields_in(roots[self._walked :]):
            if member.name in self._names and (leaf := leaf_of(member)) is not None:
                self._fields[leaf, member.name] = f"{owner.name}.{member.name}"
        for number in range(self._labelled, len(labels)):
            parts = [part for part in labels[number].name.split(".") if not part.isdecimal()]
            with suppress(KeyError, IndexError):
                name = self._fields[labels[number].node, parts[-1]]
                for spec_key, fields in self._users.items():
                    if name in fields:
                        self._labels[spec_key][number] = name
        self._walked, self._labelled = len(roots), len(labels)


def _as_python(values: Any) -> list[Any]:
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    return [tuple(value) if isinstance(value, list) else value for value in listed]
