"""Overruns on purpose. A round that could not see these would prove nothing by finding none.

Each makes Python tell the kernel something wrong, so the code that is tested is the very same.
"""

from unittest.mock import patch

import runtime.decode as decode
from runtime._core.fast import schema
from runtime._core.fast.feed import RecordFeed
from runtime._core.fast.kernel.loader import Overrun
from runtime._core.fast.schema import LoweredSchema
from tests.support.recipes import skirmish


def _spoiling(owner, method, spoil):
    sound = getattr(owner, method)
    return patch.object(owner, method, lambda self, *given: spoil(self, sound(self, *given)))


def _region_too_short(shapes, root):
    shapes._nodes.array["stride"][root] -= 1
    return root


def _step_past_the_rows(shapes, root):
    nodes = shapes._nodes.array
    nodes["step"][nodes["first"][root]] = shapes._program._rows.used << 8
    return root


def _data_too_short(feed, _):
    feed._machine.data.used = 0


PLANTED = {
    # One word too far, and well inside the array that all entities share.
    "outside the entity's region": (LoweredSchema, "root", _region_too_short),
    "outside rows": (LoweredSchema, "root", _step_past_the_rows),
    "outside data": (RecordFeed, "refill", _data_too_short),  # by an intrinsic load
}


def missed() -> list[str]:
    """Those that the loaded kernel lets pass."""
    replay, passed = skirmish().finish(), []
    for fault, plant in PLANTED.items():
        try:
            with _spoiling(*plant), patch.object(schema, "_kept", {}):  # keep nothing spoilt
                decode.open(replay).state()
        except Overrun as caught:
            if fault in str(caught):
                continue
        passed.append(fault)
    return passed
