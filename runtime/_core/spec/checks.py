"""Checks users' rows against all the others, so that a fault shows before a replay is read."""

import ast
from collections.abc import Collection, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from grammar.errors import BadLayout, DoesNotFit, suggestion
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.cost import fewest_bits
from grammar.vocabulary.expressions import FUNCTIONS, PRIMITIVES, evaluate, names_in, syntax
from grammar.vocabulary.field_codecs import Codecs, Parameters
from grammar.vocabulary.integers import require_integer
from grammar.vocabulary.spec import BadRow, Row
from runtime._core.spec.aliases import alias_groups
from runtime._core.spec.merge import Merged, by_number
from runtime._core.spec.rows import holds
from runtime._core.spec.sections import (
    ALIAS_SECTIONS,
    FRAMING,
    PROTO_SECTIONS,
    SECTIONS,
    MessageRole,
    RecordRole,
)
from runtime._core.spec.spec_files import built_in_files, built_in_rows

_VOCABULARY = ("codecs", "constants")
_WITH_EXPRESSIONS = [s for s, shape in SECTIONS.items() if {"wire", "steps"} & {*shape.keys}]
_STRUCTURAL = ("codecs.length", "codecs.pointer", "codecs.polymorphic_pointer")
# Each is part of something that repeats until the bits run out, or as often as the file claims.
_NEVER_EMPTY = (
    *("record.size", "message.size", "broadcast.command"),
    *("entity.command", "entity.deletion_gap", "entity.block_length"),
)
_MOST_SPELLED_OUT = 500_000


def check(spec: Merged, is_settled: bool) -> None:
    """Raise for the first fault in users' rows.

    Until the game and build are known (`is_settled`), only the framing's expressions are checked.
    """
    for section in spec.touched:
        _check_removals(spec, section)
        if SECTIONS[section].closed or SECTIONS[section].fixed:
            _check_settings(spec, section)
        if section in ALIAS_SECTIONS:
            alias_groups(spec[section])
        if section in ("records", "messages"):
            _check_roles(spec, section)
    if "records" in spec.touched or "writing" in spec.touched:
        _check_records(spec)
    if "field_path" in spec.touched:
        by_number(spec["field_path"], "number")
    if is_settled:
        _check_vocabulary(spec)
        if {*spec.touched} & {"entity", "entity_commands", "table_entry"}:
            _check_capacities(spec)
    elif {*spec.touched} & {*FRAMING, *_VOCABULARY}:
        _check_expressions(spec, [row for section in FRAMING for row in spec[section].values()])


def _given(spec: Merged, section: str) -> Iterator[tuple[str, Row]]:
    """Yield users' rows of a section, whichever builds they are for."""
    for file in spec.own_files:
        yield from ((name, row) for name, rows in file.rows(section).items() for row in rows)


def _check_removals(spec: Merged, section: str) -> None:
    removals = [(name, row) for name, row in _given(spec, section) if "remove" in row]
    if removals and section not in PROTO_SECTIONS:
        added = (name for name, row in _given(spec, section) if "remove" not in row)
        known = {*built_in_rows(section), *added}
        for name, row in removals:
            with row.blamed():
                if name not in known:
                    raise BadLayout(f"there is no such row to remove.{suggestion(name, known)}")
                if row.label in (*_STRUCTURAL, "codecs.default"):
                    raise BadLayout("demogram needs this row: it can be replaced, and not removed")


def _check_settings(spec: Merged, section: str) -> None:
    models = built_in_rows(section)
    for name, row in _given(spec, section):
        with row.blamed():
            if name not in models:
                raise BadLayout(f"there is no such row.{suggestion(name, models)}")
            if "value" in row and not _is_like(row["value"], model := models[name][0]["value"]):
                raise BadLayout(
                    f"it must be of the same kind as {model!r}, and {row['value']!r} is not"
                )
    if (own := spec.own(section)) and (missing := models.keys() - spec[section].keys()):
        with next(iter(own.values())).blamed():
            raise BadLayout(f"this game's [{section}] also needs {', '.join(sorted(missing))}")


def _is_like(new: Any, old: Any) -> bool:
    if type(new) is list and type(old) is list:
        return not old or all(_is_like(item, old[0]) for item in new)
    if type(new) is dict and type(old) is dict:
        return not new or all(_is_like(new.get(key), value) for key, value in old.items())
    return type(new) is type(old) or (type(old), type(new)) == (float, int)


def _check_roles(spec: Merged, section: str) -> None:
    taken = {row.get("role") for row in spec[section].values()}
    built_in = Merged(spec.game, spec.build)[section]
    for role in RecordRole if section == "records" else MessageRole:
        if role not in taken:
            name = next(name for name, row in built_in.items() if row.get("role") == role)
            with (spec.removed(section).get(name) or spec[section][name]).blamed():
                raise BadLayout(f"it leaves no row with the role {role}, which {name} had")


