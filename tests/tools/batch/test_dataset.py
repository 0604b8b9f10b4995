"""What a batch takes, what it writes, and what a second run does."""

import gc
import hashlib
import json
import os
import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import runtime.decode as decode
from runtime._tools.batch import job
from runtime._tools.batch.inputs import Inputs
from runtime._tools.batch.tasks import Failure, ReplayFile, StagedTables
from runtime.encode import ReplayBuilder
from tests.support.command import demogram
from tests.tools.batch.support import (
    batch_here,
    in_duckdb,
    tables_of,
    tiny,
    without_processes,
    write_files,
)

UNITS = {"units": decode.Sample("CUnit", ["m_*"], ticks=[1])}


def unit(game="csgo", **fields):
    """A replay that is quick to read: one entity, with {field: (type, value)}."""
    builder = ReplayBuilder(game)
    builder.declare_class("CUnit", {name: kind for name, (kind, _) in fields.items()})
    builder.create("CUnit", {name: value for name, (_, value) in fields.items()})
    return builder.at(2).to_bytes()


def health(value):
    return unit(m_health=("int32", value))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "in", {"a.dem": health(1), "b.dem": health(2)})


def counts(result):
    return result.parsed, result.skipped, result.partial, len(result.failures)


def healths(out):
    return sorted(tables_of(out)["units"]["m_health"])


def test_files_folders_and_globs_name_each_replay_once(tmp_path):
    names = ["a.dem", "deep/er/b.DEM.bz2", "live/sync.json", "live/1/x.dem", "odd[1].dem"]
    names += ["live/1/start", "packed.dem.gz", "packed.zip"]
    folder = write_files(tmp_path / "in", dict.fromkeys([*names, "notes.txt", "._a.dem"], b""))
    write_files(tmp_path, {"named.bin": b"", "g1.rep": b"", "empty/notes.txt": b""})
    (tmp_path / "link").symlink_to(folder / "a.dem")
    os.mkfifo(tmp_path / "pipe")
    given = ["in", "in/odd[1].dem", "link", "named.bin", "g*.rep", "pipe", "empty", "no*.dem"]
    inputs = Inputs(tmp_path / name for name in given)
    found = {os.path.relpath(one.path, tmp_path): one for one in inputs}
    assert list(found) == [
        *("g1.rep", "in/a.dem", "in/deep/er/b.DEM.bz2", "in/live", "in/odd[1].dem"),
        *("in/packed.dem.gz", "in/packed.zip", "named.bin", "pipe"),
    ]
    assert [name for name, one in found.items() if isinstance(one, Failure)] == ["pipe"]
    assert [one.reason[:12] for one in inputs.unusable] == ["it holds no ", "no such file"]


@pytest.mark.parametrize("mark", ["sync", "sync.json"])
def test_a_sync_file_hides_no_replay(tmp_path, mark):
    replays = ["a.dem", "2025/b.dem", "live/c.dem", "live/saved/d.dem"]
    others = [mark, f"2025/{mark}", f"live/{mark}", "live/0/start.bin"]
    write_files(tmp_path, dict.fromkeys(replays + others, b"{}"))
    found = {os.path.relpath(one.path, tmp_path) for one in Inputs(tmp_path)}
    assert found == {*replays, "live"}


def test_equal_and_missing_match_ids_stay_apart_and_no_name_becomes_a_path(tmp_path):
    odd = os.fsdecode(b"\xff*.dem")
    files = {"a.dem": tiny(7), "x/a.dem": tiny(7), odd: tiny(), "cut.dem": tiny(9, 3)[:-60]}
    out = tmp_path / "o[u]t"
    with without_processes(), pytest.warns(decode.ReplayWarning, match="4 parsed.*1 partial"):
        decode.parse_many(write_files(tmp_path / "in", files), out, tables="pauses", workers=1)
    replays = tables_of(out.rename(tmp_path / "out"))["replays"].sort("path")
    assert [*map(os.path.basename, replays["path"])] == [
        "\\udcff*.dem",
        "a.dem",
        "cut.dem",
        "a.dem",
    ]
    assert replays["match_id"].to_list() == [None, 7, None, 7]
    assert replays["is_partial"].to_list() == [False, False, True, False]
    assert "cut short" in replays["parse_error"][2]
    for table in ("replays", "pauses"):
        paths = [*(tmp_path / "out" / table).iterdir()]
        assert sorted(path.stem for path in paths) == sorted(replays["replay_id"])
        assert pl.read_parquet_metadata(paths[0])["demogram.format"] == "1"


