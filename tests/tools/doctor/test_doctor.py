"""`demogram doctor`, on small replays whose patch is known."""

import bz2
import random
import tomllib
from itertools import takewhile
from textwrap import dedent
from typing import NamedTuple

import pytest

from runtime import decode, encode
from runtime._core.spec.layers import Layers
from runtime._query.session import session_of
from tests.support import recipes
from tests.support.command import demogram
from tests.support.examples import blocks
from tests.support.patches import new_timer, patched
from tests.support.scripted import scripted
from tests.support.shared import ROOT

with_and_without_lengths = pytest.mark.parametrize("with_lengths", [True, False])


class Visit(NamedTuple):
    status: int
    found: dict
    spec: object
    """None if it wrote none."""

    @property
    def rows(self):
        return {f"{row['section']}.{row['name']}": row["answer"] for row in self.found["rows"]}


@pytest.fixture
def doctor(tmp_path):
    def visit(data, *more):
        (file := tmp_path / "new.dem").write_bytes(data)
        (spec := tmp_path / "fix.toml").unlink(missing_ok=True)
        done = demogram("doctor", file, "--json", "--write-spec", spec, *more)
        return Visit(done.status, done.lines[0], spec if spec.exists() else None)

    return visit


def writes(data, specs):
    with decode.open(data, specs=specs) as replay:
        return replay.changes("*", ["*"]).rows()


def pointer(declared):
    return encode.Field(declared, serializer="Aura")


# name: the patch's rows, the new fields, their values at each step
PATCHES = {
    "float": ({"types.T": "float"}, {"x": "T"}, lambda n: {"x": 1.5 * n}),
    "quantized float": (
        {"types.T": "float"},
        {"x": encode.Field("T", bits=10, low=0, high=1023)},
        lambda n: {"x": 70 * n},
    ),
    "fixed integer": ({"types.T": "u(32)"}, {"x": "T"}, lambda n: {"x": 1000 + 37 * n}),
    "64 fixed bits": ({"types.T": "u(64)"}, {"x": "T"}, lambda n: {"x": 76561197960265728 + n}),
    "string": ({"types.T": "string"}, {"x": "T"}, lambda n: {"x": f"hero number {n}"}),
    "length and bytes": (
        {"types.T": "blob(varint32)"},
        {"x": "T"},
        lambda n: {"x": bytes(range(n))},
    ),
    "vector": ({"types.T": "vector"}, {"x": "T"}, lambda n: {"x": (n, -2.5 * n, 128)}),
    "pointer": ({"containers.T": "pointer"}, {"x": pointer("T")}, lambda n: {"x.m_nRadius": n}),
    "container": ({"containers.T": "vector"}, {"x": "T< int32 >"}, lambda n: {"x": [-n] * n}),
    "container of a new type": (
        {"containers.T": "vector", "types.U": "float"},
        {"x": "T< U >"},
        lambda n: {"x": [n / 4] * (n % 3)},
    ),
    "encoder that fails late": (
        {"encoders.byte": "u(8)"},
        {"x": encode.Field("uint8", encoder="byte")},
        lambda n: {"x": 20 * n},
    ),
    "wider serials": ({"entity.serial": "u(19)"}, {}, lambda n: {}),
    "another id for entities": ({"messages.svc_PacketEntities": 90}, {}, lambda n: {}),
    "known type": (
        {"types.MatchID_t": "u(64)"},
        {"x": "MatchID_t"},
        lambda n: {"x": 8_000_000_000 + n},
    ),
    "one field of a known type": (
        {"fields.x": "float"},
        {"x": "int32"},
        lambda n: {"x": 0.75 * n},
    ),
    "a new type and a known one": (
        {"types.T": "string", "types.MatchID_t": "u(64)"},
        {"x": "T", "y": "MatchID_t"},
        lambda n: {"x": "ab" * n} if n < 5 else {"y": 8_000_000_000 + n},
    ),
}


def secret_of(rows):
    return "\n".join(f"{row} = {answer!r}" for row, answer in rows.items())


