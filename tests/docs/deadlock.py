from tests.support.shared import recording


def prepare(folder):
    (folder / "deadlock.dem").write_bytes(recording("deadlock_2024_midgame").read_bytes())
