"""Scripted matches for tests. Each is played once in a test run, whichever worker asks first.

match = scripted("captains")
decode.parse(match.path), match.truth      # runtime/_games/dota/example/truth.py lists the facts
"""

import atexit
import fcntl
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from runtime._games.dota.example.match import play
from runtime._games.dota.example.teams import team_named
from runtime._games.dota.example.truth import Truth
from tests.support.shared import recording

MATCHES = {
    "captains": {"seed": 1},
    "all_pick": {"seed": 6, "all_pick": True, "spectator_first": True},
    "real_schema": {"seed": 8, "schema_from": "dota_2024_pregame"},
}
"""`captains` is what `demogram example` writes. In `all_pick`, no player's id is their slot."""
for _seed in range(100, 100 + int(os.environ.get("DEMOGRAM_MORE_SEEDS", 0))):
    MATCHES[f"seed_{_seed}"] = {
        "seed": _seed,
        "minutes": 18 + _seed % 7,
        "all_pick": _seed % 4 > 1,
        "spectator_first": _seed % 5 == 0,
        **({"schema_from": "dota_2024_pregame"} if _seed % 3 == 1 else {}),
    }
OWLS, FOXES = team_named("Night Owls"), team_named("Red Foxes")
LEAGUE = {
    "owls_radiant": {"seed": 1, "teams": (OWLS, FOXES), "order_targets": True},
    "owls_dire": {"seed": 3, "teams": (FOXES._replace(name="<script>"), OWLS)},
}
"""Two teams that change sides, one of them renamed. `owls_radiant` is played as `captains` is."""
_FOLDER_VARIABLE = "DEMOGRAM_TEST_RUN_FOLDER"


class Scripted(NamedTuple):
    path: Path
    truth: Truth


def run_folder() -> Path:
    """The main process calls this before it starts the workers, which inherit the folder."""
    if _FOLDER_VARIABLE not in os.environ:
        os.environ[_FOLDER_VARIABLE] = folder = tempfile.mkdtemp(prefix="demogram-tests-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(os.environ[_FOLDER_VARIABLE])


def once(name: str, make: Callable[[], object]):
    """What `make` returns, which must pickle. Each caller gets a copy of its own."""
    path = run_folder() / f"{name}.pickle"
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


@cache
def scripted(name: str = "captains") -> Scripted:
    """A name in `MATCHES` or `LEAGUE`. Do not change what it returns."""
    options, path = dict((MATCHES | LEAGUE)[name]), run_folder() / f"{name}.dem"
    if "schema_from" in options:
        options["schema_from"] = recording(options["schema_from"])

    def make():
        data, truth = play(**options)
        path.write_bytes(data)
        return truth

    return Scripted(path, once(f"{name}-truth", make))


@cache
def parsed(name: str = "captains"):
    """`decode.parse()` of a scripted match. Do not change what it returns."""
    from runtime import decode

    path = scripted(name).path
    return once(f"{name}-parsed", lambda: decode.parse(path))


@cache
def analysed(name: str = "captains"):
    """The same with `analysis=True`, so that it has the tables for models."""
    from runtime import decode

    path = scripted(name).path
    return once(f"{name}-analysed-parsed", lambda: decode.parse(path, analysis=True))


def parsed_recording(name: str):
    """`decode.parse()` of a real recording, also made once in a run."""
    from runtime import decode

    path = recording(name)
    return once(f"{name}-parsed", lambda: decode.parse(path))


def against_truth(test):
    """Turns `test(match, truth)` into a test of each scripted match."""

    @pytest.mark.parametrize("name", MATCHES)
    def run(name):
        test(parsed(name), scripted(name).truth)

    return run
