"""The tables that are made only when asked for."""

from functools import cache

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from runtime import decode
from runtime._games.dota.export.requested_tables import ON_REQUEST
from runtime._games.dota.export.tables import TABLES
from runtime._games.dota.extractors.built_in import ALWAYS, BUILT_IN
from runtime._model.plan import Plan
from runtime._tools.batch.table_fields import fields_for
from tests.support.command import demogram
from tests.support.scripted import analysed, parsed, scripted
from tests.tools.batch.support import batch_here, tables_of, tiny, write_files


@cache
def tables():
    return analysed().to_dataframes([], analysis=True)


@pytest.mark.parametrize("needs", dict.fromkeys(table.needs for table in ON_REQUEST.values()))
def test_a_table_needs_only_what_it_declares(needs):
    names = [name for name, table in ON_REQUEST.items() if table.needs == needs]
    assert len(Plan(BUILT_IN, fields_for(names), always=ALWAYS).order) < len(BUILT_IN) * 0.7
    for name, frame in (
        decode.parse(scripted().path, only=fields_for(names)).to_dataframes(names).items()
    ):
        assert_frame_equal(frame, tables()[name])
        assert frame.height


def test_the_tables_hold_the_results():
    found, frames = parsed().analyze(), tables()
    swings = [one.differential_profile.xp_swing for one in found.roshan_conversions]
    assert frames["roshan_conversions"]["xp_swing"].to_list() == swings
    assert frames["lane_results"]["dire_player_ids"].to_list() == [
        r.dire.player_ids for r in found.lane_results
    ]
    snapshot = found.fight_positioning[3].snapshots[3]
    row = frames["fight_positioning"].filter(fight_index=3, snapshot_kind="fight_end", player_id=7)
    assert row["x", "dire_rms_spread"].rows() == [(snapshot.heroes[7].x, snapshot.dire.rms_spread)]
    points = frames["farming_route_points"].filter(player_id=1, segment_index=2)
    assert points["tick"].to_list() == [p.tick for p in found.farming_routes[1].segments[1].points]


def test_they_are_made_only_when_asked_for(tmp_path):
    match = decode.parse(tiny(), analysis=True)
    assert [*match.to_dataframes()] == [*TABLES]
    assert [*match.to_dataframes(analysis=True)] == [*TABLES, *ON_REQUEST]
    assert [*match.to_dataframes("wards", analysis=True)] == ["wards", *ON_REQUEST]
    assert [path.name for path in match.to_parquet(tmp_path, "camps")] == ["camps.parquet"]
    assert len(match.to_csv(tmp_path, [], analysis=True)) == len(ON_REQUEST)
    with pytest.raises(decode.UnknownNameError, match="lane_results"):
        match.to_dataframes("lane_result")


def test_the_parse_command(tmp_path):
    (replay := tmp_path / "tiny.dem").write_bytes(tiny())
    assert (
        demogram("parse", replay, "--analysis", "--format", "parquet", "--out", tmp_path).status
        == 0
    )
    assert {path.stem for path in tmp_path.glob("*.parquet")} == {*TABLES, *ON_REQUEST}
    assert demogram("parse", replay, "--format", "csv", "--table", "camps").out.startswith(
        "match_id,camp_id,"
    )
    assert "--analysis goes with" in demogram("parse", replay, "--analysis").err


def test_a_batch(tmp_path):
    write_files(tmp_path, {"in/1.dem": tiny(1)})
    batch_here(tmp_path / "in", tmp_path / "all", tables="match", analysis=True)
    assert {*tables_of(tmp_path / "all")} == {"replays", "match", *ON_REQUEST}
    batch_here(scripted().path, tmp_path / "one", tables="item_timings")
    written = pl.read_parquet(tmp_path / "one" / "item_timings")
    assert_frame_equal(written[tables()["item_timings"].columns], tables()["item_timings"])


def test_a_query_may_still_have_the_name_of_one(tmp_path):
    write_files(tmp_path, {"in/1.dem": tiny(1)})
    batch_here(
        tmp_path / "in", tmp_path / "out", tables="camps", queries={"camps": decode.CombatLog()}
    )
    assert "log_type" in tables_of(tmp_path / "out")["camps"].columns