@with_and_without_lengths
@pytest.mark.parametrize("name", PATCHES)
def test_it_finds_the_patch(doctor, name, with_lengths):
    rows, fields, values = PATCHES[name]
    data = patched(secret_of(rows), fields, values, with_lengths=with_lengths)
    visit = doctor(data)
    assert (visit.status, visit.found["verdict"], visit.rows) == (0, "mended", rows)
    new = {row["name"] for row in visit.found["rows"] if not row["affects_older"]}
    assert new == {row.partition(".")[2] for row in rows} & {"T", "U", "byte"}
    written = tomllib.loads(visit.spec.read_text())
    assert written == {"format": 1, "game": "dota", **tomllib.loads(secret_of(rows))}


@with_and_without_lengths
def test_it_mends_a_var_serializer_that_outranks_its_type(doctor, with_lengths):
    fields = [
        recipes.field("first", "HSequence", var_serializer="minusone"),
        recipes.field("second", "int32", var_serializer="minusone"),
        recipes.field("health", "int32"),
    ]
    patch = Layers().with_text("", 'var_serializers.minusone = "u(32)"')
    recipe = recipes.Recipe({"Unit": fields}, specs=patch)
    recipe.packet(0, recipe.entities(recipes.create(3, "Unit"), delta=False))
    for tick in range(1, 9):
        update = recipes.update(3, {(0,): 1000 + 37 * tick, (1,): 70_000 + tick, (2,): 90 - tick})
        recipe.packet(tick, recipe.entities(update, lengths=with_lengths))
    visit = doctor(data := recipe.finish())
    assert (visit.found["verdict"], visit.rows) == ("mended", {"var_serializers.minusone": "u(32)"})
    with decode.open(data, specs=[visit.spec]) as replay:
        assert dict(replay.state().entities[3]) == {"first": 1296, "second": 70_008, "health": 82}


@with_and_without_lengths
def test_it_names_the_very_field_and_bit(doctor, with_lengths):
    recipe = recipes.Recipe(
        {
            "Unit": [
                recipes.field("a", "uint8"),
                recipes.field("b", "T"),
                recipes.field("c", "bool"),
            ]
        },
        specs=Layers().with_text("", 'types.T = "f32"'),
    )
    recipe.packet(0, recipe.entities(recipes.create(3, "Unit"), delta=False))
    offset = recipe.offset
    for tick in (7, 8):
        update = recipes.update(3, {(0,): 5, (1,): 0.1 * tick, (2,): True})
        recipe.packet(tick, recipe.entities(update, lengths=with_lengths))
    failure = doctor(recipe.finish()).found["failure"]
    del failure["cause"]
    # A header of 6 + 2 bits, three paths of 1 bit and 2 to end them, and a byte for `a`.
    assert failure == {
        "offset": offset,
        "tick": 7,
        "entity": 3,
        "class_name": "Unit",
        "field": "b",
        "declared_type": "T",
        "bit": 21,
        "in_baseline": False,
    }


def test_it_shows_each_reading_and_keeps_a_guess_a_guess(doctor):
    visit = doctor(data := new_timer())
    (row,), (guess,) = visit.found["rows"], visit.found["guesses"]
    floats, integers = row["fits"]
    assert (floats["answer"], integers["answer"]) == ("float", "u(32)")
    assert set(floats["samples"]) <= {61.5 + 1.25 * step for step in range(1, 13)} | {0}
    assert max(integers["samples"]) > 2**30
    signed, unsigned = guess["fits"][:2]
    assert (guess["name"], signed["answer"], unsigned["answer"]) == (
        "AghanimID_t",
        "zigzag",
        "default",
    )
    assert unsigned["samples"] == [2 * n if n >= 0 else -2 * n - 1 for n in signed["samples"]]
    assert visit.spec.read_text().count("Ambiguous") == 2
    file = visit.spec.with_name("new.dem")
    decoded = demogram("decode", file, "--json", "--spec", visit.spec).lines[0]
    assert list(decoded["guesses"]) == ["AghanimID_t"]
    with decode.open(data, specs=visit.spec) as replay:
        assert replay.state().find("CHero")[0]["m_nAghanim"] == 32


