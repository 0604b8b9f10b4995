"""The line between the game-neutral code and a game: what crosses it, and what must not."""

import ast
import re
import subprocess
import sys

import pytest

from runtime import decode
from runtime._games import GAMES
from runtime._query.game import Game
from runtime._query.session import session_of
from runtime.encode import ReplayBuilder
from tests.support.scene import Scene
from tests.support.shared import ROOT

NEUTRAL = ("grammar", "runtime/_core", "runtime/_support", "runtime/_query", "runtime/_model")
_GAME_WORD = re.compile(
    r"\b(c?dota\d?|radiant|dire|hero(es)?|roshan|combat log|opendota|horn"
    r"|csgo|cs2?|counter strike|citadel|deadlock)\b"
)


def game_words(source):
    """Those in names and strings. Comments and docstrings may cite a game as evidence."""
    tree = ast.parse(source)
    prose = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and node in prose:
            continue
        for _, value in ast.iter_fields(node):
            if isinstance(value, str):
                parts = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*", value)
                found += [match[0] for match in _GAME_WORD.finditer(" ".join(parts).lower())]
    return found


@pytest.mark.parametrize(
    "source, words",
    [
        ("summary.game_info.dota", ["dota"]),
        ("name = 'CMsgDOTACombatLogEntry'", ["dota", "combat log"]),
        ("def f(is_hero): return f'{x} of Counter-Strike'", ["counter strike", "hero"]),
        ("from runtime._games.dota import parse", ["dota"]),
        ('"""As Dota does."""\ndirection = re.DOTALL  # and CS2', []),
    ],
)
def test_the_search_for_a_games_words(source, words):
    assert sorted(game_words(source)) == sorted(words)


@pytest.mark.parametrize("folder", NEUTRAL)
def test_the_neutral_code_names_no_game(folder):
    files = sorted((ROOT / folder).rglob("*.py"))
    named = {str(file.relative_to(ROOT)): game_words(file.read_text("utf-8")) for file in files}
    # It tells users what a file of another format is, such as a Source 1 replay.
    named.pop("runtime/_core/input/wrong_files.py", None)
    assert files and {name: words for name, words in named.items() if words} == {}


def replay_of(game, specs=()):
    builder = ReplayBuilder(game, specs=specs)
    builder.declare_class("CUnit", {"m_iHealth": "int32"})
    unit = builder.create("CUnit", {"m_iHealth": 7})
    builder.at(30)
    unit["m_iHealth"] = 5
    return builder.to_bytes()


def test_a_game_with_only_a_spec_file_needs_no_python(tmp_path):
    (spec := tmp_path / "new.toml").write_text('format = 1\ngame = "new"\nabout.title = "New"')
    replay = decode.open(data := replay_of("new", spec), specs=spec)
    assert "new" not in GAMES and type(session_of(replay).game) is Game
    assert replay.sample("CUnit", "m_iHealth").drop("index", "serial").to_dict(as_series=False) == {
        "tick": [0, 30],
        "class": ["CUnit", "CUnit"],
        "active": [True, True],
        "m_iHealth": [7, 5],
    }
    parser, healths = decode.ReplayParser(data, specs=spec), []
    parser.on_entity(lambda entity, _: healths.append(entity["m_iHealth"]))
    parser.on_combat_log_entry(healths.append)
    parser.on_chat_message(healths.append)
    parser.parse()
    assert (healths, parser.match_id, parser.game_time_s) == ([7, 5], None, None)
    with pytest.raises(decode.UnknownNameError, match="New has no combat log"):
        replay.combat_log()
    with pytest.raises(decode.ReplayError, match="a replay of New, and only Dota 2 replays"):
        decode.parse(data, specs=spec)


def test_another_games_query_can_be_allowed_to_give_nothing():
    theirs, ours = decode.open(replay_of("csgo")), decode.open(replay_of("dota"))
    for query in decode.CombatLog(missing_ok=True), decode.Modifiers(missing_ok=True):
        (empty,), (usual,) = theirs.query(query), ours.query(query)
        assert empty.is_empty() and empty.schema == usual.drop("game_time").schema


@pytest.mark.filterwarnings("ignore::runtime.decode.ReplayWarning")
def test_a_game_that_no_spec_describes_is_called_by_its_own_name(tmp_path):
    (spec := tmp_path / "new.toml").write_text('format = 1\ngame = "new"\nabout.title = "New"')
    data = replay_of("new", spec)
    with pytest.raises(decode.ReplayError, match="a replay of the unknown game 'new', and only"):
        decode.parse(data)
    with pytest.raises(decode.UnknownNameError, match="the unknown game 'new' has no table of"):
        decode.open(data).modifiers()


def test_looking_the_game_up_loads_neither_polars_nor_numpy(tmp_path):
    Scene().builder.save(path := tmp_path / "scene.dem")
    script = (
        "import sys; from runtime._replay import Replay; "
        "print(Replay(sys.argv[1]).header.game, *{'polars', 'numpy'} & {*sys.modules})"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert done.stdout.split() == ["dota"], done.stderr
