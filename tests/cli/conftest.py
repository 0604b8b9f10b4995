import pytest

from tests.support.recipes import skirmish


@pytest.fixture
def match(tmp_path):
    (path := tmp_path / "match.dem").write_bytes(skirmish().finish())
    return path
