import pytest

import runtime.decode as decode
from runtime._core.spec.layers import Layers
from runtime._core.spec.spec_files import built_in_files, game_files, parse_spec
from runtime._support.bundled import SPECS
from tests.support.recipes import Recipe, create, field, game_spec, skirmish

UNSIGNED = '[types]\nint32 = "varint"  # é\n'
SMALL = skirmish(0).finish()


def health(specs, **options):
    return decode.open(skirmish(0, **options).finish(), specs=specs).state().entities[1]["health"]


@pytest.mark.parametrize(
    "saved",
    [
        UNSIGNED.encode(),
        UNSIGNED.encode("utf-8-sig"),
        UNSIGNED.encode("utf-16"),
        ("\ufeff" + UNSIGNED).encode("utf-16-be"),
        UNSIGNED.encode("utf-16-le"),
        UNSIGNED.encode("utf-32"),
        UNSIGNED.replace("\n", "\r").encode(),
        ("format = 1\n" + UNSIGNED).encode(),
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
        ("format = 2\n[new_section]", "format 2.*reads format 1: upgrade"),
        ("format = '1'", "format must be a whole number"),
        ("[types]\nformat = 1", "belongs at the top"),
        ("[field_aliases]\ngame = 'dota'", "belongs at the top"),
        ("X_t = 'f32'", "before any section"),
        (" \n", "it is empty"),
        (b"PBDEMS2\0\xff", "this is a replay"),
        ("types.X = f32", "Text needs quotes"),
        ("types.X = \u201cf32\u201d", "curly quotes"),
        ("```toml", "Markdown fence"),
        ("[fields]\nUnit.health = 'varint'", "put it in quotes"),
        ("types.'CHandle< X >' = 'varint'", "base alone, CHandle"),
        ("types.'X ' = 'varint'", "stray spaces"),
        ("types.X = \"f32 if encoder == '' else flaot\"", "Did you mean 'float'"),
        ("types.X = { wire = 'flaot', builds = [99] }", "Did you mean 'float'"),
        ("types.X = [{ wire = '1', builds = [1, 5] }, { wire = '2', builds = [5] }]", "build 5"),
        ("types.int23.remove = true", "no such row to remove.*'int32'"),
        ("types.int32 = { remove = true, wire = 'f32' }", "without the row's other keys"),
        ("codecs.default.remove = true", "not removed"),
        ("limits.entities.remove = true", "not removed"),
        ("codecs.coord.remove = true", r"\[codecs.coord\]: this breaks specs/engine/codecs.toml"),
        ("constants.angle_bits = 65", r"\[constants.angle_bits\]: this breaks"),
        ("constants.float = 1", "the same name"),
        ("field_path.end.remove = true", r"needs an operation that is end\(\)"),
        ("field_path.x = { steps = 'add(1)', number = 3, weight = 1 }", "both take the number 3"),
        ("entity_commands.leave = 0", "both take the value 0"),
        ("entity_commands.leave = 9", "able to hold 9"),
        ("messages = { a = 700, b = 700 }", r"\[messages.a\] and .*\[messages.b\] both take"),
        ("messages.a = 55", "no row with the role entities"),
        ("messages.a = { id = 700, message = 'CMsgVecter' }", "Did you mean 'CMsgVector'"),
        ("messages.a = { id = 700, message = 'CMsgVector', role = 'tick' }", "always CNETMsg_Tick"),
        ("records.a = 71", "marks compression: it is 7"),
        ("records.DEM_SpawnGroups.remove = true", "writing.spawn_groups"),
        ("game = 'dota'\nrecords.a = { id = 20, role = 'header' }", "cannot depend"),
        ("proto_fields.x = 1", "must be like"),
        ("proto_fields.'CMsgVecter.v' = 9", "Did you mean 'CMsgVector'"),
        ("proto_fields.'CMsgVector.v' = 9", "a new one needs number and type"),
        ("proto_fields.'CMsgVector.v' = { number = 9, type = 'flot' }", "Did you mean 'float'"),
        ("proto_fields.'CMsgVector.x' = { type = 'string' }", "must stay a float"),
        ("proto_fields.'CMsgVector.v' = { number = 9, type = 'CMsgVector' }", "hold itself"),
        ("proto_fields.'CNETMsg_Tick.tick' = { type = 'fixed32' }", "only its number"),
        ("proto_fields.'CNETMsg_Tick.tick' = 500_000_000", "must be below"),
        ("enum_values.'EEvent.DOTA_COMBATLOG_HEAL' = 999", "protobuf refuses"),
        ("enum_values.'EEvnt.X' = 1", "Did you mean 'EEvent'"),
        ("combat_log_keys.a = 'valeu'", "Did you mean 'value'"),
        ("field_aliases.a = 'b.c'", "without dots"),
        ("roster.player_id = [1]", "same kind"),
        ('game = "dota2"', "Did you mean 'dota'"),
        ('type.X = "f32"', "Did you mean 'types'"),
        ('types.X = { wier = "f32" }', r"\[types.X\].*Did you mean 'wire'"),
        ("types.X = 5", r"\[types.X\].*an expression in quotes"),
        ('types.X = "flaot"', r"\[types.X\].*Did you mean 'float'"),
        ('types.X = "u32"', r"Did you mean 'u\(32\)'"),
        ('types.X = "signed"', "signed needs arguments"),
        ('types.X = { wire = "f32", builds = 7000 }', r"builds must be \[first, last]"),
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
        ("event_players.roles = [['userid', 5]]", "same kind"),
        ("format\u00a0= 1", r"not TOML.*\\xa0"),
        (b"# caf\xe9", "line 1 is not UTF-8"),
    ],
)
def test_a_bad_spec_is_refused_with_its_file_and_cause(spec_file, text, cause):
    assert_refused(spec_file, text, cause)


