"""The fuzzer sees what it is there to see. Its rounds are a command of their own."""

import os
import signal
from collections import Counter
from random import Random

import pytest

import runtime.decode as decode
from runtime._core.reference.engine import ReferenceEngine
from tests.fuzz import seeds
from tests.fuzz.inputs import FAMILY, _mutator, make_input
from tests.fuzz.parts import split
from tests.fuzz.rounds import attempt, run_round
from tests.fuzz.trials import try_number
from tests.support.views import entity_rows

GENERATED = range(2 * FAMILY, 7 * FAMILY)  # the family before them is Dota's, and slow


def misbehave(number):
    if number == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    while number == 3:
        pass
    return "trial", str(1 // (number - 4))


def test_a_crash_a_hang_and_an_exception_are_findings_and_the_round_goes_on():
    results = sorted(run_round(misbehave, range(6), 1, hang_seconds=0.2))
    assert [result.outcome.partition(" in ")[0] for result in results] == [
        *("-1", "crash with status -9", "-1", "hang", "ZeroDivisionError", "1")
    ]
    assert [result.number for result in results if result.fault] == [1, 3, 4]


def test_a_disagreement_is_a_finding(monkeypatch):
    monkeypatch.setattr(ReferenceEngine, "_read_baseline", lambda *_: [])
    results = (attempt(number, lambda n: try_number(0, n)) for number in GENERATED)
    assert any(result.outcome.startswith("Disagreement") for result in results)


@pytest.mark.parametrize("make", [seeds.generated, seeds.dota])
def test_a_replay_is_put_together_as_it_was(make):
    root = split(seed := make(Random(1)))
    rebuilt = root.rebuilt(dict.fromkeys(place[-1] for place in root.walk()))
    assert entity_rows(decode.open(rebuilt).state()) == entity_rows(decode.open(seed).state()) != []


def test_an_input_follows_from_its_name():
    first = make_input(7, 3)
    _mutator.cache_clear()
    assert make_input(7, 3) == first
    assert len({make_input(7, number).data for number in range(10)}) > 5


def test_mutations_reach_below_the_framing():
    outcomes = Counter(try_number(0, number)[1] for number in GENERATED)
    assert outcomes["accepted"] > 20
    assert outcomes["a field path leads to no value of the class"] > 0
    assert len(outcomes) > 8
