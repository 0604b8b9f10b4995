"""A list that is kept as columns behaves as a plain field of a dataclass."""

import copy
import pickle
from dataclasses import asdict, replace

import polars as pl
import pytest

from runtime._model import deferred
from runtime.decode import CombatLogEntry, ParsedPlayer

KILL = CombatLogEntry(7, "DEATH", extra={"last_hits": 3})
PLAIN = ParsedPlayer(0, gold_t=[600, None], position_log=[(30, 1.5, -2.0)], kills_log=[KILL])


def pickled(player):
    data = pickle.dumps(player)
    assert b"polars" not in data
    return pickle.loads(data)


def unread():
    kill = {name: [value] for name, value in asdict(KILL).items() if name != "extra"}
    return ParsedPlayer(
        0,
        gold_t=deferred.numbers(pl.Series([600, None])),
        position_log=deferred.tuples(pl.DataFrame({"tick": [30], "x": [1.5], "y": [-2.0]})),
        kills_log=deferred.records(CombatLogEntry, pl.DataFrame({**kill, "last_hits": [3]})),
    )


@pytest.mark.parametrize("use", [lambda p: p, asdict, replace, copy.copy, copy.deepcopy, pickled])
def test_it_gives_what_a_plain_list_does(use):
    assert use(unread()) == use(PLAIN)


def test_once_read_it_is_one_list_that_can_be_changed():
    player = unread()
    assert deferred.peek(player, "gold_t") == [600, None]
    assert deferred.columns_of(player, "gold_t").height == 2
    assert type(player.gold_t) is list
    player.gold_t.append(700)
    assert player.gold_t == deferred.peek(player, "gold_t") == [600, None, 700]
    assert deferred.columns_of(player, "gold_t") is None
    player.position_log = []
    assert (player.position_log, deferred.columns_of(player, "position_log")) == ([], None)
