"""Field-path operations under the names that other parsers use."""

import json

from tests.support.command import demogram
from tests.support.recipes import game_spec


def test_the_listing_finds_an_operation_by_valves_name():
    done = demogram("specs", "--json", "--name", "PushOneLeftDeltaZeroRightZero")
    (found,) = json.loads(done.out)["rows"]
    assert (found["name"], found["row"]["steps"]) == ("descend_to_first", "push(0)")


def test_each_name_agrees_with_its_steps():
    rows = {row["valve_name"]: row["steps"] for row in game_spec().spec["field_path"].values()}
    assert len(rows) == 40
    for name, steps in rows.items():
        for count, word in enumerate(["PushOne", "PushTwo", "PushThree"], 1):
            assert (steps.count("push(") == count) == name.startswith(word), name
        assert ("u(5)" in steps) == ("Pack5" in name), name
        assert steps.startswith("keep(1)") == name.startswith("PopAllButOne"), name
