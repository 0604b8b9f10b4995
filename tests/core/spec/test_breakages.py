"""Patches that have broken parsers, rebuilt with the builder. An overlay alone mends each.

The patched game is played by a builder that has its own description of the change, spelled
otherwise than the user's overlay, and the new bytes are pinned where there are any.
"""

import pytest

import runtime.decode as decode
import runtime.encode as encode
from runtime._core.spec.layers import Layers
from runtime._query.session import session_of
from tests.support.bits import bits_of, text
from tests.support.renaming import renamed
from tests.support.scripted import parsed, scripted


def patched(game_rows, field, first, then):
    """A hero with one field of the new kind, between two that a wrong width would spoil."""
    builder = encode.ReplayBuilder("dota", build=7000, specs=Layers().with_text("game", game_rows))
    builder.declare_class("CHero", {"m_iLevel": "int32", "m_new": field, "m_iHealth": "int32"})
    hero = builder.create("CHero", {"m_iLevel": 1, "m_new": first, "m_iHealth": 640})
    builder.at(30)
    hero.update(m_new=then, m_iHealth=512)
    return builder.to_bytes()


def hero_in(replay, engine, specs=()):
    with decode.open(replay, engine=engine, specs=specs) as opened:
        return opened.state().entities[0]


def bits_for(replay, specs, value):
    with decode.open(replay, specs=specs) as opened:
        return bits_of(opened.state().entities[0]._struct.fields[1].node.codec, value)


def test_a_type_that_is_a_length_and_then_bytes(engine, spec_file):
    replay = patched('fields.m_new = "blob(varint)"', "CPoseRecipe", b"\x01", b"\xff\x00pose")
    with pytest.raises(decode.ReplayDataError, match="CHero"):
        hero_in(replay, engine)
    fix = spec_file('[types]\nCPoseRecipe = "blob(varint32)"')
    hero = hero_in(replay, engine, fix)
    assert dict(hero) == {"m_iLevel": 1, "m_new": b"\xff\x00pose", "m_iHealth": 512}
    assert bits_for(replay, fix, b"ab") == text(b"\x02ab")


def test_an_id_type_that_turns_signed(engine, spec_file):
    replay = patched('fields.m_new = "zigzag32"', "LeagueID_t", -1, 21)
    assert hero_in(replay, engine)["m_new"] == 42
    fix = spec_file('[types]\nLeagueID_t = { wire = "zigzag", builds = [7000] }')
    with decode.open(replay, engine=engine, specs=fix) as opened:
        assert opened.changes("CHero", "m_new")["value_int"].to_list() == [-1, 21]
    older = encode.ReplayBuilder("dota", build=6999)
    older.declare_class("CHero", {"m_new": "LeagueID_t"})
    older.create("CHero", {"m_new": 21})
    assert hero_in(older.to_bytes(), engine, fix)["m_new"] == 21


def test_an_encoder_name_that_outranks_the_type(engine, spec_file):
    field = encode.Field("uint16", encoder="fixed16")
    replay = patched('fields.m_new = "u(8) + 256 * u(8)"', field, 7, 0x1234)
    with pytest.raises(decode.ReplayDataError, match="CHero"):
        hero_in(replay, engine)
    fix = spec_file('[encoders]\nfixed16 = "u(16)"')
    assert dict(hero_in(replay, engine, fix)) == {"m_iLevel": 1, "m_new": 0x1234, "m_iHealth": 512}
    assert bits_for(replay, fix, 0x1234) == text(b"\x34\x12")


def test_a_new_array_size_constant(engine, spec_file):
    """Parsers that need the size fail here. Ours reads the elements without, and lacks only it."""
    replay = patched("", "int32[MAX_FACETS]", [1, 2], list(range(24)))
    plain = hero_in(replay, engine)
    mended = hero_in(replay, engine, spec_file("[constants]\nMAX_FACETS = 24"))
    assert [hero._struct.fields[1].node.size for hero in (plain, mended)] == [None, 24]
    elements = {f"m_new.{n:04d}": n for n in range(24)}
    assert dict(plain) == dict(mended) == {"m_iLevel": 1, **elements, "m_iHealth": 512}


def test_a_new_record_kind_that_carries_packets(engine, spec_file):
    replay = patched("records.DEM_Packet = 19", "bool", False, True)
    with decode.open(replay, engine=engine) as opened:
        records = session_of(opened).reader.records()
        assert next(record.kind for record in records if record.tick == 30) == 19
        with pytest.warns(decode.ReplayWarning, match="record kind 19"):
            assert opened.state().entities[0]["m_iHealth"] == 640  # as the full packet had it
    fix = spec_file('[records]\nDEM_NewPacket = { id = 19, role = "packet" }')
    assert hero_in(replay, engine, fix)["m_iHealth"] == 512


