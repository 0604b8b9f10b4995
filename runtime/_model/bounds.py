"""Keeping the extractors within the limits and the time allowed, whatever a replay holds."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import polars as pl

from grammar.errors import OverLimit
from runtime._errors import LimitError
from runtime._model.extractor import BaseContext

Item = TypeVar("Item")


def require_within(context: BaseContext[Any], row: str, count: int, what: str) -> None:
    """Raise a `LimitError` if `count` is over this `row` of the spec's `[limits]`."""
    try:
        OverLimit.check(count, getattr(context.spec.limits, row), row, f"the match has {{}} {what}")
    except OverLimit as error:
        raise LimitError(str(error)) from None


def check_row_limit(context: BaseContext[Any], frame: pl.DataFrame, what: str) -> pl.DataFrame:
    """Return a frame whose rows are each to become a Python object, unless it has too many."""
    require_within(context, "match_records", frame.height, what)
    return frame


def with_deadline(context: BaseContext[Any], items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items, and check the time-out before each. Use it in loops that can grow long."""
    for item in items:
        context._session.deadline.check()
        yield item
