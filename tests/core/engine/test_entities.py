"""The rules of entities, each shown by a few packets, in both engines."""

import pytest

import runtime.decode as decode
from grammar import lzss, snappy
from runtime._query.session import session_of
from tests.support.recipes import (
    BODY,
    BUFFS,
    HEALTH,
    ITEMS,
    MANA,
    NAME,
    Recipe,
    create,
    delete,
    field,
    leave,
    send_tables,
    units,
    update,
)
from tests.support.views import values


def played(recipe, *packets):
    """A packet a tick. Each is a list of entries, which may end with a dict of options."""
    for tick, entries in enumerate(packets):
        options = entries.pop() if entries and isinstance(entries[-1], dict) else {}
        recipe.packet(tick, recipe.entities(*entries, **options))
    return recipe.finish()


def fields(replay, engine, tick=None, index=1):
    return dict(decode.open(replay, engine=engine).state(tick).entities[index])


def lifecycle(replay, engine):
    return decode.open(replay, engine=engine).lifecycle().select("tick", "op", "index").rows()


def test_a_create_starts_from_the_baseline_of_its_time(engine):
    recipe = units(baselines={"Unit": {(HEALTH,): 5, (NAME,): "base"}})
    recipe.packet(0, recipe.entities(create(1, "Unit", {(HEALTH,): 7})))
    newer = recipe.update_table(0, [(0, None, recipe.baseline("Unit", {(HEALTH,): 6}))])
    replay = recipe.packet(1, recipe.entities(create(2, "Unit")), newer).finish()
    assert fields(replay, engine) == {"health": 7, "name": "base"}
    assert fields(replay, engine, index=2) == {"health": 6}


def test_a_missing_baseline_is_empty_and_reported(engine):
    recipe = units()
    recipe.packet(0, recipe.update_table(0, [(0, None, None)]), recipe.entities(create(1, "Unit")))
    with pytest.warns(decode.ReplayWarning, match="Unit has no baseline"):
        assert fields(recipe.finish(), engine) == {}


def test_vectors_grow_by_writes_and_forget_what_a_length_drops(engine):
    replay = played(
        units(),
        [
            create(
                1, "Unit", {(ITEMS, 9): 4, (BUFFS, 0, 0): 1, (BUFFS, 2, 0): 3, (BUFFS, 2, 1): "x"}
            )
        ],
        [update(1, {(BUFFS,): 1})],
        [update(1, {(BUFFS,): 3, (BUFFS, 2, 0): 8})],
    )
    kept = {"items.0009": 4, "buffs.0000.stacks": 1}
    assert fields(replay, engine, 0) == kept | {"buffs.0002.stacks": 3, "buffs.0002.label": "x"}
    assert fields(replay, engine, 1) == kept
    assert fields(replay, engine, 2) == kept | {"buffs.0002.stacks": 8}


def test_a_pointer_set_to_nothing_forgets_its_fields(engine):
    replay = played(
        units(),
        [create(1, "Unit", {(BODY, 0): (1, 2, 3)})],
        [update(1, {(BODY,): 1})],
        [update(1, {(BODY,): 0})],
        [update(1, {(BODY, 1): True})],
    )
    seen = [fields(replay, engine, tick) for tick in (1, 2, 3)]
    assert seen == [{"body.position": (1, 2, 3)}, {}, {"body.visible": True}]


MANY = {(ITEMS, number): 0 for number in range(16)}  # too many to be kept in the place of the last


@pytest.mark.parametrize(
    "path, name, between",
    [
        ((BUFFS, 0, 0), "buffs.0000.stacks", update(1, MANY | {(BUFFS,): 0})),
        ((BUFFS, 0, 0), "buffs.0000.stacks", update(1, MANY | {(BUFFS, 40, 0): 1})),
        ((BODY, 1), "body.visible", update(1, MANY | {(BODY,): 0})),
        ((HEALTH,), "health", create(1, "Unit")),
    ],
    ids=["emptied", "moved", "pointer cleared", "created again"],
)
def test_the_same_paths_again_find_their_field_wherever_it_now_is(engine, path, name, between):
    before = ([update(1, {path: value})] for value in (1, 1, 0))
    replay = played(units(), [create(1, "Unit")], *before, [between], [update(1, {path: 1})])
    assert [fields(replay, engine, tick)[name] for tick in (2, 3, 5)] == [1, 0, 1]


