import codecs
import pickle

import pytest

import runtime.decode as decode
from runtime.encode import Edit, EditError, EncodeError, ReplayBuilder
from tests.encoder.support import from_last_full_packet, records, rewritten, rows, states
from tests.support.command import demogram
from tests.support.shared import recording
from tests.support.views import ENGINES, values


def script():
    builder = ReplayBuilder()
    fields = {"m_iHealth": "int32", "m_names": "CUtlVector< CUtlString >"}
    builder.declare_class("CUnit", fields, baseline={"m_names": ["a", "b"]})
    unit, names = builder.create("CUnit", {"m_iHealth": 1}), builder.table("Names")
    names.add("npc_axe", "1")
    names.add("npc_lina", "2")
    builder.at(10)
    unit["m_names.0001"] = "c"
    names.replace("npc_axe", "3")
    names.add("npc_axe_illusion", "4")  # borrows its start from the key before
    builder.at(20)
    unit["m_iHealth"] = 2
    return builder.at(2000).to_bytes()


def names(replay, tick=None):
    return list(rows(decode.open(replay).state(tick))["Names"].values())


@pytest.mark.parametrize("engine", ENGINES)
def test_independent_edits_of_one_table_combine(engine):
    edits = [
        Edit().replace_row("Names", "npc_axe", key="hero").add_row("Names", "x", "5"),
        Edit().remove_row("Names", 1).add_row("Names", "y").add_row("Names", "x", "5"),
    ]
    edited = rewritten(script(), edits=edits, engine=engine)
    assert names(edited, 0) == [("hero", b"1"), ("", b"")]
    expected = [("hero", b"3"), ("", b""), ("npc_axe_illusion", b"4"), ("x", b"5"), ("y", b"")]
    assert names(edited) == names(from_last_full_packet(edited)) == expected


def test_an_edit_can_read_the_table():
    def double(table):
        for row in table:
            table.replace(row.index, row.value * 2)

    edited = rewritten(script(), edits=Edit().change_table("Names", double))
    assert [value for _, value in names(edited)] == [b"33", b"22", b"44"]


def test_a_field_is_set_in_baselines_deltas_and_full_packets():
    edited = rewritten(script(), edits=Edit().set_field("C*", "m_names.0001", "a longer name"))
    assert values(decode.open(edited).changes(fields="m_names")) == ["a", *["a longer name"] * 2]
    [sought] = states(from_last_full_packet(edited), [2000])
    assert list(sought.entities[0].values()) == [2, "a", "a longer name"]


def test_only_the_touched_records_of_a_recording_change():
    source = recording("cs2_14011")
    edit = Edit().set_field("CCSGameRulesProxy", "m_pGameRules.m_iRoundTime", 1234)
    edit.replace_row("EntityNames", 3, key="renamed")
    edited = rewritten(source, edits=edit)
    pairs = zip(records(source), records(edited), strict=True)
    changed = {old[0] for old, new in pairs if old[:3] != new[:3] and old[1] <= 1}
    assert changed >= {"DEM_SignonPacket", "DEM_StringTables"}
    assert [r[:3] for r in records(source) if r[1] > 1] == [
        r[:3] for r in records(edited) if r[1] > 1
    ]
    old, new = (decode.open(replay).changes() for replay in (source, edited))
    is_set = old["name"] == "m_pGameRules.m_iRoundTime"
    assert old.filter(~is_set).equals(new.filter(~is_set))
    assert set(values(new.filter(is_set))) == {1234}
    assert rows(decode.open(edited).state())["EntityNames"][3][0] == "renamed"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            lambda e: e.replace_row("Names", "npc_lina", "x"),
            lambda e: e.replace_row("Names", 1, "y"),
        ),
        (lambda e: e.replace_row("Names", 1, "x"), lambda e: e.remove_row("Names", 1)),
        (lambda e: e.add_row("Names", "x", "1"), lambda e: e.add_row("Names", "x", "2")),
        (lambda e: e.add_row("Names", "x"), lambda e: e.replace_row("Names", 0, key="x")),
        (lambda e: e.set_field("*", "m_iH*", 5), lambda e: e.set_field("CUnit", "m_iHealth", 6)),
    ],
)
def test_a_conflict_names_both_edits(first, second):
    with pytest.raises(EditError, match=r"one and other set .* differently"):
        rewritten(script(), edits=[first(Edit("one")), second(Edit("other"))])
    agreed = rewritten(script(), edits=[first(Edit()), first(Edit())])
    assert agreed == rewritten(script(), edits=first(Edit())) != script()


