"""Numba's view of `layout`: references to its structs, and the few raw operations on them.

Numba's own arrays are seven words that it reference-counts between functions. A reference here is
one pointer, every integer reads as an int64, and `buffer[i]` is a plain load.
"""

import operator
import os
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.registry import CPUDispatcher
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global, signature
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from runtime._core.fast.kernel import checks
from runtime._core.fast.kernel.layout import BUFFER, ELEMENTS, ENTITY_SLOT
from runtime._core.fast.kernel.loader import CHECKED

Ref = Any  # in annotations: a reference to one of `layout`'s structs or buffers

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_IS_CHECKED = bool(os.environ.get(CHECKED))
_I8, _I64 = ir.IntType(8), ir.IntType(64)
# `compiler` inlines at the end. Numba would do it again at every level, at twice the cost.
INLINING: dict[Any, str] = {}


class _Dispatcher(CPUDispatcher):
    def get_call_template(self, args: Any, keywords: Any) -> Any:
        """Numba would compile a function anew for each constant that it is called with."""
        is_number = types.IntegerLiteral | types.IntEnumMember
        plain = tuple(types.int64 if isinstance(a, is_number) else types.unliteral(a) for a in args)
        return super().get_call_template(plain, keywords)


def _compiled(function: Callable[..., Any], attribute: str) -> Any:
    dispatcher = _Dispatcher(function, targetoptions={"nopython": True, **_OPTIONS})
    INLINING[dispatcher] = attribute
    return dispatcher


def native(function: Callable[..., Any]) -> Any:
    """Compile a function that stays a call, so that rare code takes no registers from hot code."""
    return _compiled(function, "noinline")


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function that is inlined into its callers."""
    return _compiled(function, "alwaysinline")


class Reference(types.Type):
    """The Numba type of a pointer to a struct. For a buffer's header, `buffer` is its name."""

    def __init__(self, dtype: Any, buffer: str = "") -> None:
        self.dtype, self.buffer, self.element = dtype, buffer, ELEMENTS.get(buffer)
        # Only the checks tell two buffers of the same elements apart.
        super().__init__(f"Reference({dtype}, {buffer if _IS_CHECKED else self.element})")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return "Reference", ()

    def member(self, name: str) -> tuple[Any, int, Any]:
        dtype, offset = self.dtype.fields[name]
        return dtype, offset, _type_of(dtype, name if dtype == BUFFER else "")


def _type_of(dtype: Any, buffer: str = "") -> Any:
    if dtype.names:
        return Reference(dtype, buffer)
    return types.float32 if dtype.kind == "f" else types.int64


@register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        super().__init__(manager, reference, _I8.as_pointer())


def _pointer(builder: Any, address: Any, dtype: Any) -> Any:
    scalar = ir.FloatType() if dtype.kind == "f" else ir.IntType(8 * dtype.itemsize)
    return builder.bitcast(address, scalar.as_pointer())


def _load(builder: Any, address: Any, dtype: Any) -> Any:
    if dtype.names:
        return address
    value = builder.load(_pointer(builder, address, dtype))
    if dtype.kind == "f":
        return value
    return builder.sext(value, _I64) if dtype.kind == "i" else builder.zext(value, _I64)


def _store(context: Any, builder: Any, address: Any, dtype: Any, value: Any, given: Any) -> None:
    pointer = _pointer(builder, address, dtype)
    number = context.cast(builder, value, given, types.int64)
    builder.store(builder.trunc(number, ir.IntType(8 * dtype.itemsize)), pointer)


def _element(context: Any, builder: Any, sig: Any, args: Any, count: Any = 1) -> Any:
    """Return the address of `args[0][args[1]]`, for an access to `count` elements from there."""
    base = builder.load(builder.bitcast(args[0], _I8.as_pointer().as_pointer()))
    # Buffers only move between calls, and saying so keeps their addresses in registers.
    base.set_metadata("invariant.load", builder.module.add_metadata([]))
    index = context.cast(builder, args[1], sig.args[1], types.int64)
    if _IS_CHECKED:
        checks.check_access(context, builder, sig.args[0].buffer, args[0], index, count)
    return builder.gep(base, [builder.mul(index, _I64(sig.args[0].element.itemsize))])


