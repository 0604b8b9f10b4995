"""Rename types in real recordings, and count how many `demogram doctor` mends.

    python -m benchmarks.renames FOLDER_OR_REPLAY... [--at-once 3 --draws 20] [--without-lengths]

A type's new name is a hash, so it tells the doctor nothing. Fields keep their names, as they do
in a real patch.
"""

import argparse
import hashlib
import random
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grammar.records import SendTablesData
from grammar.vocabulary.stream import build, parse
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.input.source import Source
from runtime._core.records.framing import Record
from runtime._core.records.reader import ReplayReader
from runtime._core.spec.layers import Layers, SpecPaths
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._encoder.builder.file import ReplayFile
from runtime._errors import TruncatedReplayError
from runtime._tools.doctor.examination import examine
from runtime._tools.doctor.findings import Diagnosis, Verdict
from runtime._tools.doctor.overlay import overlay
from runtime._tools.doctor.spec_keys import fields_in, leaf_of
from runtime._tools.doctor.trials import Trial, engine_for, run

_NAME = re.compile(r"(?<![\[\w:])[A-Za-z_][\w:]*")  # not an array's size


class Outcome(StrEnum):
    MENDED = "breaks, mended"
    WRONG = "breaks, decodes to another state"
    MISSED = "breaks, not mended"
    GUESSED = "readable, a guess, same state"
    GUESSED_WRONG = "readable, a guess, other state"
    HARMLESS = "readable, same state, not reported"
    SILENT = "readable, other state, not reported"


class Result(NamedTuple):
    outcome: Outcome
    seconds: float
    """Of CPU time, for the doctor alone."""
    diagnosis: Diagnosis


def new_name(old: str) -> str:
    return "T" + hashlib.sha256(old.encode()).hexdigest()[:8]


def opened(data: bytes, spec: str = "") -> ReplayReader:
    layers = Layers().with_text("the overlay", spec) if spec else Layers()
    return ReplayReader(Source(data), layers)


class Patient:
    """A recording, of which copies are made with other type names."""

    def __init__(self, data: bytes, *, with_lengths: bool = True, specs: SpecPaths = ()) -> None:
        replay_reader = ReplayReader(Source(data), Layers.load(specs))
        self._game_spec, self._with_lengths = replay_reader.game_spec, with_lengths
        self._records: list[Record] = []
        with suppress(TruncatedReplayError):  # which is how the records end
            self._records.extend(replay_reader.records())
        self._stored = [self._rewritten(record, ()) for record in self._records]
        self._original = Trial(replay_reader, {})
        self._classes = self._original.classes
        self._old_layouts = self._layouts(self._original.engine)

    @cached_property
    def types(self) -> list[str]:
        """Those of the classes that it has entities of: bases, elements and containers. What a
        handle points to is no type on the wire."""
        schema, found = self._original.engine.schema, set()
        for _, field in fields_in(map(schema.struct, self._original.classes)):
            names = _NAME.findall(field.declared_type)
            found.update(names[: 2 if names and names[0] in self._vectors else 1])
        return sorted(found)

    @cached_property
    def _vectors(self) -> set[str]:
        return {
            n for n, row in self._game_spec.spec["containers"].items() if row["kind"] == "vector"
        }

    def renamed(self, types: Sequence[str]) -> bytes:
        file = ReplayFile(out := BytesIO())
        for record, stored in zip(self._records, self._stored, strict=True):
            role = self._game_spec.record_roles.get(record.kind)
            if role is RecordRole.SUMMARY:
                file.summary_is_next()
            file.write(self._rewritten(record, types) if role is RecordRole.SEND_TABLES else stored)
        file.finish()
        return out.getvalue()

    def _rewritten(self, record: Record, types: Sequence[str]) -> bytes:
        game_spec, data, is_packed = self._game_spec, record.stored, record.compressed
        role = game_spec.record_roles.get(record.kind)
        is_packet = role in (RecordRole.PACKET, RecordRole.FULL_PACKET)
        if role is not None and (types or (is_packet and not self._with_lengths)):
            outer = game_spec.parse(role, record.payload(game_spec.limits["record_bytes"]))
            if types:
                outer.data = self._with_new_names(outer.data, types)
            else:
                packet = outer.packet if role is RecordRole.FULL_PACKET else outer
                packet.data = self._without_lengths(packet.data)
            data, is_packed = outer.SerializeToString(), False
        tick = game_spec.setting("record", "no_tick") if record.tick < 0 else record.tick
        command = {"number": record.kind, "flag": is_packed}
        return build(game_spec.grammar.record, {"command": command, "tick": tick, "payload": data})

    def _with_new_names(self, data: bytes, types: Sequence[str]) -> bytes:
        """The new text gets a symbol of its own, since a serializer may share the old one."""
        tables = self._game_spec.parse(MessageRole.SERIALIZERS, parse(SendTablesData, data))
        moved = {}
        for symbol in sorted({field.var_type_sym for field in tables.fields}):
            old = tables.symbols[symbol]
            new = _NAME.sub(lambda name: new_name(name[0]) if name[0] in types else name[0], old)
            if new != old:
                moved[symbol] = len(tables.symbols)
                tables.symbols.append(new)
        for field in tables.fields:
            field.var_type_sym = moved.get(field.var_type_sym, field.var_type_sym)
        return build(SendTablesData, tables.SerializeToString())

    def _without_lengths(self, data: bytes) -> bytes:
        layout, role = self._game_spec.grammar.packet, MessageRole.ENTITIES
        messages = parse(layout, data)
        for message in messages:
            if self._game_spec.message_roles.get(message.id) is role:
                entities = self._game_spec.parse(role, message.payload)
                entities.ClearField("serialized_entities")
                message.payload = entities.SerializeToString()
        return build(layout, messages)

    @cached_property
    def _truth(self) -> bytes:
        return history(self._original.engine.replay_reader)

    def _has_the_same_state(self, mended: ReplayReader) -> bool:
        """Where every field has its old shape and codec, there is no need to compare values."""
        run(engine := engine_for(mended, {}), until_tick=-1)
        return self._layouts(engine) == self._old_layouts or history(mended) == self._truth

    def _layouts(self, engine: Engine) -> list[Any]:
        fields = fields_in(map(engine.schema.struct, self._classes))
        nodes = (node for _, field in fields for node in (field.node, leaf_of(field)) if node)
        return [(type(node), repr(node.codec)) for node in nodes]

    def breaks(self, types: Sequence[str]) -> bool:
        return Trial(opened(self.renamed(types)), {}).fault is not None

    def treat(self, types: Sequence[str]) -> Result:
        data, start = self.renamed(types), time.process_time()
        diagnosis = examine(opened(data))
        spec, seconds = overlay(diagnosis, "a replay"), time.process_time() - start
        is_same = diagnosis.has_spec and self._has_the_same_state(opened(data, spec))
        if diagnosis.failure is not None:
            outcome = Outcome.MENDED if is_same else Outcome.WRONG
            outcome = outcome if diagnosis.verdict is Verdict.MENDED else Outcome.MISSED
        elif {finding.name for finding in diagnosis.guesses} >= set(map(new_name, types)):
            outcome = Outcome.GUESSED if is_same else Outcome.GUESSED_WRONG
        else:
            outcome = Outcome.HARMLESS if is_same else Outcome.SILENT
        return Result(outcome, seconds, diagnosis)


