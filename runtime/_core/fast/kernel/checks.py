"""The checked build: every access to a buffer is tested first, and a bad one ends the call.

Numba's own flag sees neither intrinsic loads nor an overrun from one entity's region of the heap
into the next. Code reaches a region through its slot's `start`, so reading that opens the region,
and an access to the heap must lie in the open one.
"""

from typing import Any

from llvmlite import ir
from numba.core.callconv import RETCODE_USEREXC

from runtime._core.fast.kernel.layout import BUFFER, DATA_PADDING, ENTITY_SLOT, MACHINE

# Python fills these or sets their size, and nothing past their `used` means anything.
_TABLES = (
    *("rows", "scales", "nodes", "tags", "record_roles", "message_kinds"),
    *(
        "tables",
        "watch_nodes",
        "watch_children",
        "watch_columns",
        "samples",
        "samplers",
        "scanned_tags",
        "spans",
        "scanned_cells",
        "scanned_marks",
    ),
)
_IN_REGIONS = ("heap", "marks")
_I64 = ir.IntType(64)


def note_region(builder: Any, slot: Any) -> None:
    """Open a slot's region. A copy needs two, so the one before stays open for that."""
    start, room = (_member(builder, slot, ENTITY_SLOT, name) for name in ("start", "room"))
    latest, before = _region(builder, "latest"), _region(builder, "before")
    is_new = builder.icmp_signed("!=", start, builder.load(latest[0]))
    for new, place, older in zip((start, builder.add(start, room)), latest, before, strict=True):
        builder.store(builder.select(is_new, builder.load(place), builder.load(older)), older)
        builder.store(new, place)


def check_access(
    context: Any, builder: Any, buffer: str, header: Any, index: Any, count: Any
) -> None:
    """Emit the bounds checks for one access to a buffer.

    `count` is a Python number for a load or a store, and an LLVM value for a copy.
    """
    is_copy = not isinstance(count, int)
    count = count if is_copy else _I64(count)

    def within(low: Any, high: Any) -> Any:
        """Compare unsigned, so that neither a negative number nor a sum that wraps can pass."""
        offset, length = builder.sub(index, low), builder.sub(high, low)
        starts = builder.icmp_unsigned("<=", offset, length)
        return builder.and_(starts, builder.icmp_unsigned("<=", count, builder.sub(length, offset)))

    size = _member(builder, header, BUFFER, "size")
    is_valid = within(_I64(0), size)
    if buffer in (*_TABLES, "data"):
        padding = _I64(DATA_PADDING if buffer == "data" else 0)
        end = builder.add(_member(builder, header, BUFFER, "used"), padding)
        is_valid = builder.and_(is_valid, within(_I64(0), end))
    _require(context, builder, is_valid, f"outside {buffer}")

    if buffer in _IN_REGIONS:
        is_open = within(*map(builder.load, _region(builder, "latest")))
        if is_copy:  # between two regions, or into a new one past all the others
            heap = builder.gep(header, [_I64(_offset(MACHINE, "heap") - _offset(MACHINE, buffer))])
            is_open = builder.or_(is_open, within(*map(builder.load, _region(builder, "before"))))
            is_open = builder.or_(is_open, within(_member(builder, heap, BUFFER, "used"), size))
        _require(context, builder, is_open, f"outside the entity's region of {buffer}")


def _require(context: Any, builder: Any, condition: Any, fault: str) -> None:
    """Emit a check that returns through every caller, with a C string as Numba's exception."""
    with builder.if_then(builder.not_(condition), likely=False):
        function = builder.module.name.split("$")[0]
        text = context.insert_const_string(builder.module, f"{function} reaches {fault}")
        exception = builder.function.args[1]
        builder.store(builder.bitcast(text, exception.type.pointee), exception)
        builder.ret(RETCODE_USEREXC)


def _region(builder: Any, which: str) -> list[Any]:
    """Return the globals that hold an open region's start and end. They allow only one thread."""
    places = []
    for name in (f"{which}_region_start", f"{which}_region_end"):
        if (place := builder.module.globals.get(name)) is None:
            place = ir.GlobalVariable(builder.module, _I64, name)
            place.linkage, place.initializer = "weak", _I64(0)
        places.append(place)
    return places


def _offset(struct: Any, name: str) -> int:
    return struct.fields[name][1]


def _member(builder: Any, address: Any, struct: Any, name: str) -> Any:
    member = builder.gep(address, [_I64(_offset(struct, name))])
    return builder.load(builder.bitcast(member, _I64.as_pointer()))
