"""The quick ways to JSON give the text that the plain way does."""

import json
import math
import random
from dataclasses import dataclass, field
from operator import neg

import polars as pl
import pytest

from runtime._model.json_writer import extra_texts, json_pieces
from runtime._model.rows import Rows
from runtime.decode import LossyText


@dataclass
class Entry:
    tick: int | None
    name: str | None = None
    share: float | None = None
    seen: bool | None = None
    extra: dict = field(default_factory=dict)


@dataclass
class Holder:
    held: object


def written(value):
    text = b"".join(json_pieces(Holder(value), Holder)).decode()
    return text.removeprefix('{"format_version":1,\n"held":').removesuffix("}\n")


def compact(value):
    return json.dumps(value, separators=(",", ":"))


@pytest.mark.parametrize(
    "value",
    [
        *(0.0001, 0.00009, -0.00001, 10.00001),
        *(-1e-7, 5e-324, 9999999999999998.0, 1e16, -1e22, -0.0, 2**53, -(2**53)),
        *('"\\/\b\f\n\r\t\0\x1f', "\x7f", "\x80é\u202e😀", "caf\udce9", "null", "10e5"),
        *(None, True, (1, 2.5), {3: "x"}, {None: 1, True: 2}, {2**70: None}, LossyText(b"a\xff")),
    ],
    ids=ascii,
)
def test_a_value_is_spelled_as_pythons_json_does(value):
    assert written(value) == compact(value)
    assert written([None, Holder(value)]) == compact([None, {"held": value}])


@pytest.mark.parametrize("number", [math.inf, -math.inf, math.nan, -math.nan, 2**53 + 1, -(2**70)])
def test_a_number_that_json_cannot_hold_is_text(number):
    assert written(number) == f'"{compact(number)}"'
    assert written([1, Holder(number)]) == f'[1,{{"held":"{compact(number)}"}}]'


def test_odd_values_in_columns():
    frame = pl.DataFrame(
        {
            "tick": [-(2**63), 2**63 - 1, None],
            "name": ['"\n\x7f\u202eé😀', "", None],
            "share": [0.0, -0.0, math.nan],
            "seen": [None, None, None],
            "z\n": pl.Series([0.1, None, None], dtype=pl.Float32),
            "list": [[1, None], None, []],
            "id": pl.Series([None, None, 2**64 - 1], dtype=pl.UInt64),
        }
    )
    assert written(Rows(Entry, frame)).split("\n") == [
        "[",
        r'{"tick":"-9223372036854775808","name":"\"\n\u007f\u202eé😀","share":0.0,"seen":null,'
        r'"extra":{"list":[1,null],"z\n":0.10000000149011612}},',
        '{"tick":"9223372036854775807","name":"","share":-0.0,"seen":null,"extra":{}},',
        '{"tick":null,"name":null,"share":"NaN","seen":null,'
        '"extra":{"id":"18446744073709551615","list":[]}}]',
    ]
    assert written(Rows(Entry, frame.clear())) == "[]"


@pytest.mark.parametrize("variety", [1, 3, 40, 5000])
def test_columns_give_what_their_records_do_however_varied(variety, monkeypatch):
    monkeypatch.setattr("runtime._model.json_rows._ROWS_IN_A_BLOCK", 700)
    chance = random.Random(variety)

    def column(make):
        return [make(chance.randrange(variety)) if chance.random() < 0.8 else None for _ in ticks]

    ticks = range(-100, 1100)
    columns = {"name": str, "share": lambda n: n / 7, "seen": bool, "b": neg, "a": str, "c": bool}
    rows = Rows(Entry, pl.DataFrame({"tick": ticks, **{k: column(v) for k, v in columns.items()}}))
    plain = [vars(one) | {"extra": dict(sorted(one.extra.items()))} for one in rows]
    assert written(rows) == "[\n" + ",\n".join(map(compact, plain)) + "]"
    assert extra_texts(rows).to_list() == extra_texts([*rows]).to_list()


def test_a_frame_that_is_not_made_yet_is_written_from_its_compact_form():
    types = {"tick": pl.Int8, "name": pl.Enum(["a", "b"]), "share": pl.Float32, "seen": pl.Boolean}
    small = pl.DataFrame([(-7, "b", 0.1, True)], types, orient="row")
    wider = {"tick": pl.Int64, "name": pl.String, "share": pl.Float64}
    rows = Rows._later(Entry, 1, lambda: small, lambda frame: frame.cast(wider))
    text = written(rows)
    assert "frame" not in vars(rows)
    assert text == written(Rows(Entry, rows.frame))
    rows.frame = rows.frame.with_columns(tick=5)
    assert '"tick":5' in written(rows)
