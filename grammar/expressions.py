"""Layouts and conditions as specs spell them.

An expression is parsed with `ast` and walked here. It is never given to `eval`, and can reach
nothing but the vocabulary below and the names that its caller offers.
"""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from grammar.composites import Blob, Boolean, Choice, Seq, String, UnitVector, present, signed
from grammar.errors import BadLayout, suggestion
from grammar.floats import Float32, Scale
from grammar.integers import Constant, UInt, Varint, linear
from grammar.quantized import quantized
from grammar.wire import Wire


def as_wire(value: Any) -> Wire:
    if isinstance(value, Wire):
        return value
    if isinstance(value, int):
        return Constant(int(value))
    if isinstance(value, float):
        return Float32(value)
    raise BadLayout(f"{value!r} is not a layout")


def _of_wires(make: Callable[..., Wire]) -> Callable[..., Wire]:
    return lambda *arguments: make(*map(as_wire, arguments))


PRIMITIVES: Mapping[str, Wire] = {
    "varint": Varint(64),
    "varint32": Varint(32),
    "zigzag": Varint(64, zigzag=True),
    "zigzag32": Varint(32, zigzag=True),
    "f32": Float32(),
    "string": String(),
}
FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "u": UInt,
    "choice": lambda branches: Choice({code: as_wire(x) for code, x in dict(branches).items()}),
    "scale": lambda inner, *numbers: Scale(as_wire(inner), *numbers),
    "quantized": quantized,
    "signed": _of_wires(signed),
    "boolean": _of_wires(Boolean),
    "seq": _of_wires(Seq),
    "present": _of_wires(present),
    "unit_vector": _of_wires(UnitVector),
    "blob": _of_wires(lambda length: Blob(length)),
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
_LARGEST_NUMBER = 2**128


@lru_cache(maxsize=4096)
def syntax(text: str) -> tuple[ast.expr, ...]:
    """The expressions in `text`, which semicolons separate. Line breaks count as spaces."""
    try:
        statements = ast.parse(" ".join(text.split())).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise BadLayout(f"cannot read {text!r}: {getattr(error, 'msg', error)}") from None
    expressions = tuple(line.value for line in statements if isinstance(line, ast.Expr))
    if not expressions or len(expressions) != len(statements):
        raise BadLayout(f"{text!r} is not an expression")
    return expressions


def evaluate(expression: str | ast.expr, names: Mapping[str, Any]) -> Any:
    if isinstance(expression, str):
        if len(expressions := syntax(expression)) > 1:
            raise BadLayout(f"{expression!r} is more than one expression")
        expression = expressions[0]
    try:
        return _walk(expression, names)
    except BadLayout:
        raise
    except (TypeError, ValueError, ArithmeticError) as error:
        raise BadLayout(f"{ast.unparse(expression)!r} has wrong arguments: {error}") from None


def _walk(node: ast.expr, names: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(int() | float() | str() as value):
            return value
        case ast.Name(name):
            if name in PRIMITIVES or name in names:
                return PRIMITIVES[name] if name in PRIMITIVES else names[name]
            raise BadLayout(f"unknown name {name!r}.{suggestion(name, [*PRIMITIVES, *names])}")
        case ast.Call(ast.Name(name), arguments, []):
            if name not in FUNCTIONS:
                raise BadLayout(f"unknown function {name!r}.{suggestion(name, FUNCTIONS)}")
            return FUNCTIONS[name](*(_walk(argument, names) for argument in arguments))
        case ast.Dict(keys, values) if all(keys):
            pairs = zip(filter(None, keys), values, strict=True)
            table = {_walk(key, names): _walk(value, names) for key, value in pairs}
            if len(table) < len(keys):
                raise BadLayout("a choice has the same code twice")
            return table
        case ast.Tuple(items):
            return tuple(_walk(item, names) for item in items)
        case ast.IfExp(test, then, otherwise):
            return _walk(then if _truth(test, names) else otherwise, names)
        case ast.BoolOp(connective, operands):
            combine = all if isinstance(connective, ast.And) else any
            return combine(_truth(operand, names) for operand in operands)
        case ast.UnaryOp(ast.Not(), operand):
            return not _truth(operand, names)
        case ast.UnaryOp(ast.USub(), operand):
            return _calculate(ast.Mult, -1, _walk(operand, names))
        case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
            return _calculate(type(sign), _walk(left, names), _walk(right, names))
        case ast.Compare(left, signs, rest) if all(type(sign) in _COMPARISONS for sign in signs):
            sides = [_known(side, names) for side in (left, *rest)]
            return all(_COMPARISONS[type(s)](*sides[i : i + 2]) for i, s in enumerate(signs))
    raise BadLayout(f"{ast.unparse(node)!r} is not allowed in a spec")


def _known(node: ast.expr, names: Mapping[str, Any]) -> Any:
    if isinstance(value := _walk(node, names), Wire):
        raise BadLayout(f"a condition cannot read bits, as {ast.unparse(node)} does: use choice()")
    return value


def _truth(node: ast.expr, names: Mapping[str, Any]) -> bool:
    return bool(_known(node, names))


def _calculate(sign: type, left: Any, right: Any) -> Any:
    if isinstance(left, int | float) and isinstance(right, int | float):
        too_large = sign is ast.Pow and abs(right) > 128
        if too_large or abs(result := _ARITHMETIC[sign](left, right)) > _LARGEST_NUMBER:
            raise BadLayout("a number is too large")
        return result
    if sign in (ast.Add, ast.Sub):
        return linear((1, as_wire(left)), (1 if sign is ast.Add else -1, as_wire(right)))
    factor, wire = (left, right) if isinstance(right, Wire) else (right, left)
    if sign is ast.Mult and isinstance(factor, int):
        return linear((factor, as_wire(wire)))
    raise BadLayout("a layout can only be added to, or multiplied by an integer: use scale()")
