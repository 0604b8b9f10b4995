"""Replays that have lost some of what follows their stop record."""

import gzip
import warnings

import pytest

import runtime.decode as decode
from grammar.records import MAGIC
from tests.core.input.support import Pipe, health_ticks, overwritten, relay
from tests.support.command import demogram

RECIPE, OFFSETS = relay(last_tick=4)
WHOLE = RECIPE.finish(game_info={"dota": {"match_id": 8_000_000_001, "game_winner": 2}})
SUMMARY = OFFSETS["stop"] + 3
WITHOUT_OFFSET = overwritten(WHOLE, len(MAGIC), bytes(4))
LOST = {
    "the last 3 bytes": WHOLE[:-3],
    "all but its first byte": WHOLE[: SUMMARY + 1],
    "all of it": WHOLE[:SUMMARY],
    "zeros in its place": WHOLE[:SUMMARY] + bytes(100),
    "damaged": overwritten(WHOLE, SUMMARY + 3, b"\xff\xff\xff"),
    "cut, and the header does not point to it": WITHOUT_OFFSET[:-3],
}


@pytest.mark.parametrize("source", [bytes, gzip.compress, Pipe])
@pytest.mark.parametrize("kind", LOST)
def test_a_lost_summary_leaves_all_of_the_play_and_a_warning(kind, source, engine):
    with decode.open(source(LOST[kind]), engine=engine) as replay:
        with warnings.catch_warnings(record=True) as given:
            warnings.simplefilter("always", decode.ReplayWarning)
            warnings.simplefilter("ignore", ResourceWarning)  # of files that other tests left open
            assert health_ticks(replay) == [0, 1, 2, 3, 4]
        assert (replay.error, replay.header.match_id) == (None, None)
    # Live input is not read past the stop record, unless its header promises more.
    is_unread = source is Pipe and "does not point" in kind
    assert ["summary" in str(one.message) for one in given] == ([] if is_unread else [True])


def test_a_lost_summary_is_told_by_matches_callbacks_and_commands(tmp_path):
    (path := tmp_path / "cut.dem").write_bytes(WHOLE[:-3])
    with pytest.warns(decode.ReplayWarning, match="summary"):
        assert decode.parse(path, only=[], strict=True).parse_error is None
    with pytest.warns(decode.ReplayWarning, match="summary"):
        decode.ReplayParser(path).parse()
    done = demogram("decode", path)
    assert done.status == 0
    assert "summary" in done.err


@pytest.mark.parametrize("data", [WHOLE, WITHOUT_OFFSET, WITHOUT_OFFSET[:SUMMARY]], ids=len)
def test_a_summary_that_is_whole_or_was_never_written_gives_no_warning(data, engine):
    replay = decode.open(data, engine=engine)
    assert (replay.error, replay.warnings) == (None, [])
    assert replay.header.match_id == (8_000_000_001 if len(data) > SUMMARY else None)