def test_a_polymorphic_pointer_takes_its_variant_from_the_baseline_or_the_block(engine):
    schema = {
        "Rules": [field("mode", "Mode*", serializer="Mode", variants=["Race", "Duel"])],
        "Mode": [field("plain", "bool")],
        "Race": [field("laps", "int32")],
        "Duel": [field("arena", "CUtlString")],
    }
    recipe = Recipe(schema, ["Rules"], baselines={"Rules": {(0,): 1 + 2 * 1, (0, 0): -4}})
    replay = played(recipe, [create(1, "Rules")], [update(1, {(0,): 1 + 2 * 2, (0, 0): "pit"})])
    assert [fields(replay, engine, tick) for tick in (0, 1)] == [
        {"mode.laps": -4},
        {"mode.arena": "pit"},
    ]
    assert decode.open(replay, engine=engine).changes()["name"].to_list() == [
        "mode.laps",
        "mode.arena",
    ]


def test_lifecycle(engine):
    replay = played(
        units(),
        [create(1, "Unit", {(HEALTH,): 1}), create(2, "Item"), create(3, "Item")],
        [leave(1), delete(2), delete(7), leave(8)],
        [leave(1)],
        [update(1), create(3, "Item", serial=2)],
        [create(1, "Unit"), create(3, "Unit", serial=2)],
    )
    assert lifecycle(replay, engine)[3:] == [
        (1, "leave", 1),
        (1, "delete", 2),
        (3, "delete", 3),
        (3, "create", 3),
        (4, "recreate", 1),
        (4, "delete", 3),
        (4, "create", 3),
    ]
    states = [decode.open(replay, engine=engine).state(tick).entities[1] for tick in (2, 3, 4)]
    assert [(one.active, dict(one)) for one in states] == [
        (False, {"health": 1}),
        (True, {"health": 1}),
        (True, {}),
    ]


def test_what_a_full_message_does_not_list_is_gone(engine):
    replay = played(
        units(), [create(1, "Unit"), create(2, "Item")], [create(2, "Item"), {"delta": False}]
    )
    assert lifecycle(replay, engine)[2:] == [(1, "recreate", 2), (1, "delete", 1)]


def test_trailing_deletions(engine):
    items = [create(index, "Item") for index in (1, 2, 40)]
    replay = played(units(), [*items, {"deletions": []}], [update(1), {"deletions": [3, 38]}])
    assert lifecycle(replay, engine)[3:] == [(1, "delete", 2), (1, "delete", 40)]


def test_visibility_bits(engine):
    bits = {"has_pvs_vis_bits_deprecated": 1}
    replay = played(
        units(),
        [create(1, "Unit"), create(2, "Item"), bits],
        [update(1, None), update(2, {(0,): 5}), bits],
        [update(1, None, active=True), bits],
    )
    states = [decode.open(replay, engine=engine).state(tick).entities for tick in (1, 2)]
    assert [(state[1].active, state[2]["charges"]) for state in states] == [(False, 5), (True, 5)]


def test_alternate_baselines(engine):
    recipe = units(baselines={"Unit": {(NAME,): "class"}})
    alternate = recipe.baseline("Unit", {(HEALTH,): 50, (MANA,): 0})
    recipe.packet(0, recipe.update_table(0, [(2, b"0:1", alternate)]))
    pairs = {"alternate_baselines": [{"entity_index": i, "baseline_index": 2} for i in (1, 2)]}
    replay = played(
        recipe, [create(1, "Unit")], [update(1, {(HEALTH,): 9}), create(2, "Unit"), pairs]
    )
    assert fields(replay, engine) == {"health": 9, "mana": 0, "name": "class"}
    assert fields(replay, engine, index=2) == {"health": 50, "mana": 0}
    changes = decode.open(replay, engine=engine).changes(fields="health")
    assert [*zip(changes["op"], values(changes), strict=True)] == [
        ("baseline", 50),
        ("update", 9),
        ("create", 50),
    ]