@infer_getattr
class _Members(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        return reference.member(name)[2] if name in reference.dtype.names else None


@lower_getattr_generic(Reference)
def _get_member(context: Any, builder: Any, reference: Reference, value: Any, name: str) -> Any:
    dtype, offset, _ = reference.member(name)
    if _IS_CHECKED and reference.dtype == ENTITY_SLOT and name == "start":
        checks.note_region(builder, value)
    return _load(builder, builder.gep(value, [_I64(offset)]), dtype)


@lower_setattr_generic(Reference)
def _set_member(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    dtype, offset, _ = sig.args[0].member(name)
    _store(context, builder, builder.gep(args[0], [_I64(offset)]), dtype, args[1], sig.args[1])


@infer_global(operator.getitem)
@infer_global(operator.setitem)
class _Indexing(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        if not isinstance(args[0], Reference) or args[0].element is None:
            return None
        if len(args) == 2:
            return signature(_type_of(args[0].element), args[0], types.int64)
        return signature(types.none, args[0], types.int64, types.int64)


@lower_builtin(operator.getitem, Reference, types.Integer)
def _get_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return _load(builder, _element(context, builder, sig, args), sig.args[0].element)


@lower_builtin(operator.setitem, Reference, types.Integer, types.Integer)
def _set_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    address = _element(context, builder, sig, args)
    _store(context, builder, address, sig.args[0].element, args[2], sig.args[2])
    return context.get_dummy_value()


@intrinsic
def load_word(typing: Any, buffer: Any, index: Any) -> Any:
    """Load the eight bytes from `buffer[index]`, however they are aligned."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        address = _element(context, builder, sig, args, 8 // buffer.element.itemsize)
        return builder.load(_pointer(builder, address, np.dtype(np.int64)), align=1)

    return types.int64(buffer, types.int64), emit


@intrinsic
def store_word(typing: Any, buffer: Any, index: Any, word: Any) -> Any:
    """Store eight bytes from `buffer[index]`, however they are aligned."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        address = _element(context, builder, sig, args, 8 // buffer.element.itemsize)
        builder.store(args[2], _pointer(builder, address, np.dtype(np.int64)), align=1)
        return context.get_dummy_value()

    return types.none(buffer, types.int64, types.int64), emit


@intrinsic
def move(typing: Any, buffer: Any, to: Any, source: Any, count: Any) -> Any:
    """Do `buffer[to : to + count] = buffer[source : source + count]`."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        target, origin = (
            _element(context, builder, sig, (args[0], at), args[3]) for at in args[1:3]
        )
        numba.core.cgutils.raw_memmove(builder, target, origin, args[3], buffer.element.itemsize)
        return context.get_dummy_value()

    return types.none(buffer, types.int64, types.int64, types.int64), emit


@intrinsic
def likely(typing: Any, condition: Any) -> Any:
    """Return the condition, and tell the compiler that it is usually true."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        bit = ir.IntType(1)
        expect = builder.module.declare_intrinsic(
            "llvm.expect", [bit], ir.FunctionType(bit, [bit, bit])
        )
        return builder.call(expect, [args[0], bit(1)])

    return types.boolean(types.boolean), emit


@intrinsic
def is_below(typing: Any, number: Any, bound: Any) -> Any:
    """Return `0 <= number < bound` by one comparison. The bound must not be negative."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.icmp_unsigned("<", *args)

    return types.boolean(types.int64, types.int64), emit


@intrinsic
def float_to_word(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(32)), _I64)

    return types.int64(types.float32), emit


@intrinsic
def word_to_float(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.bitcast(builder.trunc(args[0], ir.IntType(32)), ir.FloatType())

    return types.float32(types.int64), emit
