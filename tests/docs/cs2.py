from tests.support.shared import recording


def prepare(folder):
    (folder / "cs2.dem").write_bytes(recording("cs2_14011").read_bytes())
