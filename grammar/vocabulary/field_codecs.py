"""Value codecs: the spec's named layouts, made concrete for a field's declaration."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from grammar.errors import BadLayout
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.expressions import as_codec, evaluate
from grammar.vocabulary.integers import require_integer
from grammar.vocabulary.spec import Row, Spec


class Parameters(NamedTuple):
    """What a field's declaration tells its codec. Expressions use these names."""

    type: str = ""
    encoder: str = ""
    bits: int = 0
    flags: int = 0
    low: float = 0.0
    high: float = 1.0
    signed_enum: bool = False


NO_PARAMETERS = Parameters()
_MOST_KEPT = 1 << 13  # replays share codecs, and each may bring parameters of its own


class Codecs:
    """The codecs of one spec. `constants` are a replay's own values for the spec's constants."""

    def __init__(self, spec: Spec, constants: Mapping[str, int] | None = None) -> None:
        self.spec = spec
        self.constants = {name: row["value"] for name, row in spec["constants"].items()}
        self.constants.update(constants or {})
        self._made: dict[tuple[str, Parameters], Codec] = {}

    def names(self, parameters: Parameters = NO_PARAMETERS) -> Mapping[str, Any]:
        """Return everything that an expression can name, apart from the vocabulary."""
        return _Names(self, parameters, ())

    def of(self, row: Row, parameters: Parameters = NO_PARAMETERS) -> Codec:
        """Return the codec in a row's `wire` key."""
        return self._make(row, parameters, ())

    def named(self, name: str, parameters: Parameters = NO_PARAMETERS) -> Codec:
        return self.of(self.spec["codecs"][name], parameters)

    def integer(self, section: str, name: str) -> Codec:
        """Return the codec of a row that must be an integer, such as a member of a structure."""
        row = self.spec[section][name]
        with row.blamed():
            return require_integer(self.of(row), "this row")

    def _make(self, row: Row, parameters: Parameters, users: tuple[str, ...]) -> Codec:
        key = row["wire"], parameters
        if (made := self._made.get(key)) is None:
            if len(self._made) >= _MOST_KEPT:
                self._made.clear()
            with row.blamed():
                if row.label in users:
                    raise BadLayout("it is defined in terms of itself")
                names = _Names(self, parameters, (*users, row.label))
                made = self._made[key] = as_codec(evaluate(row["wire"], names))
        return made


class _Names(Mapping[str, Any]):
    def __init__(self, codecs: Codecs, parameters: Parameters, users: tuple[str, ...]) -> None:
        self._codecs, self._parameters, self._users = codecs, parameters, users

    def __getitem__(self, name: str) -> Any:
        if name in Parameters._fields:
            return getattr(self._parameters, name)
        if name in self._codecs.constants:
            return self._codecs.constants[name]
        return self._codecs._make(self._codecs.spec["codecs"][name], self._parameters, self._users)

    def __iter__(self) -> Iterator[str]:
        return iter((*Parameters._fields, *self._codecs.constants, *self._codecs.spec["codecs"]))

    def __len__(self) -> int:
        return sum(1 for _ in self)