def _check_records(spec: Merged) -> None:
    writing, records = spec["writing"], spec["records"]
    for setting in (writing["spawn_groups"], writing["lasting_records"]):
        names = [setting["value"]] if isinstance(setting["value"], str) else setting["value"]
        for name in (name for name in names if name not in records):
            with spec.removed("records").get(name, setting).blamed():
                raise BadLayout(f"[{setting.label}] needs the record {name}, and there is none")
    flag = spec["record"]["compressed_flag"]["value"]
    for row in spec.own("records").values():
        with row.blamed():
            if row["id"] & flag:
                raise BadLayout(f"{flag} in an id marks compression: it is {row['id'] & ~flag}")


def _check_capacities(spec: Merged) -> None:
    codecs = Codecs(spec)
    commands = by_number(spec["entity_commands"], "value")
    needs = [(name, 1, spec["entity"][name]) for name in ("gap", "deletion_count", "deletion_gap")]
    for number, row in commands.items():
        needs.append(("command", number, spec.own("entity").get("command", row)))
    for name, number, row in needs:
        with row.blamed():
            try:
                codecs.integer("entity", name).from_value(number)
            except DoesNotFit:
                raise BadLayout(f"entity.{name} must be able to hold {number}") from None
    low, high = codecs.integer("table_entry", "history_slot").bounds
    with spec["table_entry"]["history_slot"].blamed():
        if low < 0 or high >= 2**32:
            raise BadLayout("it must be unsigned, and of at most 32 bits")


def _check_vocabulary(spec: Merged) -> None:
    """Check users' expressions, and every row if they change a codec or a constant."""
    own = {row.label: row for section in spec.touched for row in spec.own(section).values()}
    changed = [
        row
        for section in _VOCABULARY
        if section in spec.touched
        for row in (*spec.own(section).values(), *spec.removed(section).values())
    ]
    for section in _VOCABULARY:
        for name, row in spec.own(section).items():
            with row.blamed():
                if name in (*PRIMITIVES, *FUNCTIONS, *Parameters._fields):
                    raise BadLayout("that name is built into the expression language")
                if name in spec["codecs"] and name in spec["constants"]:
                    raise BadLayout("a codec and a constant cannot have the same name")
    _check_other_builds(spec)
    users = [row for s in _WITH_EXPRESSIONS for row in spec[s].values()] if changed else []
    try:
        _check_expressions(spec, [*own.values(), *(row for row in users if row.label not in own)])
    except BadRow as error:
        if not changed or any(row.origin == error.origin for row in own.values()):
            raise
        causes = ", ".join(f"{row.origin}: [{row.label}]" for row in changed[:5])
        raise BadRow(f"{causes}: this breaks {error}", changed[0].origin) from None


def _check_other_builds(spec: Merged) -> None:
    """Check the spelling of the rows that do not hold for this build."""
    idle = [row for s in spec.touched for _, row in _given(spec, s) if not holds(row, spec.build)]
    files = [*built_in_files(spec.game), *spec.own_files] if idle else []
    names = {*Parameters._fields, *(n for f in files for s in _VOCABULARY for n in f.rows(s))}
    for row in idle:
        _names_used(row, names)


def _check_expressions(spec: Merged, rows: Collection[Row]) -> None:
    rows = [row for row in rows if row.keys() & {"wire", "when", "steps"}]
    if not rows:
        return
    codecs = Codecs(spec)
    names = set(codecs.names())
    uses = {row.label: _names_used(row, names) for row in rows}
    _check_circles(spec["codecs"], uses)
    spelled_out = 0
    for row in rows:
        with row.blamed():
            if "when" in row:
                evaluate(row["when"], _condition_names(row))
            if "wire" not in row:
                continue
            codec = _typical(codecs, row)
            if row.label in _STRUCTURAL:
                require_integer(codec, "this codec")
            if row.label in _NEVER_EMPTY and not fewest_bits(codec):
                raise BadLayout("it must read at least one bit")
            if (spelled_out := spelled_out + len(codec.text)) > _MOST_SPELLED_OUT:
                raise BadLayout("the layouts up to this one are too large, once spelled out")


def _condition_names(row: Row) -> Mapping[str, Any]:
    return SECTIONS[row.label.partition(".")[0]].sample


def _names_used(row: Row, names: Collection[str]) -> set[str]:
    def parsed(key: str) -> tuple[ast.expr, ...]:
        return syntax(row[key]) if key in row else ()

    with row.blamed():
        for condition in parsed("when"):
            names_in(condition, _condition_names(row))
        operands = [part for step in parsed("steps") for part in getattr(step, "args", ())]
        return {name for one in (*parsed("wire"), *operands) for name in names_in(one, names)}


def _check_circles(codecs: Mapping[str, Row], uses: Mapping[str, set[str]]) -> None:
    try:
        TopologicalSorter({name: uses.get(row.label, ()) for name, row in codecs.items()}).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        latest = max(circle, key=list(codecs).index)
        with codecs[latest].blamed():
            raise BadLayout(f"it is defined in terms of itself: {' uses '.join(circle)}") from None


def _typical(codecs: Codecs, row: Row) -> Codec:
    """Return a row's codec for a field of 8 bits, or of 24 if the row is for wide fields only."""
    try:
        return codecs.of(row, Parameters(bits=8))
    except BadLayout:
        if "bits" not in row["wire"]:
            raise
        return codecs.of(row, Parameters(bits=24))
