"""Running queries to get frames: all at once, or a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import mul
from pkgutil import resolve_name

import polars as pl

from runtime._core.schema.naming import naming_for
from runtime._errors import UnknownNameError
from runtime._query import queries
from runtime._query.clock.game_clock import GameClock
from runtime._query.frames.batch_frames import require_room
from runtime._query.handler import QueryHandler
from runtime._query.handlers.entities import ChangesHandler, LifecycleHandler
from runtime._query.handlers.events import (
    EventsHandler,
    MessagesHandler,
)
from runtime._query.handlers.message_fields import MessageFields, MessageFieldsHandler
from runtime._query.handlers.numbers import NumberChanges, NumberChangesHandler
from runtime._query.handlers.samples import SampleHandler
from runtime._query.names import Names
from runtime._query.passes import Pass, look_ahead
from runtime._query.session import Session
from runtime._support.forks import require_polars


def _handler(query: queries.Query, session: Session) -> QueryHandler:
    game_spec = session.game_spec
    match query:
        case queries.Changes():
            return ChangesHandler(query, naming_for(game_spec))
        case queries.Lifecycle():
            return LifecycleHandler(query)
        case queries.Sample():
            return SampleHandler(query, session)
        case NumberChanges():
            return NumberChangesHandler(query)
        case MessageFields():
            return MessageFieldsHandler(query, game_spec)
        case queries.Events():
            return EventsHandler(query, game_spec)
        case queries.Messages():
            return MessagesHandler(query, game_spec)
        case queries.GameQuery():
            if not (isinstance(query, session.game.queries) or query.missing_ok):
                raise UnknownNameError(
                    f"{session.game_title} has no {query._subject} that demogram reads: "
                    "try its events"
                )
            return resolve_name(query._handler)(query, game_spec)
    raise TypeError(f"{query!r} is not a query such as decode.Changes(...)")


def run_queries(
    session: Session,
    asked: Sequence[queries.Query],
    check_heights: Callable[[Sequence[int]], None] = lambda _: None,
) -> list[pl.DataFrame]:
    """Answer queries in one pass. `check_heights` gets their row counts so far, and may raise."""
    require_polars()
    run = Pass(session, [_handler(query, session) for query in asked])
    pieces: list[list[pl.DataFrame]] = [[] for _ in asked]
    heights, columns = [0] * len(asked), [set[str]() for _ in asked]
    for batch in run:
        for at, frame in enumerate(batch):
            if frame is not None:
                pieces[at].append(frame)
                heights[at] += len(frame)
                columns[at].update(frame.columns)
        check_heights(heights)
        require_room(session.game_spec, sum(map(mul, heights, map(len, columns))))
    frames = [pl.concat(own, how="diagonal_relaxed") if own else None for own in pieces]
    clock = run.clock_reader.clock()
    if not run.clock_reader.knows_start:
        clock = replace(clock, start_time=look_ahead(session).start_time)
    return run.finished(frames, clock)


def stream_queries(
    session: Session, asked: Sequence[queries.Query]
) -> Iterator[list[pl.DataFrame]]:
    """Yield a frame for each query from each batch. Empty batches are left out, unless all are."""
    require_polars()
    run = Pass(session, [_handler(query, session) for query in asked])
    is_live, start_time, has_looked = session.reader.source.is_live, None, False
    has_yielded = False
    for frames in run:
        if any(frame is not None and len(frame) for frame in frames):
            clock = run.clock_reader.clock()
            if not (is_live or run.clock_reader.knows_start):
                if not has_looked:
                    start_time, has_looked = look_ahead(session).start_time, True
                clock = replace(clock, start_time=start_time)
            has_yielded = True
            yield run.finished(frames, clock)
    if not has_yielded:
        yield run.finished([None] * len(asked), GameClock())


def clock_of(session: Session) -> GameClock:
    """Return the whole replay's clock, with a pass of its own if no query has read it."""
    if session.clock is not None:
        return session.clock
    run = Pass(session, [])
    for _ in run:
        pass
    return run.clock_reader.clock()


def fields(session: Session, classes: Sequence[str]) -> pl.DataFrame:
    """List the fields of these classes. Only the sign-on is read."""
    engine = session.engine()
    session.drain(engine, until_tick=-1)
    names, rows = Names(engine), []
    for class_name in names.classes(classes):
        for name, field, leaf in names.fields(class_name):
            rows.append(
                (class_name, name, field.declared_type, leaf.codec.kind.value, leaf.codec.text)
            )
        for axis, parts in engine.naming.axes.items():
            if names.has_axis(class_name, axis):
                rows.append((class_name, axis, "world units", "float", " and ".join(parts)))
    schema = dict.fromkeys(("class", "name", "type", "kind", "wire"), pl.String)
    return pl.DataFrame(rows, schema, orient="row")