def test_a_clients_per_entity_baselines(engine):
    replay = played(
        units(baselines={"Unit": {(HEALTH,): 1}}),
        [create(1, "Unit", {(HEALTH,): 2}), {"update_baseline": True, "baseline": 0}],
        [create(1, "Unit"), {"baseline": 0}],
        [create(2, "Item"), {"update_baseline": True, "baseline": 1}],
        [create(1, "Unit"), {"baseline": 0}],
        [delete(1)],
        [create(1, "Unit"), {"baseline": 0}],
    )
    assert [fields(replay, engine, tick)["health"] for tick in (1, 3, 5)] == [1, 2, 1]


def test_a_full_packet_counts_only_where_it_comes_first(engine):
    recipe = units()
    recipe.packet(0, recipe.create_table("names", [(0, b"old", None)]))
    for tick in (1, 2):
        tables = [{"table_name": "names", "items": [{"str": b"new %d" % tick, "data": b"v"}]}]
        entities = recipe.entities(create(1, "Unit", {(HEALTH,): tick}), delta=False)
        recipe.packet(tick, entities, role="full_packet", tables=tables, compressed=True)
    state = decode.open(recipe.finish(), engine=engine).state()
    assert dict(state.entities[1]) == {"health": 1}
    assert state.string_tables.get_by_name("names").items == {0: ("new 1", b"v")}


@pytest.mark.parametrize("pack", [snappy.pack, lzss.pack])
def test_compressed_tables_and_clearing(engine, pack):
    recipe = units()
    recipe.packet(
        0, ("clear_tables", b""), recipe.create_table("names", [(0, b"a", b"b")], pack=pack)
    )
    tables = decode.open(recipe.finish(), engine=engine).state().string_tables
    assert (tables.name_index, tables.get_by_id(0).items) == ({"names": 0}, {0: ("a", b"b")})


def test_handles(engine):
    replay = played(
        units(), [create(5, "Item", serial=1024 + 3), create(16383, "Item", serial=1023)]
    )
    state = decode.open(replay, engine=engine).state()
    assert state.by_handle(3 << 14 | 5).index == 5
    assert [state.by_handle(h) for h in (4 << 14 | 5, 3 << 14 | 6, 0xFFFFFF)] == [None] * 3


def test_names_that_repeat_take_their_send_node(engine):
    members = [field("x", "int32", send_node=node) for node in ("speed", "view.offset", "(root)")]
    members.append(field("y", "int32", send_node="speed"))
    replay = played(Recipe({"A": members}), [create(1, "A", {(i,): i for i in range(4)})])
    assert fields(replay, engine) == {"speed.x": 0, "view.offset.x": 1, "x": 2, "y": 3}


def test_widths_and_encoders_that_the_replay_declares(engine):
    members = [field("c", "float32", encoder="coord"), field("q", "float32", encoder="tenths")]
    widths = {"coord_integer_bits": 20, "coord_fractional_bits": 1}
    alias = {"name": "tenths", "bit_count": 2, "min_value": 3, "max_value": 6}
    recipe = Recipe(
        send_tables({"A": members}, coord_size_params=widths),
        ["A"],
        game_session_config={"quantized_float_encoder_aliases": [alias]},
    )
    replay = played(recipe, [create(1, "A", {(0,): 100000.4, (1,): 4.2})])
    assert fields(replay, engine) == {"c": 100000.5, "q": 4}


def test_a_delta_from_a_tick_that_never_came_is_an_error(engine):
    recipe = units()
    recipe.packet(0, recipe.net_tick(10), recipe.entities(create(1, "Unit"), delta=False))
    recipe.packet(1, recipe.entities(update(1), delta_from=10), recipe.net_tick(11))
    recipe.packet(9, recipe.net_tick(19), recipe.entities(update(1), delta_from=18))
    with pytest.raises(decode.ReplayDataError, match=r"packets are missing.*tick 9.*good tick 1"):
        fields(recipe.finish(), engine)


def test_the_heap_does_not_grow_with_the_replay():
    def heap_after(rounds):
        packets = [[create(1, "Unit")]]
        for serial in range(rounds):
            packets.append([update(1, {(BUFFS, 3, 1): "x" * 99, (BODY, 1): True})])
            packets.append([update(1, {(BUFFS,): 0, (BODY,): 0}), create(2, "Unit", serial=serial)])
        run = session_of(decode.open(played(units(), *packets))).engine()
        assert list(run.run())
        return run._machine.heap.used

    assert heap_after(40) == heap_after(2)
