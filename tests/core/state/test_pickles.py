import copy
import pickle

import pytest

import runtime.decode as decode
from tests.support.pickles import modules_named_by
from tests.support.recipes import Recipe, create, field, leave

SCHEMA = {
    "Hero": [
        field("CBodyComponent", "CBodyComponent", serializer="Body"),
        field("m_vecAbilities", "CNetworkUtlVectorBase< CHandle< Spell > >"),
        field("m_pEntity", "CEntityIdentity*", serializer="Identity"),
        field("title", "CUtlString"),
        field("never_set", "int32"),
    ],
    "Spell": [field("level", "int32")],
    "Body": [field("m_cellX", "uint16"), field("m_vecX", "float32")],
    "Identity": [field("m_nameStringableIndex", "int32")],
}


def replay():
    recipe = Recipe(SCHEMA, ["Hero", "Spell"])
    block = {(0, 0): 130, (0, 1): 4.5, (1, 0): 3 << 14 | 2, (2, 0): 0, (3,): b"caf\xe9"}
    names = recipe.create_table("EntityNames", [(0, b"npc_axe", b"")])
    recipe.packet(
        0, names, recipe.entities(create(1, "Hero", block), create(2, "Spell", {(0,): 4}, serial=3))
    )
    return recipe.packet(5, recipe.entities(leave(2))).finish()


def revived(value):
    return pickle.loads(pickle.dumps(value))


def assert_is_the_hero(hero):
    assert isinstance(hero, decode.Entity)
    assert (hero.index, hero.class_name, hero.name, hero.active) == (1, "Hero", "npc_axe", True)
    assert hero["x"] == 130 * 128 + 4.5 - 16384
    assert hero["m_hAbilities.0000"] == hero["m_vecAbilities.0"] == 3 << 14 | 2
    assert hero["title"].raw == b"caf\xe9"
    assert (hero.get("y"), hero.get("m_vecAbilities"), "never_set" in hero) == (None, None, False)


@pytest.mark.parametrize("copied", [revived, copy.copy, copy.deepcopy])
def test_a_pickled_state_answers_as_before(copied, engine):
    with decode.open(replay(), engine=engine) as opened:
        before = opened.state()
    state = copied(copied(before))
    assert_is_the_hero(hero := state.find("Her?")[0])
    assert list(hero.fields()) == list(before.entities[1].fields())
    assert hero.follow("m_hAbilities.0000") is state.by_handle(3 << 14 | 2) is state.entities[2]
    assert (state.entities[2]["level"], state.entities[2].active) == (4, False)
    assert (state.tick, state.partial, state.entities) == (5, False, before.entities)
    assert state.string_tables == before.string_tables


def test_a_pickled_state_names_no_private_module(engine):
    with decode.open(replay(), engine=engine) as opened:
        assert modules_named_by(opened.state()) == {"runtime.decode"}


def test_an_entity_pickled_in_a_callback_keeps_its_values(engine):
    parser, kept = decode.ReplayParser(replay(), engine=engine), []
    parser.on_tick(lambda _: kept.append(pickle.dumps(parser.entity(1))))
    parser.parse()
    assert_is_the_hero(hero := revived(pickle.loads(kept[0])))
    with pytest.raises(ValueError, match="pickle its State"):
        hero.follow("m_hAbilities.0000")
    assert copy.copy(parser.entity(1)).follow("m_hAbilities.0000")["level"] == 4
