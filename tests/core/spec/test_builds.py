"""Rows with `builds`, in each game."""

import pytest

import runtime.decode as decode
from runtime.encode import ReplayBuilder
from tests.support.shared import recording

UNSIGNED_FROM = "[types]\nint32 = {{ wire = 'varint', builds = [{}] }}"


@pytest.mark.parametrize("game", ["dota", "csgo", "citadel"])
def test_a_row_holds_from_its_first_build(spec_file, game):
    specs = spec_file(UNSIGNED_FROM.format(7000))
    builder = ReplayBuilder(game, build=6999)
    builder.declare_class("Unit", {"health": "int32"})
    builder.create("Unit", {"health": 5})
    older = builder.to_bytes()
    newer = ReplayBuilder.from_replay(older, build=7000).to_bytes()
    for data, build, health in ((older, 6999, 5), (newer, 7000, 10)):
        with decode.open(data, specs=specs) as replay:
            assert (replay.header.build, replay.state().entities[0]["health"]) == (build, health)


@pytest.mark.parametrize(("name", "build"), [("cs2_14160", 14160), ("deadlock_2024_midgame", 5186)])
def test_a_real_recording_states_its_build(spec_file, name, build):
    def highest_health(first):
        with decode.open(recording(name), specs=spec_file(UNSIGNED_FROM.format(first))) as replay:
            return max(one.get("m_iHealth") or 0 for one in replay.state().entities.values())

    assert highest_health(build) == 2 * highest_health(build + 1) > 0
