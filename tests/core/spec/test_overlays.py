"""Each kind of row, added, replaced and removed, as the encoder and both engines see it."""

import io
import os

import pytest

import runtime.decode as decode
import runtime.encode as encode
from grammar.records import SendTablesData
from grammar.text import to_text
from grammar.vocabulary.stream import parse
from runtime._core.schema.send_tables import Schema
from runtime._query.session import session_of
from runtime._tools.doctor.outline import Outline
from tests.support.command import demogram
from tests.support.recipes import Recipe, create, field, game_spec, skirmish
from tests.support.renaming import renamed
from tests.support.shared import RECORDINGS, recording, shared

CHAT, ENTRY = "CDOTAUserMsg_ChatMessage", "CMsgDOTACombatLogEntry"


def script(specs=(), build=7000):
    builder = encode.ReplayBuilder("dota", build=build, specs=specs)
    builder.declare_class("CHero", {"m_iHealth": "int32", "m_iszPlayerName": "char[32]"})
    builder.create("CHero", {"m_iHealth": 640, "m_iszPlayerName": "Secret"})
    return builder


def wire_of(declared, specs, engine):
    """The codec that a field gets, in a replay that the encoder wrote."""
    builder = encode.ReplayBuilder("dota", specs=specs)
    builder.declare_class("A", {"f": declared, "g": declared})
    with decode.open(builder.to_bytes(), specs=specs, engine=engine) as replay:
        return dict(replay.fields()["name", "wire"].rows())


@pytest.mark.parametrize(
    ("rows", "declared", "codecs"),
    [
        ("types.int32.remove = true", "int32", {"f": "varint", "g": "varint"}),
        ('codecs.default = "u(3)"', "New_t", {"f": "u(3)", "g": "u(3)"}),
        ('constants.w = 5\ntypes.int8 = "u(w)"', "int8", {"f": "u(5)", "g": "u(5)"}),
        (
            "encoders.fixed64.remove = true",
            encode.Field("int64", encoder="fixed64"),
            {"f": "zigzag", "g": "zigzag"},
        ),
        ('fields.f = { encoder = "fixed64" }', "int64", {"f": "u(64)", "g": "zigzag"}),
        ('fields."A.f" = { type = "float32[2]" }', "int8", {"f.*": "f32", "g": "zigzag"}),
        ('fields.f = { kind = "vector" }', "List< int8 >", {"f.*": "zigzag", "g": "varint"}),
        ('containers."Li*" = "vector"', "List< int8 >", {"f.*": "zigzag", "g.*": "zigzag"}),
        (
            "containers.CUtlVector.remove = true",
            "CUtlVector< int8 >",
            {"f": "varint", "g": "varint"},
        ),
        ('containers.Id = "value"', "Id[4]", {"f": "varint", "g": "varint"}),
        (
            'quirks.q = { fields = ["f"], set.type = "uint8" }',
            "int8",
            {"f": "varint", "g": "zigzag"},
        ),
        ('types.T = """u(2) # low\n + 4"""', "T", {"f": "(u(2) + 4)", "g": "(u(2) + 4)"}),
    ],
)
def test_what_a_row_makes_of_a_field(spec_file, rows, declared, codecs):
    assert (
        wire_of(declared, spec_file(rows), "reference") == codecs != wire_of(declared, (), "fast")
    )


def test_a_new_pointer_kind(spec_file, engine):
    specs = spec_file('containers.CHandleOwner = "pointer"')
    schema = {"A": [field("p", "CHandleOwner", serializer="B")], "B": [field("n", "int32")]}
    recipe = Recipe(schema, ["A"], specs=specs)
    replay = recipe.packet(0, recipe.entities(create(1, "A", {(0,): 1, (0, 0): -3}))).finish()
    assert dict(decode.open(replay, specs=specs, engine=engine).state().entities[1]) == {"p.n": -3}
    with pytest.raises(decode.ReplayDataError):
        decode.open(replay, engine=engine).state()


@pytest.mark.parametrize(("version", "health"), [(9, 200), (10, 100), (21, 200), (None, 200)])
def test_a_row_for_some_builds_outranks_one_for_all(spec_file, version, health):
    specs = spec_file('types.int32 = [{ wire = "zigzag", builds = [10, 20] }, { wire = "varint" }]')
    replay = skirmish(0, version=version).finish()
    assert decode.open(replay, specs=specs).state().entities[1]["health"] == health


def test_a_removed_or_doubtful_type_is_a_guess(spec_file, engine):
    replay = skirmish(0).finish()
    for row in ("{ remove = true }", '{ wire = "zigzag", guess = true }'):
        opened = decode.open(replay, specs=spec_file(f"types.int32 = {row}"), engine=engine)
        assert opened.guesses == {"int32": ["Unit.health"]}


