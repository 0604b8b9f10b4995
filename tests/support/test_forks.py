"""A forked worker either works or says at once to use `spawn`. It never hangs."""

import json
import subprocess
import sys

import pytest

from tests.support.scene import Scene

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")

# A fresh process, since this one has used Polars.
_SCRIPT = """
import json, os, pickle, signal, sys, time
import polars as pl
from runtime import decode
from runtime._core.input.threads import mapped_ahead

path = sys.argv[1]
outcomes = {}

def in_fork(name, work):
    if not (child := os.fork()):
        signal.alarm(30)
        try:
            work()
        except RuntimeError as error:
            os._exit(7 if '"spawn"' in str(error) else 1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    outcomes[name] = {0: "works", 7: "refused"}.get(status, status)

def parse():
    return decode.parse(path, only="combat_log")

def callbacks():
    parser = decode.ReplayParser(path)
    parser.on_entity(lambda entity, op: None)
    parser.parse()

decode.open(path).state()
in_fork("parse before Polars has run", parse)
pl.DataFrame({"a": [2, 1]}).lazy().group_by("a").len().collect()
in_fork("parse after the user's own Polars", parse)
match = parse()
text = match.to_json()
in_fork("parse", parse)
in_fork("query", lambda: decode.open(path).changes())
in_fork("stream", lambda: list(decode.open(path).stream(decode.Changes())))
in_fork("tables", match.to_dataframes)
in_fork("report", match.to_html)
in_fork("analyze", match.analyze)
in_fork("to_json", match.to_json)
in_fork("load_json", lambda: decode.load_json(text))
in_fork("pickle", lambda: pickle.dumps(match))
in_fork("header", lambda: decode.open(path).header)
in_fork("state", lambda: decode.open(path).state())
in_fork("clock", lambda: decode.open(path).clock)
in_fork("callbacks", callbacks)
in_fork("the match's records", lambda: list(match.combat_log))
unpacking = mapped_ahead(time.sleep, [0, 0.5, 0.5, 0.5], 1)
next(unpacking)
in_fork("an archive that was being unpacked", lambda: list(unpacking))
print(json.dumps(outcomes))
"""


def test_a_forked_worker_works_or_says_to_use_spawn(tmp_path):
    scene = Scene()
    scene.builder.combat_log(type=0, attacker_name="npc_dota_hero_axe", value=1)
    scene.run_to(1)
    scene.builder.save(path := tmp_path / "scene.dem")
    done = subprocess.run([sys.executable, "-c", _SCRIPT, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    works = ["parse before Polars has run", "header", "state", "clock", "callbacks"]
    refused = ["parse after the user's own Polars", "parse", "query", "stream", "tables"]
    refused += ["report", "analyze"]
    assert json.loads(done.stdout) == {
        **dict.fromkeys([*works, "the match's records"], "works"),
        **dict.fromkeys([*refused, "to_json", "load_json", "pickle"], "refused"),
        "an archive that was being unpacked": "refused",
    }
