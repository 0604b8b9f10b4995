"""What each release wrote still opens, with the values that it was stored with.

Nothing is compared with a fresh parse, so extractors and the example match are free to change.
"""

import json
import os
import pickle
import sys
import warnings

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from runtime import decode, encode, gem
from tests.release.files import FIRST, HERE, RELEASES, copied, stored, unpacked
from tests.release.python_names import exported
from tests.release.values import contents, differences, plain
from tests.support.command import demogram


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def values(release):
    return json.loads(stored(release, "values.json"))


after_the_first = pytest.mark.parametrize(
    "release", [one for one in RELEASES if one != FIRST], indirect=True
)
"""For the kinds of file that the first release did not have, or did not record."""


def assert_kept(then, now):
    changed = [*differences(then, now)]
    assert not changed, "\n".join(changed[:20])


def test_a_match_loads_from_json(release):
    text = stored(release, "match.json")
    match = decode.load_json(text)
    assert_kept(_without_version(json.loads(text)), match.to_dict())
    assert match.extras["values"] == {1: (2**60, b"\xff", float("inf")), 2: {3}}


def test_a_match_loads_from_its_pickle(release):
    match = pickle.loads(stored(release, "match.pickle"))
    assert type(match) is decode.ParsedMatch
    assert type(match.wards[0]) is decode.records.WardEvent
    assert match.players[0].player_name.raw == b"caf\xe9"
    assert_kept(_without_version(json.loads(stored(release, "match.json"))), match.to_dict())
    assert match == decode.load_json(stored(release, "match.json"))
    assert pickle.loads(pickle.dumps(match)) == match


def _without_version(match):
    return {key: value for key, value in match.items() if key != "format_version"}


def test_other_objects_load_from_their_pickles(release, values):
    pickles = pickle.loads(stored(release, "objects.pickle"))
    objects = {name: pickle.loads(data) for name, data in pickles.items()}
    assert_kept(values["objects"], plain(objects))
    for module in (decode, encode):
        for name in objects.keys() & module.__all__:
            assert type(objects[name]) is getattr(module, name)
    for name, kind in exported().items():
        assert name not in objects or type(objects[name]) is kind


@after_the_first
def test_a_pickled_scouting_draws_its_page(release):
    scouting = pickle.loads(pickle.loads(stored(release, "objects.pickle"))["Scouting"])
    assert "<svg" in scouting.ward_map().svg
    assert "Team One" in scouting.to_html()


@after_the_first
def test_a_match_of_gem_loads_from_json_and_from_its_pickle(release, tmp_path):
    then = json.loads(stored(release, "gem.json"))
    fields = {k: v for k, v in then.items() if k not in ("schema_version", "gem_version")}
    loaded = gem.load_json(copied(release, "gem.json", tmp_path))
    for match in (loaded, pickle.loads(stored(release, "gem.pickle"))):
        assert type(match) is gem.ParsedMatch
        assert_kept(fields, json.loads(gem.to_json(match)))


def test_a_pickled_edit_applies(release, tmp_path):
    edit = pickle.loads(pickle.loads(stored(release, "objects.pickle"))["Edit"])
    encode.rewrite(stored(release, "small.dem"), tmp_path / "edited.dem", edits=[edit])
    with decode.open(tmp_path / "edited.dem") as replay:
        assert replay.state().find("CHero")[0]["m_iszName"] == "Mid"


def test_the_stored_match_exports_the_stored_parquet_tables(release, tmp_path):
    match = pickle.loads(stored(release, "match.pickle"))
    paths = [*unpacked(release, "parquet", tmp_path).iterdir()]
    match.to_parquet(tmp_path / "today", [path.stem for path in paths])
    for path in paths:
        then = pl.read_parquet(path).drop("demogram_version", "format_version", strict=False)
        now = pl.read_parquet(tmp_path / "today" / path.name)
        assert then.height, path.name
        assert_frame_equal(now.select(then.columns), then)
        assert "demogram.format" in pl.read_parquet_metadata(tmp_path / "today" / path.name)


def _tables(dataset):
    names = json.loads((dataset / "dataset.json").read_text())["tables"]
    return {name: pl.read_parquet(dataset / name) for name in names}


def _grow(release, name, folder, *options):
    """Give a stored dataset a replay that it has, at another path, and one that is new to it."""
    dataset = unpacked(release, name, folder)
    before = _tables(dataset)
    os.utime(known := copied(release, "clip.dem", folder), ns=(0, 0))
    encode.rewrite(known, new := folder / "new.dem", anonymize=True)
    custom = copied(release, f"{name}_custom.py", folder)
    done = demogram(
        "batch", known, new, "--out", dataset, "--custom", custom, "--workers", 1, *options
    )
    assert done.status == 0, done.err
    assert "1 parsed, 1 done before" in done.err

    after = _tables(dataset)
    is_old = pl.col("replay_id").is_in(before["replays"]["replay_id"].to_list())
    for table, rows in before.items():
        old = rows.drop("path") if table == "replays" else rows  # one replay has moved
        assert_frame_equal(after[table].filter(is_old).select(old.columns), old)
    added = {table: rows.filter(~is_old) for table, rows in after.items()}
    assert added["replays"]["path"].to_list() == [str(new.resolve())]
    return added


def test_a_dataset_goes_on_growing(release, tmp_path):
    options, rows = [], {"match": 1, "player_summary": 10, "combat_log": 1}
    if release != FIRST:
        options, rows = ["--analysis"], rows | {"hero_states": 10}
    added = _grow(release, "dataset", tmp_path, *options)
    for table, least in rows.items():
        assert added[table].join(added["replays"], "replay_id").height >= least


def test_a_dataset_with_an_extractor_goes_on_growing(release, values, tmp_path):
    if values["python"] != sys.implementation.cache_tag:
        pytest.skip(f"a dataset knows an extractor by its bytecode, here {values['python']}'s")
    added = _grow(release, "extracted", tmp_path, "--tables", "")
    assert added["extras_head_count"]["value"].to_list() == ["10"]


@pytest.mark.filterwarnings("ignore:.*AghanimID_t")  # the doctor marked that row as a guess
def test_the_doctors_spec_mends_its_replay(release, values):
    replay = stored(release, "patched.dem")
    with pytest.raises(decode.ReplayDataError):
        contents(replay)
    assert_kept(values["mended"], contents(replay, [HERE / release / "doctor.toml"]))


@after_the_first
def test_a_spec_that_replaces_every_built_in_row_applies(release, tmp_path):
    clip, spec = stored(release, "clip.dem"), copied(release, "every_row.toml", tmp_path)
    with warnings.catch_warnings(action="ignore", category=decode.ReplayWarning):  # it is a clip
        match = decode.parse(clip, specs=[spec], strict=True)
    assert len({player.hero_name for player in match.players}) == 10
    assert "DEATH" in match.combat_log.frame["log_type"]


def test_an_edit_file_applies(release, values, tmp_path):
    edits = [HERE / release / "edit.toml"]
    encode.rewrite(stored(release, "small.dem"), tmp_path / "edited.dem", edits=edits)
    assert_kept(values["edited"], contents(tmp_path / "edited.dem"))
