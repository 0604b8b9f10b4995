"""Odd files that are nevertheless fine."""

import bz2
import gzip
import io
import logging
import os
import zipfile
import zlib
from functools import cache

import pytest

import runtime.decode as decode
import runtime.encode as encode
from grammar.records import MAGIC
from tests.core.input.support import (
    CONTAINERS,
    Pipe,
    in_parts,
    overwritten,
    with_engines,
    zipped,
    zstd,
)
from tests.support.recipes import BUFFS, NAME, Recipe, create, field, skirmish, units, update
from tests.support.views import assert_same, everything

CLEAN = skirmish().finish()
SKIPPABLE = b"\x50\x2a\x4d\x18\3\0\0\0abc"


def zipped_by_zstd(data):
    """`zipfile` cannot write it, so store it, and then correct the method and the checksum."""
    archive = zipped({"a": zstd(data)}, zipfile.ZIP_STORED)
    for method_at in (8, archive.rindex(b"PK\1\2") + 10):
        archive = overwritten(archive, method_at, bytes([93]))
        archive = overwritten(archive, method_at + 6, zlib.crc32(data).to_bytes(4, "little"))
    return archive


WRAPPED = CONTAINERS | {
    "bzip2 with empty streams": lambda data: bz2.compress(data).join([bz2.compress(b"")] * 2),
    "bzip2, then text": lambda data: bz2.compress(data) + b"served by a proxy\n",
    "zstd with no size": lambda data: zstd(data, write_content_size=False),
    "zstd in frames": in_parts(lambda data: SKIPPABLE + zstd(data)),
    "gzip in members": in_parts(gzip.compress),
    "gzip of bzip2": lambda data: gzip.compress(bz2.compress(data)),
    "zip64": lambda data: zipped({"a": data}, zip64=True),
    "zip, by bzip2": lambda data: zipped({"a": data}, zipfile.ZIP_BZIP2),
    "zip, by LZMA": lambda data: zipped({"a": data}, zipfile.ZIP_LZMA),
    "zip, by zstd": zipped_by_zstd,
    "zip of a .dem.bz2": lambda data: zipped({"1.dem.bz2": bz2.compress(data), "a.txt": b"hi"}),
    "zip from a Mac": lambda data: zipped(
        {"x/": b"", "x/readme": b"hello", "x/../m": data, "__MACOSX/._m.dem": b"\0\5\x16\7"}
    ),
}


@cache
def clean(engine):
    return everything(CLEAN, engine)


@pytest.mark.parametrize(("kind", "engine"), with_engines(WRAPPED))
def test_a_container_under_any_name(kind, engine, tmp_path):
    path = tmp_path / "мой матч 比赛.rar"
    path.write_bytes(packed := WRAPPED[kind](CLEAN))
    for source in (path, Pipe(packed, step=7), packed + bytes(70_000)):
        assert_same(everything(source, engine), clean(engine))
    assert decode.open(packed).header.ticks == 6
    assert os.listdir(tmp_path) == [path.name]


def _with_summary_offset(offset):
    return overwritten(CLEAN, len(MAGIC), offset.to_bytes(4, "little"))


NO_SUMMARY = CLEAN[: skirmish().offset + 3]
ODD = {
    "no summary": NO_SUMMARY,
    "half a summary": CLEAN[:-1],
    "a summary offset of 0": _with_summary_offset(0),
    "a summary offset past the end": _with_summary_offset(2**32 - 1),
    "a summary offset in a record": _with_summary_offset(21),
    "a zero after the end": CLEAN + bytes(1),
    "zeros after the end": CLEAN + bytes(3 << 20),
    "zeros after the stop record": NO_SUMMARY + bytes(100),
}


@pytest.mark.parametrize("kind", ODD)
def test_an_odd_ending(kind, engine):
    for data in (ODD[kind], gzip.compress(ODD[kind])):
        got = everything(data, engine)
        if kind in ("no summary", "half a summary", "zeros after the stop record"):
            assert "the summary at the end of the replay is cut off" in got["warnings"].pop()
        assert_same(got, clean(engine))
    encode.rewrite(ODD[kind], copy := io.BytesIO(), engine=engine)
    assert copy.getvalue()[16:].startswith(NO_SUMMARY[16:])


def test_a_summary_may_end_in_zeros_of_its_own(engine):
    padded = skirmish().finish(playback_frames=0) + bytes(50)
    replay = decode.open(padded, engine=engine)
    assert (replay.header.ticks, replay.error) == (6, None)


def test_unknown_kinds_and_ids_are_reported_once_and_kept(engine):
    recipe = skirmish()
    for tick in (7, 8):
        recipe.record(29, b"a new record")
        recipe.packet(tick, (199, b"a new message"), (60_000, b"far out"))
    data = recipe.finish()
    with pytest.warns(decode.ReplayWarning) as given, decode.open(data, engine=engine) as replay:
        assert replay.changes().equals(decode.open(CLEAN).changes())
        assert replay.state().entities[1]["health"] == 94
    names = ["record kind 29", "message id 199", "message id 60000"]
    assert [str(warning.message) for warning in given] == [
        f"passing over {name}, which no spec knows" for name in names
    ]
    encode.rewrite(data, copy := io.BytesIO(), engine=engine)
    assert copy.getvalue() == data
    encode.rewrite(data, copy := io.BytesIO(), engine=engine, reencode=True)
    assert copy.getvalue().count(b"a new record") == 2
    kept = decode.open(copy.getvalue(), engine=engine)
    with pytest.warns(decode.ReplayWarning):
        assert kept.messages([199, 60_000])["tick"].to_list() == [7, 7, 8, 8]


def test_long_strings_and_names_that_are_not_utf8(engine):
    recipe, long = units(), "é" * 2500
    table = recipe.create_table("names", [(0, b"\xff" + long.encode(), long.encode())])
    block = {(NAME,): b"caf\xe9", (BUFFS, 0, 1): long}
    recipe.packet(0, table, recipe.entities(create(1, "Unit", block)))
    state = decode.open(recipe.finish(), engine=engine).state()
    unit, (key, value) = state.entities[1], state.string_tables.get_by_name("names").items[0]
    assert (unit["name"], unit["name"].raw) == ("caf\ufffd", b"caf\xe9")
    assert (unit["buffs.0000.label"], key, value) == (long, "\ufffd" + long, long.encode())


@pytest.mark.parametrize(("count", "bits"), [(255, 8), (256, 9), (257, 9)])
def test_class_counts_around_a_power_of_two(count, bits, engine):
    recipe = Recipe({f"C{number}": [field("n", "uint16")] for number in range(count)})
    entries = [create(n, f"C{n}", {(0,): n}) for n in (0, 128, count - 1)]
    recipe.packet(0, recipe.entities(*entries)).packet(1, recipe.entities(update(0, {(0,): 7})))
    state = decode.open(recipe.finish(), engine=engine).state()
    assert [(e.class_name, e["n"]) for e in state.find()] == [
        ("C0", 7),
        ("C128", 128),
        (f"C{count - 1}", count - 1),
    ]
    _, message = recipe.entities(create(0, f"C{count - 1}", serial=1))
    class_and_serial = int.from_bytes(message.entity_data, "little") >> 8
    assert class_and_serial & (2 << bits) - 1 == 1 << bits | count - 1


def test_the_library_logs_and_prints_nothing(caplog, capsys):
    with caplog.at_level(logging.DEBUG, "demogram"):
        decode.open(bz2.compress(CLEAN)).state()
    assert "opened (bzip2, game dota" in caplog.text
    assert "a fast pass reached tick 6" in caplog.text
    assert capsys.readouterr() == ("", "")
