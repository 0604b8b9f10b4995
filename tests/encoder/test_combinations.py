"""Options together, and requests that make no sense."""

import re
from collections import Counter

import pytest

import runtime.decode as decode
import runtime.encode as encode
from runtime._encoder.rewrite.anonymizer import Anonymizer
from tests.encoder.support import dialect_of, rewritten
from tests.query.scripts import timed_match
from tests.support.shared import recording


def with_a_mention():
    builder = encode.ReplayBuilder()
    builder.declare_class("P", {"m_iszPlayerName": "char[32]"})
    player = builder.create("P", {"m_iszPlayerName": "Secret"})
    builder.table("T").add("first")
    builder.at(10)
    player["m_iszPlayerName"] = "Other"
    builder.at(20)
    builder.message("UM_TextMsg", param=["team_Secret: Secret left"])
    return builder.to_bytes()


@pytest.mark.parametrize(
    "options",
    [{}, {"from_tick": 15}, {"edits": encode.Edit().set_field("P", "m_iszPlayerName", "X")}],
)
def test_a_mention_goes_even_where_the_name_itself_is_clipped_or_edited_away(options):
    said = decode.open(rewritten(with_a_mention(), anonymize=True, **options)).messages(
        "UM_TextMsg"
    )
    assert said["param"].to_list() == [["team_Player 1: Player 1 left"]]


@pytest.mark.parametrize("start", [31, 101, 303])
def test_a_clip_that_starts_between_packets_keeps_the_clock(start):
    original = timed_match("new")
    old, new = decode.open(original).clock, decode.open(rewritten(original, from_tick=start)).clock
    ticks = range(start, old.last_tick + 1)
    assert new.game_times(ticks).tolist() == old.game_times(ticks).tolist()
    assert new.pauses == [pause for pause in old.pauses if pause.end_tick > start]


def test_added_rows_without_a_key_are_each_a_row():
    edits = [encode.Edit().add_row("T", "", "x").add_row("T", "", "x").add_row("T", "k")]
    edits.append(encode.Edit().add_row("T", "k"))
    table = (
        decode.open(rewritten(with_a_mention(), edits=edits)).state().string_tables.get_by_name("T")
    )
    assert [*table.items.values()] == [("first", b""), ("", b"x"), ("", b"x"), ("k", b"")]


@pytest.mark.parametrize(
    ("name", "options"),
    [("-", {}), ("new/", {}), ("a.dem.bz2", {}), ("a.zstd", {}), ("a.dem", {"from_tick": 1.5})],
)
def test_a_request_that_makes_no_sense_writes_nothing(tmp_path, monkeypatch, name, options):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=r"no name for it|whole numbers"):
        encode.rewrite(with_a_mention(), name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["cs2_14160", "deadlock_10423"])
def test_fields_of_the_real_schemas_that_sound_personal_are_listed(name):
    anonymizer = Anonymizer(dialect_of(recording(name)), Counter())
    fields = decode.open(recording(name)).fields().unique("name")
    is_personal = re.compile(r"(?i)player[a-z]*name$|steamid$|accountids?(\.\*)?$|xuid$").search
    suspects = [field for field in fields["name"] if is_personal(field)]
    assert len(suspects) > 1
    kinds = {field: anonymizer._kind_of_field(field.replace("*", "0000")) for field in suspects}
    assert [field for field, kind in kinds.items() if kind == "keep"] == []