@pytest.mark.parametrize("row", ['m_iHP = "m_iHealth"', 'm_iHealth = "m_iHP"'])
def test_a_renamed_field(engine, spec_file, row):
    replay = renamed(patched("", "bool", False, True), {"m_iHealth": "m_iHP"})
    with pytest.raises(decode.UnknownNameError):
        decode.open(replay, engine=engine).changes("CHero", "m_iHealth")
    with decode.open(replay, engine=engine, specs=spec_file(f"[field_aliases]\n{row}")) as opened:
        assert opened.changes("CHero", "m_iHealth")["value_int"].to_list() == [640, 512]
        assert opened.sample("CHero", "m_iHealth", every=30)["m_iHealth"].to_list() == [640, 512]
        assert opened.state().entities[0]["m_iHealth"] == 512


@pytest.mark.parametrize("key", ["m_new", '"CHero.m_new"'])
def test_the_rows_for_a_field_follow_its_aliases(spec_file, key):
    row = f'fields.{key} = "u(16)"\n'
    replay = renamed(patched(row, "int32", 7, 0x1234), {"m_new": "m_newer", "CHero": "CChampion"})
    fix = spec_file(f'{row}field_aliases.m_newer = "m_new"\nclass_aliases.CChampion = "CHero"')
    assert dict(hero_in(replay, "fast", fix)) == {
        "m_iLevel": 1,
        "m_newer": 0x1234,
        "m_iHealth": 512,
    }


@pytest.mark.parametrize("row", ['CChampion = "CHero"', 'CHero = "CChampion"'])
def test_a_renamed_class(engine, spec_file, row):
    replay = renamed(patched("", "bool", False, True), {"CHero": "CChampion"})
    with pytest.raises(decode.UnknownNameError):
        decode.open(replay, engine=engine).lifecycle("CHero")
    fix = spec_file(f"[class_aliases]\n{row}")
    with decode.open(replay, engine=engine, specs=fix) as opened:
        assert opened.changes("CHero", "m_iHealth")["value_int"].to_list() == [640, 512]
    parser, heard = decode.ReplayParser(replay, engine=engine, specs=fix), []
    parser.on_entity(lambda entity, *_: heard.append(entity["m_iHealth"]), classes="CHero")
    parser.parse()
    assert heard == [640, 512]


def test_aliases_give_back_the_match_after_every_name_has_changed(spec_file):
    original = scripted().path.read_bytes()
    offered = decode.open(original).fields()
    parts = {part for name in offered["name"] for part in name.split(".")}
    # The last is a type too, and that is another breakage.
    fields = parts - {"*", "x", "y", "z", "CBodyComponent"}
    rows = [f'field_aliases.N{name[::-1]} = "{name}"' for name in fields]
    rows += [f'class_aliases.N{name[::-1]} = "{name}"' for name in set(offered["class"])]
    replay = renamed(original, {name: f"N{name[::-1]}" for name in {*fields, *offered["class"]}})
    is_same = decode.parse(replay, specs=spec_file("\n".join(rows))).to_json() == parsed().to_json()
    assert is_same  # a diff of the two would take minutes


@pytest.mark.parametrize(
    ("section", "old", "new"),
    [("field", "m_iPlayerTeam", "m_nSide"), ("class", "CDOTA_PlayerResource", "CDOTA_Roster")],
)
def test_an_alias_mends_a_parsed_match(engine, spec_file, section, old, new):
    builder = encode.ReplayBuilder("dota")
    builder.declare_struct("Data", {"m_iPlayerTeam": "int32", "m_iszPlayerName": "char[32]"})
    builder.declare_class("CDOTA_PlayerResource", {"m_vecPlayerData": "CUtlVector< Data >"})
    seats = [{"m_iPlayerTeam": team, "m_iszPlayerName": f"on {team}"} for team in (2, 3)]
    builder.create("CDOTA_PlayerResource", {"m_vecPlayerData": seats})
    replay = renamed(builder.at(30).to_bytes(), {old: new})

    def players(specs):
        match = decode.parse(replay, engine=engine, specs=specs, only=["players"])
        return [(player.player_name, player.is_radiant) for player in match.players]

    assert players(()) == []
    fix = spec_file(f'{section}_aliases.{old} = "{new}"')
    assert players(fix) == [("on 2", True), ("on 3", False)]
