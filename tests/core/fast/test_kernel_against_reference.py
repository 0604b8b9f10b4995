"""The kernel does what construct does with the same grammars, on generated schemas and values."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime._core.spec.layers import Layers
from runtime._tools.spec_tester.path_trials import rising_paths
from runtime._tools.spec_tester.strategies import raw_values, table_formats, table_rows
from runtime._tools.spec_tester.target import Target
from tests.support.recipes import Recipe, create, delete, field, leave, units, update
from tests.support.schemas import draw_block, schemas
from tests.support.strategies import layouts
from tests.support.views import assert_same, everything, exactly


def agreed(replay, specs=()):
    fast = everything(replay, "fast", specs)
    assert_same(fast, everything(replay, "reference", specs))
    return fast


@pytest.fixture(scope="module")
def overlay(tmp_path_factory):
    return tmp_path_factory.mktemp("specs") / "generated.toml"


@given(expressions=st.lists(layouts, min_size=1, max_size=5), data=st.data())
def test_generated_codecs(overlay, expressions, data):
    overlay.write_text("[types]\n" + "".join(f'T{i} = "{e}"\n' for i, e in enumerate(expressions)))
    schema = {"Thing": [field(f"f{i}", f"T{i}") for i in range(len(expressions))]}
    recipe = Recipe(schema, specs=[overlay])
    codecs = [member.node.codec for member in recipe.schema.struct("Thing").fields]
    for tick in range(3):
        block = {(i,): data.draw(raw_values(codec)) for i, codec in enumerate(codecs)}
        recipe.packet(
            tick, recipe.entities(update(0, block) if tick else create(0, "Thing", block))
        )
    result = agreed(recipe.finish(), [overlay])
    assert [row[-1] for row in result["entities"][1:]] == [exactly(v.value) for v in block.values()]


@st.composite
def recipes(draw, damage=lambda message: None):
    recipe = Recipe(draw(schemas()))
    alive = set()
    for tick in range(draw(st.integers(1, 6))):
        entries, is_delta = [], tick > 0 and draw(st.integers(0, 9)) > 0
        alive = alive if is_delta else set()
        for index in sorted(
            draw(st.sets(st.sampled_from([0, 1, 2, 300, 16383]), min_size=1, max_size=3))
        ):
            command = draw(st.sampled_from("uuuucld")) if index in alive else "c"
            if command == "c":
                name = draw(st.sampled_from(recipe.classes))
                block = draw_block(draw, recipe.new_tree(name))
                entries.append(create(index, name, block, serial=draw(st.integers(0, 1))))
            elif command == "u":
                entries.append(update(index, draw_block(draw, recipe.trees[index].copy())))
            else:
                entries.append(leave(index) if command == "l" else delete(index))
            alive = alive - {index} if command == "d" else alive | {index}
        message = recipe.entities(*entries, delta=is_delta, lengths=draw(st.booleans()))
        damage(message[1])
        recipe.packet(tick, message, compressed=draw(st.booleans()))
    return recipe


@given(recipes())
def test_generated_schemas_and_histories(recipe):
    result = agreed(recipe.finish())
    assert (result["error"], result["warnings"]) == (None, [])


@given(st.data())
def test_damaged_entity_data_has_the_same_outcome(data):
    def flip_a_bit(message):
        if data.draw(st.booleans()):
            damaged = bytearray(message.entity_data)
            at = data.draw(st.integers(0, 8 * len(damaged) - 1))
            damaged[at // 8] ^= 1 << at % 8
            message.entity_data = bytes(damaged)

    agreed(data.draw(recipes(flip_a_bit)).finish())


@given(st.data())
def test_generated_paths(data):
    trial = rising_paths(Target.of(Layers.load(), "dota", None))
    trial.run(data.draw(trial.cases))


@given(table_formats, st.data())
def test_generated_string_tables(table_format, data):
    recipe, model = units(), {}
    for tick in range(data.draw(st.integers(1, 4))):
        rows = data.draw(table_rows(table_format))
        if tick:
            message = recipe.update_table(1, rows, lambda index: model.get(index, [None])[0])
        else:
            message = recipe.create_table("names", rows, table_format)
        recipe.packet(tick, message)
        for index, key, value in rows:
            model[index] = model.get(index, [key or b""])[0], value or b""
    items = agreed(recipe.finish())["tables"].get_by_name("names").items
    assert {i: (getattr(k, "raw", k.encode()), v) for i, (k, v) in items.items()} == model
