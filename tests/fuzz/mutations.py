"""Changes to the parts of a replay."""

import struct
from collections import defaultdict
from functools import partial
from random import Random

from tests.fuzz.parts import BYTES, FIXED32, FIXED64, VARINT, Part, split, varint
from tests.fuzz.seeds import TYPES
from tests.support.recipes import game_spec

_EDGES = [2**n + step for n in (0, 5, 6, 7, 8, 14, 16, 20, 31, 32, 63, 64) for step in (-1, 0, 1)]
_FLOATS = (0.0, -0.0, -1.0, 1e-45, 1e-9, 1e9, 3e38, -3e38, *map(float, ("inf", "-inf", "nan")))
_WORDS = [
    *map(str.encode, (*TYPES, *game_spec().spec["encoders"], "instancebaseline", "table1", "csgo")),
    *(b"", b"0", b"1", b"00", b"-1", b"S0", b"S1", b"S*", b"f0", b"f0.f1", b"0000", b"x", b"tick"),
    *(b"bool[999999999]", b"CUtlVector<>", b"CUtlVector< CUtlVector< S > >", b"*", b"[", b"\xff\0"),
    *(b"citadel", b"dota_v1/dota", b"m_flSimulationTime", b"long " * 30),
]
_GROUP_START, _GROUP_END = 3, 4


class Mutator:
    def __init__(self, seed: bytes, weights: dict[str, int]) -> None:
        """`weights` say how often each kind of part is chosen."""
        self._root = split(seed)
        self._places: dict[str, list[tuple[Part, ...]]] = defaultdict(list)
        for place in self._root.walk():
            self._places[place[-1].kind].append(place)
        self._weights = {kind: n for kind, n in weights.items() if kind in self._places}

    def mutated(self, dice: Random) -> tuple[bytes, list[str]]:
        """Also returns what was changed."""
        changes, told = {}, []
        count = dice.choice((1, 1, 1, 1, 2, 2, 3))
        for kind in dice.choices([*self._weights], [*self._weights.values()], k=count):
            *outer, part = dice.choice(self._places[kind])
            changes = dict.fromkeys(outer) | changes
            changes[part] = partial(_MUTATIONS[kind], dice)
            told.append(f"{kind} of {part.name}")
        return self._root.rebuilt(changes), told


def _number(dice, old):
    near = old + dice.choice((-2, -1, 1, 2))
    flipped = old ^ 1 << dice.randrange(dice.choice((3, 8, 64)))
    return dice.choice((near, near, dice.randrange(8), flipped, dice.choice(_EDGES), -1))


def _id(dice, old):
    known = [*game_spec().record_roles, *game_spec().message_roles]
    return dice.choice((dice.choice(known), dice.choice(known), _number(dice, old)))


def _float(dice, old):
    made = struct.pack("<f" if len(old) == 4 else "<d", dice.choice(_FLOATS))
    return dice.choice((made, dice.randbytes(len(old))))


def _text(dice, old):
    return dice.choice(_WORDS) if dice.random() < 0.7 else other_bytes(dice, old)


def other_bytes(dice, old):
    at, cut = dice.randint(0, len(old)), dice.choice((0, 1, 1, 1, 4, len(old)))
    new = dice.choice((b"", b"\0", b"\x80", b"\xff" * 5, dice.randbytes(1), dice.randbytes(cut)))
    return old[:at] + new + old[at + cut :]


def _bits(dice, old, pieces=()):
    """Flips keep what follows in step, and so get furthest. The rest put in or take out bits."""
    bits = "".join(f"{byte:08b}"[::-1] for byte in old)
    at = dice.randint(0, max(len(bits) - 1, 0))
    if bits and dice.random() < 0.55:
        new, cut = "10"[int(bits[at])], 1
    else:
        size, start = dice.choice((1, 2, 3, 8, 17, 40)), dice.randint(0, len(bits))
        noise = f"{dice.getrandbits(size):0{size}b}"
        new = dice.choice(("", "0" * size, "1" * size, noise, bits[start : start + size], *pieces))
        cut = dice.choice((0, len(new), len(new), size))
    bits = bits[:at] + new + bits[at + cut :]
    return int(bits[::-1] or "0", 2).to_bytes((len(bits) + 7) // 8, "little")


def _entity_data(dice, old):
    """Noise would next to never spell the rare path operations, whose codes are 17 bits long."""
    operations = game_spec().grammar.field_paths.operations
    return _bits(dice, old, [operation.code for operation in dice.sample(operations, 3)])


def _list(dice, old):
    """Drop, repeat or move an item."""
    items = list(old)
    if items:
        at = dice.randrange(len(items))
        item = items.pop(at) if dice.random() < 0.5 else items[at]
        for _ in range(dice.choice((0, 1, 1, 1, 3))):
            items.insert(dice.randint(0, len(items)), item)
    return items


def _fields(dice, old):
    if dice.random() < 0.3:
        return _list(dice, old)
    at = dice.randint(0, len(old))
    return [*old[:at], _new_field(dice), *old[at:]]


def _new_field(dice):
    """Mostly sound, and of a number that the message may know."""
    number = dice.randint(1, 24) if dice.random() < 0.9 else dice.choice((0, *_EDGES))
    wire_type = dice.choice((VARINT,) * 5 + (BYTES,) * 3 + (FIXED32, FIXED64, _GROUP_START, 7))
    if wire_type == BYTES:
        content = dice.choice((b"", dice.randbytes(2), _new_field(dice)))
        rest = _padded(dice, len(content)) + content
    elif wire_type == _GROUP_START:
        rest = _new_field(dice) + varint((number + (dice.random() < 0.2)) << 3 | _GROUP_END)
    elif wire_type == VARINT:
        rest = _padded(dice, _number(dice, 0))
    else:
        rest = _float(dice, bytes(4 if wire_type == FIXED32 else 8))
    return _padded(dice, number << 3 | wire_type) + rest


def _padded(dice, number):
    """A varint, now and then longer than it need be."""
    spelt = varint(number)
    if dice.random() < 0.9:
        return spelt
    last = dice.choice((b"\0", b"\0", b"\x10", b"\x7f"))
    return spelt[:-1] + bytes([spelt[-1] | 128]) + b"\x80" * dice.randint(0, 9) + last


_MUTATIONS = {
    "entity data": _entity_data,
    "table entries": _entity_data,  # baselines are among them
    "bits": _bits,
    "number": _number,
    "id": _id,
    "float": _float,
    "text": _text,
    "fields": _fields,
    "messages": _list,
    "records": _list,
    "framing": other_bytes,
}
