import json
from contextlib import nullcontext

import polars as pl
import pytest

import runtime.decode as decode
from runtime._query.session import session_of
from runtime.encode import Field, ReplayBuilder
from tests.query.scripts import CREEP, HERO, at, dota, timed_match
from tests.support.command import demogram
from tests.support.recipes import HEALTH, create, units, update
from tests.support.views import values


def test_positions_in_world_units(engine):
    builder = dota()
    hero = builder.create(HERO, {"CBodyComponent": at(-100, 5000)})
    builder.at(1)
    hero["CBodyComponent.m_vecX"] += 1
    builder.at(2)
    hero.update({"m_iHealth": 5, "CBodyComponent.m_cellY": 128})
    replay = decode.open(builder.to_bytes(), engine=engine)
    frame = replay.changes(HERO, ["x", "y"])
    assert [*zip(frame["tick"], frame["name"], values(frame), strict=True)] == [
        (0, "x", -100),
        (0, "y", 5000),
        (1, "x", -99),
        (2, "y", 8),
    ]
    assert replay.sample(HERO, ["y", "x"], every=2)[:, -2:].rows() == [(5000, -100), (8, -99)]
    assert replay.sample(HERO, "m_iHealth", on_change="y")["m_iHealth"].to_list() == [None, 5]
    assert [replay.state().entities[0].get(axis) for axis in "xyz"] == [-99, 8, None]


def test_either_name_of_a_renamed_field_or_class_finds_it(spec_file):
    builder = dota()
    builder.create(HERO, {"m_hAbilities": [7], "m_iHealth": 3})
    builder.create("CDOTAPlayer", {"m_nPlayerID": 4})
    replay = decode.open(builder.to_bytes(), specs=spec_file('field_aliases.m_iHealth = "hp"'))
    assert replay.changes(HERO, ["m_vecAbilities", "hp"])["name"].to_list() == [
        "hp",
        "m_vecAbilities.0000",
    ]
    assert replay.sample(HERO, "hp")["hp"].to_list() == [3]
    assert replay.lifecycle("CDOTAPlayerController")["class"].to_list() == ["CDOTAPlayer"]
    [hero], [player] = replay.state().find(HERO), replay.state().find(["CDOTAPlayerController"])
    assert (hero["m_vecAbilities.0000"], player["m_nPlayerID"]) == (7, 4)


def test_sampled_rows_say_whose_they_are_and_which_hero_is_real(engine):
    builder = dota()
    name = {"m_nameStringableIndex": builder.table("EntityNames").add("npc_dota_hero_axe")}
    hero, illusion = (builder.create(HERO, {"m_iPlayerID": i, "m_pEntity": name}) for i in (0, 3))
    builder.create(CREEP, {"m_hOwnerEntity": illusion.handle})
    builder.create(CREEP, {"m_hOwnerEntity": 0xFFFFFF})
    players = builder.create("CDOTA_PlayerResource")
    players["m_vecPlayerTeamData.0000.m_hSelectedHero"] = hero.handle
    builder.at(30)
    players["m_vecPlayerTeamData.0000.m_hSelectedHero"] = illusion.handle
    frame = decode.open(builder.to_bytes(), engine=engine).sample([HERO, CREEP], [])
    assert (
        frame["entity_name"].to_list() == ["npc_dota_hero_axe", "npc_dota_hero_axe", None, None] * 2
    )
    assert frame["player_id"].to_list() == [0, 3, 3, None] * 2
    assert frame["is_real_hero"].arg_true().to_list() == [0, 5]


def test_one_name_with_two_kinds_of_value_gets_two_columns():
    builder = dota()
    builder.create(HERO, {"m_flMana": 0.5})
    builder.create(CREEP, {"m_flMana": 2**62 + 1})
    frame = decode.open(builder.to_bytes()).sample([HERO, CREEP], "m_flMana")
    assert frame[:, -2:].to_dict(as_series=False) == {
        "m_flMana": [0.5, None],
        "m_flMana (int)": [None, 2**62 + 1],
    }


def test_an_empty_sample_has_its_typed_columns():
    frame = decode.open(timed_match("new")).sample(CREEP, ["m_iHealth", "x", "m_hAbilities.0002"])
    assert (len(frame), frame.dtypes[-3:]) == (0, [pl.Int64, pl.Float64, pl.UInt64])


