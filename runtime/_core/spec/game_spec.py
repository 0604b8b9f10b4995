"""The merged specs of one game and build, with the grammars and protobuf made from them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any

from grammar.errors import BadLayout, DoesNotFit
from grammar.replay import Grammar
from grammar.vocabulary.spec import BadRow, Row
from runtime._core.spec.layers import Layers
from runtime._core.spec.merge import Merged
from runtime._core.spec.protobuf import Protos, built_in_protos
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.spec.spec_files import engine_rows
from runtime._errors import SpecError

_MARKERS = (RecordRole.SYNC, RecordRole.STOP)  # nothing is read from these

PAYLOADS: Mapping[RecordRole | MessageRole, str] = {
    roles(row["role"]): row["message"]
    for section, roles in (("records", RecordRole), ("messages", MessageRole))
    for rows in engine_rows(section).values()
    for row in rows
    if "role" in row and row["role"] not in _MARKERS
}
"""The protobuf message of each role, from specs/engine/ids.toml. The decoder reads its fields, so
an overlay can give a role another id, but not another message."""


class GameSpec:
    """The rows, grammars and protobuf messages with which one game and build are read.

    Until the game and build are known (`is_settled`), some rows are missing, and so those that
    use them cannot be checked.
    """

    def __init__(self, spec: Merged, *, is_settled: bool) -> None:
        self.spec = spec
        self.limits: Mapping[str, int] = self.settings("limits")
        if spec.touched:  # the built-in specs alone are checked by the tests, and not at each start
            from runtime._core.spec.checks import check
            from runtime._core.spec.proto_checks import checked_protos

            check(spec, is_settled)
            self.protos = checked_protos(spec, PAYLOADS, is_settled)
            self._make_layouts(is_settled)

    def _make_layouts(self, all_of_them: bool) -> None:
        """Make the grammars now. On first use, a spec's fault would pass for the replay's."""
        try:
            for layout in dir(self.grammar) if all_of_them else ("record",):
                getattr(self.grammar, layout)
        except BadRow:
            raise
        except (BadLayout, DoesNotFit) as error:
            origins = " with ".join(file.origin for file in self.spec.own_files)
            raise SpecError(f"{origins}: {error}") from None

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar(self.spec)

    @cached_property
    def protos(self) -> Protos:
        return built_in_protos()

    @cached_property
    def record_roles(self) -> dict[int, RecordRole]:
        return {n: RecordRole(role) for n, role in _roles(self.spec["records"]).items()}

    @cached_property
    def message_roles(self) -> dict[int, MessageRole]:
        return {n: MessageRole(role) for n, role in _roles(self.spec["messages"]).items()}

    def setting(self, section: str, name: str) -> Any:
        return self.spec[section][name]["value"]

    def settings(self, section: str) -> dict[str, Any]:
        """Return a section's values by name, or none if this game lacks the section."""
        return {name: row["value"] for name, row in self.spec[section].items()}

    def ids_of(self, payload: str) -> list[int]:
        """Return the ids of the messages whose payload is this protobuf message."""
        return [
            row["id"] for row in self.spec["messages"].values() if row.get("message") == payload
        ]

    def parse(self, role: RecordRole | MessageRole, payload: bytes) -> Any:
        return self.protos.parse(PAYLOADS[role], payload)


def _roles(rows: Mapping[str, Row]) -> dict[int, str]:
    return {row["id"]: row["role"] for row in rows.values() if "role" in row}


@contextmanager
def spec_errors() -> Iterator[None]:
    """Turn a grammar's `BadLayout` into the `SpecError` that users catch."""
    try:
        yield
    except BadLayout as error:
        raise SpecError(str(error)) from None


@lru_cache(maxsize=16)
def game_spec_for(layers: Layers, game: str | None, build: int | None) -> GameSpec:
    """Return the checked specs. With no game, they suffice to read the records that name one."""
    with spec_errors():
        return GameSpec(layers.merged(game, build), is_settled=game is not None)


@lru_cache(maxsize=16)
def opening_spec(layers: Layers, game: str) -> GameSpec:
    """Return specs that suffice to read the records that name the build."""
    spec = layers.merged(game, None)
    if not any(file.game for file in spec.own_files):
        return game_spec_for(layers, None, None)
    with spec_errors():
        return GameSpec(spec, is_settled=False)
