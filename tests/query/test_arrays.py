"""The NumPy forms of a look-up and a sum by group, against plain loops."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from runtime._query.frames.arrays import distinct, latest_rows, mapped, positions, sums_by


@pytest.mark.parametrize(("low", "high"), [(0, 4), (-3, 3), (0, 5000), (2**40, 2**40 + 5)])
@pytest.mark.parametrize("count", [0, 1, 200])
def test_sums_come_in_the_order_of_their_first_rows(low, high, count):
    one, other, amounts = np.random.default_rng(0).integers(low, high, (3, count))
    expected = Counter()
    for *key, amount in zip(one.tolist(), other.tolist(), amounts.tolist(), strict=True):
        expected[*key] += amount
    found = zip(*sums_by(one, other, amounts=amounts), strict=True)
    assert [*found] == [(*key, total) for key, total in expected.items()]


@pytest.mark.parametrize(
    "numbers",
    [
        np.zeros(0, np.uint32),
        np.array([7, -1, 7, 32767, -32768], np.int16),
        np.array([2**32 - 1, 0, 5, 5], np.uint32),
        np.array([2**64 - 1, 2**64 - 2], np.uint64),
        np.array([3, 1, 2, 0, 1], np.uint64),
    ],
)
def test_distinct_numbers_of_any_type(numbers):
    known, places = distinct(numbers)
    assert known.tolist() == sorted({*numbers.tolist()})
    assert known[places].tolist() == numbers.tolist()
    assert mapped(numbers, lambda n: n % 7, np.int64).tolist() == [n % 7 for n in numbers.tolist()]


@pytest.mark.parametrize("count", [0, 1, 30])
def test_the_latest_row_is_the_last_of_its_key_up_to_the_tick(count):
    chance = np.random.default_rng(0)
    known, since = chance.integers(0, 4, count), np.sort(chance.integers(-1, 12, count))
    keys, ticks = chance.integers(-1, 6, 300), chance.integers(-2, 14, 300)
    expected = [
        max(np.flatnonzero((known == key) & (since <= tick)), default=-1)
        for key, tick in zip(keys, ticks, strict=True)
    ]
    assert latest_rows(keys, ticks, known, since).tolist() == expected


def test_a_negative_position_picks_null():
    assert pl.Series(["a", "b"])[positions(np.array([1, -1, 0]))].to_list() == ["b", None, "a"]
    assert pl.Series([], dtype=pl.Int64)[positions(np.array([-1]))].to_list() == [None]
