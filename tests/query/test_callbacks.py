import copy
import dataclasses
import pickle

import pytest

import runtime.decode as decode
from runtime._query.session import session_of
from tests.query.scripts import CREEP, HERO, dota, timed_match
from tests.support.recipes import HEALTH, create, delete, leave, skirmish, units, update


def test_a_callback_sees_the_state_of_its_own_tick(engine):
    parser, seen = decode.ReplayParser(timed_match("new"), engine=engine), []

    def note(*_):
        seen.append((parser.tick, parser.find(HERO)[0]["m_iHealth"]))

    parser.on_combat_log_entry(note)
    parser.on_entity(note, "CDOTAGamerulesProxy", "*.m_nTotalPausedTicks")
    parser.parse()
    assert seen == [(tick, tick) for tick in (0, 60, 150, 300, 450)]


def test_an_entity_is_one_live_object_and_keeps_its_last_values(engine):
    recipe, seen = units(), []
    for tick, serial in enumerate((1, 1, 2)):
        recipe.packet(tick, recipe.entities(create(1, "Unit", {(HEALTH,): tick}, serial)))
    parser = decode.ReplayParser(recipe.finish(), engine=engine)
    parser.on_entity(lambda entity, op: seen.append((entity, op, entity["health"], entity.active)))
    parser.parse()
    assert [call[1:] for call in seen] == [
        ("create", 0, True),
        ("recreate", 1, True),
        ("delete", 1, False),
        ("create", 2, True),
    ]
    assert seen[0][0] is seen[2][0] is not seen[3][0]
    assert seen[0][0]["health"] == 1


def test_each_call_has_its_own_entity_when_an_index_changes_hands_within_a_packet(engine):
    recipe, seen = units(), []
    recipe.packet(0, recipe.entities(create(1, "Unit", {(HEALTH,): 1}), create(2, "Unit")))
    both = update(1, {(HEALTH,): 2}), update(2)
    recipe.packet(1, recipe.entities(*both))
    recipe.packet(2, recipe.entities(*both), recipe.entities(create(1, "Unit", serial=2), leave(2)))
    recipe.packet(3, recipe.entities(update(1)))
    parser = decode.ReplayParser(recipe.finish(), engine=engine)
    parser.on_entity(lambda one, op: seen.append(f"{parser.tick} {op} {one.index}.{one.serial}"))
    parser.parse()
    assert seen[2:] == [
        *("1 update 1.1", "1 update 2.1", "2 update 1.1", "2 update 2.1"),
        *("2 delete 1.1", "2 create 1.2", "2 leave 2.1", "3 update 1.2"),
    ]


@pytest.mark.parametrize("is_replaced", [False, True])
def test_an_entity_that_lives_for_less_than_a_packet_has_its_calls(engine, is_replaced):
    recipe, seen = units(), []
    recipe.packet(0, recipe.entities(create(1, "Unit", {(HEALTH,): 10}, 1)))
    brief = recipe.entities(create(1, "Unit", {(HEALTH,): 20}, 2))
    last = create(1, "Unit", {(HEALTH,): 30}, 3) if is_replaced else delete(1)
    recipe.packet(1, brief, recipe.entities(last))
    parser = decode.ReplayParser(recipe.finish(), engine=engine)
    parser.on_entity(lambda entity, op: seen.append((op, entity.serial, entity["health"])))
    parser.parse()
    gone = [("create", 1, 10), ("delete", 1, 10), ("create", 2, 20), ("delete", 2, 20)]
    assert seen == ([*gone, ("create", 3, 30)] if is_replaced else gone)


def test_handles_and_names_reach_classes_that_were_not_subscribed(engine):
    builder = dota()
    names = builder.table("EntityNames")
    hero = builder.create(
        HERO, {"m_pEntity": {"m_nameStringableIndex": names.add("npc_dota_hero_axe")}}
    )
    for tick in range(1, 100):
        builder.at(tick)
        hero["m_iHealth"] = tick
    name = {"m_nameStringableIndex": names.add("npc_dota_wolf")}
    builder.create(CREEP, {"m_hOwnerEntity": hero.handle, "m_pEntity": name})
    parser, seen = decode.ReplayParser(builder.to_bytes(), engine=engine), []

    def note(wolf, op):
        owner = wolf.follow("m_hOwnerEntity")
        seen.append((wolf.name, owner.name, owner["m_iHealth"], owner.follow("m_hOwnerEntity")))
        assert (
            owner
            is parser.by_handle(hero.handle)
            is parser.by_handle(hero.serial << 15, from_event=True)
        )

    parser.on_entity(note, classes=CREEP)
    parser.parse()
    assert seen == [("npc_dota_wolf", "npc_dota_hero_axe", 99, None)]
    assert parser.string_tables.get_by_name("EntityNames").items[1] == ("npc_dota_wolf", b"")


