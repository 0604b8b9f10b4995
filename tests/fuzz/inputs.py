"""A round's inputs. Each follows from the round's seed and its own number alone."""

import bz2
import gzip
from functools import lru_cache, partial
from random import Random
from typing import NamedTuple

import zstandard

from tests.fuzz import seeds
from tests.fuzz.mutations import Mutator, other_bytes

FAMILY = 20
"""So many inputs in a row come from one replay, which takes a while to make."""
_DOTA_EVERY = 50  # families: their trials take twenty times as long
_ARCHIVES = (bz2.compress, zstandard.compress, partial(gzip.compress, mtime=0))
_AROUND = {"id": 2, "float": 2, "messages": 4, "records": 5, "framing": 4, "bits": 2}
_WEIGHTS = {
    seeds.generated: {
        "entity data": 35,
        "table entries": 14,
        "number": 15,
        "fields": 12,
        "text": 5,
    },
    seeds.dota: {"entity data": 15, "table entries": 8, "number": 35, "fields": 20, "text": 8},
}


class Input(NamedTuple):
    name: str
    """`SEED-NUMBER`. It also decides how the input is tried."""
    data: bytes
    changes: list[str]


def is_dota(name: str) -> bool:
    return int(name.rpartition("-")[2]) // FAMILY % _DOTA_EVERY == 1


@lru_cache(maxsize=1)
def _mutator(make, family: str) -> Mutator:
    return Mutator(make(Random(family)), _WEIGHTS[make] | _AROUND)


def make_input(seed: int, number: int) -> Input:
    name = f"{seed}-{number}"
    make = seeds.dota if is_dota(name) else seeds.generated
    dice = Random(name)
    data, changes = _mutator(make, f"family {seed}-{number // FAMILY}").mutated(dice)
    if dice.random() < 0.02:
        return Input(name, other_bytes(dice, dice.choice(_ARCHIVES)(data)), [*changes, "archive"])
    return Input(name, data, changes)