def test_a_second_run_does_only_what_is_new_changed_failed_or_deleted(folder, out):
    write_files(folder, {"bad.dem": b"not yet"})
    assert counts(batch_here(folder, out, queries=UNITS)) == (2, 0, 0, 1)
    before = {path: path.stat().st_ino for path in out.glob("*/*.parquet")}
    assert counts(batch_here(folder, out, queries=UNITS)) == (0, 2, 0, 1)
    assert before == {path: path.stat().st_ino for path in out.glob("*/*.parquet")}

    write_files(folder, {"bad.dem": health(3), "a.dem": health(1000), "c.dem": health(4)})
    assert counts(batch_here(folder, out, queries=UNITS)) == (3, 1, 0, 0)
    assert healths(out) == [2, 3, 4, 1000]
    assert not (out / "failures.jsonl").exists()

    next(out.glob("units/*")).unlink()
    assert counts(batch_here(folder, out, queries=UNITS)) == (1, 3, 0, 0)
    write_files(folder, {"a.dem": b"spoilt"})
    assert counts(batch_here(folder, out, queries=UNITS)) == (0, 3, 0, 1)
    assert healths(out) == [2, 3, 4, 1000]


def test_a_moved_replay_keeps_its_id_and_counts_once(folder, out, tmp_path):
    def ids():
        replays = tables_of(out)["replays"].select("path", "replay_id").rows()
        return {os.path.relpath(path, tmp_path): replay_id for path, replay_id in replays}

    batch_here(folder, out, queries=UNITS)
    a, b = ids()["in/a.dem"], ids()["in/b.dem"]
    assert hashlib.sha256(health(1)).hexdigest() in tables_of(out)["replays"]["sha256"]
    moved = folder.rename(tmp_path / "moved")
    assert counts(batch_here(moved, out, queries=UNITS)) == (0, 2, 0, 0)
    assert ids() == {"moved/a.dem": a, "moved/b.dem": b}

    # Another replay at its old path, a copy of it, and one that is only as large as a deleted one.
    write_files(folder, {"a.dem": health(3), "copy.dem": health(1), "c.dem": health(4)})
    assert len(health(4)) == len(health(2))
    (moved / "b.dem").unlink()
    assert counts(batch_here([folder, moved], out, queries=UNITS)) == (3, 1, 0, 0)
    assert healths(out) == [1, 1, 2, 3, 4]

    (moved / "a.dem").rename(moved / "z.dem")
    (moved / "a.dem").symlink_to("z.dem")
    os.utime(moved / "z.dem", (0, 0))
    assert counts(batch_here([folder, moved], out, queries=UNITS)) == (1, 3, 0, 0)
    assert (ids()["moved/z.dem"], healths(out)) == (a, [1, 1, 2, 3, 4])


def test_a_new_release_tries_the_partial_replays_again(folder, out, monkeypatch):
    batch_here(write_files(folder, {"cut.dem": health(4)[:-20]}), out)
    assert counts(batch_here(folder, out)) == (0, 3, 1, 0)
    monkeypatch.setattr(job, "__version__", "99")
    assert counts(batch_here(folder, out)) == (1, 2, 1, 0)


def test_an_overlay_redoes_the_replays_that_it_is_for(folder, out, spec_file, monkeypatch):
    write_files(folder, {"c.dem": unit("citadel", m_health=("int32", 3)), "d.dem": health(4)[:-20]})
    assert counts(batch_here(folder, out, queries=UNITS)) == (4, 0, 1, 0)
    more = {"record_bytes": 10**8}
    assert counts(batch_here(folder, out, queries=UNITS, limits=more)) == (1, 3, 1, 0)
    unsigned = spec_file('game = "citadel"\n[types.int32]\nwire = "varint"')
    monkeypatch.setenv("DEMOGRAM_SPECS", str(unsigned))
    assert counts(batch_here(folder, out, queries=UNITS, limits=more)) == (1, 3, 1, 0)
    assert 6 in healths(out) and 3 not in healths(out)