def test_an_unsigned_id_stays_as_it_is(doctor):
    visit = doctor(patched("", {"x": "T"}, lambda n: {"x": 150 + 7 * n}))
    assert (visit.status, visit.found["verdict"], visit.rows) == (0, "sound", {})
    assert [(g["name"], g["answer"]) for g in visit.found["guesses"]] == [("T", None)]
    assert tomllib.loads(visit.spec.read_text())["types"] == {}


def test_an_unknown_encoder_is_a_guess_until_a_row_names_it(doctor):
    data = patched("", {"x": encode.Field("uint8", encoder="byte")}, lambda n: {"x": n})
    for secret, guesses in (("", {"encoder byte": ["CHero.x"]}), ("encoders.byte = {}", {})):
        with decode.open(data, specs=Layers().with_text("", secret)) as replay:
            assert replay.guesses == guesses
    visit = doctor(data)
    assert [(g["section"], g["name"]) for g in visit.found["guesses"]] == [("encoders", "byte")]
    explained = demogram("explain", visit.spec.with_name("new.dem"), "--tick", 30).out
    assert "x = 1  [a guess for encoder byte: varint]" in explained


def test_a_limit_is_raised_only_if_that_mends_the_file(doctor):
    data = patched("", {"x": "CUtlVector< uint8 >"}, lambda n: {"x": [1] * (4 * n)})
    visit = doctor(data, "--limit", "vector_length=16")
    assert (visit.status, visit.rows) == (0, {"limits.vector_length": 256})
    assert tomllib.loads(visit.spec.read_text())["limits"] == {"vector_length": 256}


def test_unknown_records_and_messages(doctor):
    recipe = recipes.skirmish()
    recipe.record(40, b"new")
    recipe.packet(9, (999, b"new"))
    visit = doctor(recipe.finish())
    assert visit.status == 0
    assert (visit.found["unknown_records"], visit.found["unknown_messages"]) == ([40], [999])


@pytest.mark.parametrize("moved", [slice(None), slice(2, None, 3), slice(5, 6)])
def test_a_new_record_kind_with_packets_gets_a_row_if_it_recurs(doctor, moved):
    data = bytearray(original := patched("", {}, lambda n: {}))
    with decode.open(original) as replay:
        records = takewhile(
            lambda record: record.kind, session_of(replay).reader.records()
        )  # to the stop
        offsets = [record.offset for record in records if record.kind == 7]
    for offset in offsets[moved]:
        data[offset] = 19
    visit = doctor(bytes(data))
    if len(offsets[moved]) == 1:
        assert (visit.rows, visit.found["unknown_records"]) == ({}, [19])
    else:
        assert visit.rows == {"records.DEM_Packet19": {"id": 19, "role": "packet"}}
        assert (
            writes(bytes(data), visit.spec) == writes(original, visit.spec) == writes(original, ())
        )


def test_likely_renames(doctor, tmp_path):
    builder = encode.ReplayBuilder("dota")
    builder.declare_struct("Team", {"m_iNetWorthTotal": "int32", "m_iDenyCount": "int32"})
    builder.declare_class("CDOTA_DataRadiant", {"m_vecDataTeam": "CUtlVector< Team >"})
    builder.declare_class("CDOTA_PlayerResourceV2", {"m_iHealth": "int32"})
    builder.create("CDOTA_DataRadiant")
    visit = doctor(data := builder.to_bytes())
    missing = {lack["row"]: lack["likely_renames"] for lack in visit.found["missing"]}
    assert missing["economy_fields.net_worth"] == ["m_vecDataTeam.????.m_iNetWorthTotal"]
    assert missing["roster.players"] == ["CDOTA_PlayerResourceV2"]
    assert missing["economy_fields.lh"] == [] and "economy_fields.dn" not in missing

    assert "seem to have changed" in demogram("doctor", visit.spec.with_name("new.dem")).out
    with pytest.warns(decode.ReplayWarning, match="renamed .*to CDOTA_PlayerResourceV2.*doctor"):
        decode.parse(data)

    # The overlay has the aliases as comments. Without the mark, they end the lack.
    text = visit.spec.read_text()
    for name in ("m_iNetWorthTotal", "CDOTA_PlayerResourceV2"):
        text = text.replace(f"# {name} =", f"{name} =")
    (aliases := tmp_path / "aliases.toml").write_text(text)
    left = {lack["row"] for lack in doctor(data, "--spec", aliases).found["missing"]}
    assert left.isdisjoint({"economy_fields.net_worth", "roster.players"})


