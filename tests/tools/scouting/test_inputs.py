"""What scouting makes of each kind of input, and of the names that it is given."""

import io
import os
import subprocess
import sys
import tarfile

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from runtime import decode, encode
from runtime._tools.scouting.figures import _timings
from tests.support.command import demogram
from tests.support.scripted import FOXES, LEAGUE, OWLS, scripted
from tests.support.shared import ROOT
from tests.tools.batch.support import tiny, without_processes, write_files
from tests.tools.scouting.support import FRAMES, copy_of, edit, multiplied

ANALYSES = "lane_results", "smoke_outcomes", "smoke_routes", "roshan_conversions", "item_timings"


@pytest.fixture(autouse=True)
def in_this_process():
    with without_processes():
        yield


def scouted(paths, warning, **who):
    with pytest.warns(decode.ReplayWarning) as caught:
        found = decode.scout(paths, workers=1, **who or {"team": OWLS.id})
    assert [str(one.message) for one in caught] == found.caveats
    assert any(warning in caveat for caveat in found.caveats)
    return found


def clip(**ticks):
    encode.rewrite(scripted("owls_radiant").path, out := io.BytesIO(), **ticks)
    return out.getvalue()


def test_replays_give_what_their_dataset_does_in_spite_of_a_bad_one_and_a_copy(owls, tmp_path):
    files = {f"{name}.dem": scripted(name).path.read_bytes() for name in LEAGUE}
    files |= {"a_cut_copy.dem": files["owls_dire.dem"][:60_000], "bad.dem": b"no replay"}
    found = scouted([write_files(tmp_path, files), tmp_path / "owls_*.dem"], "bad.dem")
    for name in FRAMES:
        assert_frame_equal(getattr(found, name), getattr(owls, name))
    assert (len(found.failures), len(found.caveats), found.repeats) == (1, 1, 1)
    assert str(tmp_path) not in found.to_html()


def test_a_cut_match_counts_only_for_the_time_that_it_reached(league, tmp_path):
    dataset, truth = copy_of(league, tmp_path / "one"), scripted("owls_radiant").truth
    for file in (dataset / "replays").iterdir():
        if pl.read_parquet(file)["match_id"].item() == truth.match_id:
            file.unlink()
    write_files(tmp_path, {"cut.dem": clip(to_tick=truth.horn_tick + 3000)})
    found = scouted([dataset, tmp_path / "cut.dem"], "Partial: 1 of 2 matches")
    wards = found.wards.filter(side="radiant", ward_type="observer")
    assert wards.select("stretch", "partial_matches").rows() == [("pre-game", 1), ("0-10", 1)]
    assert set(found.lanes.select("matches", "partial_matches").rows()) == {(1, 0)}
    assert set(found.draft.select("matches", "partial_matches").rows()) == {(2, 1)}
    assert found.heroes.filter(partial_matches=1)["kills"].to_list() == [None] * 5
    assert "From 2 matches (1 partial)" in found.to_html()


def test_a_late_start_is_partial(tmp_path):
    truth = scripted("owls_radiant").truth
    write_files(tmp_path, {"late.dem": clip(from_tick=truth.end_tick - 3000)})
    found = scouted(tmp_path, "Partial: 1 of 1 match")
    assert found.matches["partial_reason"].item() == "the replay starts after the horn"
    assert set(found.wards["stretch"]) == {"10-20"}
    assert found.roshans.is_empty() and found.items.is_empty() and found.heroes.height == 5


def test_a_dataset_without_the_analyses_gives_what_it_can(owls, league, tmp_path):
    found = scouted(copy_of(league, tmp_path / "plain", ANALYSES), "--analysis")
    for name in ("wards", "ward_spots", "roshans", "heroes", "items", "draft"):
        assert_frame_equal(getattr(found, name), getattr(owls, name))
    assert found.smokes["unknown"].equals(owls.smokes["smokes"], check_names=False)
    assert found.smoke_routes.height == 2
    assert found.lanes.is_empty() and found.lanes.schema == owls.lanes.schema
    assert "smoke outcomes, smoke routes, lanes, conversions." in found.caveats[0]
    assert "2 smokes, from 2 matches" in repr(found.smoke_map())
    assert "No match has what this needs" in found.to_html()


def test_a_dataset_with_only_the_match_table_still_gives_a_page(league, tmp_path):
    others = {path.name for path in league.iterdir()} - {"match", "replays", "dataset.json"}
    bare = copy_of(league, tmp_path / "bare", others)
    assert scouted(bare, "wards").to_html().count("No match has what this needs") == 6
    with pytest.raises(decode.BatchError, match="no table `player_summary`"):
        decode.scout(bare, player=1)


def test_a_match_without_phases_or_a_log_does_not_count_for_those(league, tmp_path):
    dataset = copy_of(league, tmp_path / "mixed")
    is_usual = pl.col("match_id") == scripted("owls_dire").truth.match_id
    edit(
        dataset, "draft", team=pl.when(is_usual | pl.col("is_pick")).then("team")
    )  # as in all pick
    edit(dataset, "match", has_combat_log=is_usual)
    found = scouted(dataset, "No combat log, and so no smokes: 1 of 2")
    phases = found.draft.group_by("phase", "matches", maintain_order=True).agg(pl.sum("times"))
    assert phases.rows() == [(1, 1, 9), (2, 1, 9), (3, 1, 6), (None, 1, 10)]
    assert found.coverage.filter(figure="smokes")["side"].to_list() == ["dire"]
    assert set(found.smokes["side"]) == {"dire"}