@pytest.mark.parametrize("clock", ["old", "new"])
def test_the_course_of_the_match(clock, engine):
    parser, seen = decode.ReplayParser(timed_match(clock), engine=engine), []
    assert (parser.tick, parser.match_id, parser.game_time_s) == (-1, None, None)
    parser.on_game_start(
        lambda tick: seen.append(("start", tick, parser.game_time_s, parser.duration_s))
    )
    parser.on_game_end(
        lambda tick: seen.append(("end", tick, parser.tick, parser.combat_log_time_s))
    )
    parser.parse()
    assert seen == [("start", 300, 0, None), ("end", 450, 450, 5)]
    assert (parser.game_start_tick, parser.game_time_s, parser.duration_s) == (300, 6, 5)
    assert (parser.match_id, parser.radiant_win, parser.parse_error) == (2**40 + 1, False, None)


def test_messages_and_what_the_end_of_a_replay_tells(engine):
    builder = dota()
    controller = builder.create("CDOTAPlayer", {"m_nPlayerID": 6})
    builder.at(3)
    builder.event("hit", damage=3, name="a", who=1)
    builder.event("miss", damage=1.0, by=2)
    builder.message("DOTA_UM_ChatMessage", source_player_id=2, channel_type=12, message_text="gg")
    builder.message("UM_SayText2", entityindex=controller.index, param1="Player 7", param2="glhf")
    builder.message("DOTA_UM_ChatEvent", type=22, value=5)
    builder.message("DOTA_UM_FoundNeutralItem", player_id=1, item_ability_id=349)
    builder.message(999, b"raw")
    builder.message("DOTA_UM_MatchMetadata", match_id=7, version=1)
    builder.message("DOTA_UM_MatchDetails", match_id=8, game_mode=22, leagueid=0, match_outcome=2)
    builder.summary(game_info={"dota": {"match_id": 9}})
    parser, seen = decode.ReplayParser(builder.to_bytes(), engine=engine), []
    parser.on_game_event("h*", lambda event: seen.append((event.name, event.tick, dict(event))))
    parser.on_chat_message(seen.append)
    parser.on_chat_event(lambda event, tick: seen.append((event.type, tick)))
    parser.on_neutral_item_found(seen.append)
    parser.on_message(
        [999, "*MatchMetadata"],
        lambda m: seen.append((m.name, (m.data and m.data.version) or m.payload)),
    )
    parser.parse()
    assert seen == [
        decode.ChatMessage(3, 2, "team", "gg"),
        decode.ChatMessage(3, 6, None, "glhf", "Player 7"),
        (22, 3),
        decode.NeutralItemFound(3, 1, 349, None, None, None, None, None),
        (None, b"raw"),
        ("DOTA_UM_MatchMetadata", 1),
        ("hit", 3, {"damage": 3, "name": "a", "who": 1}),
    ]
    assert (parser.match_id, parser.game_mode, parser.leagueid, parser.radiant_win) == (
        9,
        22,
        0,
        True,
    )
    assert (parser.match_metadata.match_id, parser.match_details.match_id) == (7, 8)


def test_on_tick_comes_once_after_all_of_a_ticks_packets(engine):
    recipe, seen = units(), []
    for tick, health in ((0, 1), (0, 2), (4, 3), (5, 4), (5, 5)):
        recipe.packet(tick, recipe.entities(create(1, "Unit", {(HEALTH,): health})))
    parser = decode.ReplayParser(recipe.finish(), engine=engine)
    parser.on_tick(lambda tick: seen.append((tick, parser.entity(1)["health"])))
    parser.parse()
    assert seen == [(0, 2), (4, 3), (5, 5)]


@pytest.mark.parametrize(("how", "last"), [("stop", 2), ("later", 4), ("before", 3)])
def test_stopping(engine, how, last):
    parser, ticks = decode.ReplayParser(skirmish().finish(), engine=engine), []

    def note(entity, op):
        ticks.append(parser.tick)
        if parser.tick == 2 and how != "before":
            parser.stop() if how == "stop" else parser.stop_after_tick(4)

    parser.on_entity(note, "Unit")
    if how == "before":
        parser.stop_after_tick(3)
    parser.parse()
    assert (ticks, parser.tick, parser.parse_error) == (list(range(last + 1)), last, None)


