"""The candidate values for a spec row, the likeliest first."""

import random
import tomllib
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache

from grammar.errors import GrammarError
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.field_codecs import NO_PARAMETERS
from grammar.vocabulary.stream import BitReader
from runtime._core.schema.nodes import Field
from runtime._core.schema.rules import split_type
from runtime._support.bundled import SPECS
from runtime._tools.doctor.layouts import Layouts
from runtime._tools.doctor.spec_keys import KEEP, KINDS, SpecKey, leaf_of

HINTS = tomllib.loads((SPECS / "doctor" / "hints.toml").read_text("utf-8"))
WEIGHTS: Mapping[str, float] = HINTS["weights"]

_PROBE = BitReader(random.Random(0).randbytes(96) + bytes(4))
_PROBE_STARTS = range(0, 400, 17)


class Candidates:
    """The codecs or kinds that one row could have. `fields` are those that it would govern."""

    def __init__(self, layouts: Layouts, spec_key: SpecKey, fields: Collection[Field]) -> None:
        self.surprise: dict[str, float] = {KEEP: 0.0}
        """How unlikely each choice is before any value is read, in bits."""
        self._extents: dict[str, object] = {}
        if spec_key.section == KINDS:
            self._weigh_kinds(layouts, fields)
        else:
            self._weigh_codecs(layouts, spec_key, fields)
        self.surprise = dict(sorted(self.surprise.items(), key=lambda item: item[1]))

    @property
    def distinct(self) -> list[str]:
        """The choices, with only the first of any that take the same bits, as int and uint do."""
        firsts: dict[object, str] = {}
        for choice in self.surprise:
            firsts.setdefault(self._extents.get(choice, choice), choice)
        return list(firsts.values())

    def take_same_bits(self, first: str, second: str) -> bool:
        return self._extents.get(first, first) == self._extents.get(second, second)

    def _weigh_kinds(self, layouts: Layouts, fields: Collection[Field]) -> None:
        for field in fields:
            # A handle's parameter is a class, and a vector's is a type of value.
            inner = split_type(split_type(field.declared_type).inner or "").base
            holds_values = leaf_of(field) is not None and inner in layouts.spec["types"]
            weight = WEIGHTS["hinted" if holds_values else "listed"]
            kind = str(layouts.other_kind(field))
            self.surprise[kind] = min(weight, self.surprise.get(kind, weight))

    def _weigh_codecs(self, layouts: Layouts, spec_key: SpecKey, fields: Collection[Field]) -> None:
        examples = list({field.parameters: field for field in fields}.values())
        rows = (*layouts.spec["types"].values(), *layouts.spec["encoders"].values())
        used = (row["wire"] for row in rows if "wire" in row)
        listed = {codec: WEIGHTS["conditional" if " if " in codec else "listed"] for codec in used}
        kept = [leaf.codec for field in examples if (leaf := leaf_of(field))]
        self.surprise[KEEP] = WEIGHTS["hinted"] * _hinted_share("default", spec_key, fields)
        self._extents[KEEP] = tuple(map(_extents, kept))
        seen = {tuple(codec.text for codec in kept)}
        for expression, rarity in sorted((listed | HINTS["rarity"]).items(), key=lambda x: x[1]):
            codecs = [
                codec for field in examples if (codec := layouts.field_codec(field, expression))
            ]
            if (
                len(codecs) < len(examples)
                or (texts := tuple(codec.text for codec in codecs)) in seen
            ):
                continue
            bare = layouts.codec(expression, NO_PARAMETERS)
            uses_declaration = bare is None or any(text != bare.text for text in texts)
            hinted = WEIGHTS["hinted"] * _hinted_share(expression, spec_key, fields)
            self.surprise[expression] = rarity + hinted + WEIGHTS["declared"] * uses_declaration
            self._extents[expression] = tuple(map(_extents, codecs))
            seen.add(texts)


def _hinted_share(expression: str, spec_key: SpecKey, fields: Collection[Field]) -> float:
    hint = HINTS["hints"].get(expression, {})

    def matches(key: str, name: str) -> bool:
        return any(fnmatchcase(name, glob) for glob in hint.get(key, ()))

    named = {(field.name, field.parameters.encoder) for field in fields}
    hits = sum(matches("fields", name) + matches("encoders", encoder) for name, encoder in named)
    return hits / max(len(named), 1) + (
        spec_key.section == "types" and matches("types", spec_key.name)
    )


@lru_cache(maxsize=1024)
def _extents(codec: Codec) -> tuple[int, ...]:
    """Return how far a codec reads into some arbitrary bits."""
    ends = []
    for _PROBE.position in _PROBE_STARTS:
        try:
            codec.read(_PROBE)
            ends.append(_PROBE.position)
        except GrammarError:
            ends.append(-1)
    return tuple(ends)
