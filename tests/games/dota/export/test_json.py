import copy
import io
import json
import math
import pickle
from collections import Counter
from dataclasses import fields, replace
from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from runtime import decode
from runtime._model import deferred
from runtime._model.rows import Rows
from runtime.decode import CombatLogEntry, ParsedMatch, ParsedPlayer, ReplayError, load_json
from tests.support.scripted import parsed


@cache
def exported():
    return parsed().to_json()


def strictly(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def test_a_whole_match_loads_back_the_same():
    match, loaded = parsed(), load_json(exported())
    assert type(loaded) is ParsedMatch
    assert loaded == match
    # Record by record too, which does not go through the match's own comparison.
    for field in fields(match):
        assert getattr(loaded, field.name) == getattr(match, field.name), field.name
    assert loaded.combat_log.frame["game_time"].equals(match.combat_log.frame["game_time"])
    assert loaded.to_json() == exported()
    assert loaded.to_opendota() == match.to_opendota()


def test_matches_that_differ_in_one_log_entry_are_not_equal():
    match = parsed()
    for change in (pl.col("value") + (pl.int_range(pl.len()) == 900), pl.lit(1).alias("unusual")):
        log = Rows(CombatLogEntry, match.combat_log.frame.with_columns(change))
        assert replace(match, combat_log=log) != match


def test_the_top_level_has_the_models_names_and_a_version():
    document, match = strictly(exported()), parsed()
    assert {field.name for field in fields(match)} <= document.keys()
    assert document["format_version"] == 1
    assert document["duration_seconds"] == match.duration
    assert document["players"][0]["steam_id"] == str(match.players[0].steam_id)
    assert document["players"][0]["kills"] == match.players[0].kills
    assert list(document["combat_log"][0]) == [field.name for field in fields(CombatLogEntry)]


def test_a_long_log_is_written_in_pieces_that_join(monkeypatch):
    monkeypatch.setattr("runtime._model.json_rows._ROWS_AT_ONCE", 1000)
    frame = parsed().combat_log.frame.head(2001)
    match = ParsedMatch(combat_log=Rows(CombatLogEntry, frame))
    loaded = load_json(match.to_json())
    assert len(loaded.combat_log) == 2001
    assert loaded == match


@pytest.mark.parametrize("as_rows", [False, True])
def test_what_json_cannot_hold_is_text_and_comes_back(as_rows):
    entries = [
        CombatLogEntry(1, "DAMAGE", attacker_name='"\\\n\x1b😀', stun_duration=math.inf),
        CombatLogEntry(2, "99", value=2**60, extra={"large": 2**62, "players": [1, 2]}),
        CombatLogEntry(3, "HEAL", timestamp_s=float(np.float32(0.1)), extra={"far": -math.inf}),
    ]
    player = ParsedPlayer(0, "Infinity", 2**64 - 1, mana_t=[None, -math.inf], final_items={3: "x"})
    match = ParsedMatch(match_id=2**64 - 1, combat_log=entries, players=[player])
    if as_rows:
        match = load_json(match.to_json())
    document = strictly(match.to_json())
    assert document["match_id"] == "18446744073709551615"
    assert document["combat_log"][0]["stun_duration"] == "Infinity"
    assert document["combat_log"][1]["extra"] == {"large": str(2**62), "players": [1, 2]}
    loaded = load_json(match.to_json())
    assert (list(loaded.combat_log), loaded.players) == (entries, [player])


def test_lists_that_are_still_columns_are_exported_as_if_read_and_stay_unread():
    def made():
        kills = load_json(ParsedMatch(combat_log=[kill]).to_json()).combat_log.frame
        first, second = ParsedPlayer(0), ParsedPlayer(1, times=[9], mana_t=[0.5])
        first.times = deferred.numbers(pl.Series([3, 2**60]))
        first.max_mana_t = deferred.numbers(pl.Series([1e-5, 1e22]))
        first.mana_t = deferred.numbers(pl.Series([None, math.inf]))
        first.position_log = deferred.tuples(pl.DataFrame({"tick": [3], "x": [1.5], "y": [-2.0]}))
        first.kills_log = deferred.records(CombatLogEntry, kills)
        return ParsedMatch(players=[first, second])

    kill = CombatLogEntry(3, "DEATH", target_name="a\u202eb", extra={"stack_count": 2})
    unread, read = made(), pickle.loads(pickle.dumps(made()))
    player = strictly(text := unread.to_json())["players"][0]
    assert (player["times"], player["mana_t"]) == ([3, str(2**60)], [None, "Infinity"])
    assert player["position_log"] == [[3, 1.5, -2.0]]
    assert "\u202e" not in text
    assert text == read.to_json()
    for name, frame in read.to_dataframes().items():
        assert_frame_equal(unread.to_dataframes(name)[name], frame)
    for name in ("times", "mana_t", "position_log", "kills_log"):
        assert deferred.columns_of(unread.players[0], name) is not None


def test_extras_keep_their_types():
    frame = pl.DataFrame(
        {
            "id": pl.Series([2**64 - 1, None], dtype=pl.UInt64),
            "share": pl.Series([0.1, math.inf], dtype=pl.Float32),
            "raw": [b"\x00\xff", None],
            "kind": pl.Series(["b", "a"], dtype=pl.Enum(["a", "b"])),
            "class": pl.Series(["x", None], dtype=pl.Categorical),
            "nested": [{"at": [1.5], "who": "1"}, None],
            "place": pl.Series([[1, 2], [3, 4]], dtype=pl.Array(pl.Int8, 2)),
            "day": [date(2024, 1, 2), None],
            "when": [datetime(2024, 1, 2, 3), None],
            "long": [timedelta(seconds=3), None],
        }
    )
    extras = {
        "frame": frame,
        "empty": frame.clear(),
        "series": frame["id"],
        "by_slot": Counter({0: 2, 7: 1}),
        "odd": [(1, 2), {3}, {frozenset([4]): b"\x01"}, 2**70, -math.inf, {"$int": "5"}, "NaN"],
    }
    match = ParsedMatch(extras=extras)
    strictly(match.to_json())
    loaded = load_json(match.to_json())
    assert loaded == match
    assert loaded.extras["odd"] == extras["odd"]
    assert loaded.extras["frame"].rows() == frame.rows()
    assert loaded.extras["frame"].schema == loaded.extras["empty"].schema == frame.schema
    assert loaded != ParsedMatch(extras=extras | {"frame": frame.reverse()})


def test_an_extra_that_cannot_be_written_is_named_and_spares_the_old_file(tmp_path):
    (path := tmp_path / "match.json").write_text("old")
    with pytest.raises(TypeError, match=r"extras\['mine'\].*object"):
        ParsedMatch(extras={"mine": [object()]}).to_json(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_every_kind_of_source_loads(tmp_path):
    match, path = ParsedMatch(match_id=7, parse_error="cut", truncated_at_tick=9), tmp_path / "m"
    match.to_json(path)
    text = path.read_text()
    for source in (path, str(path), text, text.encode(), io.StringIO(text)):
        assert load_json(source) == match


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_windows_saved_loads(tmp_path, encoding):
    match = ParsedMatch(players=[ParsedPlayer(0, "Дима")])
    text = json.dumps(match.to_dict(), indent=1, ensure_ascii=False)
    (path := tmp_path / "m.json").write_text(text, encoding, newline="\r\n")
    assert load_json(path) == match


def test_text_that_is_not_unicode_comes_back():
    match = ParsedMatch(parse_error="caf\udce9.dem", extras={"path": "caf\udce9.dem"})
    assert load_json(match.to_json()) == match


def test_json_from_before_a_field_or_a_rule_loads():
    old = {"format_version": 1, "game_clock": None, "combat_log": [{"tick": None, "log_type": ""}]}
    old["players"] = [{"player_id": 3, "times": [1, None], "player_name": "null"}]
    match = load_json(json.dumps(old))
    assert match.players == [ParsedPlayer(3, "null", times=[1, None])]
    assert (match.wards, list(match.combat_log)) == ([], [CombatLogEntry(None, "")])


def document(**changes):
    return json.dumps(ParsedMatch().to_dict() | changes)


@pytest.mark.parametrize(
    "source, message",
    [
        (document(format_version=2, players="changed"), "format 2.*up to 1: upgrade"),
        (document(format_version="1"), "no format_version"),
        (b"[]", "no format_version"),
        (json.dumps(ParsedMatch().to_opendota()), "not written by to_json"),
        (document()[:-40], "not valid JSON"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        (b"PBDEMS2\0", "is a replay"),
        ("no/such/file.json", "cannot read no/such/file.json"),
        (document(players=None), "Expected `array`, got `null` - at `players`$"),
        (document(players=[None]), r"Expected `object`, got `null` - at `players\[0\]`$"),
        (document(players=[{}]), r"missing required field `player_id` - at `players\[0\]`$"),
        (
            document(players=[{"player_id": 0, "kills": "x"}]),
            r"`int.*`str` - at `players\[0\].kills`$",
        ),
        (
            document(players=[{"player_id": 0, "final_items": {"a": ""}}]),
            r"`int`.*key.*players\[0\].final_items`$",
        ),
        (
            document(players=[{"player_id": 0, "position_log": [[1]]}]),
            r"length 3.*position_log\[0\]`$",
        ),
        (
            document(combat_log=[{"tick": 1, "log_type": 2}]),
            r"`str.*`int` - at `combat_log\[0\].log_type`$",
        ),
        (document(combat_log=[{"tick": 2**70, "log_type": ""}]), "does not fit"),
        (document(extras={"mine": {"$frame": {"schema": "00"}}}), "extras cannot be read"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_what_cannot_be_loaded_is_refused_with_the_cause(source, message):
    with pytest.raises(ReplayError, match=message):
        load_json(source)


def test_fields_from_a_later_release_are_left_out_with_a_warning():
    with pytest.warns(decode.ReplayWarning, match="MatchData.weather, ParsedPlayer.mood"):
        match = load_json(document(weather=1, players=[{"player_id": 3, "mood": 2}]))
    assert match.players == [ParsedPlayer(3)]


def test_a_match_can_be_pickled_and_copied():
    match = parsed()
    assert pickle.loads(pickle.dumps(match)) == match == copy.copy(match)
    assert not hasattr(copy.copy(match), "format_version")


def test_a_pickle_that_is_too_new_is_refused(monkeypatch):
    monkeypatch.setattr("runtime._games.dota.export.parsed_match.FORMAT_VERSION", 2)
    with pytest.raises(ReplayError, match="the pickle is in format 2"):
        pickle.loads(pickle.dumps(ParsedMatch()))
