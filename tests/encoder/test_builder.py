import io
import struct

import pytest

import runtime.decode as decode
from grammar.vocabulary.stream import build
from runtime.encode import EncodeError, Field, ReplayBuilder
from tests.encoder.support import (
    dialect_of,
    messages,
    packet_messages,
    records,
    rewritten,
    rows,
    states,
    summed_up,
)
from tests.support.shared import recording
from tests.support.views import ENGINES


def heroes(**options):
    builder = ReplayBuilder(**options)
    builder.declare_struct("Item", {"m_id": "uint32", "m_charges": "CUtlVector< uint8 >"})
    builder.declare_class(
        "CHero",
        {
            "m_iHealth": "int32",
            "m_flMana": Field("float32", bits=20, low=0, high=65536),
            "m_name": "CUtlString",
            "m_items": "CUtlVector< Item >",
            "m_pBest": "Item*",
            "m_hTarget": "CHandle< CHero >",
        },
        baseline={"m_iHealth": 100},
    )
    return builder


def test_known_bytes():
    builder = heroes()
    hero = builder.create("CHero", index=1, serial=5)
    builder.at(3)
    hero["m_iHealth"] = -2
    replay = builder.to_bytes()
    (_, first), (_, delta) = messages(replay, "svc_PacketEntities")
    # gap 1 in 6 bits, create, class 0 in 1 bit, serial 5 in 17, spawn group in 8, end of paths
    assert first.entity_data == (1 | 2 << 6 | 5 << 9 | 1 << 34).to_bytes(5, "little")
    assert (first.legacy_is_delta, first.serialized_entities) == (False, b"\x02")
    # gap 1, update, "next" in 1 bit, end of paths, zigzag 3
    assert delta.entity_data == (1 | 1 << 9 | 3 << 11).to_bytes(3, "little")
    assert (delta.legacy_is_delta, delta.delta_from, delta.serialized_entities) == (
        True,
        0,
        b"\x0b",
    )
    assert rows(decode.open(replay).state())["instancebaseline"] == {0: ("0", b"\x42\x0e\x00")}


def test_the_file_is_complete():
    builder = heroes(map="dota")
    builder.at(10).create("CHero")
    builder.summary(game_info={"dota": {"match_id": 7, "player_info": [{"player_name": "One"}]}})
    replay = builder.at(3700).to_bytes()
    found = records(replay)
    assert [(name[4:], tick) for name, tick, *_ in found] == [
        *[("FileHeader", -1), ("SignonPacket", -1), ("SignonPacket", -1), ("SendTables", -1)],
        *[("ClassInfo", -1), ("SyncTick", -1), ("Packet", 10), ("FullPacket", 10)],
        *[("FullPacket", 1810), ("FullPacket", 3610), ("Packet", 3700), ("Stop", 3700)],
        *[("SpawnGroups", 3700), ("FileInfo", 3700)],
    ]
    assert struct.unpack_from("<8sII", replay) == (b"PBDEMS2\0", found[-1][3], found[-2][3])
    header = decode.open(replay).header
    assert (header.game, header.map, header.ticks, header.match_id) == ("dota", "dota", 3700, 7)
    assert header.duration == pytest.approx(3700 / 30)


@pytest.mark.parametrize("engine", ENGINES)
def test_lists_mappings_and_handles(engine):
    builder = heroes()
    first = builder.create("CHero", {"m_items": [{"m_id": 1}, {"m_charges": [4, 5]}]})
    second = builder.create("CHero", {"m_hTarget": first.handle, "m_pBest": {"m_id": 9}})
    builder.at(1)
    first.update(m_items=1, m_flMana=300)
    second["m_pBest"] = None
    before, after = states(builder.to_bytes(), [0, 1], engine)
    assert before.entities[0]["m_items.0001.m_charges.0001"] == 5
    assert before.by_handle(before.entities[1]["m_hTarget"]).index == 0
    assert dict(after.entities[0]) == {
        "m_iHealth": 100,
        "m_flMana": pytest.approx(300.00027),
        "m_items.0000.m_id": 1,
    }
    assert "m_pBest.m_id" in before.entities[1].keys() - after.entities[1].keys()


