"""Types of real recordings get names that no spec knows, and the doctor must mend that.

This is a sample. benchmarks/renames.py does the same for every type.
"""

from functools import cache

import pytest

from benchmarks.renames import Outcome, Patient, history, new_name, opened
from runtime._tools.doctor.overlay import overlay
from tests.support.shared import recording

FLOAT, STRING, VECTOR = "float32", "CUtlSymbolLarge", "Vector"
POINTER, CONTAINER = "CBodyComponent", "CNetworkUtlVectorBase"


@cache
def patient(name, with_lengths=True):
    return Patient(recording(name).read_bytes(), with_lengths=with_lengths)


@pytest.mark.parametrize(
    "name, types, with_lengths",
    [
        ("cs2_14011", [STRING], True),
        ("cs2_14132", [POINTER], True),
        ("cs2_14132", [VECTOR, "bool", CONTAINER], False),
        ("cs2_14160", [VECTOR], True),
        ("cs2_14160", ["char", "QAngle"], True),
        ("deadlock_10423", [FLOAT], False),
        ("deadlock_2024_midgame", [CONTAINER], True),
        ("dota_2022_hero_selection", [POINTER, STRING], True),
        ("dota_2024_pregame", [FLOAT, STRING, VECTOR], True),
        ("dota_2024_pregame", [FLOAT, STRING, VECTOR, "bool", "QAngle", "GameTime_t"], True),
    ],
)
def test_the_overlay_gives_the_original_state(name, types, with_lengths):
    result = patient(name, with_lengths).treat(types)
    assert result.outcome is Outcome.MENDED
    assert {row.name for row in result.diagnosis.rows} == set(map(new_name, types))


@pytest.mark.parametrize(
    "name, declared",
    [("cs2_14160", "uint64"), ("dota_2024_pregame", "int32"), ("dota_2024_pregame", "RenderFx_t")],
)
def test_a_rename_that_leaves_the_bits_readable_is_a_guess(name, declared):
    assert patient(name).treat([declared]).outcome is Outcome.GUESSED


def test_the_comparison_of_states_can_fail():
    one = patient("cs2_14160")
    data, truth = one.renamed(["GameTime_t"]), history(opened(one.renamed([])))
    spec = overlay(one.treat(["GameTime_t"]).diagnosis, "")
    assert history(opened(data, spec)) == truth
    assert history(opened(data, spec.replace('= "float"', '= "u(32)"'))) != truth