def test_other_tables_are_refused_unless_the_dataset_starts_anew(folder, out):
    batch_here(folder, out, queries=UNITS)
    write_files(out, {"notes.txt": b"mine", "units/notes.txt": b"mine"})
    lives = {"lives": decode.Lifecycle()}
    with pytest.raises(decode.BatchError, match="adds lives and leaves out units"):
        batch_here(folder, out, queries=lives)
    with pytest.raises(decode.BatchError, match="has other code for units"):
        batch_here(folder, out, queries={"units": decode.Sample("CUnit", ["m_*"], ticks=[2])})
    assert len([*out.glob("units/*.parquet")]) == 2
    assert counts(batch_here(folder / "a.dem", out, queries=lives, overwrite=True)) == (1, 0, 0, 0)
    left = sorted(path.relative_to(out).parent.name for path in out.glob("[!.]*/*"))
    assert left == ["lives", "replays", "units"] and (out / "notes.txt").exists()


def test_only_overwrite_deletes_rows_and_it_is_seen_through(folder, out, monkeypatch):
    batch_here(folder, out, queries=UNITS)
    shutil.rmtree(out / "replays")
    batch_here(folder / "a.dem", out, queries=UNITS)
    assert healths(out) == [1, 2]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Path, "rmdir", lambda _: 1 / 0)  # after the first table
        batch_here(folder, out, queries=UNITS, overwrite=True)
    batch_here(folder / "b.dem", out, queries=UNITS)
    assert healths(out) == [2]


@pytest.mark.parametrize(
    "files, complaint",
    [
        ({"units/theirs.parquet": b""}, "units is in the way"),
        ({"dataset.json": b"[]"}, "not what demogram wrote"),
        ({"dataset.json": b'{"format_version": 1, "tables": {"../in": ""}}'}, "not what demogram"),
        ({"dataset.json": b'{"format_version": 2}'}, "dataset of format 2"),
    ],
)
def test_a_folder_that_is_not_ours_is_left_alone(folder, out, files, complaint):
    with pytest.raises(decode.BatchError, match=complaint):
        batch_here(folder, write_files(out, files), queries=UNITS, overwrite=True)
    assert all((out / name).read_bytes() == data for name, data in files.items())


def test_a_table_has_one_schema_though_replays_differ(tmp_path, out):
    files = {
        "1.dem": health(1),
        "2.dem": unit(m_health=("float32", 2.5), m_name=("CUtlString", "b")),
        "3.dem": unit(m_health=("CUtlString", "full")),
        "4.dem": unit(m_name=("CUtlString", "d")),
    }
    result = batch_here(write_files(tmp_path / "in", files), out, queries=UNITS)
    (failure,) = result.failures
    assert "'m_health' of units is String here, and Float64 in the dataset" in failure.reason
    units = tables_of(out)["units"]
    assert {*units.select("m_health", "m_name").rows()} == {(1, None), (2.5, "b"), (None, "d")}
    assert_frame_equal(in_duckdb(out, "units"), units)


def test_an_id_is_never_rounded_or_wrapped_to_fit(tmp_path, out):
    kinds = [("uint64", 2**63 + 1), ("int32", -1), ("float32", 0.5), ("uint8", 4)]
    files = {f"{number}.dem": unit(m_health=kind) for number, kind in enumerate(kinds)}
    result = batch_here(write_files(tmp_path / "in", files), out, queries=UNITS)
    assert counts(result) == (2, 0, 0, 2)
    assert healths(out) == [4, 2**63 + 1]


class Results(decode.Extractor):
    provides = ("frame", "../plain", "object", "sometimes")

    def extract(self, context, frames):
        if (number := context.match.match_id) == 3:
            raise KeyError("three")
        if number == 4:
            return {"frame": pl.DataFrame([pl.Series("objects", [self], pl.Object)])}
        frame = pl.DataFrame({"tick": [60], "replay_id": ["mine"], "late": [number - 1 or None]})
        plain = {"count": number}
        return {"frame": frame, "../plain": plain, "object": self, "sometimes": number - 1 or None}