def test_a_value_that_does_not_fit_names_the_field():
    with pytest.raises(EncodeError, match=r"not an integer .*class CUnit, field m_iHealth"):
        rewritten(script(), edits=Edit().set_field("CUnit", "m_iHealth", "full"))


def run_files(tmp_path, *contents):
    (tmp_path / "in.dem").write_bytes(script())
    options = []
    for name, content in zip("ab", contents, strict=False):
        (path := tmp_path / f"{name}.toml").write_bytes(content)
        options += ["--edit", path]
    return demogram("rewrite", tmp_path / "in.dem", tmp_path / "out.dem", *options)


def test_edit_files(tmp_path):
    first = (
        'format = 1\r\n[[replace]]\r\ntable = "Names"\r\nkey = "npc_axe"\r\nvalue = "é"\r\n'
        '[[set]]\r\nclass = "CUnit"\r\nfield = "m_iHealth"\r\nvalue = 7\r\n'
    )
    second = (
        b'[[remove]]\ntable = "Names"\nindex = 2\n'
        b'[[add]]\ntable = "Names"\nkey = "x"\nvalue_hex = "00 ff"\n'
    )
    assert run_files(tmp_path, first.encode("utf-16"), codecs.BOM_UTF8 + second).status == 0
    edited = (tmp_path / "out.dem").read_bytes()
    assert names(edited) == [
        ("npc_axe", b"\xc3\xa9"),
        ("npc_lina", b"2"),
        ("", b""),
        ("x", b"\0\xff"),
    ]
    assert values(decode.open(edited).changes(fields="m_iHealth")) == [7, 7]

    done = run_files(tmp_path, first.encode(), first.replace("é", "e").encode())
    assert (done.status, "a.toml and" in done.err, "b.toml set row 0" in done.err) == (
        1,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("format = 2", "reads format 1"),
        ("", "holds no edit"),
        ("[[replace]", "line 1"),
        ("[[replac]]", "Did you mean 'replace'"),
        ('[[remove]]\ntable = "Names"', "number 1: it needs key or index"),
        ('[[remove]]\ntable = "Names"\nkey = 1', "key must be text"),
        ('[[remove]]\ntable = "Name"\nindex = 1', "Did you mean 'Names'"),
        ('[[remove]]\ntable = "Names"\nkey = "npc_lena"', "Did you mean 'npc_lina'"),
        ('[[add]]\ntable = "Names"\nkey = "npc_axe"', "already"),
        ('[[add]]\ntable = "Names"\nkey = "x"\nvalue_hex = "f"', "hex digits"),
        ('[[set]]\nclass = "CUnit"\nfield = "m_iMana"\nvalue = 1', "never sends"),
    ],
)
def test_a_bad_edit_file_is_named(tmp_path, content, cause):
    done = run_files(tmp_path, content.encode())
    assert (done.status, "a.toml: " in done.err, cause in done.err) == (1, True, True), done.err
    assert not (tmp_path / "out.dem").exists()


def test_an_edit_of_rows_can_be_pickled():
    edit = Edit().add_row("Names", "npc_pudge", "5").remove_row("Names", "npc_lina")
    edit.replace_row("Names", "npc_axe", "6", key="npc_sven")
    copy = pickle.loads(pickle.dumps(edit))
    assert rewritten(script(), edits=[copy]) == rewritten(script(), edits=[edit]) != script()
