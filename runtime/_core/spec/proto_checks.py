"""Applies users' protobuf rows, and checks the rows that name a message or a field."""

from collections.abc import Mapping
from typing import Any

from grammar.errors import BadLayout, suggestion
from runtime._core.spec.merge import Merged
from runtime._core.spec.proto_overlay import ProtoOverlay, declared
from runtime._core.spec.protobuf import Protos, built_in_protos
from runtime._core.spec.sections import ID_SECTIONS, PROTO_SECTIONS

_NAMING_MESSAGES = (*ID_SECTIONS, "personal_tables", "proto_keys")


def checked_protos(spec: Merged, payloads: Mapping[Any, str], is_settled: bool) -> Protos:
    """Return the protobuf messages under these specs. `payloads` has each role's message."""
    protos = built_in_protos()
    fields, values = (spec[section] for section in PROTO_SECTIONS)
    naming = [row for s in _NAMING_MESSAGES for row in spec.own(s).values() if "message" in row]
    if not is_settled:
        # A row that is still missing may be what names a new message.
        wanted = tuple(f"{name}." for name in payloads.values())
        fields = {n: row for n, row in fields.items() if n.startswith(wanted) and "type" not in row}
        values = {}
    if fields or values:
        overlay = ProtoOverlay({row["message"] for row in naming}, {*payloads.values()})
        protos = overlay.apply(fields, values)
    if not is_settled:
        return protos
    for row in naming:
        with row.blamed():
            _message(protos, row["message"])
            if (fixed := payloads.get(row.get("role"), row["message"])) != row["message"]:
                raise BadLayout(f"the message of the role {row['role']} is always {fixed}")
    for section, keyed in spec["proto_keys"].items():
        for row in (row for row in spec.own(section).values() if "field" in row):
            with row.blamed():
                _field(protos, keyed["message"], row["field"])
    for name, row in spec.own("personal_messages").items():
        with row.blamed():
            owner, dot, own = name.rpartition(".")
            if not dot:
                _message(protos, name)
            elif own not in _message(protos, owner).nested_types_by_name:
                _field(protos, owner, own)
    return protos


def _message(protos: Protos, name: str) -> Any:
    try:
        return protos.pool.FindMessageTypeByName(name)
    except KeyError:
        known = [known for file in protos.files.file for known, _ in declared(file)]
        raise BadLayout(
            f"there is no protobuf message {name!r}, and [proto_fields] gives it no field."
            + suggestion(name, known)
        ) from None


def _field(protos: Protos, owner: str, name: str) -> None:
    if name not in (known := _message(protos, owner).fields_by_name):
        raise BadLayout(f"{owner} has no field {name!r}.{suggestion(name, known)}")
