"""The merged specs as a list, with where each row came from and what became of the others."""

from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from grammar.errors import suggestion
from grammar.vocabulary.spec import Row
from runtime._core.schema.rules import split_type
from runtime._core.spec.game_spec import GameSpec
from runtime._core.spec.layers import Layers
from runtime._core.spec.proto_overlay import declared, is_repeated, type_of
from runtime._core.spec.protobuf import Protos, built_in_protos
from runtime._core.spec.rows import holds
from runtime._core.spec.sections import ALIAS_SECTIONS, PROTO_SECTIONS
from runtime._core.spec.spec_files import built_in_files
from runtime._tools.doctor.outline import Outline

_PROTOS = "protos/"


class Status(StrEnum):
    ACTIVE = "active"
    REMOVED = "removed"
    OTHER_BUILDS = "other_builds"
    OTHER_GAME = "other_game"


class Listed(NamedTuple):
    section: str
    name: str
    row: Mapping[str, Any]
    origin: str
    status: Status = Status.ACTIVE
    replaces: str | None = None
    """The origin of the row that would hold without it."""
    is_own: bool = False
    """Whether a user's file is behind it."""


def listed(layers: Layers, game_spec: GameSpec, section: str) -> Iterator[Listed]:
    spec = game_spec.spec
    own_files = [*layers.overlays, *layers.overrides]
    own = {file.origin for file in own_files}
    usual = Layers().merged(spec.game, spec.build)[section]
    rows, removed = spec[section], spec.removed(section)
    if section in PROTO_SECTIONS:
        usual, laid = (_proto_rows(one, section) for one in (built_in_protos(), game_spec.protos))
        removed = {n: _remover(n, usual[n], rows) for n in usual if n not in laid}
        rows = {
            name: Row({**row, **rows[name]}, rows[name].origin, row.label) if name in rows else row
            for name, row in laid.items()
        }
    for name, row in rows.items():
        is_own = row.origin in own
        replaces = usual[name].origin if is_own and name in usual else None
        yield Listed(section, name, row, row.origin, Status.ACTIVE, replaces, is_own)
    for name, row in removed.items():
        replaces = usual[name].origin if name in usual else None
        is_own = row.origin in own
        yield Listed(section, name, {"remove": True}, row.origin, Status.REMOVED, replaces, is_own)
    for file in (*built_in_files(spec.game), *own_files):
        is_for_game = file.game in (None, spec.game)
        status = Status.OTHER_BUILDS if is_for_game else Status.OTHER_GAME
        for name, given in file.rows(section).items():
            for row in (row for row in given if not (is_for_game and holds(row, spec.build))):
                yield Listed(section, name, row, file.origin, status, None, file.origin in own)


def _proto_rows(protos: Protos, section: str) -> dict[str, Row]:
    rows: dict[str, dict[str, Any]] = {}
    for owner, one in (pair for file in protos.files.file for pair in declared(file)):
        for value in getattr(one, "value", ()) if section == "enum_values" else ():
            rows[f"{owner}.{value.name}"] = {"number": value.number}
        for field in getattr(one, "field", ()) if section == "proto_fields" else ():
            if not field.options.deprecated:
                row = {"number": field.number, "type": type_of(field)}
                rows[f"{owner}.{field.name}"] = (
                    row | {"repeated": True} if is_repeated(field) else row
                )
    return {name: Row(row, _PROTOS, f"{section}.{name}") for name, row in rows.items()}


def _remover(name: str, old: Row, rows: Mapping[str, Row]) -> Row:
    owner = name.rpartition(".")[0]
    siblings = (row for other, row in rows.items() if other.rpartition(".")[0] == owner)
    return rows.get(name) or next(row for row in siblings if row.get("number") == old["number"])


def misses(rows: Collection[Listed], outline: Outline) -> Iterator[str]:
    """Yield a warning for each of a user's rows that names nothing in this replay."""
    fields = {field.name for field in outline.declared}
    types = {base for field in outline.declared for base in field.bases}
    rules = outline.replay_reader.game_spec.spec
    types |= {split_type(row["type"]).base for row in rules["fields"].values() if "type" in row}
    known = {
        "types": types,
        "containers": types,
        "fields": fields,
        "encoders": {field.facts.get("encoder", "") for field in outline.declared},
        "var_serializers": {field.facts.get("var_serializer", "") for field in outline.declared},
        "field_aliases": {part for name in fields for part in name.split(".")},
        "class_aliases": set(outline.classes),
    }
    for one in rows:
        if one.is_own and one.status is Status.ACTIVE and one.section in known:
            names = known[one.section]
            if one.section == "fields" and "." in one.name:
                owner = one.name.partition(".")[0]
                keys = [key for key in outline.serializers() if key[0] == owner]
                names = {f"{owner}.{f.name}" for key in keys for f in outline.fields(key).values()}
            spellings = [one.name, *([one.row["same_as"]] if one.section in ALIAS_SECTIONS else [])]
            if names.isdisjoint(spellings) and "*" not in one.name:
                yield (
                    f"{one.origin}: [{one.section}.{one.name}] names nothing in this replay."
                    + suggestion(one.name, names)
                )