def test_fields():
    frame = decode.open(dota().to_bytes()).fields(HERO)
    described = {name: (declared, kind) for _, name, declared, kind, _ in frame.rows()}
    assert described["m_hAbilities.*"] == ("CUtlVector< uint64 >", "uint")
    assert described["CBodyComponent.m_vecX"] == ("float32", "float")
    assert ("x" in described, "z" in described) == (True, False)


@pytest.mark.parametrize(
    ("query", "near"),
    [
        (decode.Changes("CDOTA_Unit_Hero_Ax"), HERO),
        (decode.Lifecycle([HERO, "Creep"]), CREEP),
        (decode.Changes(HERO, "m_flmana"), "m_flMana"),
        (decode.Sample(HERO, ["x", "m_cellX"]), "CBodyComponent.m_cellX"),
        (decode.Sample(HERO, "x", on_change="m_iHelth"), "m_iHealth"),
        (decode.Events("mis"), "miss"),
        (decode.CombatLog("DEAHT"), "DEATH"),
        (decode.Messages("DOTA_UM_ChatMesage"), "DOTA_UM_ChatMessage"),
    ],
)
def test_a_name_that_matches_nothing_suggests_near_ones(query, near):
    replay = decode.open(timed_match("new"))
    with pytest.raises(decode.UnknownNameError, match=f"Did you mean '{near}'"):
        replay.query(query)
    assert "tick" in replay.query(type(query)(**vars(query) | {"missing_ok": True}))[0]


@pytest.mark.parametrize(
    "options",
    [
        {"every": 0},
        {"every": 2, "ticks": [1]},
        {"every_seconds": 0},
        {"from_tick": 2, "to_tick": 1},
    ],
)
def test_wrong_options(options):
    with pytest.raises(ValueError):
        decode.Sample(**options)


@pytest.mark.parametrize("clock", ["old", "new"])
def test_the_clock_is_negative_before_the_horn_and_held_in_a_pause(clock, engine):
    replay = decode.open(timed_match(clock), engine=engine)
    times = dict(replay.changes(HERO, "m_iHealth")[["tick", "game_time"]].rows())
    wanted = {0: -7, 60: -5, 100: -5, 150: -5, 180: -4, 300: 0, 450: 5}
    assert {tick: times[tick] for tick in wanted} == pytest.approx(wanted, abs=1e-4)

    told = replay.clock
    assert (told.start_tick, told.is_scheduled, told.pauses) == (
        300,
        False,
        [decode.Pause(60, 150)],
    )
    assert [told.tick_at(time) for time in (-8, -5, -4, 0.5, 99)] == [None, 60, 180, 315, None]
    assert (told.format_tick(0), told.format_tick(450), told.paused_ticks_before(100)) == (
        "-0:07",
        "0:05",
        40,
    )
    sampled = replay.sample(HERO, "m_iHealth", every_seconds=2)
    assert sampled["tick"].to_list() == [30, 180, 240, 300, 360, 420, 480]