def test_the_scripted_match_is_sound(doctor):
    status, found, _ = doctor(scripted("captains").path.read_bytes())
    assert (status, found["verdict"], found["failure"]) == (0, "sound", None)
    assert not (found["rows"] or found["guesses"] or found["missing"] or found["warnings"])


@with_and_without_lengths
def test_damage_gets_no_spec(doctor, with_lengths):
    """Even beside a guessed type, which a search could blame it on."""
    whole = patched("", {"x": "T"}, lambda n: {"x": 1000 * n}, with_lengths=with_lengths)
    chance, verdicts = random.Random(6), []
    for _ in range(16):
        data = bytearray(whole)
        data[chance.randrange(len(data) - 400, len(data) - 40)] ^= 1 << chance.randrange(8)
        visit = doctor(bytes(data))
        verdicts.append(visit.found["verdict"])
        assert visit.rows == {}
        if verdicts[-1] == "damaged":
            assert (visit.status, visit.spec) == (1, None)
    assert set(verdicts) <= {"damaged", "sound", "cut short"}
    assert verdicts.count("damaged") > 3


def test_one_flipped_bit_is_not_a_new_codec(doctor):
    """Under `u(8)` this file would decode to its end."""
    recipe = recipes.units(specs=Layers().with_text("", 'fields.charges = "u(8)"'))
    recipe.packet(0, recipe.entities(recipes.create(2, "Item"), delta=False))
    for tick, charges in enumerate((3, 2 | 128, 1), 1):
        recipe.packet(tick, recipe.entities(recipes.update(2, {(0,): charges})))
    status, found, spec = doctor(recipe.finish())
    assert (status, found["verdict"], found["failure"]["tick"], spec) == (1, "damaged", 2, None)


def test_a_row_for_a_new_type_says_if_it_rests_on_one_place(doctor):
    for large, is_seen_once in (((5,), True), ((5, 9), False)):
        values = {n: {"x": n + 128 * (n in large)} for n in range(13)}
        (row,) = doctor(patched('types.T = "u(8)"', {"x": "T"}, values.get)).found["rows"]
        assert (row["answer"], row["is_seen_once"]) == ("u(8)", is_seen_once)


def test_a_change_beyond_the_known_codecs_is_not_damage(doctor):
    status, found, spec = doctor(
        patched('types.T = "u(21)"', {"x": "T"}, lambda n: {"x": 5**n % 999})
    )
    assert (status, found["verdict"], spec) == (1, "changed", None)
    assert (found["failure"]["field"], found["failure"]["declared_type"]) == ("x", "T")


def test_rows_must_hold_to_the_end_of_the_file(doctor):
    recipe = recipes.Recipe(
        {"Unit": [recipes.field("x", "T")]}, specs=Layers().with_text("", 'types.T = "f32"')
    )
    recipe.packet(0, recipe.entities(recipes.create(1, "Unit"), delta=False))
    for tick in range(1, 6):
        recipe.packet(tick, recipe.entities(recipes.update(1, {(0,): tick / 2})))
    recipe.tick = 6
    recipe.record("packet", b"\xff" * 9)
    visit = doctor(recipe.finish())
    assert (visit.status, visit.found["verdict"], visit.spec) == (1, "damaged", None)
    assert (visit.found["failure"]["tick"], visit.found["remaining_failure"]["tick"]) == (1, 6)


def test_a_cut_file_is_mended_as_far_as_it_goes(doctor):
    visit = doctor(new_timer()[:-100])
    assert (visit.status, visit.found["verdict"]) == (3, "cut short")
    assert tomllib.loads(visit.spec.read_text())["types"]["StunTime_t"] == "float"


def test_wrong_lengths_alone_leave_a_file_sound(doctor):
    recipe = recipes.skirmish()
    for tick in range(7, 11):
        recipe.packet(tick, recipe.entities(recipes.update(1, {(0,): tick}), lengths=[500]))
    status, found, _ = doctor(recipe.finish())
    assert (status, found["verdict"], found["rows"]) == (0, "sound", [])
    assert "without the entity lengths" in found["warnings"][0]


