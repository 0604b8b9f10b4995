"""`decode.parse`: own extractors, chosen fields, partial matches and the look-ups."""

import bz2
import pickle
from dataclasses import fields

import polars as pl
import pytest

import runtime.decode as decode
from runtime._games.dota.extractors.built_in import BUILT_IN
from runtime._games.dota.parse import parse_replay
from runtime._query.session import session_of
from runtime.encode import ReplayBuilder
from tests.support.scene import Scene
from tests.support.scripted import parsed, scripted
from tests.support.shared import ROOT

FIELDS = {field.name for field in fields(decode.ParsedMatch)} | {
    f"players.{field.name}" for field in fields(decode.ParsedPlayer)
}


def value_of(match, name):
    if name.startswith("players."):
        return [getattr(player, name.removeprefix("players.")) for player in match.players]
    value = getattr(match, name)
    return value.frame.write_ipc(None).getvalue() if hasattr(value, "frame") else value


def test_every_field_has_an_extractor():
    provided = {name for extractor in BUILT_IN for name in extractor.provides}
    of_any_parse = {"extras", "parse_error", "truncated_at_tick", "gaps", "guesses", "caveats"}
    assert FIELDS - provided == of_any_parse | {"spec_values", "left_out"}


def test_each_extractor_says_all_that_it_needs(monkeypatch):
    whole, answers = parsed(), {}
    with decode.open(scripted().path) as replay:

        def remembered(_, queries, __):
            if new := [query for query in queries if repr(query) not in answers]:
                answers.update(zip(map(repr, new), replay.query(*new), strict=True))
            return [answers[repr(query)] for query in queries]

        monkeypatch.setattr("runtime._model.extractor.run_queries", remembered)
        parse_replay(session_of(replay))
        for extractor in BUILT_IN:
            if names := sorted(FIELDS.intersection(extractor.provides) - {"players"}):
                alone = parse_replay(session_of(replay), only=names[0])
                wrong = [name for name in names if value_of(alone, name) != value_of(whole, name)]
                assert not wrong


def test_only_leaves_other_fields_empty():
    match = decode.parse(scripted().path, only="towers")
    assert match.towers == parsed().towers != []
    assert (match.match_id, len(match.players)) == (parsed().match_id, 10)
    assert (match.wards, match.players[0].kills) == ([], None)


def test_the_extractor_in_the_docs_finds_the_truth(tmp_path, monkeypatch):
    (tmp_path / "match.dem").symlink_to(scripted().path)
    monkeypatch.chdir(tmp_path)
    names = {}
    page = (ROOT / "docs/extractors.md").read_text("utf-8")
    exec(page.partition("```python")[2].partition("```")[0], names)
    deaths = [death for death in scripted().truth.all("death") if death.victim is not None]
    mana = names["match"].extras["mana_at_death"]
    assert mana.select("tick", "player_id").rows() == [(d.tick, d.victim) for d in deaths]
    assert not mana["m_flMana"].has_nulls()


class Deaths(decode.Extractor):
    provides = ("deaths",)

    def listens(self, context):
        return {"log": decode.CombatLog("DEATH")}

    def extract(self, context, frames):
        return {"deaths": frames["log"].height}


def extractor(provides=(), needs=(), returns=None):
    body = {"provides": provides, "needs": needs, "extract": lambda *_: returns}
    return type("Mine", (decode.Extractor,), body)()


def test_own_extractors_run_after_what_they_need_whatever_their_order():
    class Doubled(decode.Extractor):
        provides, needs = ("doubled",), ("deaths",)

        def extract(self, context, frames):
            return {"doubled": 2 * context["deaths"]}

    scene = Scene()
    scene.log("DEATH", "axe", "lina")
    assert scene.parse("players", extractors=[Doubled(), Deaths]).extras == {
        "deaths": 1,
        "doubled": 2,
    }


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"only": ["ward"]}, ValueError, "no extractor provides 'ward'. Did you mean 'wards'"),
        ({"extractors": [print]}, TypeError, "must derive from decode.Extractor"),
        ({"extractors": [extractor(needs="log")]}, TypeError, "needs must be a list"),
        ({"extractors": [extractor(["log"])]}, ValueError, "'log' is provided by Log already"),
        (
            {"extractors": [extractor(["a"], ["b"]), extractor(["b"], ["a"])]},
            ValueError,
            "each other",
        ),
        ({"extractors": [extractor(returns={"x": 1})]}, ValueError, "'x', which is not among"),
        ({"extractors": [extractor(returns=pl.DataFrame())]}, TypeError, "must return a dict"),
    ],
)
def test_mistakes_are_named(options, error, text):
    with pytest.raises(error, match=text):
        decode.parse(Scene().builder.to_bytes(), **{"only": [], **options})