def test_a_dataset_of_the_release(tmp_path):
    with tarfile.open(ROOT / "tests/release/0.1.0/dataset.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    (manifest,) = tmp_path.rglob("dataset.json")
    done = demogram("scout", manifest.parent, "--team", "Team One")
    assert done.status == 3 and "--analysis" in done.err and "<h1><bdi>Team One" in done.out


def test_a_damaged_file_is_named(league, tmp_path):
    file = next((copy_of(league, tmp_path / "hurt") / "wards").iterdir())
    file.write_bytes(b"PAR1")
    with pytest.raises(decode.BatchError, match=f"{file.name} is damaged"):
        decode.scout(tmp_path / "hurt", team=OWLS.id)


@pytest.mark.parametrize("name", [str(FOXES.id), " red FOXES ", "<script>", "foxe"])
def test_a_renamed_team_is_one_team(league, name):
    found = decode.scout(league, team=name)
    assert (found.id, found.matches.height) == (FOXES.id, 2)
    assert found.names == ["<script>", "Red Foxes"]


def test_a_team_that_is_not_there(league, tmp_path):
    done = demogram("scout", league, "--team", "Owl", "--out", tmp_path / "page.html")
    assert done.status == 2 and f"Night Owls (id {OWLS.id}, 2 matches)" in done.err
    assert not list(tmp_path.iterdir())
    write_files(tmp_path, {"public.dem": tiny(7)})
    assert "scout a player" in demogram("scout", tmp_path, "--team", "Owl").err


def test_two_teams_of_one_name_and_a_team_without_an_id(league, tmp_path):
    dataset = copy_of(league, tmp_path / "same")
    edit(dataset, "match", dire_team_name=pl.lit("Stack"))
    with pytest.raises(decode.UnknownNameError, match="several teams") as raised:
        decode.scout(dataset, team="stack")
    assert str(OWLS.id) in str(raised.value) and str(FOXES.id) in str(raised.value)
    edit(dataset, "match", dire_team_id=pl.lit(0))
    found = decode.scout(dataset, team="stack")
    assert (found.id, found.matches["side"].to_list()) == (None, ["dire", "dire"])


@pytest.mark.parametrize(
    "arguments, status, said",
    [
        ([], 2, "either --team or --player"),
        (["--team", "a", "--player", "b"], 2, "either --team or --player"),
        (["--team", "a", "--out", "bad.dem"], 2, "would be lost"),
        (["--team", "a", "--out", "page.html"], 1, "found no match to scout"),
    ],
)
def test_what_the_command_refuses(tmp_path, monkeypatch, arguments, status, said):
    monkeypatch.chdir(write_files(tmp_path, {"bad.dem": b"no replay"}))
    done = demogram("scout", ".", *arguments)
    assert (done.status, said in done.err, os.listdir()) == (status, True, ["bad.dem"])


def test_sums_run_on_across_batches_and_routes_stop_at_the_latest(owls, league, tmp_path):
    found = decode.scout(multiplied(league, tmp_path / "many", 11), team=OWLS.id)
    for name, counts in (("ward_spots", "wards"), ("lanes", "won"), ("items", "times")):
        ours, once = getattr(found, name), getattr(owls, name)
        assert_frame_equal(ours.select(counts, "matches"), once.select(counts, "matches") * 11)
    assert_frame_equal(found.lanes.select("xp_lead"), owls.lanes.select("xp_lead"))
    assert found.smoke_map().caption == "20 smokes, from the latest 20 matches"


def test_the_median_of_counted_seconds():
    rows = [("odd", 9, 1), ("odd", 1, 1), ("odd", 4, 1), ("even", 10, 2), ("even", 15, 2)]
    rows += [("skewed", 1, 1), ("skewed", 7, 3)]
    counts = pl.DataFrame(rows, ["kind", "second", "count"], orient="row")
    medians = _timings(counts, ["kind"], "times").select("kind", "median_seconds")
    assert dict(medians.rows()) == {"odd": 4, "even": 12.5, "skewed": 7}


@pytest.mark.skipif("DEMOGRAM_SCOUT_MEMORY" not in os.environ, reason="it takes half a minute")
def test_memory_does_not_grow_with_the_rows(league, tmp_path):
    """Each ward is there 100 times, so that holding the rows of 200 matches would show."""

    def peak_megabytes(count):
        dataset = multiplied(league, tmp_path / str(count), count // 2, rows=100)
        program = (
            f"from runtime import decode; decode.scout({str(dataset)!r}, team={OWLS.id}).to_html();"
            "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        )
        return int(subprocess.check_output([sys.executable, "-c", program], cwd=ROOT)) / 1024

    few, many = peak_megabytes(20), peak_megabytes(200)
    print(f"{few:.0f} MB for 20 matches, and {many:.0f} MB for 200")
    assert many < 1.25 * few