def test_every_kind_of_result_finds_its_place(tmp_path, out):
    folder = write_files(tmp_path / "in", {f"{n}.dem": tiny(n) for n in (1, 2, 3, 4)})
    failure, other = sorted(batch_here(folder, out, extractors=[Results]).failures, key=str)
    assert other.reason.startswith("Parquet cannot hold extras_frame")
    assert failure.reason == "KeyError: 'three'" and "in extract" in failure.traceback
    tables = {name: frame.sort("match_id") for name, frame in tables_of(out).items()}
    assert tables["extras_frame"].drop("replay_id").rows(named=True) == [
        {"match_id": 1, "tick": 60, "game_time": 1.0, "replay_id_": "mine", "late": None},
        {"match_id": 2, "tick": 60, "game_time": 1.0, "replay_id_": "mine", "late": 1},
    ]
    assert [*map(json.loads, tables["extras_..%2Fplain"]["value"])] == [{"count": 1}, {"count": 2}]
    assert tables["extras_sometimes"].select("match_id", "value").rows() == [(2, "1")]
    assert "extras['object'] cannot be written" in tables["replays"]["warnings"][0][0]


@pytest.mark.parametrize(
    "options, kind, complaint",
    [
        ({"tables": ["ward"]}, decode.UnknownNameError, "wards"),
        ({"queries": {"../x": decode.Events()}}, ValueError, "cannot name a table"),
        ({"queries": {"Wards": decode.Events()}}, ValueError, "already"),
        ({"queries": [decode.Events()]}, TypeError, "must be a dict"),
        ({"extractors": [print]}, TypeError, "must derive"),
        ({"limits": {"no_such_limit": 1}}, decode.SpecError, "no_such_limit"),
        ({"timeout": 0}, ValueError, "above 0"),
        ({"workers": 0}, ValueError, "1 or more"),
        ({"workers": None, "scheduler": ""}, decode.BatchError, "address is empty"),
    ],
)
def test_a_mistake_is_reported_before_anything_is_written(folder, out, options, kind, complaint):
    with pytest.raises(kind, match=complaint):
        batch_here(folder, out, **options)
    assert not out.exists()


def test_the_exit_status_says_how_much_was_read(folder, out, tmp_path):
    (own := tmp_path / "mine.py").write_text(
        "import runtime.decode as decode\nqueries = {'lives': decode.Lifecycle()}"
    )

    def run(*paths, custom=own):
        options = ["--out", out, "--tables", "", "--custom", custom, "--workers", 1]
        with without_processes():
            return demogram("batch", *paths, *options)

    summary = f"demogram: {out}: 2 parsed, 0 done before, 0 failed\n"
    assert run(folder) == (0, "", summary)
    done = run(folder, "gone.dem")
    assert done.status == 3 and "failed: gone.dem: no such file" in done.err
    assert json.loads((out / "failures.jsonl").read_text())["path"] == "gone.dem"
    assert run(own).status == 1
    assert run("gone.dem")[::2] == (1, "demogram: found no replays: gone.dem: no such file\n")
    mistakes = {"": "neither", "extractors = [1]": "derive", "[": "SyntaxError", "\n1/0": "line2"}
    for text, complaint in mistakes.items():
        (wrong := tmp_path / "wrong.py").write_text(text)
        done = run(folder, custom=wrong)
        assert (done.status, complaint in re.sub(r"\W", "", done.err)) == (2, True), done.err


def test_the_driver_keeps_nothing_of_a_finished_replay(tmp_path, out):
    def count_at_the_end(so_far):
        if so_far.finished == so_far.total:
            kept.extend(one for one in gc.get_objects() if type(one) in (ReplayFile, StagedTables))

    kept, files = [], dict.fromkeys((f"{number}.dem" for number in range(12)), health(1))
    gc.collect()
    batch_here(write_files(tmp_path / "in", files), out, on_progress=count_at_the_end)
    assert 0 < len(kept) <= 6
