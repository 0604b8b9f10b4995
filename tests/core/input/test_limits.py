"""Records, snappy and containers that ask for too much, and the timeout."""

import bz2
import gzip
import io
import os
import re
import struct
import zipfile
from types import SimpleNamespace

import pytest

import runtime.decode as decode
import runtime.encode as encode
from runtime._core.input import unpacked_stream
from runtime._support import deadline
from tests.core.input.support import CONTAINERS, health_ticks, overwritten, relay, zipped, zstd
from tests.support.capped import read_capped
from tests.support.recipes import game_spec, skirmish
from tests.support.shared import ROOT

START, WHOLE = skirmish().unfinished(), skirmish().finish()
MIB = 1 << 20


def filler():
    """Records of a known kind that decoding passes over, 16 MiB of them."""
    recipe = skirmish()
    recipe.record(10, b"\1" * MIB)
    return recipe.records[-1] * 16


def over_the_limits():
    """By the row that each passes. The bombs would unpack to 16 GiB or more."""
    block, frame = filler(), b"\x28\xb5\x2f\xfd"
    stated = zipped({"a": WHOLE})
    entry = stated[stated.index(b"PK\1\2") : stated.index(b"PK\5\6")]
    directory = struct.pack("<4s4HIIH", b"PK\5\6", 0, 0, 1, 1, len(entry) * 50_000, 0, 0)
    return {
        "record_bytes: a record": START + b"\x07\x07\xff\xff\xff\xff\x0f" + bytes(range(99)),
        "record_bytes: snappy": START + b"\x47\x07\x06\xff\xff\xff\xff\x0fa",
        "record_bytes: the header": START[:16] + b"\x41\0\x06\xff\xff\xff\xff\x0fa",
        "unpack_ratio: bzip2": bz2.compress(START) + bz2.compress(block) * 4096,
        "unpack_ratio: zstd": zstd(START) + zstd(block * 4) * 256,
        "unpack_ratio: zeros": zstd(WHOLE) + zstd(bytes(64 * MIB)) * 1024,
        "unpack_ratio: gzip of gzip": gzip.compress(
            gzip.compress(START) + gzip.compress(block) * 64
        )
        + gzip.compress(gzip.compress(block) * 64) * 63,
        "unpack_ratio: zip": zipped({"a": zstd(START) + zstd(block * 4) * 1024}),
        "sign_on_steps: sync records": zstd(START + b"\3\7\0" * MIB),
        "unpacked_bytes: zstd's stated size": frame + b"\xc0\x50" + (2**40).to_bytes(8, "little"),
        "window_bytes: zstd": frame + b"\0\xa8" + zstd(WHOLE)[6:],
        "window_bytes: LZMA": overwritten(zipped({"a": WHOLE}, zipfile.ZIP_LZMA), 36, b"\xff" * 4),
        "zip_members: many": zipped(dict.fromkeys(map(str, range(100)), WHOLE)),
        "zip_directory_bytes: long": stated[:30] + entry * 50_000 + directory,
    }


def test_each_is_refused_quickly_and_in_little_memory(tmp_path):
    """Unpacking is the same for both engines, so only one is given the bombs."""
    cases = over_the_limits()
    records = {name: data for name, data in cases.items() if "ratio" not in name}
    outcomes = read_capped(cases, tmp_path, ["fast"]) | read_capped(
        records, tmp_path, ["reference"]
    )
    for (name, _), outcome in outcomes.items():
        assert outcome.error == "LimitError", (name, outcome)
        assert f"limits.{name.partition(':')[0]}" in outcome.text, (name, outcome)


def test_the_records_are_counted(engine):
    replay = decode.open(WHOLE, engine=engine, partial=True, limits={"records": 8})
    assert ("limits.records" in replay.error.cause, replay.error.last_good_tick) == (True, 2)


def test_the_fields_of_a_query_are_counted(engine):
    with pytest.raises(decode.LimitError, match=r"limits\.query_fields"):
        decode.open(WHOLE, engine=engine, limits={"query_fields": 3}).changes()


def _callbacks(data, **options):
    decode.ReplayParser(data, strict=True, **options).parse()


CALLS = {
    "open": lambda data, **options: decode.open(data, **options).lifecycle(),
    "parse": lambda data, **options: decode.parse(data, strict=True, **options),
    "callbacks": _callbacks,
    "rewrite": lambda data, **options: encode.rewrite(data, io.BytesIO(), **options),
}


@pytest.mark.parametrize("call", CALLS)
def test_limits_are_set_for_one_call(call, engine):
    data = relay(3, noise=3000)[0].finish()
    with pytest.raises(decode.LimitError, match=r"limit of 2000 in limits\.record_bytes"):
        CALLS[call](data, engine=engine, limits={"record_bytes": 2000})
    with pytest.raises(decode.LimitError, match=r"limits\.unpacked_bytes"):
        CALLS[call](gzip.compress(data), engine=engine, limits={"unpacked_bytes": 9000})
    assert health_ticks(decode.open(gzip.compress(data), engine=engine)) == [0, 1, 2, 3]


@pytest.mark.parametrize("kind", ["plain", "bzip2"])
@pytest.mark.parametrize("call", CALLS)
def test_the_timeout_ends_a_call_that_has_begun(call, kind, engine, monkeypatch):
    """Time passes as the file is read."""
    data = CONTAINERS[kind](relay(20, noise=10_000)[0].finish())
    clock = SimpleNamespace(monotonic=lambda: file.read_bytes / len(data))

    class Slow(io.BytesIO):
        read_bytes = 0

        def read(self, size):
            self.read_bytes += len(found := super().read(size))
            return found

    file = Slow(data)
    monkeypatch.setattr(deadline, "time", clock)
    with pytest.raises(decode.ReplayTimeoutError, match=r"timeout of 0\.9 s"):
        CALLS[call](file, engine=engine, timeout=0.9)


@pytest.mark.skipif(os.name != "posix", reason="only there can a pipe be polled")
def test_the_timeout_ends_the_wait_for_a_pipe_even_where_results_may_be_partial():
    reading, writing = os.pipe()
    os.write(writing, START)
    with open(reading, "rb") as pipe, open(writing, "wb"), pytest.raises(decode.ReplayTimeoutError):
        decode.open(pipe, partial=True, timeout=0.3).state()


def test_an_archive_is_unpacked_again_if_the_disk_cannot_keep_it(monkeypatch):
    def no_room(**_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(unpacked_stream, "_ALWAYS_KEPT", 1000)
    monkeypatch.setattr("tempfile.TemporaryFile", no_room)
    replay = decode.open(CONTAINERS["bzip2 in streams"](relay()[0].finish()))
    assert [replay.state(tick).entities[1]["health"] for tick in (35, 12)] == [965, 988]


def test_the_docs_list_every_limit():
    text = (ROOT / "docs/limits.md").read_text()
    listed = dict(re.findall(r"^\| `(\w+)` \| (\d[\d,]*(?: [KMG]iB)?) \|", text, re.MULTILINE))
    units = {"": 1, "KiB": 1 << 10, "MiB": MIB, "GiB": 1 << 30}
    sizes = {name: size.replace(",", "").partition(" ") for name, size in listed.items()}
    assert {
        name: int(n) * units[unit] for name, (n, _, unit) in sizes.items()
    } == game_spec().limits