def test_events_messages_and_the_combat_log():
    builder = heroes()
    builder.declare_event("kill", {"victim": "short", "weapon": "string"})
    builder.at(60).event("kill", weapon=b"\xff")
    builder.message("DOTA_UM_ChatMessage", message_text="gg")
    builder.combat_log(
        type="DOTA_COMBATLOG_DAMAGE", attacker_name="axe", target_name="axe", value=3
    )
    replay = builder.to_bytes()
    [(_, listed)] = messages(replay, "GE_Source1LegacyGameEventList")
    assert [(key.name, key.type) for key in listed.descriptors[0].keys] == [
        ("victim", 4),
        ("weapon", 1),
    ]
    [(tick, event)] = messages(replay, "GE_Source1LegacyGameEvent")
    assert (tick, event.keys[0].val_short, event.keys[1].val_string) == (60, 0, b"\xff")
    assert messages(replay, "DOTA_UM_ChatMessage")[0][1].message_text == b"gg"
    [(_, entry)] = messages(replay, "DOTA_UM_CombatLogDataHLTV")
    assert (entry.type, entry.attacker_name, entry.target_name, entry.timestamp) == (0, 1, 1, 2)
    names = rows(decode.open(replay).state())["CombatLogNames"]
    assert names == {0: ("dota_unknown", b""), 1: ("axe", b"")}


def test_keys_use_the_history():
    builder = heroes()
    for name in ("axe", "lina"):
        builder.table("Names").add(f"npc_dota_hero_{name}")
    _, (_, create) = messages(builder.to_bytes(), "svc_CreateStringTable")
    first, second = 4 + 8 * len("npc_dota_hero_axe\0"), 4 + 5 + 5 + 8 * len("lina\0")
    assert len(create.string_data) == (first + second + 7) // 8


def test_a_table_can_change_while_it_is_iterated():
    builder = heroes()
    table = builder.table("Names")
    assert [table.add(key, key.upper()) for key in "abc"] == [0, 1, 2]
    seen = []
    for row in table:
        seen.append(row)
        table.add(f"{row.key}2")
        table.replace("c", "new")
    assert seen == [(0, "a", b"A"), (1, "b", b"B"), (2, "c", b"new")]
    table.remove("a")
    builder.at(1)
    table.remove(1)
    assert (table.get("a"), table.get(0), table.get("b")) == (None, (0, "", b""), (1, "b", b""))
    assert list(rows(decode.open(builder.to_bytes()).state())["Names"].values())[:3] == [
        ("", b""),
        ("b", b""),
        ("c", b"new"),
    ]
    with pytest.raises(EncodeError, match="key cannot change"):
        table.replace("c", key="d")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("m_iHealth", 1.5, "not an integer"),
        ("m_flMana", 70000, "outside 0 to 65536"),
        ("m_name", "a\0b", "zero byte"),
        ("m_items.0003.m_id", -1, "outside 0 to"),
        ("m_items", 1 << 20, "length"),
        ("m_pBest", 3, "a pointer takes"),
        ("m_iHelth", 1, "Did you mean 'm_iHealth'"),
    ],
)
def test_a_value_that_does_not_fit_names_its_field_and_changes_nothing(name, value, cause):
    builder = heroes()
    hero = builder.create("CHero")
    before = builder.at(1).to_bytes()
    with pytest.raises(EncodeError, match=cause) as raised:
        hero[name] = value
    assert f"class CHero, field {name}" in str(raised.value)
    with pytest.raises(EncodeError):
        builder.create("CHero", {name: value})
    assert builder.to_bytes() == before


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda b: b.at(4), "must be 5 or more"),
        (lambda b: b.create("CHeroes"), "Did you mean 'CHero'"),
        (lambda b: b.create("CHero", index=0), "in use"),
        (lambda b: b.create("CHero", serial=1 << 17), "serial"),
        (lambda b: b.declare_class("CLate", {}), "too late"),
        (lambda b: [b.entities[0].delete, b.entities[0].leave], "deleted"),
        (lambda b: b.message("DOTA_UM_ChatMessage", channel_type="x"), "channel_type"),
        (lambda b: b.combat_log(type="DAMAGE"), "CMsgDOTACombatLogEntry.type"),
        (lambda b: b.event("kill"), "no event"),
        (lambda b: b.declare_table("Bits", value_bits=2).add("a", b"\4"), "row 0 of Bits"),
        (lambda b: b.table("instancebaseline").add("0"), "already"),
    ],
)
def test_mistakes(mistake, cause):
    builder = heroes()
    builder.at(5).create("CHero")
    with pytest.raises(EncodeError, match=cause):
        [step() for step in mistake(builder)]


