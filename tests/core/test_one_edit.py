"""The test of the design: edit a spec or a grammar once, and everything else follows."""

import inspect
import io
import re

import pytest
from construct import Array, Default

import runtime.decode as decode
import runtime.encode as encode
from grammar import entities, records, string_tables
from grammar.string_tables import TableFormat, to_entries
from grammar.vocabulary.composites import String
from grammar.vocabulary.integers import UInt
from runtime._core.fast.kernel import loader
from tests.support.bits import bits_of, text, u
from tests.support.command import demogram
from tests.support.recipes import Recipe, create, field, game_spec, skirmish, update
from tests.support.views import assert_same, everything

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


@pytest.mark.parametrize("wire", ["u(16)", "varint32 + 1"])
def test_blocks_are_checked_and_skipped_by_lengths_of_any_codec(wire, engine, spec_file):
    specs = [spec_file(f'[entity]\nblock_length = "{wire}"')]
    recipe = Recipe({name: [field("value", "uint32")] for name in "AB"}, specs=specs)
    recipe.packet(0, recipe.entities(create(1, "A", {(0,): 0}), create(2, "B")))
    for tick in range(1, 30):
        recipe.packet(tick, recipe.entities(update(1, {(0,): tick}), update(2, {(0,): 999})))
    with decode.open(recipe.finish(), specs=specs, engine=engine) as replay:
        assert replay.sample("A", "value", 1)["value"].to_list() == [*range(30)]
        assert (replay.state().entities[2]["value"], replay.warnings) == (999, [])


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


GAP = '"gap" / codecs.integer("entity", "gap"),'
COMMAND = '"command" / Tag(codecs.integer("entity", "command"), numbers),'
DETAILS = "Command.UPDATE: update}),"
SERIAL = '"serial" / codecs.integer("entity", "serial"),'
CLASS_ID = '"class_id" / UInt(class_count.bit_length()),'
# Entity 1 is created with serial 3, and then updated. These are its headers' parts, by hand.
GAP_2, CREATE, UPDATE = u(1, 6), u(2, 2), u(0, 2)
CLASS_0, SERIAL_3, GROUP_0 = u(0, 1), u(3, 17), u(0, 8)
CREATED = CLASS_0 + SERIAL_3 + GROUP_0
# name: the edits of the source, the create's bits, the update's bits, the update's members
HEADERS = {
    "gap and command swapped": (
        {GAP + COMMAND: COMMAND + GAP},
        CREATE + GAP_2 + CREATED,
        UPDATE + GAP_2,
        ["command", "gap"],
    ),
    "the gap after the details": (
        {GAP: "", DETAILS: DETAILS + GAP},
        CREATE + CREATED + GAP_2,
        UPDATE + GAP_2,
        ["command", "gap"],
    ),
    "class and serial swapped": (
        {CLASS_ID + SERIAL: SERIAL + CLASS_ID},
        GAP_2 + CREATE + SERIAL_3 + CLASS_0 + GROUP_0,
        GAP_2 + UPDATE,
        ["gap", "command"],
    ),
    "a member added between": (
        {COMMAND: '"layer" / UInt(3),' + COMMAND},
        GAP_2 + "000" + CREATE + CREATED,
        GAP_2 + "000" + UPDATE,
        ["gap", "layer", "command"],
    ),
    # The kernel has a register of this name, for a field of the message.
    "a member added last, with a default": (
        {DETAILS: DETAILS + '"legacy_is_delta" / Default(UInt(3), 6),'},
        GAP_2 + CREATE + CREATED + "011",
        GAP_2 + UPDATE + "011",
        ["gap", "command", "legacy_is_delta"],
    ),
    "a swap and an added string": (
        {GAP + COMMAND: COMMAND + '"note" / Default(String(), "a"),' + GAP},
        CREATE + text(b"a\0") + GAP_2 + CREATED,
        UPDATE + text(b"a\0") + GAP_2,
        ["command", "note", "gap"],
    ),
}


@pytest.fixture
def edit_grammar(monkeypatch, spec_file):
    """Change the source of one function of grammar/, and return specs that get a new grammar."""

    def edit(module, name, replacements):
        source = inspect.getsource(getattr(module, name))
        source = re.sub(r",(  #.*)?\n {8}", ",", source)  # each structure's members on one line
        for old, new in replacements.items():
            assert source.count(old) == 1, old
            source = source.replace(old, new)
        names = {"Default": Default, "String": String, "UInt": UInt, "Array": Array, **vars(module)}
        exec(source, names)
        monkeypatch.setattr(module, name, names[name])
        return [spec_file("format = 1")]

    return edit


def scripted(specs):
    builder = encode.ReplayBuilder(specs=specs)
    builder.declare_class("Unit", {"health": "uint8"})
    unit = builder.create("Unit", {"health": 5}, index=1, serial=3)
    builder.table("names").add("first", b"xy")
    builder.at(1)
    unit["health"] = 6
    builder.table("names").add("first!", b"z")
    return builder.to_bytes()


def assert_decodes(replay, specs, health=6):
    assert_same(everything(replay, "fast", specs), everything(replay, "reference", specs))
    state = decode.open(replay, specs=specs).state()
    assert (state.entities[1].serial, dict(state.entities[1])) == (3, {"health": health})
    names = state.string_tables.get_by_name("names").items
    assert names == {0: ("first", b"xy"), 1: ("first!", b"z")}


def entity_data(replay, specs):
    with decode.open(replay, specs=specs) as opened:
        payloads = opened.messages("svc_PacketEntities", payload=True)["payload"]
    parse = game_spec().protos.parse
    return [text(parse("CSVCMsg_PacketEntities", payload).entity_data) for payload in payloads]