@pytest.mark.parametrize("subscribers", [1, 2])
def test_any_call_can_be_the_last(subscribers):
    builder = dota()
    creeps = [builder.create(CREEP, {}) for _ in range(2)]
    builder.at(1)
    for creep in creeps:
        creep["m_iHealth"] = 1
        builder.event("hit", damage=3, name="a", who=1)
        builder.message("DOTA_UM_ChatEvent", type=22)
        builder.combat_log(type=0, value=1)
    data = builder.to_bytes()

    def calls_made(last):
        parser, calls = decode.ReplayParser(data), []

        def note(*_):
            calls.append(None)
            if len(calls) == last:
                parser.stop()

        for kind in ("entity", "game_event", "chat_event", "combat_log_entry", "tick"):
            for _ in range(subscribers):
                getattr(parser, f"on_{kind}")(note)
        parser.parse()
        return len(calls)

    assert calls_made(None) == 12 * subscribers
    assert [*map(calls_made, lasts := range(1, 12 * subscribers, subscribers))] == [*lasts]


def test_a_log_entry_has_the_names_that_the_table_had_at_its_packet():
    builder = dota()
    names = builder.table("CombatLogNames")
    names.add("nobody", index=0)
    for tick in range(3):
        builder.at(tick)
        if tick == 1:
            names.add("axe", index=1)
        builder.message("DOTA_UM_CombatLogDataHLTV", type=11, target_name=1, value=1)
    parser, seen = decode.ReplayParser(builder.to_bytes()), []
    parser.on_combat_log_entry(seen.append)
    parser.parse()
    named = [(entry.attacker_name, entry.target_name, entry.value_name) for entry in seen]
    assert named == [("", "#1", "#1"), ("", "axe", "axe"), ("", "axe", "axe")]


@pytest.mark.parametrize("has_subscriber", [False, True])
def test_a_log_in_bulk_tells_the_time(has_subscriber):
    builder = dota()
    entries = [{"type": 9, "value": 5, "timestamp": 10.0}, {"timestamp": 17.0}, {"value": 1}]
    builder.message("DOTA_UM_CombatLogBulkData", combat_entries=entries)
    parser = decode.ReplayParser(builder.to_bytes())
    if has_subscriber:
        parser.on_combat_log_entry(id)
    parser.parse()
    assert parser.combat_log_time_s == 7


@pytest.mark.parametrize(
    "error", [KeyError("mine"), StopIteration(), decode.TruncatedReplayError("mine")]
)
def test_a_callbacks_exception_is_passed_on_unchanged(engine, error):
    parser = decode.ReplayParser(skirmish().finish(), engine=engine)

    def fail(entity, op):
        raise error

    parser.on_entity(fail)
    with pytest.raises(type(error)) as raised:
        parser.parse()
    assert (raised.value is error, parser.parse_error) == (True, None)


@pytest.mark.parametrize("is_cut", [True, False])
def test_a_cut_or_damaged_replay_gives_what_came_before(engine, is_cut):
    recipe, ticks = skirmish(ticks=3), []
    data = recipe.unfinished() if is_cut else recipe.packet(9, ("entities", b"\x10\x01")).finish()
    (parser := decode.ReplayParser(data, engine=engine)).on_tick(ticks.append)
    with pytest.warns(decode.ReplayWarning, match="partial"):
        parser.parse()
    assert (ticks, parser.truncated_at_tick) == ([0, 1, 2, 3], 3)
    with pytest.raises(type(parser.parse_error)):
        decode.ReplayParser(data, engine=engine, strict=True).parse()


def test_misuse():
    parser = decode.ReplayParser(timed_match("new"))
    with pytest.raises(TypeError, match="callable"):
        parser.on_entity(HERO, print)
    parser.on_entity(print, HERO, "m_iHelth")
    with pytest.raises(decode.UnknownNameError, match="m_iHealth"):
        parser.parse()
    with pytest.raises(RuntimeError, match="only once"):
        parser.parse()
    with pytest.raises(RuntimeError, match="before parse"):
        parser.on_tick(print)


def test_the_end_of_the_game_is_announced_when_a_cut_follows_it():
    data = timed_match("new")
    after = next(r for r in session_of(decode.open(data)).reader.records() if r.tick > 450)
    parser, seen = decode.ReplayParser(data[: after.offset + 1]), []
    parser.on_game_end(seen.append)
    with pytest.warns(decode.ReplayWarning, match="partial"):
        parser.parse()
    assert seen == [450]


