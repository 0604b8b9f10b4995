import pytest

from runtime import decode
from runtime._tools.scouting.sources import TABLES
from tests.support.scripted import LEAGUE, OWLS, once, run_folder, scripted
from tests.tools.batch.support import batch_here


@pytest.fixture(scope="session")
def league():
    """A dataset of the two matches in which the teams change sides. Do not change it."""
    out, tables = run_folder() / "league", [*TABLES, "smoke_events", "objectives"]
    paths = [scripted(name).path for name in LEAGUE]
    once("league", lambda: batch_here(paths, out, tables=[*tables, "player_purchase_log"]))
    return out


@pytest.fixture(scope="session")
def owls(league):
    return decode.scout(league, team=OWLS.name)
