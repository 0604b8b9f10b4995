"""A match takes one pass over its replay, whatever is asked of it."""

import bz2
import logging
import random
import weakref

import pytest

import runtime.decode as decode
from runtime._core.input.unpacked_stream import UnpackedStream
from runtime._games.dota.extractors.base import Context
from runtime._model.plan import Plan
from runtime._query.session import Session
from runtime._support.collector import collector_paused
from tests.support.scene import Scene, at_second
from tests.support.scripted import parsed, scripted
from tests.support.shared import shared

HERO = "CDOTA_Unit_Hero_*"


@pytest.fixture
def passes(monkeypatch):
    """Gains an item for each pass that starts."""
    started, make = [], Session.engine
    monkeypatch.setattr(Session, "engine", lambda *given: started.append(1) or make(*given))
    return started


def asking(name, queries, after=()):
    """An extractor whose result is the heights of the frames that it asked for."""
    body = {
        "provides": [name],
        "listens_after": after,
        "listens": lambda *_: dict(enumerate(queries)),
        "extract": lambda _, __, frames: {name: [len(frame) for frame in frames.values()]},
    }
    return type("Asking", (decode.Extractor,), body)()


def test_a_whole_match_and_any_number_of_queries_take_one_pass(passes):
    whole, lives = parsed(), decode.Sample(HERO, "m_lifeState", on_change="m_lifeState")
    passes.clear()
    own = [asking(f"rows{n}", [lives] * 10 + [decode.Sample(HERO, "x", 3000)]) for n in range(8)]
    match = decode.parse(scripted().path, extractors=own)
    assert len(passes) == 1
    assert match.players == whole.players and match.pauses != []
    with decode.open(scripted().path) as replay:
        alone = [len(replay.query(query)[0]) for query in own[0].listens(None).values()]
    assert [*match.extras.values()] == [alone] * 8


@pytest.mark.parametrize("name", ["dota_2024_pregame", "dota_2022_hero_selection"])
def test_a_real_recording_takes_one_pass(passes, name):
    decode.parse(shared(f"replays/{name}.dem"), only="players.times")
    assert len(passes) == 1


def test_a_cut_replay_takes_one_pass(passes):
    data = Scene().run_to(20).builder.to_bytes()
    with pytest.warns(decode.ReplayWarning, match="only what came up to"):
        match = decode.parse(data[:-200])
    assert len(passes) == 1 and len(match.players[0].times) > 10


@pytest.mark.parametrize(("form", "count"), [("message", 1), ("bulk", 2)])
def test_the_last_snapshot_is_where_the_log_alone_ends_play(passes, form, count):
    scene, end = Scene().run_to(3), at_second(3) + 7
    scene.builder.at(end)
    if form == "bulk":
        entry = {"type": "DOTA_COMBATLOG_GAME_STATE", "value": 6}
        scene.builder.message("DOTA_UM_CombatLogBulkData", combat_entries=[entry])
    else:
        scene.log("GAME_STATE", value=6)
    match = scene.run_to(5).parse("players.times")
    assert match.players[0].times == [0, 30, 60, 90, 120, end]
    assert len(passes) == count


def test_only_an_extractor_that_waits_costs_another_pass(passes):
    waiting = asking("rows", [decode.Sample(HERO, ticks=[30])], after=["timeline"])
    assert Scene().run_to(1).parse(extractors=[waiting]).extras == {"rows": [2]}
    assert len(passes) == 2


@pytest.mark.parametrize("after", [(), ["timeline"]])
def test_an_archive_is_unpacked_once_and_kept_only_for_another_pass(after, monkeypatch, caplog):
    monkeypatch.setattr("runtime._core.input.unpacked_stream._ALWAYS_KEPT", 1)
    kept, keep = [], UnpackedStream.keep_unpacked
    monkeypatch.setattr(UnpackedStream, "keep_unpacked", lambda self: kept.append(1) or keep(self))
    scene, noise = Scene(), random.Random(0)
    for second in range(3):
        text = noise.randbytes(50_000).hex()
        scene.run_to(second).builder.message("DOTA_UM_ChatMessage", message_text=text)
    own = asking("rows", [decode.Lifecycle(HERO)], after)
    with caplog.at_level(logging.DEBUG, "demogram"):
        match = decode.parse(bz2.compress(scene.builder.to_bytes(), 1), extractors=[own])
    assert len(match.chat) == 3
    assert caplog.text.count("unpacking its") == 1
    assert bool(kept) == bool(after)


def test_the_results_on_the_way_go_with_the_parse_and_need_no_collection():
    class Spy(decode.Extractor):
        provides = ("context",)

        def extract(self, context, frames):
            return {"context": weakref.ref(context)}

    with collector_paused():
        assert Scene().parse(extractors=[Spy]).extras["context"]() is None


def test_damage_that_only_a_later_pass_meets_ends_all_results(tmp_path):
    # The first pass skips runes, and so reads to the end.
    (spec := tmp_path / "wrong.toml").write_text('[fields]\nm_iRuneType = "u(32)"')
    log = asking("log", [decode.CombatLog()])
    runes = asking("runes", [decode.Changes("CDOTA_Item_Rune")], after=["log"])
    with decode.open(scripted().path, specs=spec, partial=True) as replay:
        results = Plan([], [], [log, runes]).run(context := Context(replay))
    assert 0 < (end := context.clock.last_tick) < parsed().runes[0].spawn_tick
    with decode.open(scripted().path) as replay:
        assert results[log] == {"log": [len(replay.combat_log(to_tick=end))]}
