"""Rewriting the forms that no recording at hand has, and the builder never writes."""

import pytest

import runtime.decode as decode
from runtime.encode import Edit
from tests.encoder.support import rewritten, states, summed_up
from tests.support.recipes import HEALTH, NAME, create, delete, units, update

FORMS = {
    "deletions": {"deletions": [4]},
    "no deletions": {"deletions": []},
    "no lengths": {"lengths": False},
    "wrong lengths": {"lengths": [3, 3, 3]},
    "visibility": {"has_pvs_vis_bits_deprecated": 1},
}


def replay(form, name):
    recipe = units()
    opening = [create(index, "Unit", {(NAME,): name}) for index in (1, 2, 3)]
    recipe.packet(0, recipe.entities(*opening, delta=False))
    for tick in range(1, 9):  # so that the data ends at every bit of a byte
        block = {(HEALTH,): 1, (NAME,): name} | {(3, item): 0 for item in range(tick)}
        first = update(1, None if form == "visibility" else {(HEALTH,): tick})
        recipe.packet(tick, recipe.entities(first, update(2, block), **FORMS[form]))
    return recipe.finish()


@pytest.mark.filterwarnings("ignore:going on without the entity lengths")
@pytest.mark.parametrize("reencode", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_an_edit_gives_what_was_written_so(form, reencode):
    edit = Edit().set_field("Unit", "name", "longer")
    edited = decode.open(rewritten(replay(form, "old"), edits=edit, reencode=reencode))
    direct = decode.open(replay(form, "longer"))
    assert edited.changes().equals(direct.changes())
    assert edited.lifecycle().equals(direct.lifecycle())
    assert edited.warnings == []


def test_a_clip_of_creates_that_start_from_the_clients_own_state():
    recipe = units(baselines={"Unit": {(HEALTH,): 1}})
    steps = [
        ([create(1, "Unit", {(HEALTH,): 2})], {"update_baseline": True, "delta": False}),
        ([update(1, {(HEALTH,): 3})], {"baseline": 1}),
        ([create(1, "Unit")], {"baseline": 1}),
        ([delete(1)], {"baseline": 1}),
        ([create(1, "Unit")], {"baseline": 1}),
    ]
    for tick, (entries, more) in enumerate(steps):
        recipe.packet(tick, recipe.entities(*entries, **more))
    original, ticks = recipe.finish(), [1, 2, 3, 4]
    clipped = list(states(rewritten(original, from_tick=1), ticks))
    assert [s.entities and s.entities[1]["health"] for s in clipped] == [3, 2, {}, 1]
    assert list(map(summed_up, clipped)) == list(map(summed_up, states(original, ticks)))