def test_live_entities_read_as_their_saved_copies_do(engine):
    builder = dota()
    fields = {"n": "int32", "big": "uint64", "f": "float32", "b": "bool", "s": "CUtlString"}
    builder.declare_class("CThing", fields | {"v": "CNetworkUtlVectorBase< int32 >"})
    thing = builder.create("CThing", {"n": -3, "big": 2**64 - 1, "v": [4, 5]})
    builder.at(1)
    thing.update({"f": -0.5, "b": False, "s": "text", "v": [6]})
    builder.at(2)
    thing.update({"b": True, "v": [*range(900)]})
    for _ in range(400):  # the kernel's arrays move
        builder.create("CThing", {"v": [1] * 30})
    names = [*fields, "v.0", "v.0001", "v.899", "v", "n.0", "x", "absent", None]
    parser, seen = decode.ReplayParser(builder.to_bytes(), engine=engine), []

    def note(entity, _):
        if entity.index == thing.index:
            saved = pickle.loads(pickle.dumps(entity))
            seen.append([*map(entity.get, names)])
            assert repr(seen[-1]) == repr([*map(saved.get, names)])
            assert [] not in entity

    parser.on_entity(note, "CThing")
    parser.parse()
    assert [row[:8] for row in seen[1:]] == [
        [-3, 2**64 - 1, -0.5, False, "text", 6, None, None],
        [-3, 2**64 - 1, -0.5, True, "text", 0, 1, 899],
    ]


@pytest.mark.parametrize(
    "use",
    [
        lambda entry: entry,
        copy.copy,
        dataclasses.replace,
        lambda entry: pickle.loads(pickle.dumps(entry)),
        lambda entry: decode.CombatLogEntry(**dataclasses.asdict(entry)),
    ],
)
def test_a_log_entry_is_a_plain_record_to_its_user(use):
    builder = dota()
    axe = builder.table("CombatLogNames").add("axe", index=1)
    sent = {"type": 8, "target_name": axe, "attacker_name": 9, "value": 2**32 - 5, "health": 0}
    for _ in range(2):
        builder.message("DOTA_UM_CombatLogDataHLTV", **sent, stack_count=2, assist_players=[1])
    parser, seen = decode.ReplayParser(builder.to_bytes()), []
    parser.on_combat_log_entry(seen.append)
    parser.parse()
    entry, changed = seen
    own = {"attacker_name": "#9", "target_name": "axe", "value": -5, "health": 0}
    extra = {"stack_count": 2, "assist_players": [1]}
    expected = decode.CombatLogEntry(entry.tick, "GOLD", **own, extra=extra)
    assert (entry.value, entry.health, entry.xp_reason, entry.source) == (-5, 0, None, "message")
    assert (use(entry), repr(entry)) == (expected, repr(expected))
    changed.value = 7
    changed.extra["mine"] = True
    assert changed == dataclasses.replace(expected, value=7, extra=extra | {"mine": True})


def test_a_malformed_log_entry_leaves_the_others_of_its_packet(engine):
    builder = dota()
    for tick, middle in enumerate((b"\x08", b"")):
        builder.at(tick)
        builder.message("DOTA_UM_CombatLogDataHLTV", value=1, assist_players=[300] * 99)
        builder.message("DOTA_UM_CombatLogDataHLTV", middle)
        builder.event("hit", damage=3, name="a", who=1)
        builder.message("DOTA_UM_CombatLogDataHLTV", value=2)
    parser, seen = decode.ReplayParser(builder.to_bytes(), engine=engine), []
    parser.on_combat_log_entry(seen.append)
    with pytest.warns(decode.ReplayWarning, match="left unread"):
        parser.parse()
    assert [(one.tick, one.value) for one in seen] == [(0, 1), (0, 2), (1, 1), (1, None), (1, 2)]
    assert dataclasses.replace(seen[0], tick=1) == seen[2]


def test_a_log_entry_is_named_by_the_table_that_has_replaced_another(engine):
    recipe, seen = units(), []
    entry = recipe.game_spec.ids_of("CMsgDOTACombatLogEntry")[0], b"\x10\x01"
    for tick, name in enumerate((b"axe", b"lina")):
        table = recipe.create_table("CombatLogNames", [(1, name, None)])
        recipe.packet(tick, ("clear_tables", b""), table, entry)
    parser = decode.ReplayParser(recipe.finish(), engine=engine)
    parser.on_combat_log_entry(lambda one: seen.append(one.target_name))
    parser.parse()
    assert seen == ["axe", "lina"]