def test_it_follows_a_spec(tmp_path):
    spec = tmp_path / "patch.toml"
    spec.write_text(
        '[types]\nint32 = "u(9)"\n[entity]\nserial = "u(5)"\n[message]\nid = "u(12)"\n'
        '[field_path]\nnext = { number = 0, weight = 3, rank = 0, steps = "add(1)" }\n'
        '[messages]\nsvc_PacketEntities = { id = 99, role = "entities" }\n'
    )
    builder = heroes(specs=spec)
    builder.create("CHero", {"m_iHealth": 511})
    with pytest.raises(EncodeError, match="outside 0 to 511"):
        builder.create("CHero", {"m_iHealth": 512})
    builder.save(output := io.BytesIO())
    for engine in ENGINES:
        [state] = states(output.getvalue(), [0], engine, spec)
        assert dict(state.entities[0]) == {"m_iHealth": 511}


def test_remembered_bits_are_the_grammars():
    builder = heroes()
    hero = builder.create("CHero")
    builder.at(1)
    hero.update({"m_flMana": 3, "m_items.0002.m_charges.0040": 1, "m_hTarget": 4})
    game_spec = dialect_of(replay := builder.to_bytes())
    paths = [(1,), (3,), (3, 2, 1), (3, 2, 1, 40), (5,)]
    fields = builder._world().classes.empty("CHero")
    block = build(
        game_spec.grammar.field_block, {"paths": paths, "writes": [3, 3, 41, 1, 4]}, fields=fields
    )
    assert messages(replay, "svc_PacketEntities")[-1][1].entity_data == b"\0" + block


def test_scripting_on_from_a_real_replay():
    source = recording("dota_2022_hero_selection")
    builder = ReplayBuilder.from_replay(source, tick=900)
    builder.at(930)
    team = builder.create("CDOTATeam", {"m_szTeamname": "Scripted"})
    builder.table("EntityNames").add("scripted")
    builder.event("dota_player_kill", victim_userid=3)
    opening, end = states(replay := builder.to_bytes(), [900, 930])
    assert summed_up(opening) == summed_up(decode.open(source).state(900))
    assert end.entities[team.index]["m_szTeamname"] == "Scripted"
    assert end.entities == builder.entities
    assert ("scripted", b"") in rows(end)["EntityNames"].values()
    assert [tick for tick, _ in messages(replay, "GE_Source1LegacyGameEvent")] == [930]
    assert ReplayBuilder.from_replay(source).entities


@pytest.mark.parametrize(
    "row", ["schema_depth", "schema_fields", "schema_declarations", "name_bytes", "path_depth"]
)
def test_a_script_over_a_limit_is_an_encode_error(spec_file, row):
    builder = ReplayBuilder(specs=spec_file(f"limits.{row} = 1"))
    builder.declare_struct("Body", {"x": "int32"})
    builder.declare_class("Unit", {"body": "Body*"})
    with pytest.raises(EncodeError, match=f"limits.{row}"):
        builder.create("Unit", {"body.x": 1})
        builder.to_bytes()


def entity_ticks(replay):
    """(server tick, delta_from or None) of each entity message, full packets' included."""
    game_spec, found = dialect_of(replay), []
    for name, _, payload, _ in records(replay):
        if name == "DEM_FullPacket":
            payload = game_spec.parse("full_packet", payload).packet.SerializeToString()
        elif name != "DEM_Packet":
            continue
        for kind, data in packet_messages(game_spec, payload):
            if (role := game_spec.message_roles.get(kind)) == "tick":
                server_tick = game_spec.parse(role, data).tick
            elif role == "entities":
                sent = game_spec.parse(role, data)
                found.append((server_tick, sent.delta_from if sent.legacy_is_delta else None))
    return found


def assert_clarity_applies(ticks):
    """It refuses a delta from its own server tick, and holds back one from a tick yet to come."""
    applied = -1
    for server_tick, delta_from in ticks:
        assert delta_from is None or (delta_from != server_tick and delta_from <= applied)
        applied = server_tick


def test_no_delta_is_from_its_own_server_tick():
    builder = heroes(server_tick=100)
    builder.create("CHero", index=1).leave()  # two packets at the first tick
    builder.at(5).create("CHero", index=2)
    builder.at(8).entities[2].delete()
    builder.create("CHero", index=2)
    replay = builder.at(1800).to_bytes()  # its full packet has a dormant entity
    assert entity_ticks(replay) == [
        *[(100, None), (100, None), (100, 99), (105, 100), (108, 105), (108, 105)],
        *[(1900, 108), (1900, None), (1900, 1899)],
    ]
    assert_clarity_applies(entity_ticks(replay))
    clip = entity_ticks(rewritten(replay, from_tick=8))
    assert clip[:2] == [(108, None), (108, 107)]
    assert_clarity_applies(clip)
