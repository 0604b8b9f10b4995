"""Results in forms that compare plainly."""

import polars as pl

import runtime.decode as decode
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._query.frames.batch_frames import BatchFrames
from runtime._query.session import session_of

ENGINES = ["fast", "reference"]


def values(frame):
    """The one value of each row of a frame with value columns."""
    columns = frame.select(pl.selectors.starts_with("value_")).rows()
    return [next(value for value in row if value is not None) for row in columns]


def exactly(value):
    """NaN equals itself, and 0.0 is neither -0.0 nor 0."""
    return repr(getattr(value, "raw", value))


def entity_rows(state):
    return [
        (index, entity.serial, entity.class_name, entity.active, path, name, exactly(value))
        for index, entity in state.entities.items()
        for path, name, value in [((), "", None), *entity.fields()]
    ]


def everything(source, engine, specs=()):
    """All that one pass can report, errors included."""
    with decode.open(source, engine=engine, specs=specs) as replay:
        watchlist = Watchlist([Watch(fields=("*",), initial=True, lifecycle=True)], range(2**32))
        run, frames = session_of(replay).engine(watchlist), BatchFrames(watchlist)
        changes, lifecycle, messages, error = [], [], [], None
        try:
            for batch in run.run():
                changes += map(repr, frames.changes(batch).rows())
                lifecycle += frames.lifecycle(batch).rows()
                for *when, start, size in batch.messages.tolist():
                    messages.append((*when, batch.payloads[start : start + size]))
        except decode.ReplayError as raised:
            error = (
                type(raised),
                raised.offset,
                raised.tick,
                raised.entity,
                raised.class_name,
                raised.field,
            )
        state = None if error else decode.State(run)
    return {
        "error": error,
        "lifecycle": lifecycle,
        "messages": messages,
        "changes": changes,
        "entities": state and entity_rows(state),
        "tables": state and state.string_tables,
        "counts": state and run.counts,
        "warnings": state and run.warnings,
    }


def assert_same(first, second):
    """Part by part and row by row, since a diff of the whole would take minutes."""
    for part, rows in first.items():
        if isinstance(rows, list) and isinstance(second[part], list):
            for one, other in zip(rows, second[part], strict=False):
                assert one == other, part
            assert len(rows) == len(second[part]), part
        else:
            assert rows == second[part], part
