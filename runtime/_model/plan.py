"""Choosing extractors, putting them in order, and answering their queries in one pass."""

from collections.abc import Iterable, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

import polars as pl

from grammar.errors import suggestion
from runtime._errors import ReplayDataError, ReplayError
from runtime._model.bounds import require_within, with_deadline
from runtime._model.extractor import BaseContext, BaseExtractor
from runtime._query.queries import Query, Sample
from runtime._support.collector import collector_paused

Context = BaseContext[Any]
Extractor = BaseExtractor[Any]

_AskedQuery = tuple[Extractor, str, Query]
_ERRORS_OF_ODD_VALUES = (
    *(ArithmeticError, LookupError, TypeError, ValueError),
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException),
)


class Plan:
    """The extractors to run for one match, each after all that it needs.

    They are the `custom` ones, and those of the game's `built_in` ones that provide what is
    `wanted`, needed, or `always` there.

    A field that holds records is filled in by many extractors: one provides `players`, and others
    such names as `players.kills`. In `wanted` and for a custom extractor, `players` means them all.
    """

    def __init__(
        self,
        built_in: Sequence[Extractor],
        wanted: Iterable[Extractor | str],
        custom: Sequence[Extractor] = (),
        *,
        always: Iterable[str] = (),
    ) -> None:
        extractors, wanted = [*built_in, *custom], [*wanted, *custom]
        self._built_in = built_in
        self._providers: dict[str, Extractor] = {}
        for extractor in extractors:
            for name in extractor.provides:
                if (first := self._providers.setdefault(name, extractor)) is not extractor:
                    raise ValueError(f"{name!r} is provided by {type(first).__name__} already")
        roots = [
            x for w in wanted for x in (self._of(self._whole([w])) if isinstance(w, str) else [w])
        ]
        chosen = self._with_ancestors([*self._of(always), *roots])
        graph = {x: self._before(x) for x in extractors if x in chosen}
        try:
            self.order = list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            circle = " -> ".join(type(extractor).__name__ for extractor in error.args[1])
            raise ValueError(f"these extractors need each other: {circle}") from None

    def _of(self, names: Iterable[str]) -> list[Extractor]:
        found = []
        for name in names:
            if name not in self._providers:
                hint = suggestion(name, self._providers)
                raise ValueError(f"no extractor provides {name!r}.{hint}")
            found.append(self._providers[name])
        return found

    def _whole(self, names: Sequence[str]) -> list[str]:
        """Add the built-in fields of the records that these names hold."""
        starts = tuple(f"{name}." for name in names)
        return [*names, *(n for x in self._built_in for n in x.provides if n.startswith(starts))]

    def _needed_by(self, extractor: Extractor, names: Sequence[str]) -> list[Extractor]:
        return self._of(names if extractor in self._built_in else self._whole(names))

    def _before(self, extractor: Extractor) -> list[Extractor]:
        return self._needed_by(extractor, [*extractor.needs, *extractor.listens_after])

    def _with_ancestors(self, extractors: Iterable[Extractor]) -> set[Extractor]:
        found, waiting = set(), list(extractors)
        while waiting:
            if (extractor := waiting.pop()) not in found:
                found.add(extractor)
                waiting += self._before(extractor)
        return found

    def run(self, context: Context) -> dict[Extractor, dict[str, Any]]:
        """Run them all, and return each one's results.

        One pass answers all their queries, but for those that wait for a result (`listens_after`).
        """
        if any(extractor.listens_after for extractor in self.order):
            context._session.reader.keep_unpacked()
        returned: dict[Extractor, dict[str, Any]] = {}
        answers: dict[Extractor, dict[str, pl.DataFrame]] = {}
        while waiting := [x for x in self.order if x not in returned]:
            extent = context._extent
            listeners = [
                x
                for x in waiting
                if x not in answers and returned.keys() >= {*self._needed_by(x, x.listens_after)}
            ]
            answers |= _answer(context, listeners, self._built_in)
            if extent is not None and context._extent is not extent:
                # This pass met damage that an earlier one skipped, so what that one gave runs on.
                context._start_over()
                return self.run(context)
            for extractor in with_deadline(context, waiting):
                if extractor in answers and all(x in returned for x in self._before(extractor)):
                    extract = _extract_built_in if extractor in self._built_in else _extract
                    results = extract(context, extractor, answers.pop(extractor))
                    context._results |= results
                    returned[extractor] = results
        return returned


def _answer(
    context: Context, extractors: list[Extractor], built_in: Sequence[Extractor]
) -> dict[Extractor, dict[str, pl.DataFrame]]:
    asked = [(x, name, query) for x in extractors for name, query in x.listens(context).items()]
    answers: dict[Extractor, dict[str, pl.DataFrame]] = {x: {} for x in extractors}
    for extractor, _, query in asked:
        if extractor in built_in:
            query._is_lean = True
    # Such a sample's ticks count back from the start of play, so a pass reads the clock first.
    if any(isinstance(query, Sample) and query.every_seconds for *_, query in asked):
        context._session.reader.keep_unpacked()
    if asked:
        check = partial(_check_heights, context, built_in, asked)
        with collector_paused():
            frames = context._run_queries([query for _, _, query in asked], check)
        for (extractor, name, _), frame in zip(asked, frames, strict=True):
            answers[extractor][name] = frame
    return answers


def _check_heights(
    context: Context,
    built_in: Sequence[Extractor],
    asked: list[_AskedQuery],
    heights: Sequence[int],
) -> None:
    for (extractor, name, _), height in zip(asked, heights, strict=True):
        if extractor in built_in:
            row = "match_rows" if name in extractor._long_answers else "match_records"
            require_within(context, row, height, f"rows to read for {extractor.provides[0]}")


def _extract(
    context: Context, extractor: Extractor, frames: dict[str, pl.DataFrame]
) -> dict[str, Any]:
    return _checked(extractor, extractor.extract(context, frames))


def _extract_built_in(
    context: Context, extractor: Extractor, frames: dict[str, pl.DataFrame]
) -> dict[str, Any]:
    """Blame a failure on the replay's values. A user's own exceptions are passed on instead."""
    try:
        with collector_paused():
            return _extract(context, extractor, frames)
    except ReplayError:
        raise
    except _ERRORS_OF_ODD_VALUES as error:
        raise ReplayDataError(
            f"{extractor.provides[0]} cannot be made from the values in this replay and its specs "
            f"({type(error).__name__}: {error}). Ask for other fields with only="
        ) from error


def _checked(extractor: Extractor, results: Any) -> dict[str, Any]:
    name = type(extractor).__name__
    if results is None:
        return {}
    if not hasattr(results, "keys"):
        raise TypeError(f"{name}.extract() must return a dict of results by name, or None")
    if undeclared := [key for key in results if key not in extractor.provides]:
        raise ValueError(f"{name} returned {undeclared[0]!r}, which is not among its `provides`")
    return dict(results)
