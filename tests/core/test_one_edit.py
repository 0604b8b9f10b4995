"""The test of the design: edit a spec, and the build and both engines follow."""

import pytest

import runtime.decode as decode
from grammar.string_tables import TableFormat, to_entries
from runtime._core.fast.kernel import loader
from tests.support.bits import bits_of, text, u
from tests.support.recipes import Recipe, create, field, game_spec, update
from tests.support.views import everything

EDITS = {
    "a codec's width": """
        [codecs.normal]
        wire = "scale(signed(u(4)), 1 / 8)"
    """,
    "a new codec": """
        [codecs.tiny]
        wire = "choice({'0': -1, '1': 3 * u(2) + 100 * zigzag})"
        [types]
        Tiny_t = "tiny"
    """,
    "a field-path operation": """
        [field_path.skip_1]
        number = 1
        weight = 10334
        rank = 1
        steps = "add(u(2) + 1)"
    """,
    "the compression flag": """
        [record]
        compressed_flag = 32
    """,
    "a table value's length": """
        [table_entry]
        length = "2 * u(3)"
    """,
    "the key history's size": """
        [table_entry]
        history_size = 2
    """,
}
# The last two share their section, which TOML lets a file open only once.
ALL_AT_ONCE = "".join("".join(EDITS.values()).rsplit("[table_entry]", 1))
SCHEMA = {
    "A": [field("tiny", "Tiny_t"), field("unused", "bool"), field("up", "Vector", encoder="normal")]
}
ROWS = [(i, key, b"xy") for i, key in enumerate([b"first", b"second", b"third", b"second!"])]


def made_with(specs):
    recipe = Recipe(SCHEMA, specs=specs)
    recipe.packet(0, recipe.create_table("names", ROWS), recipe.entities(create(1, "A")))
    recipe.packet(1, recipe.entities(update(1, {(0,): 206, (2,): (1, 0, 0)})), compressed=True)
    return recipe.finish()


@pytest.fixture(autouse=True)
def no_compiling(monkeypatch):
    loader.load_kernel()
    loader._loaded.cache_clear()
    monkeypatch.setattr(loader, "_compile", lambda: pytest.fail("the kernel was compiled again"))


@pytest.mark.parametrize("edit", [*EDITS.values(), ALL_AT_ONCE], ids=[*EDITS, "all at once"])
def test_both_engines_follow(edit, engine, spec_file):
    specs = [spec_file(edit)]
    replay = made_with(specs)
    state = decode.open(replay, specs=specs, engine=engine).state()
    assert dict(state.entities[1]) == {"tiny": 206, "up": (1, 0, 0)}
    items = state.string_tables.get_by_name("names").items
    assert items == {index: (key.decode(), value) for index, key, value in ROWS}
    # The edit is no no-op: without it the same bytes read as something else, or not at all.
    assert everything(replay, engine) != everything(replay, engine, specs)


def test_the_build_follows(spec_file):
    edited = game_spec([spec_file(ALL_AT_ONCE)])
    grammar, table = edited.grammar, TableFormat(varint_lengths=True)
    assert bits_of(grammar.codecs.named("normal"), -0.5) == "1" + u(4, 4)
    assert bits_of(grammar.codecs.named("tiny"), 206) == "1" + u(2, 2) + text(b"\x04")
    assert bits_of(grammar.field_paths, [(0,), (3,)]) == "0" + "1110" + u(2, 2) + "10"
    record = {"command": {"number": 7, "flag": True}, "tick": 0, "payload": b""}
    assert bits_of(grammar.record, record) == text([32 + 7, 0, 0])
    *_, last = to_entries(grammar.codecs, table, ROWS)
    key, value = "11" + u(0, 5) + u(6, 5) + text(b"!\0"), "1" + u(1, 3) + text(b"xy")
    assert bits_of(grammar.table_entry(table), last) == "1" + key + value