def test_archives(doctor):
    packed = bytearray(bz2.compress(new_timer()))
    assert doctor(bytes(packed)).rows == {"types.StunTime_t": "float"}
    packed[-3] ^= 1  # its checksum
    visit = doctor(bytes(packed))
    assert (visit.status, visit.found["verdict"], visit.spec) == (1, "damaged", None)


def test_a_name_from_the_replay_cannot_add_a_row(doctor):
    name = 'x\n[limits]\nentities = 1 # "'
    visit = doctor(patched('types."A::B" = "f32"', {name: "A::B"}, lambda n: {name: n / 2}))
    written = tomllib.loads(visit.spec.read_text())
    assert written["types"] == {"A::B": "float"} and "limits" not in written


def test_it_overwrites_nothing(doctor):
    spec = doctor(data := new_timer()).spec
    file = spec.with_name("new.dem")
    assert demogram("doctor", file, "--write-spec", spec).status == 0  # the same again
    spec.write_text(edited := spec.read_text().replace("zigzag", "varint"))
    for taken in (file, spec):
        done = demogram("doctor", file, "--write-spec", taken)
        assert done.status == 2 and f"{taken} exists" in done.err and "StunTime_t" in done.out
    assert (file.read_bytes(), spec.read_text()) == (data, edited)


def test_it_says_which_of_the_users_rows_it_replaces_or_doubts(doctor, spec_file):
    data = patched('types.T = "float"', {"x": "T"}, lambda n: {"x": 1.5 * n})
    mine = spec_file('[types]\nT = "u(16)"\nInt32 = "zigzag"', "mine.toml")
    visit = doctor(data, "--spec", mine)
    assert [(row["name"], row["replaces"]) for row in visit.found["rows"]] == [("T", str(mine))]
    assert "It replaces the row in" in visit.spec.read_text()
    typo, doubt = visit.found["warnings"]
    assert "[types.Int32] names nothing" in typo and f"the rows of {mine}" in doubt
    mended = spec_file('[types]\nT = "float"\nInt32 = "zigzag"', "mended.toml")
    assert doctor(data, "--spec", mended).found["warnings"] == []


def test_a_guess_that_has_a_row_is_called_by_it(doctor, spec_file):
    rows = '[types]\nStunTime_t = "float"\nAghanimID_t = { wire = "zigzag", guess = true }'
    visit = doctor(new_timer(), "--spec", spec_file(rows, "mine.toml"))
    (guess,) = visit.found["guesses"]
    assert (guess["answer"], guess["given"], guess["fits"][0]["answer"]) == (None, *["zigzag"] * 2)
    assert "enum" not in visit.spec.read_text()


def test_a_row_for_an_encoder_stays_a_guess_if_the_bits_do_not_demand_it(doctor):
    field = encode.Field("uint32", encoder="sign")
    data = patched('encoders.sign = "zigzag"', {"x": field}, lambda n: {"x": -1 if n % 2 else n})
    with decode.open(data, specs=doctor(data).spec) as replay:
        assert replay.state().find("CHero")[0]["x"] == 12
        assert replay.guesses == {"encoder sign": ["CHero.x"]}


def test_a_new_holder_of_structs_is_a_guess():
    data = patched('containers.T = "pointer"', {"x": pointer("T")}, lambda n: {"x.m_nRadius": n})
    with pytest.raises(decode.ReplayDataError, match=r"may be a guess.* T \(in CHero.x\)"):
        writes(data, ())
    for declared, guesses in (("T< Aura >", ["T"]), ("Aura[4]", []), ("Aura*", [])):
        with decode.open(patched("", {"x": pointer(declared)}, lambda n: {})) as replay:
            replay.state()
            assert list(replay.guesses) == guesses


def test_the_docs_show_what_it_prints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new.dem").write_bytes(new_timer())
    shown = [text for kind, text in blocks(ROOT / "docs/patch-day.md") if kind == "text"]
    assert demogram("doctor", "new.dem").out.startswith(shown[0])
    assert dedent(demogram("explain", "new.dem", "--tick", 30, "--entity", 0).out) == shown[1]
