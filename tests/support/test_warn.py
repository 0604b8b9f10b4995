"""Warnings point at the user's line, and each replay gives its own."""

import warnings

import pytest

from runtime import decode, encode
from runtime._support.warn import each_once, warn
from tests.support.scene import Scene


def cut_short():
    scene = Scene()
    scene.run_to(2)
    scene.heroes[0]["m_iPlayerID"] = 0
    data = scene.builder.to_bytes()
    return data[: int.from_bytes(data[8:12], "little") - 10]


def with_an_unknown_message():
    builder = encode.ReplayBuilder()
    builder.declare_class("CUnit", {"m_nMood": "int32"})
    builder.message(9999, b"")
    builder.create("CUnit", {"m_nMood": 1})
    return builder.to_bytes()


def shown(work, times=3):
    """Under Python's default filter, which shows a text once for each line."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for _ in range(times):
            work()
    return [one for one in caught if one.category is decode.ReplayWarning]


@pytest.mark.parametrize(
    "make, read",
    [
        (cut_short, lambda data: decode.parse(data, only=[])),
        (cut_short, lambda data: decode.ReplayParser(data).parse()),
        (with_an_unknown_message, lambda data: decode.open(data).state()),
        (with_an_unknown_message, lambda data: decode.open(data).changes()),
        (with_an_unknown_message, lambda data: [*decode.open(data).stream(decode.Changes())]),
        (with_an_unknown_message, lambda data: decode.open(data).guesses),
        (with_an_unknown_message, lambda data: decode.open(data).clock),
    ],
)
def test_three_replays_with_one_problem_warn_three_times_at_the_users_line(make, read):
    data = make()
    once, thrice = shown(lambda: read(data), 1), shown(lambda: read(data))
    assert once and len(thrice) == 3 * len(once)
    assert {(one.filename, one.lineno) for one in thrice} == {
        (__file__, read.__code__.co_firstlineno)
    }


def test_one_replay_says_a_thing_once():
    replay = decode.open(with_an_unknown_message())
    assert [str(one.message) for one in shown(replay.changes)] == replay.warnings
    assert len(replay.warnings) == 1
    with each_once(given := []):
        assert len(shown(lambda: warn("odd"))) == 1
    assert given == ["odd"]
