"""A pass that skips what is not watched gives the watched fields as a whole decoding does."""

from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

import runtime.decode as decode
from grammar.pointers import pointer_value
from runtime._core.engine.batch import Op
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.fast.machine import Machine
from runtime._query.session import session_of
from runtime._tools.spec_tester.strategies import raw_values
from tests.support.recipes import Recipe, create, field, update
from tests.support.schemas import draw_block, schemas
from tests.support.views import ENGINES

BLOCKS_BEFORE_SKIPPING = 16


@st.composite
def repeating_replays(draw):
    """Each update comes twice with other values, so that the second finds its paths cached."""
    recipe = Recipe(draw(schemas()))
    name = recipe.classes[0]
    creates = [create(index, name) for index in range(1, 1 + BLOCKS_BEFORE_SKIPPING)]
    first = create(0, name, draw_block(draw, recipe.new_tree(name)))
    recipe.packet(0, recipe.entities(first, *creates, delta=False))
    for tick in range(1, 2 * draw(st.integers(1, 5)), 2):
        block = draw_block(draw, recipe.trees[0].copy())
        recipe.packet(tick, recipe.entities(update(0, block)))
        leaves = [path for path, value in block.items() if hasattr(value, "value")]
        again = {path: draw(raw_values(recipe.trees[0].codec_at(path))) for path in leaves}
        if draw(st.booleans()):
            block = again
        recipe.packet(tick + 1, recipe.entities(update(0, block | again)))
    return recipe.finish()


@st.composite
def globs_of(draw, names):
    parts = draw(st.sampled_from(names)).split(".")
    kept = parts[: draw(st.integers(1, len(parts)))]
    forms = st.sampled_from(["{0}", "{0}", "{0}", "*", "{1}", "[f0]*"])
    return ".".join(draw(forms).format(part, "?" * len(part)) for part in kept)


@given(repeating_replays(), st.data())
def test_generated_globs_on_generated_histories(replay, data):
    with decode.open(replay, engine="reference") as whole:
        writes = whole.changes("*", "*")
        names = sorted({"f0", *writes["name"]})
        globs = data.draw(st.lists(globs_of(names), min_size=1, max_size=2))
        samples = whole.sample("*", globs, every=1, missing_ok=True)
    wanted = [
        row
        for row in writes.rows(named=True)
        if any(fnmatchcase(row["name"], one) for glob in globs for one in (glob, f"{glob}.*"))
    ]
    with decode.open(replay) as skipping:
        assert repr(skipping.changes("*", globs, missing_ok=True).rows(named=True)) == repr(wanted)
        sampled = skipping.sample("*", globs, every=1, missing_ok=True)
        assert repr(sampled.rows(named=True)) == repr(samples.rows(named=True))


def with_a_pointer():
    """The pointer's variant, which nothing watches, says how wide the field before `last` is."""
    pointer = field("inner", "Narrow*", serializer="Narrow", variants=["Wide"])
    return Recipe(
        {
            "Thing": [field("outer", "Outer*", serializer="Outer")],
            "Outer": [field("first", "uint32"), pointer, field("last", "uint32")],
            "Narrow": [field("value", "bool")],
            "Wide": [field("value", "float32")],
        }
    )


@pytest.mark.parametrize("watched", ["outer.last", "outer.*t"])
def test_an_unwatched_pointer_beside_watched_fields_is_followed(watched):
    recipe = with_a_pointer()
    block = {(0,): True, (0, 0): 1, (0, 1): pointer_value(1), (0, 1, 0): True, (0, 2): 2}
    creates = [create(index, "Thing", block) for index in range(1 + BLOCKS_BEFORE_SKIPPING)]
    recipe.packet(0, recipe.entities(*creates, delta=False))
    recipe.packet(1, recipe.entities(update(0, {(0, 0): 3})))
    recipe.packet(2, recipe.entities(update(0, {(0, 0): 4, (0, 1): pointer_value(2)})))
    recipe.packet(3, recipe.entities(update(0, {(0, 1, 0): 1.5, (0, 2): 77})))
    with decode.open(recipe.finish()) as replay:
        assert replay.sample("Thing", watched, ticks=[3])["outer.last"][0] == 77


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("has_lengths", [True, False])
def test_every_update_has_its_event_when_they_outgrow_the_buffer(engine, has_lengths):
    recipe = Recipe({"Thing": [field("value", "uint32")], "Other": [field("value", "uint32")]})
    creates = [create(index, "Thing" if index % 10 else "Other") for index in range(1200)]
    recipe.packet(0, recipe.entities(*creates, delta=False))
    updates = [update(index, {(0,): index}) for index in range(1200)]
    recipe.packet(1, recipe.entities(*updates, lengths=has_lengths))
    with decode.open(recipe.finish(), engine=engine) as replay:
        run = session_of(replay).engine(Watchlist([Watch(("Thing",), every_update=True)]))
        events = [one for batch in run.run() for one in batch.events[["op", "index"]].tolist()]
        assert events == [(Op.UPDATE, index) for index in range(1200) if index % 10]
        assert (run.counts.updated, run.entity(1199)["value"]) == (1200, 1199)


def test_a_create_is_not_decoded_again_for_each_element_that_is_watched(monkeypatch):
    rows = field("rows", "CUtlVector< Row >", serializer="Row")
    recipe = Recipe({"Table": [rows], "Row": [field("value", "uint32")]})
    block = {(0,): 200} | {(0, at, 0): at for at in range(200)}
    recipe.packet(0, recipe.entities(create(0, "Table", block), delta=False))
    calls, call = [], Machine.call
    monkeypatch.setattr(Machine, "call", lambda *given: calls.append(given) or call(*given))
    with decode.open(recipe.finish()) as replay:
        changes = replay.changes("Table", "rows.*.value", initial=True)
    assert changes["value_uint"].to_list() == [*range(200)]
    assert len(calls) < 50
