"""What a replay's schema offers, and whether what was asked for is in it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from grammar.errors import GrammarError, suggestion
from grammar.vocabulary.codec import Kind
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watch
from runtime._core.schema.nodes import Field, Leaf, Struct, Vector, inner_structs
from runtime._errors import LimitError, ReplayError, UnknownNameError
from runtime._query.queries import FOLLOW
from runtime._support.globs import any_of, is_plain

_ANY_INDEX = "*"
_ONE_INDEX = "0000"
_INDEX_PATTERN = re.compile(r"(?<=\.)(?=[^.]*[\d?])[\d?*\[\]!-]+(?=\.|$)")
_STEP_PATTERN = re.compile(r"\.|->")


class ListedField(NamedTuple):
    """A field that a query can ask for."""

    name: str
    """Its dotted name, with * for each index, so that it is also the glob for all elements."""
    field: Field
    leaf: Leaf


class Names:
    """Looks classes and fields up in the schema of an engine that has been through sign-on."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._naming = engine, engine.naming
        self._listed_by_struct: dict[Struct, list[ListedField]] = {}
        self._room: int = engine.game_spec.limits["query_fields"]

    @cached_property
    def _class_ids(self) -> dict[str, int]:
        return {name: class_id for class_id, name in self._engine.class_names.items()}

    def classes(self, globs: Sequence[str], *, missing_ok: bool = False) -> list[str]:
        found = any_of(self._naming.class_globs(globs)).among(self._class_ids)
        for glob in () if missing_ok or not self._engine.has_schema else globs:
            if glob != "*" and not any_of(self._naming.class_globs([glob])).among(found):
                raise UnknownNameError(f"no class matches {glob!r}.{_near(glob, self._class_ids)}")
        return found

    def fields(self, class_name: str) -> list[ListedField]:
        return self._fields(self._struct(class_name), ())

    def _struct(self, class_name: str) -> Struct:
        """Return a class's fields, or none if its send table is broken: decoding reports that."""
        self._engine.replay_reader.source.deadline.check()
        try:
            return self._engine.class_struct(self._class_ids[class_name])
        except (GrammarError, ReplayError):
            return Struct(class_name, 0)

    def has_axis(self, class_name: str, axis: str) -> bool:
        return all(self._first([class_name], part) for part in self._naming.axes[axis])

    def kinds(
        self, classes: Sequence[str], globs: Iterable[str], *, missing_ok: bool = False
    ) -> dict[str, Kind]:
        """Check that each glob matches something. Returns the kind of those that name one field."""
        names, kinds = self.classes(classes, missing_ok=missing_ok), {}
        for glob in globs if self._engine.has_schema else ():
            is_literal = is_plain(glob)
            if glob == "*" or (missing_ok and not is_literal):
                continue
            found = self._first(names, self._naming.axes.get(glob, (glob,))[0])
            if found is None and not missing_ok:
                near = self._as_followed(names, glob) or _near(
                    glob, {*self._known(names), *self._naming.axes} - {glob}
                )
                raise UnknownNameError(
                    f"no field of {' or '.join(classes)} matches {glob!r}.{near}"
                )
            if found and glob in self._naming.axes:
                kinds[glob] = Kind.FLOAT
            elif found and is_literal and found.name.count(".") == glob.count("."):
                kinds[glob] = found.leaf.codec.kind
        return kinds

    def require_handle(self, classes: Sequence[str], glob: str) -> None:
        """Refuse to follow a field that holds no handle. Of a glob's matches, any may."""
        found = self._first(self.classes(classes), glob) if is_plain(glob) else None
        if glob in self._naming.axes or (found and not _is_handle(found)):
            raise UnknownNameError(f"{glob!r} is not a handle, so it cannot be followed")

    def _as_followed(self, classes: Sequence[str], glob: str) -> str:
        """Suggest the spelling that follows a handle, for a name that goes on after one."""
        for step in _STEP_PATTERN.finditer(glob):
            handle, rest = glob[: step.start()], glob[step.end() :]
            found = self._first(classes, handle) if is_plain(handle) else None
            if found and _is_handle(found) and found.name.count(".") == handle.count("."):
                return f" A sample follows a handle as '{handle}{FOLLOW}{rest}'."
        return ""

    def _known(self, classes: Iterable[str]) -> Iterator[str]:
        """Yield field names for a suggestion, as many as the limit leaves room for."""
        with suppress(LimitError):
            yield from (one.name for name in classes for one in self.fields(name))

    def _first(self, classes: Iterable[str], glob: str) -> ListedField | None:
        watch = Watch(fields=(_INDEX_PATTERN.sub(_ONE_INDEX, glob),))
        matches, spellings = watch.field_pattern.match, self._naming.field_spellings
        heads = watch.heads and {other for head in watch.heads for other in spellings(head)}
        tried = set()  # classes share most of their fields
        for struct in map(self._struct, classes):
            for one in self._listed(struct, (struct,), heads):
                if one.name not in tried:
                    if any(map(matches, spellings(one.name.replace(_ANY_INDEX, _ONE_INDEX)))):
                        return one
                    tried.add(one.name)
        return None

    def _fields(self, struct: Struct, outer: tuple[Struct, ...]) -> list[ListedField]:
        """List a struct's fields. A serializer that holds itself is listed once."""
        if struct not in self._listed_by_struct and struct not in outer:
            listed = [*islice(self._listed(struct, (*outer, struct)), self._room + 1)]
            self._listed_by_struct[struct], self._room = listed, self._room - len(listed)
            if self._room < 0:
                raise LimitError("these classes have more fields than limits.query_fields")
        return self._listed_by_struct.get(struct, [])

    def _listed(
        self, struct: Struct, outer: tuple[Struct, ...], heads: set[str] | None = None
    ) -> Iterator[ListedField]:
        """Yield a struct's fields. With `heads`, only those whose names start with one of them."""
        for name, field in zip(struct.names, struct.fields, strict=True):
            if heads and name.partition(".")[0] not in heads:
                continue
            node = field.node
            if isinstance(node, Vector):
                name, node = f"{name}.{_ANY_INDEX}", node.element  # type: ignore[assignment]
            if isinstance(node, Leaf):
                yield ListedField(name, field, node)
                continue
            for inner in inner_structs(field.node):
                for one in self._fields(inner, outer):
                    yield ListedField(f"{name}.{one.name}", one.field, one.leaf)


def _is_handle(listed: ListedField) -> bool:
    return listed.leaf.codec.is_integer and "handle" in listed.field.declared_type.lower()


def require_matches(globs: Iterable[str], known: Collection[str], what: str) -> None:
    for glob in globs:
        if glob != "*" and not any_of([glob]).among(known):
            raise UnknownNameError(f"no {what} matches {glob!r}.{_near(glob, known)}")


def _near(glob: str, known: Iterable[str]) -> str:
    """Suggest names. One that holds what was typed beats one that only looks like it."""
    typed, names = glob.strip("*").lower(), sorted(known, key=lambda name: (len(name), name))
    holding = [name for name in names if typed in name.lower()][:3] if len(typed) > 2 else []
    return (
        f" Did you mean {' or '.join(map(repr, holding))}?" if holding else suggestion(glob, names)
    )
