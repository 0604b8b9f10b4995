import pytest

import runtime.decode as decode
from runtime._messages.dialect import PAYLOADS
from runtime._spec.checks import check_expressions
from runtime._spec.layers import Layers
from runtime._spec.spec_files import game_files
from tests.support.recipes import Recipe, create, dialect, field, skirmish

UNSIGNED = '[types]\nint32 = "varint"  # é\n'


def health(specs, **options):
    return decode.open(skirmish(0, **options).finish(), specs=specs).state().entities[1]["health"]


@pytest.mark.parametrize(
    "saved",
    [
        UNSIGNED.encode(),
        UNSIGNED.encode("utf-8-sig"),
        UNSIGNED.encode("utf-16"),
        UNSIGNED.replace("\n", "\r\n").encode(),
    ],
)
def test_an_overlay_replaces_a_row_however_it_was_saved(spec_file, saved):
    assert (health([]), health([spec_file(saved)])) == (100, 200)


@pytest.mark.parametrize(
    ("text", "version", "applies"),
    [
        ('game = "dota"\ntypes.int32 = "varint"', None, True),
        ('game = "csgo"\ntypes.int32 = "varint"', None, False),
        ('types.int32 = { wire = "varint", builds = [10, 20] }', 20, True),
        ('types.int32 = { wire = "varint", builds = [10, 20] }', 21, False),
        ('types.int32 = { wire = "varint", builds = [10] }', 9999, True),
        ('types.int32 = { wire = "varint", builds = [0] }', None, False),
        ('fields.health = "varint"', None, True),
        ('fields."Unit.health" = "varint"', None, True),
        ('fields."Item.health" = "varint"', None, False),
        (
            'quirks.q = { fields = ["health"], set = { type = "uint8" }, when = "bits > 0" }',
            1,
            False,
        ),
    ],
)
def test_where_a_row_applies(spec_file, text, version, applies):
    assert health([spec_file(text)], version=version) == (200 if applies else 100)


def test_containers_and_record_kinds_are_spec_data(spec_file, engine):
    specs = spec_file("""
        containers.NewList = "vector"
        records.DEM_NewPacket = { id = 30, role = "packet" }
    """)
    recipe = Recipe({"A": [field("list", "NewList< bool >")]}, specs=specs)
    replay = recipe.packet(0, recipe.entities(create(1, "A", {(0,): 2, (0, 1): True}))).finish()
    assert recipe.records[-3][0] == 30
    assert dict(decode.open(replay, specs=specs, engine=engine).state().entities[1]) == {
        "list.0001": True
    }


def test_overlays_combine_unless_they_disagree(spec_file):
    first, other = spec_file(UNSIGNED, "a.toml"), spec_file('types.New_t = "f32"', "b.toml")
    assert health([first, other, spec_file(UNSIGNED, "c.toml")]) == 200
    with pytest.raises(decode.SpecError, match=r"a\.toml and .*d\.toml set \[types.int32\]"):
        health([first, spec_file('types.int32 = "u(8)"', "d.toml")])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[types\n", "line 1"),
        ("format = 2", "format 2"),
        ('game = "dota2"', "Did you mean 'dota'"),
        ('type.X = "f32"', "Did you mean 'types'"),
        ('types.X = { wier = "f32" }', r"\[types.X\].*Did you mean 'wire'"),
        ("types.X = 5", r"\[types.X\].*an expression in quotes"),
        ('types.X = "flaot"', r"\[types.X\].*Did you mean 'float'"),
        ('codecs.a = "b"\ncodecs.b = "a"', "in terms of itself"),
        ('codecs.varint = "u(8)"', "built into"),
        ('containers.X = "list"', "one of pointer, vector, value"),
        ("table_entry.histroy_size = 5", "Did you mean 'history_size'"),
        ('table_entry.history_size = "5"', "whole number"),
        ("record.compressed_flag = 3", "power of two"),
        ('record.size = "f32"', r"\[record.size\].*needs an integer"),
        ('game = "dota"\nrecord.tick = "u(32)"', "cannot depend"),
        ('field_path.x = { steps = "ad(1)", number = 40, weight = 1 }', "Did you mean 'add'"),
        ('field_path.x = { steps = "add(1)" }', "needs number and weight"),
        ('types.X = { wire = "f32", builds = [9, 1] }', "builds must be"),
        ('quirks.q = { fields = ["a"], set = { hihg = 1.0 } }', "Did you mean 'high'"),
        ('codecs.length = "f32"', "needs an integer"),
        ("clock.rule = 'X'", "Did you mean 'rules'"),
        ("clock.rules = 5", "same kind"),
        ("format\u00a0= 1", r"not TOML.*\\xa0"),
        (b"# caf\xe9", "line 1 is not UTF-8"),
    ],
)
def test_a_bad_spec_is_refused_with_its_file_and_cause(spec_file, text, cause):
    with pytest.raises(decode.SpecError, match=cause) as raised:
        health([spec_file(text)])
    assert "overlay.toml" in str(raised.value)


@pytest.mark.parametrize("game", game_files())
def test_the_built_in_specs_are_sound(game):
    built_in = dialect(game=game)
    spec = Layers().merged(game, 0)
    check_expressions(spec, [row for section in spec.values() for row in section.values()])
    assert len(built_in.grammar.field_paths.operations) == 40
    for section in ("records", "messages"):
        rows = built_in.spec[section].values()
        assert len({row["id"] for row in rows}) == len(rows)
        for row in (row for row in rows if "message" in row):
            assert built_in.protos.message_class(row["message"]).DESCRIPTOR.name == row["message"]
            assert PAYLOADS.get(row.get("role"), row["message"]) == row["message"]
