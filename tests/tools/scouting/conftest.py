import pytest

from runtime import decode
from tests.support.scripted import OWLS
from tests.tools.scouting.support import league_dataset


@pytest.fixture(scope="session")
def league():
    return league_dataset()


@pytest.fixture(scope="session")
def owls(league):
    return decode.scout(league, team=OWLS.name)
