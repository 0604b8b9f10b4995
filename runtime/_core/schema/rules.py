"""The rules by which the specs give a declared field its kind of container and its codec."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import NamedTuple

from grammar.vocabulary.expressions import evaluate
from grammar.vocabulary.field_codecs import Codecs, Parameters
from grammar.vocabulary.spec import Row, Spec
from runtime._core.schema.nodes import Leaf, Pointer, Struct, Vector
from runtime._core.spec.aliases import alias_groups
from runtime._core.spec.sections import Container

_TYPE = re.compile(r"([^<\[*]*+)(?:<(.*)>)?\s*+(\*)?\s*+(?:\[([^\]]*+)\])?", re.DOTALL)


class DeclaredType(NamedTuple):
    """The parts of a field's type, `base< inner >*[size]`. All but the base are optional."""

    base: str
    inner: str | None
    is_pointer: bool
    size: str | None


@lru_cache(maxsize=4096)
def split_type(text: str) -> DeclaredType:
    if (match := _TYPE.fullmatch(text)) is None:
        return DeclaredType(text, None, False, None)
    return DeclaredType(match[1].strip(), match[2] and match[2].strip(), bool(match[3]), match[4])


def value_type(declared_type: str, node: Leaf | Vector | Pointer) -> str:
    """Return the key in `[types]` for the values of a field that has become this node."""
    declared = split_type(declared_type)
    is_sized = isinstance(node, Vector) and node.codec is not None
    return split_type(declared.inner).base if is_sized and declared.inner else declared.base


class Declaration(NamedTuple):
    """One field of the send tables, with its symbols looked up."""

    name: str
    type: str
    parameters: Parameters
    var_serializer: str
    variants: Sequence[Struct]
    """Its own serializer if it has one, then any polymorphic ones."""


class FieldKeys:
    """The names under which `[fields]` and `[quirks]` may mean a field. They follow its aliases."""

    def __init__(self, spec: Spec) -> None:
        self.classes = alias_groups(spec["class_aliases"])
        self.fields = alias_groups(spec["field_aliases"])

    def of(self, serializer: str, name: str) -> Iterator[str]:
        """Yield the keys that mean this field, highest rank first."""
        names = self.fields.get(name, [name])
        for owner in self.classes.get(serializer, [serializer]):
            yield from (f"{owner}.{one}" for one in names)
        yield from names


CODEC_SECTIONS = ("fields", "encoders", "var_serializers", "types")
"""The sections that can give a field its codec. Each outranks those after it."""


def codec_rows(
    spec: Spec, field_keys: Iterable[str], var_serializer: str, parameters: Parameters
) -> Iterator[tuple[str, str]]:
    """Yield (section, name) for each row that could give a field its codec, highest rank first.

    The last is the first row that does give one, if any does.
    """
    names = {
        "fields": field_keys,
        "encoders": [parameters.encoder],
        "var_serializers": [var_serializer],
        "types": [parameters.type],
    }
    for section in CODEC_SECTIONS:
        for name in filter(None, names[section]):
            yield section, name
            if "wire" in spec[section].get(name, ()):
                return


class Rules:
    """Turns field declarations into schema nodes."""

    def __init__(self, codecs: Codecs) -> None:
        self._codecs, self._spec = codecs, codecs.spec
        self._quirks: dict[str, list[Row]] = defaultdict(list)
        for quirk in self._spec["quirks"].values():
            for name in quirk["fields"]:
                self._quirks[name].append(quirk)
        named = (*self._quirks, *self._spec["fields"])
        self._keys = keys = FieldKeys(self._spec)
        owners = {name.partition(".")[0] for name in named if "." in name}
        self.special_serializers = {one for o in owners for one in keys.classes.get(o, [o])}
        """The serializers named in a `Serializer.field` key. They cannot share field nodes."""
        names = {name.partition(".")[2] or name for name in named} | set(named)
        self.named_fields = {one for name in names for one in keys.fields.get(name, [name])}
        """The fields that a row names. For any other, `apply` does not depend on the name."""
        self._container = cache(self._container_of)

    def apply(
        self, serializer: str, field: Declaration
    ) -> tuple[Parameters, Leaf | Vector | Pointer]:
        keys = list(self._keys.of(serializer, field.name))
        own_rows = [self._spec["fields"][key] for key in keys if key in self._spec["fields"]]
        parameters = self._corrected(field.parameters, keys)
        for row in reversed(own_rows):
            parameters = parameters._replace(**{k: row[k] for k in ("type", "encoder") if k in row})
        is_retyped = parameters.type != field.parameters.type or any("type" in r for r in own_rows)
        declared = split_type(parameters.type if is_retyped else field.type)
        parameters = parameters._replace(type=declared.base)
        kinds = [row["kind"] for row in own_rows if "kind" in row]
        kind = kinds[0] if kinds else self._container(declared.base)
        size = self._size(declared.size)

        if field.variants:
            if kind == Container.POINTER or (declared.is_pointer and not kinds):
                codec = "polymorphic_pointer" if len(field.variants) > 1 else "pointer"
                return parameters, Pointer(self._codecs.integer("codecs", codec), field.variants)
            length = self._codecs.integer("codecs", "length")
            guessed = kind is None and declared.size is None
            return parameters, Vector(length, field.variants[0], size, guessed=guessed)

        def leaf(base: str) -> Leaf:
            return self._leaf(keys, field.var_serializer, parameters._replace(type=base))

        if declared.size is not None and kind != Container.VALUE:
            return parameters, Vector(None, leaf(declared.base), size)
        if kind == Container.VECTOR:
            element = split_type(declared.inner).base if declared.inner else declared.base
            return parameters, Vector(self._codecs.integer("codecs", "length"), leaf(element))
        return parameters, leaf(declared.base)

    def _corrected(self, parameters: Parameters, keys: Sequence[str]) -> Parameters:
        for quirk in (quirk for key in keys for quirk in self._quirks.get(key, ())):
            with quirk.blamed():
                if evaluate(quirk.get("when", "True"), parameters._asdict()):
                    parameters = parameters._replace(**quirk["set"])
        return parameters

    def _leaf(self, field_keys: Sequence[str], var_serializer: str, parameters: Parameters) -> Leaf:
        for section, name in codec_rows(self._spec, field_keys, var_serializer, parameters):
            if (row := self._spec[section].get(name)) is not None and "wire" in row:
                guessed = section == "types" and row.get("guess", False)
                return Leaf(self._codecs.of(row, parameters), guessed=guessed)
        return Leaf(self._codecs.named("default", parameters), guessed=True)

    def _container_of(self, base: str) -> str | None:
        rows = self._spec["containers"]
        keys = [base] if base in rows else [k for k in rows if "*" in k and fnmatchcase(base, k)]
        return rows[keys[-1]]["kind"] if keys else None

    def _size(self, count: str | None) -> int | None:
        if count is not None and re.fullmatch("[0-9]{1,9}", count):
            return int(count)
        size = self._codecs.constants.get(count or "")
        return None if size is None or size < 0 else size
