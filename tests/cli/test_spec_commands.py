"""`demogram specs` and `demogram diff`."""

import pytest

import runtime.encode as encode
from runtime._core.spec.layers import Layers
from tests.support.command import demogram
from tests.support.recipes import skirmish
from tests.support.shared import recording

FIX = """
game = "dota"
messages.DOTA_UM_Other = 612
proto_fields."CMsgVector.v" = { number = 4, type = "float" }
[types]
int32 = "varint"
int23 = "varint"
Color.remove = true
HeroID_t = { wire = "varint", builds = [7000] }
"""


def rows(*arguments):
    done = demogram("specs", "--json", *arguments)
    assert done.status == 0, done.err
    return done.lines[0]["rows"]


def test_each_row_shows_its_origin_and_fate(spec_file):
    fix = spec_file(FIX)
    listed = rows("--spec", fix, "--changed")
    assert {row["origin"] for row in listed} == {str(fix)}
    assert {row["name"]: (row["status"], row["replaces"]) for row in listed} == {
        "int32": ("active", "specs/engine/types.toml"),
        "int23": ("active", None),
        "Color": ("removed", "specs/engine/types.toml"),
        "HeroID_t": ("other_builds", None),
        "DOTA_UM_Other": ("active", None),
        "DOTA_UM_ChatMessage": ("removed", "specs/dota2.toml"),
        "CMsgVector.v": ("active", None),
        "CMsgVector.w": ("removed", "protos/"),
    }
    assert {row["status"] for row in rows("--spec", fix, "--changed", "--game", "csgo")} == {
        "other_game"
    }


@pytest.mark.parametrize(
    ("choice", "codec", "origin"),
    [
        ((), "zigzag", "dota2.toml"),
        (("--build", 7000), "varint", "overlay.toml"),
        (("--game", "citadel"), "varint", "deadlock.toml"),
    ],
)
def test_the_game_and_build_choose_the_rows(spec_file, choice, codec, origin):
    listed = rows("--spec", spec_file(FIX), "-s", "types", "-n", "HeroID*", *choice)
    (row,) = [row for row in listed if row["status"] == "active"]
    assert row["row"]["wire"] == codec and row["origin"].endswith(origin)


def test_a_replay_gives_the_build_and_shows_rows_that_miss(spec_file):
    replay = spec_file(skirmish(0, version=7000).finish(), "match.dem")
    done = demogram("specs", replay, "--spec", spec_file(FIX), "-n", "int*", "--changed", "--json")
    assert (done.lines[0]["game"], done.lines[0]["build"]) == ("dota", 7000)
    (warning,) = done.err.splitlines()
    assert "[types.int23] names nothing in this replay. Did you mean 'int32'" in warning


def test_the_listing_is_a_spec_that_says_the_same(spec_file):
    done = demogram("specs", "--build", 900)
    assert 'bool = { wire = "boolean(u(1))" }  # specs/engine/types.toml' in done.out.splitlines()
    usual, copy = (Layers.load(s).merged("dota", 900) for s in ((), spec_file(done.out)))
    for section in usual:
        assert len(copy.own(section)) == len(usual[section])
        assert repr(dict(copy[section])).replace("\\n", "").replace(" ", "") == (
            repr(dict(usual[section])).replace("\\n", "").replace(" ", "")
        )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("-s", "type"), "'types'"),
        (("-n", "HeroId_t"), "'HeroID_t'"),
        (("--game", "deadlock"), "citadel"),
        (("match.dem", "--build", 1), "both"),
    ],
)
def test_wrong_usage(arguments, cause):
    done = demogram("specs", *arguments)
    assert done.status == 2 and cause in done.err


def declaring(path, build, inner, classes):
    builder = encode.ReplayBuilder("dota", build=build)
    builder.declare_struct("Item", inner)
    for name, fields in classes.items():
        builder.declare_class(name, fields)
    builder.save(path)
    return path


@pytest.fixture
def patch(tmp_path):
    unit = {"m_iHealth": "int32", "m_items": "CUtlVector< Item >", "m_bOld": "bool"}
    old = {"CHero": unit, "CCreep": unit, "CWard": {"m_n": "int8"}, "CGone": {"m_c": "Color"}}
    unit = {"m_iHealthNow": "int32", "m_items": "CUtlVector< Item >", "m_bSmoked": "bool"}
    come = {"m_pose": "Pose_t", "m_n": encode.Field("int8", encoder="fixed4")}
    new = {"CHero": unit, "CCreep": unit, "CWardUnit": {"m_n": "int8"}, "CNew": come}
    return (
        declaring(tmp_path / "a.dem", 1, {"m_t": encode.Field("float32", bits=8, high=0.1)}, old),
        declaring(tmp_path / "b.dem", 2, {"m_t": encode.Field("GameTime_t", high=0.1)}, new),
    )


def test_diff_lists_each_change_once(patch):
    done = demogram("diff", *patch)
    assert done.status == 0
    assert done.out.splitlines()[2:] == [
        "",
        "classes: 1 added, 1 removed, 1 likely renamed",
        "  - CGone",
        "  + CNew",
        "  > CWard is likely now CWardUnit",
        "",
        "fields: 1 added, 1 removed, 1 changed, 1 likely renamed",
        "  - m_bOld: bool  (in CCreep, CHero)",
        "  + m_bSmoked: bool  (in CCreep, CHero)",
        "  > m_iHealth is likely now m_iHealthNow  (in CCreep, CHero)",
        "  ~ m_t: type float32 -> GameTime_t, bits 8 -> none  (in Item)",
        "",
        "types: 2 added, 2 removed",
        "  - Color  (in m_c)",
        "  + GameTime_t  (in m_t)",
        "  + Pose_t, which no spec knows  (in m_pose)",
        "  - float32  (in m_t)",
        "",
        "encoders: 1 added",
        "  + fixed4, which no spec knows  (in m_n)",
    ]


def test_diff_as_json_under_an_overlay(patch, spec_file):
    (found,) = demogram("diff", *patch, "--json", "--spec", spec_file('types.Pose_t = "f32"')).lines
    assert (found["format"], found["a"]["build"], found["b"]["build"]) == (1, 1, 2)
    assert all(change["known"] for change in found["types"])
    assert found["fields"][-1] == {
        "change": "changed",
        "name": "m_t",
        "a": {"type": "float32", "bits": 8, "high": 0.1},
        "b": {"type": "GameTime_t", "high": 0.1},
        "serializers": ["Item"],
    }


def test_diff_of_equals_and_of_a_replay_cut_in_its_sign_on(patch, spec_file):
    assert "the same classes" in demogram("diff", patch[0], patch[0]).out
    done = demogram("diff", patch[0], spec_file(patch[1].read_bytes()[:250], "cut.dem"))
    assert (done.status, done.out) == (1, "") and "cut.dem" in done.err


def test_diff_finds_a_real_rename():
    (found,) = demogram("diff", recording("cs2_14132"), recording("cs2_14160"), "--json").lines
    renames = [(c["name"], c["new_name"]) for c in found["fields"] if c["change"] == "renamed"]
    assert renames == [("m_nameStringableIndex", "m_nameStringTableIndex")]
