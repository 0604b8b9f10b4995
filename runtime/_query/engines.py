"""The engines by name. They are imported late: reading a header needs neither NumPy nor LLVM."""

from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runtime._core.engine.engine import Engine


class EngineName(StrEnum):
    FAST = "fast"
    REFERENCE = "reference"


def engine_name(given: str) -> EngineName:
    if given not in list(EngineName):
        raise ValueError(f"engine must be 'fast' or 'reference', not {given!r}")
    return EngineName(given)


def load_engine(name: EngineName) -> "type[Engine]":
    """Return an engine's class, ready to run: the kernel is loaded, or compiled if need be."""
    if name is EngineName.REFERENCE:
        from runtime._core.reference.engine import ReferenceEngine

        return ReferenceEngine
    from runtime._core.fast.engine import FastEngine
    from runtime._core.fast.kernel.loader import load_kernel

    load_kernel()
    return FastEngine
