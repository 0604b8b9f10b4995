"""The jobs that the benchmarks time, as each parser's users would write them."""

import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers import python_with
from benchmarks.timing import Command, timed_call


class Call(NamedTuple):
    """A timed statement, what comes before it, and whose Python runs it. None is this clone's."""

    peer: str | None
    setup: str
    statement: str

    def on(self, path: Path, warm_runs: int = 0) -> Command:
        python = python_with(self.peer) if self.peer else sys.executable
        return timed_call(python, self.setup, self.statement, path, warm_runs)


def _ours(statement: str) -> Call:
    return Call(None, "import bz2; import runtime.decode as decode", statement)


def _on_an_open_replay(expression: str) -> Call:
    return _ours(f"with decode.open(path) as replay: replay.{expression}")


DECODE = _on_an_open_replay("error")
PEERS_DECODE = {
    "gem": Call("gem", "from gem.parser import ReplayParser", "ReplayParser(path).parse()"),
    "manta": Call(
        "manta", "from python_manta import Parser", "Parser(path).parse(parser_info=True)"
    ),
}
UNPACK_THEN_DECODE = _ours("decode.open(bz2.decompress(open(path, 'rb').read())).error")

# The peers' imports are not timed, so neither are those that `parse` leaves until it is called.
MATCH = Call(None, "from runtime import decode; decode.ParsedMatch", "decode.parse(path)")
GEM_MATCH = Call("gem", "from gem import parse", "parse(path)")
TABLES = _ours("decode.parse(path).to_dataframes()")

_PARSED = "from runtime import decode; match = decode.parse(path)"
TO_JSON = Call(None, _PARSED, "match.to_json('match.json')")
LOAD_JSON = Call(
    None, f"{_PARSED}; match.to_json('match.json'); del match", "decode.load_json('match.json')"
)


ANALYZE = Call(None, f"{_PARSED}; import runtime.analysis", "match.analyze()")
# gem takes minutes to parse, so its match is kept beside the replay.
GEM_ANALYZE = Call(
    "gem",
    """import gem, pathlib, pickle
kept = pathlib.Path(path + '.gem.pickle')
if not kept.exists():
    kept.write_bytes(pickle.dumps(gem.parse(path)))
match = pickle.loads(kept.read_bytes())""",
    "gem.analyze(match)",
)


def _with_a_callback(subscription: str) -> Call:
    parsing = f"parser = ReplayParser(path); parser.{subscription}; parser.parse()"
    return Call(None, "from runtime.decode import ReplayParser", parsing)


EMPTY_CALLBACK = _with_a_callback("on_entity(lambda entity, op: None)")
HERO_CALLBACK = _with_a_callback(
    "on_entity(lambda hero, op: (hero['m_iHealth'], hero['x'], hero['y']), 'CDOTA_Unit_Hero_*')"
)
LOG_CALLBACK = _with_a_callback(
    "on_combat_log_entry(lambda e: (e.log_type, e.attacker_name, e.target_name, e.value))"
)

HEROES = _on_an_open_replay("sample('CDOTA_Unit_Hero_*', ['x', 'y'], every=30)")

# The recording has a packet at every third tick, and boon has rows for those.
TROOPERS = _on_an_open_replay(
    "sample(['CNPC_Trooper', 'CNPC_TrooperBoss'], "
    "['x', 'y', 'z', 'm_iTeamNum', 'm_iLane', 'm_iHealth', 'm_iMaxHealth'], "
    "ticks=range(7244, 8862, 3))"
)
BOON_TROOPERS = Call("boon", "from boon import Demo", "Demo(path, preload=False).troopers")

PLAYERS = _on_an_open_replay("sample('CCSPlayerPawn', ['x', 'y', 'z'], every=1)")
DEMOPARSER2_PLAYERS = Call(
    "demoparser2",
    "from demoparser2 import DemoParser",
    "DemoParser(path).parse_ticks(['X', 'Y', 'Z'])",
)
