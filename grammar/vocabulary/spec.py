"""The shape in which grammars receive a spec: sections of named rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from grammar.errors import BadLayout


class BadRow(BadLayout):
    """A `BadLayout` whose message already names its file and row."""

    def __init__(self, message: str, origin: str) -> None:
        super().__init__(message)
        self.origin = origin


class Row(dict[str, Any]):
    """One row's keys and values, and where it was written."""

    def __init__(self, values: Mapping[str, Any], origin: str, label: str) -> None:
        super().__init__(values)
        self.origin = origin
        self.label = label

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this row in a layout error, unless a row that it uses is named already."""
        try:
            yield
        except BadRow:
            raise
        except BadLayout as error:
            raise BadRow(f"{self.origin}: [{self.label}]: {error}", self.origin) from None


Spec = Mapping[str, Mapping[str, Row]]