def test_game_time_before_the_horn_looks_ahead_or_takes_the_plan():
    data = timed_match("new", horn=330)  # a second later than it was due
    early = decode.Changes(HERO, "m_iHealth", to_tick=0)
    assert decode.open(data).query(early)[0]["game_time"].to_list() == pytest.approx([-8], abs=1e-4)
    assert next(decode.open(data).stream(early))["game_time"].to_list() == pytest.approx(
        [-8], abs=1e-4
    )
    cut = decode.open(data[: len(data) // 2], partial=True)
    assert (cut.clock.is_scheduled, cut.clock.game_seconds_at(0)) == (True, -7)


def test_every_form_of_the_combat_log_gives_one_kind_of_entry(engine):
    builder = dota()
    keys = ["type", "targetname", "value", "attackerillusion", "timestamp"]
    builder.declare_event(
        "dota_combatlog", dict(zip(keys, ["byte", "short", "long", "bool", "float"], strict=True))
    )
    builder.at(5)
    sent = {"type": 8, "value": 2**32 - 579, "is_attacker_illusion": True, "timestamp": 2.5}
    builder.combat_log(**sent, target_name="npc_dota_hero_axe")
    builder.message("DOTA_UM_CombatLogBulkData", combat_entries=[{**sent, "target_name": 1}])
    builder.event("dota_combatlog", **dict(zip(keys, [8, 1, -579, True, 2.5], strict=True)))
    builder.message(
        "DOTA_UM_CombatLogDataHLTV", type=11, value=1, attacker_name=77, assist_players=[3]
    )
    builder.message("svc_UserMessage", msg_type=554, msg_data=b"\x08\x63")
    data = builder.to_bytes()

    *gold, purchase, unknown = rows = decode.open(data, engine=engine).combat_log().to_dicts()
    shared = [
        "tick",
        "log_type",
        "target_name",
        "value",
        "attacker_is_illusion",
        "timestamp_s",
        "health",
    ]
    assert {tuple(map(row.get, shared)) for row in gold} == {
        (5, "GOLD", "npc_dota_hero_axe", -579, True, 2.5, None)
    }
    assert [row["source"] for row in gold] == ["message", "bulk", "game_event"]
    assert (purchase["value_name"], purchase["attacker_name"]) == ("npc_dota_hero_axe", "#77")
    assert unknown["log_type"] == "99"

    entries = []
    (parser := decode.ReplayParser(data, engine=engine)).on_combat_log_entry(entries.append)
    parser.parse()
    assert entries == [decode.CombatLogEntry.from_row(row) for row in rows]
    assert entries[3].extra == {"assist_players": [3]}


def test_game_events_have_typed_keys():
    builder = dota()
    builder.event("hit", damage=3, name="é", who=2**32 - 2)
    builder.event("miss", damage=0.5, by=2**64 - 1)
    frame = decode.open(builder.to_bytes()).events()
    assert frame.drop("tick", "game_time").to_dict(as_series=False) == {
        "name": ["hit", "miss"],
        "damage": [3, None],
        "name_": ["é", None],
        "who": [2**32 - 2, None],
        "damage (float64)": [None, 0.5],
        "by": [None, 2**64 - 1],
    }


def chatter():
    builder = dota()
    builder.message(
        "DOTA_UM_ChatMessage", source_player_id=2, channel_type=11, message_text=b"gg\xff"
    )
    builder.message("DOTA_UM_ChatEvent", type=22, value=5)
    builder.message(
        "DOTA_UM_SpectatorPlayerUnitOrders", order_type=1, units=[4, 5], position={"x": 1.5}
    )
    builder.message("DOTA_UM_LocationPing", player_id=1, location_ping={"x": -3})
    builder.message("DOTA_UM_MatchDetails", match_id=2**63 + 1, players=[{"player_name": "A"}])
    builder.message(999, b"raw")
    return builder.to_bytes()


def test_messages_by_name_or_id(engine):
    replay = decode.open(chatter(), engine=engine)
    with pytest.warns(decode.ReplayWarning, match="message id 999"):
        assert replay.error is None
    assert replay.messages("DOTA_UM_ChatMessage").rows() == [
        (0, None, "DOTA_UM_ChatMessage", 2, 11, "gg\ufffd")
    ]
    assert replay.messages(466)[0, "type_name"] == "CHAT_MESSAGE_RUNE_PICKUP"
    order = replay.messages("CDOTAUserMsg_SpectatorPlayerUnitOrders").row(0, named=True)
    assert (order["units"], order["position"]["x"], order["target_index"]) == ([4, 5], 1.5, None)
    assert replay.messages("*LocationPing")[0, "location_ping"]["x"] == -3
    assert replay.messages([999, 466])[["message", "id"]].rows() == [
        ("DOTA_UM_ChatEvent", 466),
        ("999", 999),
    ]
    assert replay.messages(999)[0, "payload"] == b"raw"


def test_a_message_that_does_not_parse_is_reported_and_keeps_its_row():
    builder = dota()
    builder.message("DOTA_UM_ChatMessage", b"\x1a\x7f")
    with pytest.warns(decode.ReplayWarning, match="DOTA_UM_ChatMessage"):
        assert (
            decode.open(builder.to_bytes()).messages(612, payload=True)[0, "payload"] == b"\x1a\x7f"
        )


def test_modifiers(engine):
    builder = dota()
    names, active = (
        builder.table("ModifierNames"),
        builder.declare_table("ActiveModifiers", packed=True),
    )
    names.add("modifier_none"), names.add("modifier_stunned")
    for tick, value in ((1, b"\x10\x09\x28\x01"), (2, b"\x08\x02\x10\x09")):
        builder.at(tick)
        active.replace(0, value) if len(active) else active.add("0", value)
    frame = decode.open(builder.to_bytes(), engine=engine).modifiers()
    assert frame[["tick", "name", "entry_type", "parent"]].rows() == [
        (1, "modifier_stunned", 1, 9),
        (2, None, 2, 9),
    ]


@pytest.mark.parametrize("wrong_from", [None, 100])
def test_skipping_by_stated_lengths_never_changes_a_result(wrong_from):
    recipe = units()
    recipe.packet(0, recipe.entities(create(1, "Item"), create(2, "Unit"), delta=False))
    for tick in range(1, 120):
        lengths = [19, 2] if wrong_from and tick >= wrong_from else True
        entries = update(1, {(0,): tick}), update(2, {(HEALTH,): tick})
        recipe.packet(tick, recipe.entities(*entries, lengths=lengths))
    replay = decode.open(recipe.finish())
    with pytest.warns(decode.ReplayWarning) if wrong_from else nullcontext():
        asked = decode.Changes("Unit"), decode.Sample("Unit", "health", 1), decode.Messages()
        changes, samples, messages = replay.query(*asked)
    assert values(changes) == samples["health"].to_list()[1:] == list(range(1, 120))
    assert messages.filter(pl.col("tick") >= 0)["tick"].to_list() == list(range(120))
    assert session_of(replay).completed.has_skipped == (wrong_from is None)


def test_no_sample_is_lost_before_the_packet_whose_stated_lengths_are_wrong():
    recipe = units()
    recipe.packet(0, recipe.entities(create(1, "Item"), create(2, "Unit"), delta=False))
    for tick in range(3, 61, 3):
        entries = update(1, {(0,): tick}), update(2, {(HEALTH,): tick})
        recipe.packet(tick, recipe.entities(*entries, lengths=[19, 2] if tick > 50 else True))
    with pytest.warns(decode.ReplayWarning, match="entity lengths"):
        samples = decode.open(recipe.finish()).sample("Unit", "health", every=1)
    assert samples["tick"].to_list() == list(range(61))


@pytest.mark.parametrize("pointer", ["m_pMode", "m_pOuter.m_pMode"])
def test_a_variant_that_no_query_names_still_says_where_later_values_start(pointer):
    builder, mode = ReplayBuilder("dota"), {"m_pMode": Field("CNarrow*", variants=["CWide"])}
    builder.declare_struct("CNarrow", {"m_value": "bool"})
    builder.declare_struct("CWide", {"m_value": Field("float32", bits=8, low=0, high=255)})
    builder.declare_struct("COuter", mode)
    builder.declare_class(
        "CThing", mode | {"m_pOuter": "COuter*", "m_iHealth": "int32", "m_last": "uint64"}
    )
    thing = builder.create("CThing", {f"{pointer}.m_value": True, "m_iHealth": 0})
    for tick in range(1, 40):
        builder.at(tick)
        thing.update({"m_iHealth": tick, "m_last": tick} if tick % 2 else {"m_iHealth": tick})
    builder.at(40)
    thing[pointer] = "CWide"
    for tick in range(41, 45):
        builder.at(tick)
        thing.update({f"{pointer}.m_value": 8, "m_iHealth": tick, "m_last": 2**40 + tick})
    replay = decode.open(builder.to_bytes())
    assert values(replay.changes("CThing", "m_iHealth"))[-5:] == [39, 41, 42, 43, 44]
    assert session_of(replay).completed.has_skipped


def test_values_that_are_left_unread_take_nothing_off_the_count_of_fields():
    builder = ReplayBuilder()
    builder.declare_class("CThing", {"m_iHealth": "int32", "m_last": "uint64"})
    thing = builder.create("CThing")
    for tick in range(1, 300):
        builder.at(tick)
        # Blocks that differ get their lengths checked, which is what lets skipping begin.
        thing.update({"m_iHealth": tick} | ({} if tick < 40 and tick % 2 else {"m_last": tick}))
    replay = decode.open(builder.to_bytes())
    replay.sample("CThing", "m_iHealth", ticks=[1, 299])
    engine = session_of(replay).completed
    assert engine.has_skipped
    assert 0 < engine.counts.fields_written <= 2 * 299


@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_64_bit_ids_keep_every_digit_in_every_format(tmp_path, form):
    builder = dota()
    builder.create(HERO, {"m_hAbilities": [2**64 - 1], "m_flMana": 0.5})
    builder.event("miss", damage=0.5, by=2**64 - 1)
    builder.message("DOTA_UM_MatchDetails", match_id=1, players=[{"party_id": 2**64 - 1}])
    builder.save(path := tmp_path / "a.dem")
    for command in (["changes"], ["sample", "-c", HERO], ["events"], ["messages", "558"]):
        out = tmp_path / "out"
        assert demogram(command[0], path, *command[1:], "--format", form, "--out", out).status == 0
        text = str(pl.read_parquet(out).rows()) if form == "parquet" else out.read_text()
        assert str(2**64 - 1) in text
        if form == "jsonl":
            assert f"'{2**64 - 1}'" in str([*map(json.loads, text.splitlines())])


def test_a_type_of_entry_by_any_spelling():
    replay = decode.open(timed_match("new"))
    assert [len(replay.combat_log(t)) for t in (9, "9", "DOTA_COMBATLOG_GAME_STATE", 4)] == [
        2,
        2,
        2,
        0,
    ]


def test_sampling_by_the_clock_needs_nothing_past_its_last_tick():
    data = timed_match("new")
    frame = decode.open(data[:-200]).sample(HERO, "x", every_seconds=2, to_tick=200)
    assert frame["tick"].to_list() == [30, 180]


def test_a_result_over_the_limit_is_refused_and_can_be_streamed(engine):
    data = timed_match("new")
    query, limits = decode.Changes(), {"result_bytes": 100}
    with pytest.raises(decode.LimitError, match=r"limits\.result_bytes"):
        decode.open(data, engine=engine, limits=limits).query(query)
    streamed = decode.open(data, engine=engine, limits=limits).stream(query)
    assert sum(map(len, streamed)) == len(decode.open(data).changes()) > 0
    with pytest.raises(decode.LimitError, match=r"limits\.result_bytes"):
        [*decode.open(data, engine=engine, limits=limits).stream(decode.Sample(HERO, "x", every=1))]


def test_a_listing_of_too_many_fields_is_refused():
    replay = decode.open(timed_match("new"), limits={"query_fields": 12})
    with pytest.raises(decode.LimitError, match=r"limits\.query_fields"):
        replay.fields()


def test_the_commands(tmp_path):
    (path := tmp_path / "a.dem").write_bytes(timed_match("new"))
    sampled = demogram(
        "sample", path, "-c", HERO, "-f", "x", "--every", 200, "--from-tick", 1, "--format", "jsonl"
    )
    assert [(line["tick"], line["x"]) for line in sampled.lines] == [(200, 0), (400, 0)]
    log = demogram("combat-log", path, "game_state", "--to-tick", 400, "--format", "jsonl").lines
    assert [(line["value"], line["game_time_s"]) for line in log] == [(5, 0)]
    assert "GAME_STATE" in demogram("combat-log", path).out
    assert "m_iPlayerID" in demogram("fields", path, "-c", HERO).out
    typo = demogram("changes", path, "-c", HERO, "-f", "m_iHelth")
    assert (typo.status, typo.out, "m_iHealth" in typo.err) == (2, "", True)
    assert demogram("sample", path, "--every", 0).status == 2
    assert demogram("state", path, "--class", "Nope").status == 2
    assert demogram("info", path, "--out", path).status == 2
    assert path.read_bytes() == timed_match("new")


def test_modifiers_stream_in_bounded_batches(monkeypatch):
    monkeypatch.setattr("runtime._core.fast.setup._BATCH_ROWS", 1024)
    builder, rows, ticks = dota(), 50, 12
    active = builder.declare_table("ActiveModifiers")
    for tick in range(ticks):
        builder.at(tick)
        value = bytes([0x10, tick])
        for row in range(rows):
            active.replace(row, value) if tick else active.add(str(row), value)
    frames = [*decode.open(builder.to_bytes()).stream(decode.Modifiers())]
    assert max(map(len, frames)) < rows * ticks / 2
    assert pl.concat(frames)["parent"].to_list() == [n // rows for n in range(rows * ticks)]


def test_a_modifier_that_does_not_parse_is_left_out_among_many():
    builder = dota()
    active = builder.declare_table("ActiveModifiers")
    builder.at(1)
    for row in range(50):
        active.add(str(row), b"\x10" if row == 7 else bytes([0x10, row]))
    with pytest.warns(decode.ReplayWarning, match="do not parse: left out"):
        frame = decode.open(builder.to_bytes()).modifiers()
    assert frame["parent"].to_list() == [row for row in range(50) if row != 7]
    assert frame["entry_type"].unique().to_list() == [1]