def history(replay_reader: ReplayReader) -> bytes:
    """A digest of every value that a create or update writes, and so of the state at each tick."""
    watchlist = Watchlist([Watch(fields=("*",), initial=True, lifecycle=True)])
    digest = hashlib.sha256()
    for batch in engine_for(replay_reader, {}, watchlist).run():
        labels, values = batch.writes["label"], batch.writes["value"].copy()
        codecs = {n: watchlist.labels[n].node.codec for n in np.unique(labels).tolist()}
        for codec in dict.fromkeys(codecs.values()):
            if not codec.is_number:
                rows = np.flatnonzero(np.isin(labels, [n for n in codecs if codecs[n] is codec]))
                taken = batch.values.take(values[rows], codec)
                values[rows] = [
                    hash(v if isinstance(v, str | bytes) else v.tobytes()) for v in taken
                ]
        names = np.zeros(len(watchlist.labels), np.int64)
        for number, codec in codecs.items():
            kind = "whole" if codec.is_integer or codec.kind == "bool" else codec.kind
            names[number] = hash((watchlist.labels[number].name, str(kind)))
        for column in (batch.writes["event"], names[labels], values, batch.events["index"]):
            digest.update(np.ascontiguousarray(column).tobytes())
    return digest.digest()


def _cases(patient: Patient, at_once: int, draws: int, seed: int) -> Iterator[Sequence[str]]:
    """Each type alone, or draws from those that break decoding."""
    if at_once == 1:
        yield from ([name] for name in patient.types)
        return
    breaking = [name for name in patient.types if patient.breaks([name])]
    chance = random.Random(seed)
    yield from (chance.sample(breaking, at_once) for _ in range(draws))


def _summary(title: str, results: Iterable[Result]) -> str:
    results = list(results)
    counts = Counter(result.outcome for result in results)
    times = [result.seconds for result in results if result.diagnosis.failure] or [0.0]
    broken = sum(counts[one] for one in (Outcome.MENDED, Outcome.WRONG, Outcome.MISSED))
    lines = [
        f"{title}: {len(results)} renames, {broken} break decoding, {counts[Outcome.MENDED]} mended"
        f" ({counts[Outcome.MENDED] / max(broken, 1):.1%}), in a median of"
        f" {statistics.median(times):.1f} and at most {max(times):.1f} CPU-seconds",
        *(f"  {counts[outcome]:5} {outcome}" for outcome in Outcome if counts[outcome]),
    ]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").partition("\n")[0])
    parser.add_argument("replays", nargs="+", type=Path, help="replays, or folders of them")
    parser.add_argument("--at-once", type=int, default=1, help="types to rename together")
    parser.add_argument("--draws", type=int, default=10, help="cases a replay, for several at once")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without-lengths", action="store_true", help="strip the entity lengths")
    parser.add_argument("--only-breaking", action="store_true", help="skip what stays readable")
    given, everything = parser.parse_args(), []
    for path in (file for one in given.replays for file in sorted(one.glob("*.dem")) or [one]):
        patient, results = Patient(path.read_bytes(), with_lengths=not given.without_lengths), []
        for types in _cases(patient, given.at_once, given.draws, given.seed):
            if given.only_breaking and not patient.breaks(types):
                continue
            results.append(result := patient.treat(types))
            if result.outcome not in (Outcome.MENDED, Outcome.GUESSED, Outcome.HARMLESS):
                found = [f.answer for f in (*result.diagnosis.rows, *result.diagnosis.guesses)]
                print(f"{path.stem} {'+'.join(types)}: {result.outcome} {found}", flush=True)
        print(_summary(path.stem, results), flush=True)
        everything += results
    print(_summary("all", everything))


if __name__ == "__main__":
    main()