def test_a_cut_replay_gives_what_came_before():
    whole, data = parsed(), scripted().path.read_bytes()
    cut = data[: len(data) * 3 // 4]
    with pytest.warns(decode.ReplayWarning, match="only what came up to tick"):
        match = decode.parse(cut)
    end = match.truncated_at_tick
    assert match.parse_error and whole.game_start_tick < end < whole.post_game_tick
    assert (match.radiant_win, match.duration, match.official) == (None, None, None)
    assert [w.tick for w in match.wards] == [w.tick for w in whole.wards if w.tick <= end] != []
    assert list(match.combat_log) == [entry for entry in whole.combat_log if entry.tick <= end]
    assert match.draft == whole.draft
    assert [p.kills for p in match.players] == [
        true.history.at("kills", end - 1) for true in scripted().truth.players
    ]
    with pytest.raises(decode.TruncatedReplayError):
        decode.parse(cut, strict=True)


def test_damage_ends_the_whole_match(tmp_path):
    (spec := tmp_path / "wrong.toml").write_text('[fields]\nm_iRuneType = "u(32)"')
    with pytest.warns(decode.ReplayWarning, match="CDOTA_Item_Rune"):
        match = decode.parse(scripted().path, specs=spec)
    assert 0 < match.truncated_at_tick < parsed().runes[0].spawn_tick
    assert match.combat_log[-1].tick <= match.truncated_at_tick == match.game_clock.last_tick
    assert (match.towers, match.duration, match.players[0].level) == ([], None, 1)


def test_what_went_in_a_gap_is_gone_from_its_end():
    whole, data = parsed(), bytearray(scripted().path.read_bytes())
    with decode.open(bytes(data)) as replay:
        fall = next(kill.tick for kill in whole.towers if kill.tower_name.endswith("tower1_mid"))
        engine, offsets = session_of(replay).engine(), []
        for tick in (fall - 1800, fall):
            session_of(replay).drain(engine, until_tick=tick)
            offsets.append(engine.offset)
    data[slice(*offsets)] = b"\xff" * (offsets[1] - offsets[0])
    with pytest.warns(decode.ReplayWarning, match="gap"):
        match = decode.parse(bytes(data), resume=True, only=["buildings", "wards"])
    (gap,) = match.gaps

    def as_seen(tick):
        return gap.resume_tick if tick and gap.last_good_tick < tick <= gap.resume_tick else tick

    falls = [building.destroyed_tick for building in match.buildings]
    assert falls == [as_seen(building.destroyed_tick) for building in whole.buildings]
    left = {ward.tick: ward.left_tick for ward in match.wards if ward.tick <= gap.last_good_tick}
    assert left == {w.tick: as_seen(w.left_tick) for w in whole.wards if w.tick in left}
    assert gap.resume_tick in falls and gap.resume_tick in left.values()
    assert decode.load_json(match.to_json()).gaps == [gap]
    assert match.to_dataframes("gaps")["gaps"]["resume_tick"].to_list() == [gap.resume_tick]


def test_an_archive_gives_the_same_match():
    scene = Scene()
    scene.log("DEATH", "axe", "npc_dota_badguys_tower1_top")
    match = decode.parse(bz2.compress(scene.builder.to_bytes()), only="tower_status_dire")
    assert match.tower_status_dire == 2046


def test_another_game_is_pointed_to_the_queries():
    with pytest.raises(decode.ReplayError, match=r"Deadlock, and only Dota 2.*decode\.open"):
        decode.parse(ReplayBuilder("citadel").at(1).to_bytes())


def test_a_match_survives_pickling():
    assert pickle.loads(pickle.dumps(parsed())) == parsed()


def test_the_log_reads_like_a_list():
    log = parsed().combat_log
    entries = list(log)
    assert (log[0], log[-1], log[5:50:7]) == (entries[0], entries[-1], entries[5:50:7])
    assert log == entries != log[1:]
    with pytest.raises(IndexError):
        log[len(entries)]


def test_a_log_that_was_never_read_is_whole_in_a_pickle():
    scene = Scene()
    scene.log("DAMAGE", "axe", "lina", value=7)
    log = scene.parse("combat_log").combat_log
    assert len(log) == 2 and not hasattr(log, "columns")
    assert [entry.value for entry in pickle.loads(pickle.dumps(log))] == [5, 7]


def test_finding_a_player():
    match = parsed()
    player = next(p for p in match.players if p.hero_name == "npc_dota_hero_shadow_demon")
    ways = ("Shadow Demon", player.hero_name, player.player_name.upper(), player.player_id)
    assert all(match.find_player(way) is player for way in (*ways, player.steam_id))
    assert (match.find_player("nobody"), match.find_player(10), match.find_player("")) == (
        None,
    ) * 3


def test_look_ups_take_the_nearest_snapshot_and_the_earlier_on_a_tie():
    near = decode.ParsedPlayer(0, times=[30, 60], net_worth_t=[600, 700])
    near.position_log = [(30, 0.0, 0.0), (60, 500.0, 0.0)]
    far = decode.ParsedPlayer(1, position_log=[(30, 300.0, 0.0)])
    match = decode.ParsedMatch(players=[far, near, unseen := decode.ParsedPlayer(2)])
    assert [near.net_worth_at(tick) for tick in (0, 45, 46, 999)] == [600, 600, 700, 700]
    assert [near.position_at_tick(tick)[0] for tick in (0, 45, 46, 999)] == [0, 0, 500, 500]
    assert (unseen.position_at_tick(30), unseen.net_worth_at(30)) == (None, None)
    assert match.heroes_near(30, 0, 0, radius=300) == [near, far]
    assert match.heroes_near(60, 0, 0, radius=299) == []


def test_asking_for_players_gives_them_whole():
    assert decode.parse(scripted().path, only=["players"]).players == parsed().players


def test_an_extractor_that_needs_players_finds_them_whole():
    class Pings(decode.Extractor):
        provides, needs = ["pings"], ["players"]

        def extract(self, context, frames):
            return {"pings": [player.pings for player in context.match.players]}

    assert Scene().parse("match_id", extractors=[Pings]).extras == {"pings": [0, 0]}
    assert [player.pings for player in Scene().parse("match_id").players] == [None, None]
