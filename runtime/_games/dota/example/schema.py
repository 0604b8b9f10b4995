"""The classes of specs/example/schema.toml: declared afresh, or found in a real replay."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from runtime._core.input.source import Input
from runtime._encoder.builder.builder import ReplayBuilder
from runtime._encoder.builder.declarations import Field
from runtime._games.dota.example.game import NO_HANDLE, load

SCHEMA = load("schema")
_BUILD = 6995
_OLDER_BUILD = 5900
"""Claimed for a borrowed schema, since a recording made at home names none."""
_OLDER_ABILITY_SLOTS = 35
_UNSET = {
    "m_nameStringTableIndex": -1,
    "m_nSelectedHeroID": -1,
    "m_iPlayerOwnerID": -1,
    "m_nGameWinner": 5,
}
_ZEROS = {"bool": False, "char": "", "CUtlSymbolLarge": "", "CHandle": NO_HANDLE}
_FLOATS = ("float32", "GameTime_t", "CNetworkedQuantizedFloat")


def declared_fields(*groups: Mapping[str, list[str]]) -> Iterator[tuple[str, Field]]:
    for group in groups:
        for kind, names in group.items():
            declared = Field(**SCHEMA["types"].get(kind, {"type": kind}))
            yield from ((name, declared) for name in names)


def class_fields(name: str) -> Iterator[tuple[str, Field]]:
    return declared_fields(*(SCHEMA["parts"][part] for part in SCHEMA["classes"][name]))


class Classes:
    """A builder with no entities yet, whose classes start from blank values."""

    def __init__(self, borrowed_from: Input | None, server_tick: int) -> None:
        self.is_newer = borrowed_from is None
        if borrowed_from is None:
            self.builder = ReplayBuilder("dota", build=_BUILD, map="start", server_tick=server_tick)
            for name, group in SCHEMA["structs"].items():
                self.builder.declare_struct(name, declared_fields(group))
            for name in SCHEMA["classes"]:
                self.builder.declare_class(name, class_fields(name))
            self.builder.declare_table("EntityNames")
            self.builder.declare_table("CombatLogNames")
        else:
            self.builder = ReplayBuilder.from_replay(borrowed_from, tick=-1, build=_OLDER_BUILD)
        for name in filter(self.has, SCHEMA["classes"]):
            self.builder.set_baseline(name, self._blank(class_fields(name)))

    def has(self, name: str) -> bool:
        return self.is_newer or name not in SCHEMA["newer"]

    def name(self, name: str) -> str:
        return name if self.is_newer else SCHEMA["renamed"].get(name, name)

    def blank(self, struct: str) -> dict[str, Any]:
        return self._blank(declared_fields(SCHEMA["structs"][struct]))

    def _blank(self, fields: Iterator[tuple[str, Field]]) -> dict[str, Any]:
        return {self.name(name): self._zero(name, f) for name, f in fields if self.has(name)}

    def _zero(self, name: str, field: Field) -> Any:
        kind = re.split(r"\W", field.type)[0]
        if (struct := field.serializer or kind) in SCHEMA["structs"]:
            return self.blank(struct)
        if "Vector" in kind:
            return [] if self.name(name) == name else [NO_HANDLE] * _OLDER_ABILITY_SLOTS
        is_float = kind in _FLOATS and self.name(name) == name
        zero = _UNSET.get(name, _ZEROS.get(kind, 0.0 if is_float else 0))
        length = re.search(r"\[(\d+)]$", field.type)
        return [zero] * int(length[1]) if length and kind != "char" else zero
