from tests.support.patches import new_timer


def prepare(folder):
    (folder / "new.dem").write_bytes(new_timer())
