"""The expressions in which specs write codecs and conditions.

An expression is parsed with `ast` and walked here. It is never given to `eval`, and can reach
nothing but the vocabulary below and the names that its caller supplies.
"""

import ast
import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

from grammar.errors import BadLayout, suggestion
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.composites import (
    Blob,
    Boolean,
    Choice,
    Seq,
    String,
    UnitVector,
    present,
    signed,
)
from grammar.vocabulary.cost import require_affordable
from grammar.vocabulary.floats import Float32, Scale
from grammar.vocabulary.integers import Constant, UInt, Varint, linear
from grammar.vocabulary.quantized import quantized


def as_codec(value: Any) -> Codec:
    if isinstance(value, Codec):
        return value
    if isinstance(value, int):
        return Constant(int(value))
    if isinstance(value, float):
        return Float32(value)
    raise BadLayout(f"{value!r} is not a layout")


def _of_codecs(make: Callable[..., Codec]) -> Callable[..., Codec]:
    return lambda *arguments: make(*map(as_codec, arguments))


PRIMITIVES: Mapping[str, Codec] = {
    "varint": Varint(64),
    "varint32": Varint(32),
    "zigzag": Varint(64, zigzag=True),
    "zigzag32": Varint(32, zigzag=True),
    "f32": Float32(),
    "string": String(),
}
FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "u": UInt,
    "choice": lambda branches: Choice({code: as_codec(x) for code, x in dict(branches).items()}),
    "scale": lambda inner, *numbers: Scale(as_codec(inner), *numbers),
    "quantized": quantized,
    "signed": _of_codecs(signed),
    "boolean": _of_codecs(Boolean),
    "seq": _of_codecs(Seq),
    "present": _of_codecs(present),
    "unit_vector": _of_codecs(UnitVector),
    "blob": _of_codecs(lambda length: Blob(length)),
}
_ARITHMETIC: Mapping[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_COMPARISONS: Mapping[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, group: item in group,
    ast.NotIn: lambda item, group: item not in group,
}
_SYNTAX = (
    *(ast.Constant, ast.Name, ast.Load, ast.Call, ast.Dict, ast.Tuple, ast.IfExp),
    *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub),
    *(ast.BinOp, *_ARITHMETIC, ast.Compare, *_COMPARISONS),
)
_LARGEST_NUMBER = 2**128
_LONGEST_TEXT, _MOST_STATEMENTS, _MOST_NESTING = 4000, 8, 40
# Of the layouts that one expression makes and names, spelled out. Codecs that each use the one
# before twice would otherwise double without end.
_MOST_EXPANDED_SIZE = 100_000


