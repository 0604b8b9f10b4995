"""Looking up heroes, items and abilities. The expected values are the game's own."""

import pickle

import numpy as np
import pytest

from runtime import decode, names
from runtime.names import Name

FIEND = Name(11, "npc_dota_hero_nevermore", "Shadow Fiend")


@pytest.mark.parametrize(
    "key", [11, np.int64(11), "11", FIEND.name, "nevermore", "Nevermore", " shadow-FIEND "]
)
def test_each_spelling_finds_the_hero(key):
    assert decode.names.hero(key) == FIEND


def test_items_and_abilities():
    assert names.item(1) == names.item("Blink Dagger") == Name(1, "item_blink", "Blink Dagger")
    assert names.item("aghanims scepter").name == "item_ultimate_scepter"
    assert names.ability(5003) == names.ability("antimage_mana_break")
    assert names.ability(5003).title == "Mana Break"
    assert names.ability("Poof").name == "meepo_poof"
    assert names.item("item_desolator_2") == names.item("Stygian Desolator") == names.item(292)
    assert names.item("item_recipe_radiance").title is None


@pytest.mark.parametrize("key", [None, -1, 10**6, "", "?", "no such thing"])
def test_what_is_unknown_is_none(key):
    assert names.hero(key) is names.item(key) is names.ability(key) is None


def test_a_shared_title_is_refused_with_what_it_can_mean():
    with pytest.raises(names.AmbiguousNameError, match=r"item_dagon \(104\).*item_dagon_5") as it:
        names.item("Dagon")
    assert str(pickle.loads(pickle.dumps(it.value))) == str(it.value)
    assert names.item("dagon").id == 104
    hexes = {one.name for one in names.find("ability", "hex")}
    assert hexes >= {"lion_voodoo", "shadow_shaman_voodoo"}
    with pytest.raises(ValueError, match="hero, item or ability"):
        names.find("heroes", 1)


def test_each_title_leads_back_to_its_name():
    titles = names.titles()
    assert titles["npc_dota_hero_zuus"] == "Zeus" and len(titles) > 2000
    for name, title in titles.items():
        found = [one for kind in ("hero", "item", "ability") for one in names.find(kind, title)]
        assert name in [one.name for one in found] or name == "item_desolator_2"
