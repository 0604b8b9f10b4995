import bz2

from tests.tools.serve.support import replay


def prepare(folder):
    """The examples hold for any match, and a tiny one is quick."""
    (folder / "match.dem").write_bytes(replay())
    (folder / "match.dem.bz2").write_bytes(bz2.compress(replay()))
