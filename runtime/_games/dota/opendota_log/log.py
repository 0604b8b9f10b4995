"""Making a replay's event log."""

from collections.abc import Iterator
from typing import IO

import polars as pl

from runtime._games.dota.extractors.base import Context
from runtime._games.dota.opendota_log.closing import ClosingLines, why_not_whole
from runtime._games.dota.opendota_log.combat import CombatLines
from runtime._games.dota.opendota_log.entities import DraftLines, NeutralItemLines, WardLines
from runtime._games.dota.opendota_log.holdings import HoldingLines
from runtime._games.dota.opendota_log.intervals import IntervalLines
from runtime._games.dota.opendota_log.lines import as_text
from runtime._games.dota.opendota_log.messages import MessageLines
from runtime._games.dota.opendota_log.setting import Clock, Seats
from runtime._model.plan import Plan
from runtime._query.session import Session
from runtime._support.warn import each_once

_EXTRACTORS = (
    *(Clock(), Seats(), CombatLines(), MessageLines(), DraftLines(), WardLines()),
    *(NeutralItemLines(), IntervalLines(), HoldingLines(), ClosingLines()),
)


def event_log(session: Session, *, strict: bool = False) -> Iterator[pl.Series]:
    """Read a replay, and return its lines in batches, which become text as they are asked for.

    A replay that is not whole gives a warning and no closing lines, or with `strict` an error.
    """
    session.require_match()
    session.must_decode_all = True  # the epilogue vouches for the whole replay
    context = Context(session)
    with each_once(session.warnings):
        Plan(_EXTRACTORS, _EXTRACTORS).run(context)
    if fault := why_not_whole(session):
        if strict:
            raise fault
        session.warn(f"the event log has no epilogue, since the replay is not whole: {fault}")
    names = (name for one in _EXTRACTORS for name in one.provides if name.endswith("_lines"))
    return as_text([context[name] for name in names], context["horn"])


def write_lines(batches: Iterator[pl.Series], file: IO[bytes]) -> None:
    for lines in batches:
        file.write(lines.str.join("\n").cast(pl.Binary).item())
        file.write(b"\n")