def test_the_environment_lists_overlays_that_rank_with_the_others(spec_file, monkeypatch):
    first, second = spec_file('types.int32 = "varint"', "a.toml"), spec_file("format = 1", "b.toml")
    replay = spec_file(skirmish(0).finish(), "match.dem")
    monkeypatch.setenv("DEMOGRAM_SPECS", os.pathsep.join([str(first), "", str(second)]))
    assert decode.open(replay).state().entities[1]["health"] == 200
    done = demogram("changes", replay, "-f", "health", "--format", "jsonl")
    assert [line["value_uint"] for line in done.lines] == [200]
    done = demogram("decode", replay, "--spec", spec_file('types.int32 = "u(8)"', "c.toml"))
    assert done.status == 1 and "a.toml and " in done.err and "c.toml set [types.int32]" in done.err
    first.unlink()
    with pytest.raises(decode.SpecError, match=r"a\.toml.*DEMOGRAM_SPECS"):
        decode.open(replay)


def test_ids_move_and_keep_their_roles(spec_file, engine):
    specs = spec_file("""
        game = "dota"
        records.DEM_SignonPacket = 20
        [messages]
        svc_ServerInfo = 55
        svc_PacketEntities = 40
        DOTA_UM_ChatMessage = { id = 700, builds = [7000] }
    """)
    builder = script(specs)
    builder.message("DOTA_UM_ChatMessage", message_text="gg")
    with decode.open(builder.to_bytes(), specs=specs, engine=engine) as replay:
        assert replay.header.build == 7000
        assert replay.state().entities[0]["m_iHealth"] == 640
        assert replay.messages(700)["message_text"].to_list() == ["gg"]
    assert decode.open(builder.to_bytes()).header.build is None


@pytest.mark.parametrize("row", ["DOTA_UM_ChatMessage.remove = true", "DOTA_UM_Other = 612"])
def test_a_message_is_removed_or_loses_its_id(spec_file, row):
    builder = script()
    builder.message("DOTA_UM_ChatMessage", message_text="gg")
    specs = spec_file(f"[messages]\n{row}")
    with pytest.raises(decode.UnknownNameError):
        decode.open(builder.to_bytes(), specs=specs).messages("DOTA_UM_ChatMessage")
    assert len(decode.open(builder.to_bytes(), specs=specs).messages(612, payload=True)) == 1
    assert "message_text" not in decode.open(builder.to_bytes(), specs=specs).messages(612)


def test_a_new_message_with_its_fields_and_enum(spec_file, engine):
    specs = spec_file("""
        messages.DOTA_UM_Shrine = { id = 700, message = "CShrine" }
        enum_values."EShrine.WISDOM" = 2
        [proto_fields]
        "CShrine.name" = { number = 1, type = "string" }
        "CShrine.kind" = { number = 2, type = "EShrine" }
        "CShrine.gains" = { number = 3, type = "sint32", repeated = true }
        "CShrine.at" = { number = 4, type = "CMsgVector2D" }
    """)
    builder = script(specs)
    builder.message("DOTA_UM_Shrine", name="top", kind="WISDOM", gains=[-1, 1], at={"x": 1.0})
    with decode.open(builder.to_bytes(), specs=specs, engine=engine) as replay:
        (row,) = replay.messages("DOTA_UM_Shrine", payload=True).to_dicts()
    assert row["payload"].hex(" ") == "0a 03 74 6f 70 10 02 18 01 18 02 22 05 0d 00 00 80 3f"
    assert (row["name"], row["kind_name"], row["gains"]) == ("top", "WISDOM", [-1, 1])
    assert row["at"] == {"x": 1.0, "y": None}


def test_protobuf_fields_are_added_moved_and_removed(spec_file, engine):
    builder = script()
    builder.message("DOTA_UM_ChatMessage", bytes.fromhex("08 03 10 0b 1a 01 78 4a 02 67 67"))
    specs = spec_file(f"""
        [proto_fields]
        "{CHAT}.message_text" = 9
        "{CHAT}.mood" = {{ number = 2, type = "sint32" }}
        "{CHAT}.source_player_id" = {{ remove = true }}
    """)
    names = "source_player_id", "channel_type", "message_text"
    assert decode.open(builder.to_bytes()).messages(CHAT)[names].rows() == [(3, 11, "x")]
    read = decode.open(builder.to_bytes(), specs=specs, engine=engine).messages(CHAT)
    assert read[(*names, "mood")].rows() == [(None, None, "gg", -6)]
    match = decode.parse(builder.to_bytes(), specs=specs, engine=engine, only=["chat"])
    assert [line.text for line in match.chat] == ["gg"]


