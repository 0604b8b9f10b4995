"""A replay is in all tables or in none, at whichever step the driver is killed."""

import os
from itertools import count

import polars as pl
import pytest

from runtime._tools.batch.publisher import Publisher
from runtime._tools.batch.schemas import write_table
from tests.tools.batch.support import in_duckdb

TABLES = ("first", "second")


class Killed(BaseException):
    pass


def draft(folder, *rows):
    folder.mkdir(parents=True)
    for table in TABLES:
        write_table(pl.DataFrame({"row": rows}, {"row": pl.String}), folder / table)
    return folder


def dataset(out, **replays):
    publisher = Publisher(out, out / ".private")
    draft(publisher.blanks)
    for replay_id, row in replays.items():
        publisher.replay(replay_id, draft(out / ".draft", row))
    return publisher


def seen(out):
    frames = [pl.read_parquet(out / table) for table in TABLES]
    frames += [in_duckdb(out, table) for table in TABLES]
    (rows,) = {" ".join(sorted(frame["row"])) for frame in frames}
    return rows


def killed_at(step, work):
    """Before the change to the file system of that number."""
    steps = count()

    def counted(change):
        def run(*arguments, **options):
            if next(steps) >= step:
                raise Killed
            return change(*arguments, **options)

        return run

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace", "symlink", "unlink", "rmdir"):
            patch.setattr(os, name, counted(getattr(os, name)))
        try:
            work()
        except Killed:
            return True
    return False


@pytest.mark.parametrize("earlier, before", [({}, "other"), ({"b": "old"}, "old other")])
def test_readers_see_all_or_nothing_and_the_next_run_finishes(tmp_path, earlier, before):
    states = []
    for step in count(1):
        publisher = dataset(out := tmp_path / str(step), a="other", **earlier)
        new = draft(out / ".draft", "new")
        if not killed_at(step, lambda: publisher.replay("b", new)):  # noqa: B023
            break
        states.append(seen(out))
        publisher.finish()
        assert seen(out) == "new other"
        assert not [path for path in out.rglob("*") if path.is_symlink()]
    assert set(states) == {before, "new other"}
    assert states == sorted(states, key=before.__ne__)


def test_it_does_without_links_where_there_are_none(tmp_path, monkeypatch):
    def refused(*_, **__):
        raise PermissionError

    monkeypatch.setattr(os, "symlink", refused)
    publisher = dataset(tmp_path, a="other", b="old")
    assert killed_at(2, lambda: publisher.replay("b", draft(tmp_path / ".draft", "new")))
    publisher.finish()
    assert seen(tmp_path) == "new other"