def test_a_game_gets_a_section_of_settings_whole_or_not_at_all(spec_file):
    with pytest.raises(decode.SpecError, match=r"\[chat.all\].*also needs team"):
        game_spec(spec_file("game = 'csgo'\nchat.all = 1"), game="csgo")


def chain(first, each, count):
    rows = (f'c{n + 1} = "{each.replace("@", f"c{n}")}"' for n in range(count))
    return f'[codecs]\nc0 = "{first}"\n' + "\n".join(rows)


COSTLY = {
    "a power": ('types.X = "9 ** 9 ** 9"', "too large"),
    "a long string": ("types.X = \"'a' * 10 ** 12\"", "not a layout"),
    "a long number": ("constants.x = " + "9" * 5000, "not TOML"),
    "a wide shift": ("handles.index_bits = 10_000_000_000", "from 1 to 24"),
    "doubling sums": (chain("u(1)", "@ + @", 60), "reads|overlap"),
    "doubling choices": (chain("f32", "choice({'0': @, '1': @})", 60), "too large"),
    "a long chain": (
        "\n".join(f'codecs.c{n} = "c{n + 1}"' for n in range(3000)) + '\ncodecs.c3000 = "1"',
        "too deeply",
    ),
    "many masks": (chain("u(8)", "present(1, 1, 1, 1, 1, 1, 1, c0) # @", 400), "too large"),
    "a long vector": (f'types.X = "seq({"f32, " * 500})"', "reads"),
    "a long code": (f"types.X = \"choice({{'{'0' * 2000}': 1}})\"", "bits long"),
    "many steps": (
        f"field_path.x = {{ steps = '{'add(1); ' * 400}', number = 40, weight = 1 }}",
        "parts",
    ),
    "a sum to search": (f'types.X = "{"2 * u(8) + " * 8}1"', "overlap"),
    "deep signs": (f'types.X = "{"-" * 3000}1"', "too deeply|cannot read"),
    "deep lists": ("x = " + "[" * 5000, "too deeply"),
    "a deep key": ("a." * 100_000 + "a = 1", "too deeply"),
    "a large file": ("#" * 300_000, "too large"),
    "many aliases": ("\n".join(f'field_aliases.a{n} = "a"' for n in range(99)), "more than 16"),
    "empty messages": ('message = { id = "0", size = "0" }', "at least one bit"),
    "empty lengths": ('entity.block_length = "u(0)"', "at least one bit"),
}


@pytest.mark.parametrize(("text", "cause"), COSTLY.values(), ids=COSTLY)
def test_a_spec_cannot_hang_or_fill_memory(spec_file, text, cause):
    assert_refused(spec_file, text, cause)


@pytest.mark.parametrize(
    "code",
    [
        "open('ran', 'w')",
        "__import__('os').mkdir('ran')",
        "f32 if bits else open('ran', 'w')",
        "f32.__class__",
        "[f32][0]",
        "(lambda: f32)()",
        "f'{f32}'",
        "(x := f32)",
        "u(*(1,))",
        "import os",
    ],
)
def test_a_spec_runs_no_code(spec_file, tmp_path, monkeypatch, code):
    monkeypatch.chdir(tmp_path)
    assert_refused(spec_file, f'types.int32 = "{code}"', "not allowed|unknown function|not an expr")
    assert not (tmp_path / "ran").exists()


def test_the_longest_layouts_that_load_also_decode(spec_file, engine):
    flags = " + ".join(f"{1 << n} * u(1)" for n in range(24))
    specs = spec_file(f'types.Flags = "{flags}"\ntypes.Matrix = "seq({"f32, " * 96})"')
    recipe = Recipe({"A": [field("flags", "Flags"), field("matrix", "Matrix")]}, specs=specs)
    values = {(0,): 0xABCDEF, (1,): tuple(map(float, range(96)))}
    replay = recipe.packet(0, recipe.entities(create(1, "A", values))).finish()
    entity = decode.open(replay, specs=specs, engine=engine).state().entities[1]
    assert list(entity.values()) == list(values.values())


def assert_refused(spec_file, text, cause):
    with pytest.raises(decode.SpecError, match=cause) as raised:
        decode.open(SMALL, specs=spec_file(text))
    assert "overlay.toml" in str(raised.value)


@pytest.mark.parametrize("game", game_files())
def test_reading_a_section_at_a_time_gives_what_the_whole_file_says(game):
    for file in built_in_files(game):
        whole = parse_spec(file.data, file.origin)
        assert (file.game, dict(file.sections)) == (whole.game, whole.sections)


@pytest.mark.parametrize("game", game_files())
def test_the_built_in_specs_are_sound(game):
    """They are spared the checks at each start, so here they take them as a user's files."""
    files = [SPECS.parent / file.origin for file in built_in_files(game)]
    layers = Layers()
    for path in files:
        layers = layers.with_text(path.name, path.read_text())
    built_in = game_spec(layers, game=game, build=0)
    assert len(built_in.grammar.field_paths.operations) == 40
    for section in ("records", "messages"):
        rows = built_in.spec[section].values()
        assert len({row["id"] for row in rows}) == len(rows)
        for row in (row for row in rows if "message" in row):
            assert built_in.protos.message_class(row["message"]).DESCRIPTOR.name == row["message"]
