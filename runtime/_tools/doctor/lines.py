"""One line of `demogram explain`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from grammar.vocabulary.codec import Tracer
from grammar.vocabulary.spec import Spec
from grammar.vocabulary.stream import BitReader
from runtime._tools.doctor.diagnosis_text import as_text

_BITS_SHOWN = 24
_RULE_WIDTH = 64
_COLUMNS = "{:>8} {:>6}  {:<27}  {}"
TITLES = _COLUMNS.format("bit", "length", "bits, first on the left", "name = value  [rule]")


class Line(NamedTuple):
    """A span, a protobuf field (no `bit`), or a heading (no `rule` either)."""

    depth: int
    name: str
    bit: int | None = None
    length: int | None = None
    bits: str | None = None
    """The span's first bits."""
    rule: str | None = None
    value: Any = None
    is_trouble: bool = False
    valve_name: str | None = None
    """For a field-path operation, what the game and other parsers call it."""

    def __str__(self) -> str:
        text = "  " * self.depth + ("FAILS: " if self.is_trouble else "") + self.name
        if self.value is not None:
            text += f" = {as_text(self.value)}"
        if self.rule is not None:
            rule = self.rule if len(self.rule) <= _RULE_WIDTH else self.rule[:_RULE_WIDTH] + "..."
            text += f"  [{rule}, {self.valve_name}]" if self.valve_name else f"  [{rule}]"
        bit, length = ("" if number is None else number for number in (self.bit, self.length))
        more = "..." if (self.length or 0) > _BITS_SHOWN else ""
        return _COLUMNS.format(bit, length, (self.bits or "") + more, text)


def heading(depth: int, text: str) -> Line:
    return Line(depth, text)


def problem_line(depth: int, text: str) -> Line:
    return Line(depth, text, is_trouble=True)


def span(
    depth: int, name: str, reader: BitReader, start: int, end: int | None, rule: str, value: Any
) -> Line:
    """Return the line for a span.

    With no end, reading failed, and the bits that follow are shown.
    """
    position, reader.position = reader.position, start
    count = min(reader.remaining if end is None else end - start, _BITS_SHOWN)
    bits = f"{reader.read(count):0{count}b}"[::-1][:count]
    reader.position = position
    return Line(depth, name, start, None if end is None else end - start, bits, rule, value)


def traced(depth: int, tracer: Tracer, spec: Spec, section: str) -> Iterator[Line]:
    """Yield a line for each traced span. `section` has the rows that the structure is made of."""
    for one in tracer.spans:
        if one.end > one.start:
            row = spec[section].get(name := one.name.rpartition(".")[2])
            rule = f"{section}.{name}: {row['wire']}" if row else f"{section}: {one.codec.text}"
            yield span(depth, one.name, tracer, one.start, one.end, rule, one.value)
