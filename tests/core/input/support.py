"""Replays in archives, and what a user gets from them."""

import bz2
import gzip
import io
import random
import zipfile

import zstandard

import runtime.decode as decode
from tests.support.recipes import HEALTH, create, delete, units, update


class Pipe(io.RawIOBase):
    """Cannot seek, and gives or takes a little at a time."""

    def __init__(self, data=b"", step=1000):
        self.file, self._step = io.BytesIO(data), step

    def read(self, size=-1):
        return self.file.read(min(size, self._step))

    def write(self, data):
        return self.file.write(data)


def zipped(files, method=zipfile.ZIP_DEFLATED, *, streamed=False, zip64=False):
    """`streamed` puts each file's sizes behind its data, as a server that zips on the fly does."""
    target = Pipe() if streamed else io.BytesIO()
    with zipfile.ZipFile(target, "w", method) as archive:
        for name, data in files.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(data)
    return (target.file if streamed else target).getvalue()


def in_parts(pack, size=150):
    return lambda data: b"".join(pack(data[at : at + size]) for at in range(0, len(data), size))


def zstd(data, **options):
    return zstandard.ZstdCompressor(**options).compress(data)


def zstd_blocks(data, size=60):
    packer = zstandard.ZstdCompressor(write_checksum=True).compressobj()
    flushed = in_parts(
        lambda part: packer.compress(part) + packer.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK), size
    )
    return flushed(data) + packer.flush()


CONTAINERS = {
    "plain": bytes,
    "bzip2": bz2.compress,
    "bzip2 in streams": in_parts(bz2.compress),
    "zstd": zstd,
    "zstd in blocks, with no size": zstd_blocks,
    "gzip": gzip.compress,
    "zip": lambda data: zipped({"match.dem": data}),
    "zip, stored": lambda data: zipped({"match.dem": data}, zipfile.ZIP_STORED),
    "zip, streamed": lambda data: zipped({"match.dem": data}, streamed=True),
}


def with_engines(kinds):
    """Unpacking is the same for both engines, so the slow one is given only a few kinds."""
    few = [(kind, "reference") for kind in ("plain", "bzip2 in streams", "gzip")]
    return [(kind, "fast") for kind in kinds] + few


def relay(last_tick=40, noise=0):
    """Unit 1 loses a point a tick. Item 2 lives from tick 0 to 14, and item 3 from 16 on. There is
    a full packet every ten ticks. Returns the recipe, and the offset of each tick's packet."""
    recipe, offsets, rng = units(), {}, random.Random(0)
    recipe.packet(-1, recipe.create_table("names", [(0, b"first", b"")]), role="signon_packet")
    for tick in range(last_tick + 1):
        state = [create(1, "Unit", {(HEALTH,): 1000 - tick})]
        state += [create(2, "Item")] * (tick < 14) + [create(3, "Item")] * (tick >= 16)
        entries = [update(1, {(HEALTH,): 1000 - tick})] if tick else state
        entries += [delete(2)] * (tick == 14) + [create(3, "Item")] * (tick == 16)
        messages = [recipe.entities(*entries, delta=tick > 0)]
        messages += [recipe.update_table(1, [(1, b"second", b"")])] * (tick == 15)
        messages += [(47, rng.randbytes(noise))] * bool(noise)
        offsets[tick] = recipe.offset
        recipe.packet(tick, *messages, compressed=tick % 2 == 0)
        if tick % 10 == 0:
            names = [{"str": b"first"}, {"str": b"second"}]
            tables = [{"table_name": "names", "items": names}] * (tick == 20)
            offsets["full", tick] = recipe.offset
            entities = recipe.entities(*state, delta=False)
            recipe.packet(tick, entities, role="full_packet", tables=tables, compressed=tick != 30)
    offsets["stop"] = recipe.offset
    return recipe, offsets


def overwritten(data, at, new):
    return data[:at] + new + data[at + len(new) :]


def health_ticks(replay: decode.Replay):
    """The ticks at which unit 1's health was written, once each value has proved right."""
    rows = replay.changes("Unit", "health").select("tick", "value_int").rows()
    assert all(health == 1000 - tick for tick, health in rows)
    return [tick for tick, _ in rows]