@lru_cache(maxsize=4096)
def syntax(text: str) -> tuple[ast.expr, ...]:
    """Parse the expressions in `text`, which semicolons separate. Line breaks count as spaces."""
    if len(text) > _LONGEST_TEXT:
        raise BadLayout(f"it is over {_LONGEST_TEXT} characters long: give its parts names")
    words = [word for line in text.splitlines() for word in line.partition("#")[0].split()]
    try:
        statements = ast.parse(" ".join(words)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = getattr(error, "msg", None) or "it is nested too deeply"
        raise BadLayout(f"cannot read {text[:200]!r}: {cause}") from None
    expressions = tuple(line.value for line in statements if isinstance(line, ast.Expr))
    if not expressions or len(expressions) != len(statements):
        raise BadLayout(f"{text!r} is not an expression")
    if len(expressions) > _MOST_STATEMENTS:
        raise BadLayout(f"it has more than {_MOST_STATEMENTS} parts between semicolons")
    if len(text) > _MOST_NESTING:
        level: list[ast.AST] = [*expressions]
        for _ in range(_MOST_NESTING):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        if level:
            raise BadLayout("it is nested too deeply")
    return expressions


def names_in(expression: ast.expr, known: Collection[str]) -> set[str]:
    """Return the names of `known` that an expression uses. It checks the branches not taken too."""
    used, called = set(), set()
    for node in ast.walk(expression):
        if not isinstance(node, _SYNTAX):
            raise _not_allowed(expression)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            _function(node.func.id)
            called.add(node.func)
        elif isinstance(node, ast.Name) and node not in called and node.id not in PRIMITIVES:
            if node.id not in known:
                raise _unknown_name(node.id, known)
            used.add(node.id)
    return used


def evaluate(expression: str | ast.expr, names: Mapping[str, Any]) -> Any:
    if isinstance(expression, str):
        if len(expressions := syntax(expression)) > 1:
            raise BadLayout(f"{expression!r} is more than one expression")
        expression = expressions[0]
    try:
        value = _Evaluator(names).value(expression)
    except BadLayout:
        raise
    except (TypeError, ValueError, ArithmeticError) as error:
        raise BadLayout(f"{ast.unparse(expression)!r} has wrong arguments: {error}") from None
    except RecursionError:
        raise BadLayout("it is nested too deeply, with the codecs that it uses") from None
    if isinstance(value, Codec) and not isinstance(expression, ast.Name):
        require_affordable(value)
    return value


class _Evaluator:
    def __init__(self, names: Mapping[str, Any]) -> None:
        self._names, self._expanded_size = names, 0

    def value(self, node: ast.expr) -> Any:
        if isinstance(value := self._value(node), Codec):
            self._expanded_size += len(value.text)
            if self._expanded_size > _MOST_EXPANDED_SIZE:
                raise BadLayout("it is too large, once the codecs that it uses are spelled out")
        return value

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() | str() as value):
                return _calculate(ast.Mult, 1, value) if type(value) is int else value
            case ast.Name(name):
                try:
                    return PRIMITIVES[name] if name in PRIMITIVES else self._names[name]
                except KeyError:
                    raise _unknown_name(name, self._names) from None
            case ast.Call(ast.Name(name), arguments, []):
                return _function(name)(*map(self.value, arguments))
            case ast.Dict(keys, values) if all(keys):
                pairs = zip(filter(None, keys), values, strict=True)
                table = {self.value(key): self.value(value) for key, value in pairs}
                if len(table) < len(keys):
                    raise BadLayout("a choice has the same code twice")
                return table
            case ast.Tuple(items):
                return tuple(map(self.value, items))
            case ast.IfExp(test, then, otherwise):
                return self._value(then if self._known(test) else otherwise)
            case ast.BoolOp(connective, operands):
                return (all if isinstance(connective, ast.And) else any)(map(self._known, operands))
            case ast.UnaryOp(ast.Not(), operand):
                return not self._known(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return _calculate(ast.Mult, -1, self.value(operand))
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                return _calculate(type(sign), self.value(left), self.value(right))
            case ast.Compare(left, signs, rest) if all(type(s) in _COMPARISONS for s in signs):
                sides = [*map(self._known, (left, *rest))]
                return all(_COMPARISONS[type(s)](*sides[i : i + 2]) for i, s in enumerate(signs))
        raise _not_allowed(node)

    def _known(self, node: ast.expr) -> Any:
        if isinstance(value := self.value(node), Codec):
            text = ast.unparse(node)
            raise BadLayout(f"a condition cannot read bits, as {text} does: use choice()")
        return value


def _function(name: str) -> Callable[..., Any]:
    if name not in FUNCTIONS:
        raise BadLayout(f"unknown function {name!r}.{suggestion(name, FUNCTIONS)}")
    return FUNCTIONS[name]


def _unknown_name(name: str, known: Iterable[str]) -> BadLayout:
    if name in FUNCTIONS:
        return BadLayout(f"{name} needs arguments, as in {name}(...)")
    if width := re.fullmatch(r"(?:u|uint|fixed)(\d\d?)", name):
        advice = f" Did you mean 'u({width[1]})' for fixed bits, or 'varint'?"
    else:
        advice = suggestion(name, [*PRIMITIVES, *known])
    return BadLayout(f"unknown name {name!r}.{advice}")


def _not_allowed(node: ast.expr) -> BadLayout:
    return BadLayout(f"{ast.unparse(node)!r} is not allowed in a spec")


def _calculate(sign: type, left: Any, right: Any) -> Any:
    if isinstance(left, int | float) and isinstance(right, int | float):
        too_large = sign is ast.Pow and abs(right) > 128
        if too_large or abs(result := _ARITHMETIC[sign](left, right)) > _LARGEST_NUMBER:
            raise BadLayout("a number is too large")
        return result
    if sign in (ast.Add, ast.Sub):
        return linear((1, as_codec(left)), (1 if sign is ast.Add else -1, as_codec(right)))
    factor, codec = (left, right) if isinstance(right, Codec) else (right, left)
    if sign is ast.Mult and isinstance(factor, int):
        return linear((factor, as_codec(codec)))
    raise BadLayout("a layout can only be added to, or multiplied by an integer: use scale()")
