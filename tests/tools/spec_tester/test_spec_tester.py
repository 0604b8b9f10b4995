import json
import sys

import pytest

import runtime.decode as decode
from grammar.vocabulary.floats import Scale
from grammar.vocabulary.integers import UInt, Varint
from runtime.decode import RowOutcome, round_trip_specs
from tests.support.command import demogram

FIVE_ROWS = """
    [types]
    NewTimer_t = "f32"
    LeagueID_t = { wire = "zigzag", builds = [7000] }
    [fields]
    "CGameRules.m_nSeed" = "u(32)"
    m_vecMarks = { type = "CUtlVector< Vector >", encoder = "coord" }
    [encoders]
    fixed16 = "u(16)"
"""
OF_EVERY_SECTION = """
    game = "dota"
    types.ECrowdLevel.remove = true
    codecs = { tilt = "scale(u(tilt_bits), 0.5)", length = "u(6)" }
    constants = { tilt_bits = 10, MAX_THINGS = 4 }
    var_serializers.plustwo = "varint - 2"
    containers."CNew*" = "pointer"
    quirks.wider = { fields = ["A.m_a", "m_b"], when = "bits == 20", set = { type = "Vector2D" } }
    event_keys.big = { id = 10, field = "val_uint64" }
    entity.deletion_gap = "u(5)"
    entity_commands = { leave = 3, delete = 1 }
    table_entry.history_slot = "u(4)"
    enum_values."DOTA_COMBATLOG_TYPES.DOTA_COMBATLOG_PARRY" = 90
    field_path.far = { number = 40, weight = 5, steps = "add(u(8) + 100); push(3)" }
    field_path.skip_3.remove = true
    [records]
    DEM_NewPacket = { id = 19, role = "packet" }
    DEM_StringTables = 20
    DEM_UserCmd.remove = true
    [messages]
    Shrine = { id = 700, message = "CShrine" }
    svc_FlattenedSerializer = 90
    DOTA_UM_Ping.remove = true
    [proto_fields]
    "CShrine.label" = { number = 2, type = "string", repeated = true }
    "CMsgDOTACombatLogEntry.health".remove = true
    "CSVCMsg_PacketEntities.entity_data" = 77
"""


def label(row):
    return f"{row.section}.{row.name}"


def test_five_rows_are_named_for_each_game(spec_file):
    done = demogram("specs", "--test", "--json", "--examples", 1, "--spec", spec_file(FIVE_ROWS))
    report = json.loads(done.out)
    assert (done.status, report["ok"]) == (0, True)
    assert all(row["outcome"] == "passed" and row["examples"] for row in report["rows"])
    always = ["NewTimer_t", "CGameRules.m_nSeed", "m_vecMarks", "fixed16"]
    for game in ("dota", "csgo", "citadel"):
        rows = [row for row in report["rows"] if row["game"] == game]
        assert [row["name"] for row in rows if row["builds"] is None] == always
        assert {row["name"] for row in rows if row["builds"] == [7000, None]} == {
            *always,
            "LeagueID_t",
        }


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (OF_EVERY_SECTION, 25),
        ('record.compressed_flag = 128\nmessage.size = "u(16)"\nbroadcast.unused = "u(16)"', 3),
    ],
    ids=["sections", "framing"],
)
def test_each_kind_of_row_is_round_tripped(spec_file, text, count):
    rows = round_trip_specs(spec_file(text), game="dota", examples=2).rows
    assert [row for row in rows if row.outcome != "passed" or not row.examples] == []
    assert len(rows) == count


def test_each_range_of_builds_gets_the_row_that_holds_there(spec_file):
    specs = spec_file("""
        game = "csgo"
        types.A_t = [
            { wire = "u(1)", builds = [5, 9] }, { wire = "u(2)", builds = [20] }, { wire = "u(3)" }
        ]
    """)
    rows = round_trip_specs(specs, examples=1).rows
    assert [(row.builds, row.detail[:11]) for row in rows] == [
        (None, "A_t as u(3)"),
        ((5, 9), "A_t as u(1)"),
        ((20, None), "A_t as u(2)"),
    ]


def test_no_row_is_passed_over_in_silence(spec_file):
    specs = spec_file("""
        limits.vector_length = 2
        field_aliases.m_nHealth = "m_iHealth"
        types.Later_t = { wire = "u(3)", builds = [9000] }
        quirks.never = { fields = ["m_a"], when = "bits == 1 and bits == 2", set = { bits = 3 } }
    """)
    rows = round_trip_specs(specs, game="citadel", build=10, examples=1).rows
    assert {label(row): row.outcome for row in rows} == {
        "limits.vector_length": RowOutcome.NO_BITS,
        "field_aliases.m_nHealth": RowOutcome.NO_BITS,
        "quirks.never": RowOutcome.UNTESTED,
        "types.Later_t": RowOutcome.UNTESTED,
    }


def test_a_fault_in_building_is_shown_by_its_smallest_value(spec_file, monkeypatch):
    def without_the_high_byte(self, raw, stream):
        stream.write(raw & 0xFF if self.width == 19 else raw, self.width)

    monkeypatch.setattr(UInt, "write", without_the_high_byte)
    # Only a declaration that the row asks for by name reaches the faulty branch.
    specs = spec_file("""encoders.odd = "u(19) if type == 'Rare_t' and bits == 5 else u(8)" """)
    done = demogram("specs", "--test", "--game", "dota", "--spec", specs)
    assert done.status == 1
    assert "FAILED    [encoders.odd]  Rare_t (encoder odd, bits 5) as u(19)" in done.out
    assert "smallest failing value: value = 256\n" in done.out


@pytest.mark.parametrize(
    ("codec", "method", "row"),
    [
        (Scale, "_nearest", 'codecs.tilt = "scale(u(9), 0.25)"'),
        (Varint, "from_value", 'fields.m_a = { wire = "zigzag32", builds = [7] }'),
    ],
)
def test_a_fault_in_choosing_a_values_bits_fails(spec_file, monkeypatch, codec, method, row):
    right = getattr(codec, method)

    def wrong(self, value):
        return right(self, abs(value) // 1 if getattr(self, "zigzag", True) else value)

    monkeypatch.setattr(codec, method, wrong)
    report = round_trip_specs(spec_file(row), game="csgo", examples=10)
    assert not report.ok
    assert report.failures[0].smallest in ("value = 0.25", "m_a = -1")


def test_a_row_that_leaves_no_room_for_a_replay_fails(spec_file):
    (row,) = round_trip_specs(spec_file('message.id = "u(3)"'), game="dota", examples=2).rows
    assert row.outcome is RowOutcome.FAILED
    assert "the encoder refuses it" in row.detail


def test_built_in_rows_are_chosen_by_name():
    options = {"game": "dota", "names": ["PopNPlusN", "unbounded_mana"], "examples": 2}
    rows = round_trip_specs(**options, build=900).rows
    assert [(label(row), row.outcome) for row in rows] == [
        ("field_path.ascend_many_and_skip", "passed"),
        ("quirks.unbounded_mana", "passed"),
    ]
    assert demogram("specs", "--test").status == 2
    assert demogram("specs", "--test", "--name", "NoSuchRow").status == 2


def test_without_hypothesis_it_names_the_extra(spec_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "hypothesis", None)
    done = demogram("specs", "--test", "--spec", spec_file(FIVE_ROWS))
    assert (done.status, "pip install 'demogram[specs]'" in done.err) == (2, True)
    with pytest.raises(ModuleNotFoundError, match=r"demogram\[specs]"):
        decode.round_trip_specs(spec_file(FIVE_ROWS))
