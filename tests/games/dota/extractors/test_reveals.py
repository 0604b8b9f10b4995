"""Pairing reveals when the log has missed a removal."""

import pytest

from tests.support.scene import Scene
from tests.support.truths import rows

TRACK = "modifier_bounty_hunter_track"


def reveals(target, count, **fields):
    """One every two seconds, each for one second. The first is never removed."""
    scene = Scene()
    for number in range(count):
        scene.run_to(2 * number + 1).log(
            "MODIFIER_ADD", "axe", target, inflictor_name=TRACK, **fields
        )
        if number:
            scene.run_to(2 * number + 2).log("MODIFIER_REMOVE", "axe", target, inflictor_name=TRACK)
    return scene.parse("vision_modifiers")


@pytest.mark.parametrize(
    ("fields", "status"), [({}, "incomplete"), ({"modifier_duration": 12.0}, "expired")]
)
def test_a_missed_removal_on_a_hero_spoils_no_later_window(fields, status):
    match = reveals("lina", 40, **fields)
    missed, *later = match.vision_modifiers
    assert (missed.end_tick, missed.lifecycle_status) == (None, status)
    assert [window.end_tick - window.tick for window in later] == [30] * 39
    assert match.vision_modifier_pairing_issues == []


def test_among_units_of_one_name_it_puts_only_the_next_window_in_doubt():
    match = reveals("npc_bear", 40)
    assert rows(match.vision_modifiers[:2], "pairing_status") == [("ambiguous",)] * 2
    assert [window.end_tick - window.tick for window in match.vision_modifiers[2:]] == [30] * 38
    assert len(match.vision_modifier_pairing_issues) == 1


def test_a_removal_has_a_bounded_number_of_candidates():
    scene = Scene().run_to(1)
    for kind in ("ADD", "REMOVE"):
        for _ in range(300):
            scene.log(f"MODIFIER_{kind}", "axe", "npc_bear", inflictor_name=TRACK)
    issues = scene.parse("vision_modifiers").vision_modifier_pairing_issues
    assert [len(issue.candidate_add_ticks) for issue in issues] == [32] * 300
