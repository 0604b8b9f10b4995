"""The declarations under which a row's expressions take each of their branches."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from grammar.errors import BadLayout
from grammar.vocabulary.expressions import evaluate, syntax
from grammar.vocabulary.field_codecs import Codecs, Parameters
from grammar.vocabulary.floats import single
from grammar.vocabulary.spec import Row, Spec

_USUAL: dict[str, tuple[Any, ...]] = {
    "type": (),
    "encoder": (),
    "bits": (8, 13, 32),
    "signed_enum": (True,),
}
RANGES = [(0, 0, 1), (1, -4, 12), (2, 0, 60), (4, -4096, 4096), (-8, 0, 5), (5, -1000.5, 77.7)]
"""(flags, low, high) of quantized floats: one for each way of rounding."""
_RANGE_NAMES = ("flags", "low", "high")
_MOST_VALUES = 12  # of one parameter


def syntax_of(spec: Spec, rows: Iterable[Row]) -> Iterator[ast.AST]:
    """Yield every node of these rows' expressions, and of the codecs that those name."""
    waiting, seen = list(rows), set()
    for row in waiting:  # which grows meanwhile
        texts = (row[key] for key in ("wire", "when", "steps") if key in row)
        for node in (node for text in texts for one in syntax(text) for node in ast.walk(one)):
            yield node
            if isinstance(node, ast.Name) and node.id in spec["codecs"] and node.id not in seen:
                seen.add(node.id)
                waiting.append(spec["codecs"][node.id])


def names_used(spec: Spec, rows: Iterable[Row]) -> set[str]:
    """Return the codecs, constants and parameters that these rows use, directly or not."""
    return {node.id for node in syntax_of(spec, rows) if isinstance(node, ast.Name)}


def declarations(codecs: Codecs, rows: list[Row], base: Parameters) -> Iterator[Parameters]:
    """Yield variations of `base`, in those parameters that the rows use and that it leaves open.

    Each parameter takes some usual values, and those around any that it is compared with.
    """
    used, compared = names_used(codecs.spec, rows), _compared_values(codecs, rows)
    options: list[list[dict[str, Any]]] = []
    for name, usual in _USUAL.items():
        if name in used and not getattr(base, name):
            found = dict.fromkeys([getattr(base, name), *usual, *compared[name]])
            options.append([{name: value} for value in found][:_MOST_VALUES])
    if used.intersection(_RANGE_NAMES):
        ranges = [dict(zip(_RANGE_NAMES, one, strict=True)) for one in RANGES]
        ranges += [{name: value} for name in _RANGE_NAMES for value in compared[name]]
        options.append(ranges[: 2 * _MOST_VALUES])
    for choice in product(*options):
        varied = base._replace(**{name: value for one in choice for name, value in one.items()})
        yield varied._replace(low=single(varied.low), high=single(varied.high))


def _compared_values(codecs: Codecs, rows: list[Row]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = defaultdict(list)
    for node in (node for node in syntax_of(codecs.spec, rows) if isinstance(node, ast.Compare)):
        sides = [node.left, *node.comparators]
        names = {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}
        for name, side in product(sorted(names.intersection(Parameters._fields)), sides):
            with suppress(BadLayout):  # this side is the parameter itself
                value = evaluate(side, codecs.constants)
                for one in value if isinstance(value, tuple) else [value]:
                    found[name] += _around(one, type(Parameters._field_defaults[name]))
    return found


def _around(value: Any, kind: type) -> list[Any]:
    if kind is str or isinstance(value, str):
        return [value] if type(value) is kind else []
    if kind is float:
        step = max(abs(value) / 2**12, 2**-12)
        return [value, value + step, value - step]
    return [number for number in (int(value), int(value) + 1, int(value) - 1) if number >= 0]
