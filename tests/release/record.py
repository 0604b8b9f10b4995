"""Store the surface of the code that is running, and one small file of each kind that it writes.

Run this once for each release, in a checkout of it that has this folder:

    python -m tests.release.record

It makes a folder named by the version, and the tests then hold all later code to what is there.
With `--surface`, only the surface is described anew, which must also be done with that release.
Until a version is released, delete its folder to record it again.
"""

import argparse
import dataclasses
import json
import os
import pickle
import sys
import tempfile
from contextlib import chdir
from enum import Enum
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import polars as pl

from runtime import __version__, decode, encode, gem
from runtime._games.dota.export.collected_tables import COLLECTED
from tests.release import surface
from tests.release.files import HERE, every_file, store, store_folder
from tests.release.python_names import exported, is_subclass
from tests.release.values import contents, plain
from tests.support.command import demogram

_KEPT = 24
"""The length to which the match's long lists are cut."""
_NOT_PICKLED = {decode.Context, decode.State, decode.ParsedMatch, gem.ParsedMatch}
"""The first two belong to an open replay, and the matches have files of their own."""

_QUERIES = """\
import runtime.decode as decode

queries = {
    "health": decode.Sample("CDOTA_Unit_Hero_*", ["m_iHealth"], every=9000),
    "deaths": decode.CombatLog("DEATH", to_tick=9000),
}
"""
_EXTRACTORS = """\
from functools import cache

import runtime.decode as decode

TEAMS = (2, 3)


@cache
def plays(team):
    return team in TEAMS


class HeadCount(decode.Extractor):
    provides = ("head_count",)
    needs = ("players",)

    def extract(self, context, frames):
        return {"head_count": sum(plays(one.team) for one in context.match.players)}


extractors = [HeadCount]
"""
_EDIT = """\
format = 1

[[replace]]
table = "EntityNames"
key = "first"
new_key = "renamed"
value = "text"

[[replace]]
table = "EntityNames"
index = 1
value_hex = "0a 03"

[[remove]]
table = "EntityNames"
index = 2

[[add]]
table = "EntityNames"
key = "added"
value = "new"

[[set]]
class = "CHer*"
field = "m_iszName"
value = "Mid"
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--surface", action="store_true", help="leave the stored files as they are")
    home = HERE / __version__
    only_surface = parser.parse_args().surface
    if home.exists() and not only_surface:
        parser.error(f"release {__version__} is recorded already")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        if not only_surface:
            home.mkdir()
            _record_files(home)
        (scratch := Path(folder, "surface")).mkdir()
        found = surface.describe_shared(scratch) | surface.describe_own(__version__)
        store(__version__, "surface.json", surface.as_text(found).encode())
    if leaks := [*_with_local_paths(home)]:
        sys.exit(f"these hold a path of this machine, so delete {home}: {', '.join(leaks)}")


def _with_local_paths(home):
    """The names of the stored files that hold a path of this machine."""
    folders = [HERE.parents[1], Path.home(), sys.prefix, tempfile.gettempdir()]
    marks = [os.fsencode(os.path.join(one, "")) for one in folders]
    for name, data in every_file(home.name):
        if name.endswith(".parquet"):
            data += pl.read_parquet(data).write_json().encode()
        if any(mark in data for mark in marks):
            yield name


def _record_files(home):
    _run("example", "example.dem", "--order-targets")
    match = decode.parse("example.dem", analysis=True)
    analysis = _cut_lists(match.analyze())
    death = next(one.tick for one in match.combat_log if one.log_type == "DEATH")
    encode.rewrite("example.dem", "clip.dem", from_tick=death - 60, to_tick=death + 60)
    store(__version__, "clip.dem", Path("clip.dem").read_bytes())

    _shorten(match)
    _fill(match)
    store(__version__, "match.json", match.to_json().encode())
    store(__version__, "match.pickle", pickle.dumps(match))
    # Without the analyses' tables, which are worked out anew and so may be corrected.
    match.to_parquet("parquet", [*match.to_dataframes(), *COLLECTED])
    store_folder(__version__, "parquet", Path("parquet"))
    _record_gem(match)
    store(__version__, "every_row.toml", demogram("specs").out.encode())

    _record_dataset(home, "dataset", _QUERIES, "example.dem", "clip.dem", "--analysis")
    _record_dataset(home, "extracted", _EXTRACTORS, "clip.dem", "--tables", "")

    objects = _objects(match, analysis, decode.scout("dataset", team="Team One"))
    pickles = {name: pickle.dumps(one) for name, one in objects.items()}
    store(__version__, "objects.pickle", pickle.dumps(pickles))
    values = {
        "python": sys.implementation.cache_tag,
        "objects": plain(objects),
        "mended": _record_mending(home),
        "edited": _record_edit(home),
    }
    store(__version__, "values.json", json.dumps(values).encode())


def _run(*arguments):
    done = demogram(*arguments)
    assert done.status == 0, done.err


def _shorten(match):
    """Cut what has an item for each second or log entry."""
    for owner in (match, *match.players):
        for name in (field.name for field in dataclasses.fields(owner)):
            value = getattr(owner, name)
            if hasattr(value, "frame"):
                value.frame = _thinned(value.frame)
            elif isinstance(value, list) and len(value) > 10 * _KEPT:
                setattr(owner, name, value[:_KEPT])
    tables = match._collected_tables
    tables |= {name: _thinned(rows) for name, rows in tables.items()}


def _thinned(rows):
    return rows.gather_every(len(rows) // _KEPT + 1)


def _cut_lists(record):
    """Keep the first item of each list in a record, at any depth."""
    for name in (field.name for field in dataclasses.fields(record)):
        if isinstance(value := getattr(record, name), list):
            del value[1:]
        for one in value if isinstance(value, list) else [value]:
            if dataclasses.is_dataclass(one):
                _cut_lists(one)
    return record


def _record_gem(match):
    theirs = gem.from_dict(match.to_dict())
    theirs.players[0].kills += 1  # so that the pickle has fields that are unread, read and set
    store(__version__, "gem.pickle", pickle.dumps(theirs))
    store(__version__, "gem.json", gem.to_json(theirs).encode())


def _fill(match):
    """Add what the example lacks, so that each class has an instance and each table a row."""
    records = decode.records
    match.gaps.append(decode.Gap(100, 1800, 5000, 9000, "a damaged record"))
    match.guesses["StunTime_t"] = ["CHero.m_flStunEnd"]
    match.players[0].player_name = decode.LossyText(b"caf\xe9")
    match.extras |= {
        "frame": pl.DataFrame({"tick": [1, 2], "hero": ["axe", None]}),
        "values": {1: (2**60, b"\xff", float("inf")), 2: {3}},
    }
    for name, kind in {
        "vision_modifier_pairing_issues": records.VisionModifierPairingIssue,
        "shrines": records.ShrineKill,
        "wisdom_captures": records.WisdomCapture,
        "banner_plants": records.BannerPlant,
    }.items():
        if not getattr(match, name):
            setattr(match, name, [_made_up(kind)])


def _made_up(kind):
    """A record whose required fields have some value of their type."""

    def example(hint):
        if get_origin(hint) is Literal:
            return get_args(hint)[0]
        if type(None) in get_args(hint):
            return example(get_args(hint)[0])
        if is_subclass(hint, Enum):
            return next(iter(hint))
        if dataclasses.is_dataclass(hint):
            return _made_up(hint)
        return {int: 2, float: 2.5, str: "made_up"}.get(hint) or (get_origin(hint) or hint)()

    hints, missing = get_type_hints(kind), dataclasses.MISSING
    required = [
        f.name for f in dataclasses.fields(kind) if f.default is f.default_factory is missing
    ]
    return kind(**{name: example(hints[name]) for name in required})


def _record_dataset(home, name, custom, *arguments):
    (script := home / f"{name}_custom.py").write_text(custom)
    os.utime("clip.dem", ns=(0, 0))
    _run("batch", *arguments, "--out", name, "--custom", script, "--workers", 1)
    for path in Path(name).glob("*/*.parquet"):
        metadata = {k: v for k, v in pl.read_parquet_metadata(path).items() if "demogram" in k}
        rows = pl.read_parquet(path.read_bytes())
        if path.parent.name == "replays":  # its paths would be those of this machine
            rows = rows.with_columns(path=pl.lit(f"replays/{Path(rows['path'][0]).name}"))
            rows.write_parquet(path, metadata=metadata)
        elif len(rows) > 10 * _KEPT:
            _thinned(rows).write_parquet(path, metadata=metadata)
    store_folder(__version__, name, Path(name))


def _objects(match, *results):
    """One of each public thing that pickles, other than the matches."""
    builder = _small_script()
    builder.declare_event("first_blood", {"victim": "short"})
    builder.event("first_blood", victim=3)
    data, events = builder.to_bytes(), []
    parser = decode.ReplayParser(data)
    parser.on_game_event("first_blood", events.append)
    parser.parse()
    with decode.open(data) as replay:
        header, state = replay.header, replay.state()
    place = {"offset": 614, "tick": 30, "entity": 1, "class_name": "CHero", "field": "m_iHealth"}
    errors = [
        kind("why", **place, advice="Try again")
        for module in (decode, encode)
        for kind in (getattr(module, name) for name in module.__all__)
        if isinstance(kind, type)
        and issubclass(kind, decode.ReplayError)
        and kind is not decode.FetchError
    ]
    failure = decode.Failure("bad.dem", "it is not a replay", "Traceback")
    expired = decode.FetchError("why", "expired")
    edit = encode.Edit("tidy").set_field("CHero", "m_iszName", "Mid")
    objects = [
        *errors,
        expired,
        decode.ReplayWarning("mind"),
        decode.Query(from_tick=1),
        decode.Changes("CHero", ["m_iHealth"], initial=False, to_tick=90),
        decode.Sample("CHero", "x", ticks=[30, 60]),
        decode.Lifecycle("CHero"),
        decode.CombatLog("DEATH"),
        decode.Events("first_blood", missing_ok=True),
        decode.Messages(["DOTA_UM_ChatMessage", 4], payload=True),
        decode.Modifiers(),
        decode.LossyText(b"caf\xe9"),
        decode.EntityOp.CREATE,
        decode.ChatMessage(30, 1, "all", "gg", "Mid"),
        decode.NeutralItemFound(30, 1, 2, 3, 4, 5, 6, 7),
        decode.Message(30, 999, None, b"\x08\x01", None),
        decode.StringTableItem(1, "key", b"\x00"),
        decode.Difference("kills", 3, 4, 128, "npc_dota_hero_axe"),
        decode.BatchResult(Path("dataset"), 3, 1, 1, 0, [failure]),
        decode.Extractor(),
        *(match.gaps[0], match.game_clock, match.combat_log[0], match.courier_snapshots),
        *(header, state.string_tables, next(state.find("CHero")[0].fields()), events[0]),
        encode.Field("float32", bits=20, low=0, high=65536),
        builder.table("EntityNames").get("first"),
        encode.rewrite(data, "copy.dem"),
        decode.FetchResult(Path("replays"), [1, 2], {1: Path("1.dem")}, [1], [], {2: expired}),
        edit,
        *results,
    ]
    found = {type(one).__name__: one for one in objects}
    seen = {*map(type, objects), *_NOT_PICKLED}
    for name, kind in exported().items():
        if not isinstance(kind, type) or kind in seen:
            continue
        seen.add(kind)
        if issubclass(kind, Enum):
            found[name] = next(iter(kind))
        elif issubclass(kind, BaseException):
            found[name] = kind("why")
        elif dataclasses.is_dataclass(kind):
            found[name] = _made_up(kind)
    return found


def _small_script():
    builder = encode.ReplayBuilder("dota", build=7000)
    builder.declare_class("CHero", {"m_iHealth": "int32", "m_iszName": "char[32]"})
    for key in ("first", "second", "third"):
        builder.table("EntityNames").add(key)
    hero = builder.create("CHero", {"m_iHealth": 640, "m_iszName": "Somebody"})
    builder.at(30)
    hero["m_iHealth"] = 512
    return builder


def _record_edit(home):
    (home / "edit.toml").write_text(_EDIT)
    _small_script().save("small.dem")
    store(__version__, "small.dem", Path("small.dem").read_bytes())
    encode.rewrite("small.dem", "edited.dem", edits=[home / "edit.toml"])
    return contents("edited.dem")


def _record_mending(home):
    """Write a replay with two types that no spec knows, and have the doctor mend it."""
    patch = Path("patch.toml")
    patch.write_text('format = 1\n[types]\nStunTime_t = "float"\nAghanimID_t = "zigzag"\n')
    builder = encode.ReplayBuilder("dota", build=7000, specs=[patch])
    fields = {"m_flStunEnd": "StunTime_t", "m_nAghanim": "AghanimID_t", "m_iLevel": "int32"}
    builder.declare_class("CHero", fields)
    hero = builder.create("CHero", {"m_iLevel": 1})
    for step in range(1, 13):
        builder.at(30 * step)
        hero.update(m_flStunEnd=61.5 + 1.25 * step, m_nAghanim=3 * step - 4, m_iLevel=1 + step)
    builder.save("patched.dem")
    store(__version__, "patched.dem", Path("patched.dem").read_bytes())
    _run("doctor", "patched.dem", "--write-spec", "doctor.toml")
    (home / "doctor.toml").write_bytes(Path("doctor.toml").read_bytes())
    return contents("patched.dem", [patch])


if __name__ == "__main__":
    main()