def entry(header, health):
    bits = header + "0" + "10" + u(health, 8)  # the first field, and the end of the paths
    return bits + "0" * (-len(bits) % 8)


@pytest.mark.parametrize(("edits", "create", "update", "members"), HEADERS.values(), ids=HEADERS)
def test_all_follow_the_entity_header(edits, create, update, members, edit_grammar, tmp_path):
    specs = edit_grammar(entities, "entity_header", edits)
    replay = scripted(specs)
    assert entity_data(replay, specs) == [entry(create, 5), entry(update, 6)]
    assert_decodes(replay, specs)

    edit = encode.Edit().set_field("Unit", "health", 9)
    encode.rewrite(replay, edited := io.BytesIO(), edits=edit, specs=specs)
    assert entity_data(edited.getvalue(), specs) == [entry(create, 9), entry(update, 9)]
    encode.rewrite(replay, again := io.BytesIO(), reencode=True, specs=specs)
    assert entity_data(again.getvalue(), specs) == entity_data(replay, specs)

    (file := tmp_path / "edited.dem").write_bytes(replay)
    done = demogram("explain", file, "--json", "--tick", 1, "--entity", 1, "--spec", *specs)
    spans = [line for line in done.lines if line["bit"] is not None]
    assert [line["name"] for line in spans] == [*members, "path", "end of paths", "health"]
    assert "".join(line["bits"] for line in spans[: len(members)]) == update


TICK = '"tick" / codecs.integer("record", "tick"),'
ID = '"id" / codecs.integer("message", "id"),'
KEY = '"has_key" / Flag,"key" / If(this.has_key, key),'
VALUE = '"has_value" / Flag,"value" / If(this.has_value, value),'
OTHER_STRUCTURES = {
    "a record's tick first": (records, "record", {TICK: "", "Struct(": "Struct(" + TICK}),
    "a record's new byte": (records, "record", {TICK: TICK + '"id" / Default(UInt(8), 7),'}),
    "a message's id last": (records, "message", {ID: "", '"size")),': '"size")),' + ID}),
    "a message's new bits": (records, "message", {ID: ID + '"tick" / Default(UInt(3), 5),'}),
    "an entry's value first": (string_tables, "table_entry", {KEY + VALUE: VALUE + KEY}),
    "an entry's new bits": (string_tables, "table_entry", {KEY: KEY + '"new" / UInt(3),'}),
}


@pytest.mark.parametrize("edit", OTHER_STRUCTURES.values(), ids=OTHER_STRUCTURES)
def test_all_follow_the_other_structures(edit, edit_grammar):
    usual = scripted([])
    specs = edit_grammar(*edit)
    replay = scripted(specs)
    assert replay != usual
    assert_decodes(replay, specs)


def test_a_pass_goes_on_after_damage_whatever_a_record_starts_with(edit_grammar):
    specs = edit_grammar(*OTHER_STRUCTURES["a record's tick first"])
    recipe = skirmish(ticks=2, specs=specs)
    recipe.packet(3, ("entities", b"\xff"))
    recipe.packet(4, recipe.entities(create(5, "Item"), delta=False), role="full_packet")
    with pytest.warns(decode.ReplayWarning):
        replay = decode.open(recipe.finish(), specs=specs, resume=True)
        assert ([*replay.state().entities], [gap.resume_tick for gap in replay.gaps]) == ([5], [4])


HEADER = '"header" / Flat(header),'
PATHS = '"paths" / paths,'
ENTRIES = '"entries" / '
# The function to edit, the edits, and the member that the refusal names.
NOT_LOWERED = [
    (entities, "entity_header", {GAP: GAP + '"pair" / Array(2, UInt(1)),'}, "pair"),
    (entities, "entity_header", {GAP: GAP + '"odd" / If(this.gap == 2, UInt(1)),'}, "odd"),
    (entities, "entity_stream", {HEADER: HEADER + '"flags" / UInt(2),'}, "flags"),
    (entities, "entity_stream", {ENTRIES: '"version" / UInt(4),' + ENTRIES}, "version"),
    (entities, "field_block", {PATHS: '"mode" / UInt(2),' + PATHS}, "mode"),
    (records, "record", {TICK: '"low" / UInt(4),' + TICK + '"high" / UInt(4),'}, "low"),
]


@pytest.mark.parametrize(("module", "name", "edits", "member"), NOT_LOWERED)
def test_what_cannot_be_lowered_is_refused_by_name(
    module, name, edits, member, edit_grammar, tmp_path
):
    specs = edit_grammar(module, name, edits)
    replay = scripted(specs)
    state = decode.open(replay, specs=specs, engine="reference").state()
    assert dict(state.entities[1]) == {"health": 6}
    refusal = f"member '{member}' of the grammar's {name}"
    with pytest.raises(decode.SpecError, match=refusal):
        decode.open(replay, specs=specs).state()
    with pytest.raises(decode.SpecError, match=refusal):
        encode.rewrite(replay, io.BytesIO(), reencode=True, specs=specs)
    edit = encode.Edit().set_field("Unit", "health", 9)
    encode.rewrite(replay, edited := io.BytesIO(), edits=edit, specs=specs, engine="reference")
    state = decode.open(edited.getvalue(), specs=specs, engine="reference").state()
    assert dict(state.entities[1]) == {"health": 9}
    (file := tmp_path / "edited.dem").write_bytes(replay)
    assert refusal in demogram("doctor", file, "--spec", *specs).err


def test_a_member_that_the_kernel_needs_cannot_be_left_out(edit_grammar):
    specs = edit_grammar(entities, "entity_header", {SERIAL: ""})
    with pytest.raises(decode.SpecError, match=r"'serial' of the grammar's entity_header.*missing"):
        decode.open(scripted(specs), specs=specs).state()
