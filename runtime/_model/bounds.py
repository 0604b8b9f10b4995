"""Keeping the extractors within the limits and the time allowed, whatever a replay holds."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import polars as pl

from grammar.errors import OverLimit
from runtime._errors import LimitError
from runtime._model.extractor import BaseContext

Item = TypeVar("Item")


def require_within(context: BaseContext[Any], row: str, count: int, what: str) -> None:
    """`row` is one of `[limits]`."""
    try:
        OverLimit.check(count, getattr(context.spec.limits, row), row, f"the match has {{}} {what}")
    except OverLimit as error:
        raise LimitError(str(error)) from None


def check_row_limit(context: BaseContext[Any], frame: pl.DataFrame, what: str) -> pl.DataFrame:
    """For rows that are each to become a Python object."""
    require_within(context, "match_records", frame.height, what)
    return frame


def with_deadline(context: BaseContext[Any], items: Iterable[Item]) -> Iterator[Item]:
    """For a loop whose steps can grow with the replay."""
    for item in items:
        context._session.deadline.check()
        yield item
