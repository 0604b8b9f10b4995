"""`demogram explain`."""

import pytest

from runtime import decode
from tests.support import recipes
from tests.support.command import demogram
from tests.support.patches import new_timer
from tests.support.shared import recording


@pytest.fixture
def explain(tmp_path):
    def explained(data, *arguments):
        (file := tmp_path / "new.dem").write_bytes(data)
        return demogram("explain", file, "--json", *arguments)

    return explained


def spans(done):
    keys = ("bit", "length", "bits", "name", "value")
    return [tuple(line[key] for key in keys) for line in done.lines if line["bit"] is not None]


def test_known_bits(explain):
    done = explain(recipes.skirmish().finish(), "--tick", 2, "--entity", 1)
    assert done.status == 0
    assert spans(done) == [
        (0, 6, "100000", "gap", 2),
        (6, 2, "00", "command", 0),
        (8, 1, "0", "path", [0]),
        (9, 2, "10", "end of paths", None),
        (11, 16, "0010001110000000", "health", 98),
    ]
    rules = [line["rule"] for line in done.lines[-3:]]
    assert rules == ["field_path.next", "field_path.end", "types.int32: zigzag"]
    assert [line["valve_name"] for line in done.lines[-3:]] == [
        "PlusOne",
        "FieldPathEncodeFinish",
        None,
    ]


def test_a_whole_record_and_sign_on(explain):
    data = recipes.skirmish().finish()
    frame = [span[3:] for span in spans(explain(data, "--tick", 3))[:4]]
    assert frame[:2] == [("command", 7), ("tick", 3)] and frame[3] == ("id", 55)
    keys = [span[4] for span in spans(explain(data, "--tick", -1)) if span[3] == "key.suffix"]
    assert keys == ["0", "1"]


def test_narrowing(explain):
    data = recipes.skirmish().finish()

    def names(*narrowing):
        return {span[3] for span in spans(explain(data, "--tick", 0, *narrowing))}

    assert names("--field", "body") == {"body.position"}
    assert "charges" in names("--class", "It*") and "health" not in names("--class", "It*")
    assert {"id", "charges", "health"} <= names("--message", "svc_Packet*")
    assert "nothing there matches" in explain(data, "--tick", 0, "--entity", 9).err


@pytest.mark.parametrize("with_lengths", [True, False])
def test_a_record_that_fails(explain, with_lengths):
    done = explain(new_timer(with_lengths=with_lengths), "--tick", 30)
    assert done.status == 3 and "the record fails" in done.err
    by_name = {line["name"]: line for line in reversed(done.lines)}
    assert by_name["m_iHealth"]["value"] == 633
    assert by_name["m_flStunEnd"]["rule"] == "a guess for StunTime_t: varint"
    assert any(line["is_trouble"] for line in done.lines)
    # The lengths lead past the hero, to the ward.
    assert (("m_iHealth", 199) in [span[3:] for span in spans(done)]) == with_lengths


def test_a_baseline_that_fails_is_shown(explain):
    recipe = recipes.units(baselines={"Item": bytes([0b00111010, 0, 0, 0])})
    recipe.packet(0, recipe.entities(recipes.create(2, "Item"), delta=False))
    done = explain(recipe.finish(), "--tick", 0, "--entity", 2)
    assert (3, 8, "11100000", "charges", 7) in spans(done)
    assert "a baseline goes on" in next(line["name"] for line in done.lines if line["is_trouble"])


def test_where_there_is_nothing_to_explain(explain):
    data = new_timer()
    for arguments, status, said in [
        (("--tick", 10), 2, "the next is at 30"),
        (("--tick", 60), 1, "decoding fails before it gets there"),
        (("--offset", 17), 2, "no record starts at byte 17"),
        ((), 2, "either --tick or --offset"),
    ]:
        done = explain(data, *arguments)
        assert (done.status, done.out) == (status, "") and said in done.err


@pytest.mark.parametrize("name, tick", [("cs2_14132", 60), ("dota_2024_pregame", 400)])
def test_spans_cover_real_entity_data_with_the_values_that_the_engine_reads(name, tick):
    done = demogram("explain", recording(name), "--tick", tick, "--class", "*", "--json")
    found = spans(done)
    assert len(found) > 50
    assert [span[0] for span in found] == [0, *(bit + length for bit, length, *_ in found[:-1])]
    with decode.open(recording(name)) as replay:
        state, checked = replay.state(tick), 0
        for line in done.lines:
            if line["name"].startswith("entity "):
                entity = state.entities[int(line["name"].split()[1].rstrip(":"))]
            elif (line["rule"] or "").startswith(("types.", "fields.")):
                value = entity[line["name"]]
                assert line["value"] in (value, str(value), isinstance(value, tuple) and [*value])
                checked += 1
    assert checked > 5