def test_the_kernel_follows_a_moved_protobuf_field(spec_file, engine):
    specs = spec_file('proto_fields."CSVCMsg_PacketEntities.entity_data" = 40')
    replay = script(specs).to_bytes()
    assert decode.open(replay, specs=specs, engine=engine).state().entities[0]["m_iHealth"] == 640
    with pytest.raises(decode.ReplayDataError):
        decode.open(replay, engine=engine).state()


def test_enum_values_are_added_moved_and_removed(spec_file, engine):
    specs = spec_file(f"""
        proto_fields."{ENTRY}.luck" = {{ number = 200, type = "float" }}
        [enum_values]
        "DOTA_COMBATLOG_TYPES.DOTA_COMBATLOG_PARRY" = 90
        "DOTA_COMBATLOG_TYPES.DOTA_COMBATLOG_HEAL" = 91
        "DOTA_COMBATLOG_TYPES.DOTA_COMBATLOG_DEATH" = {{ remove = true }}
    """)
    builder = script(specs)
    for kind in ("DOTA_COMBATLOG_PARRY", "DOTA_COMBATLOG_HEAL", 4):
        builder.combat_log(type=kind, luck=0.5)
    log = decode.open(builder.to_bytes(), specs=specs, engine=engine).combat_log()
    plain = decode.open(builder.to_bytes()).combat_log()
    assert log["luck"].to_list() == [0.5] * 3 and "luck" not in plain
    assert log["log_type"].to_list()[:2] == ["PARRY", "HEAL"] and log["log_type"][2] != "DEATH"
    assert plain["log_type"][2] == "DEATH" and "HEAL" not in plain["log_type"]


def test_the_encoder_follows_aliases(spec_file):
    new_names = {"CHero": "CChampion", "m_iHealth": "m_iHP", "m_iszPlayerName": "m_szNick"}
    replay = renamed(script().to_bytes(), new_names)
    specs = spec_file("""
        class_aliases.CChampion = "CHero"
        field_aliases = { m_iHP = "m_iHealth", m_szNick = "m_iszPlayerName" }
    """)
    edit = encode.Edit().set_field("CHe*", "m_iHealth", 1)
    encode.rewrite(replay, out := io.BytesIO(), edits=[edit], anonymize=True, specs=specs)
    hero = decode.open(out.getvalue()).state().entities[0]
    assert dict(hero) == {"m_iHP": 1, "m_szNick": "Player 1"}
    builder = encode.ReplayBuilder.from_replay(replay, specs=specs)
    builder.create("CHero", {"m_iHealth": 7})
    assert decode.open(builder.to_bytes()).state().entities[1]["m_iHP"] == 7


def test_a_file_for_all_games_leaves_another_games_sections_empty(spec_file):
    builder = encode.ReplayBuilder("csgo")
    builder.declare_class("A", {"n": "int32"})
    builder.create("A", {"n": 1})
    specs = spec_file('[clock]\nrules = "CRules"\npaused = "m_bPaused"')
    assert decode.open(builder.to_bytes(), specs=specs).changes()["value_int"].to_list() == [1]


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_built_in_specs_know_every_type_and_encoder_of_a_real_recording(name):
    """Of all its classes, and not only of those that it creates."""
    with decode.open(recording(name)) as replay:
        engine = session_of(replay).engine()
        session_of(replay).drain(engine, until_tick=-1)
        for class_id in engine.class_names:
            engine.class_struct(class_id)
        assert len(engine.class_names) > 100
        assert engine.guesses == {}
        outline, spec = Outline(session_of(replay).reader), session_of(replay).game_spec.spec
        for fact in ("encoder", "var_serializer"):
            used = {field.facts[fact] for field in outline.declared if fact in field.facts}
            assert used - {*spec[f"{fact}s"], *outline.constants} == set()


@pytest.mark.parametrize(("match", "build"), [(1560315800, 954), (1731962898, None)])
def test_the_built_in_specs_know_every_type_of_2015(match, build):
    then = game_spec(build=build)
    data = shared(f"replays/dota_2015_parts/send_tables/{match}.pbmsg").read_bytes()
    tables = then.parse("serializers", parse(SendTablesData, then.parse("send_tables", data).data))
    schema = Schema(then.spec, tables)
    for one in tables.serializers:
        schema.struct(to_text(tables.symbols[one.serializer_name_sym]), one.serializer_version)
    assert len(tables.serializers) > 100 and schema.guesses == {}
