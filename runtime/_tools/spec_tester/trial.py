"""One property of a row, and the search for the smallest case that breaks it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from hypothesis import Phase, Verbosity, find, settings
from hypothesis.errors import NoSuchExample, Unsatisfiable
from hypothesis.strategies import SearchStrategy

from grammar.errors import DoesNotFit
from runtime._encoder.builder.errors import EncodeError
from runtime._errors import ReplayError, ReplayWarning

_SHOWN = 200


@dataclass(frozen=True)
class Trial:
    """Generated cases, and a function that writes one into a replay and checks what is read."""

    subject: str
    """What is written, in words."""
    cases: SearchStrategy[Any]
    run: Callable[[Any], None]
    """Raises if the case does not come back."""
    may_refuse: bool = True
    """Whether the encoder may refuse some cases, as it must if a row has narrowed a number."""
    show: Callable[[Any], str] = repr


class Mismatch(Exception):
    """An engine read something other than what was written."""


class Finding(NamedTuple):
    """How many cases of a trial came back, and for a failure its cause and its smallest case."""

    examples: int
    cause: str | None = None
    smallest: str | None = None


def expect(engine: str, read: Any, written: Any) -> None:
    """Raise a `Mismatch` unless the two are equal."""
    if read != written:
        shown = f"{read!r:.{_SHOWN}}, and {written!r:.{_SHOWN}} was written"
        raise Mismatch(f"the {engine} engine read {shown}")


def search(trial: Trial, examples: int, seed: int) -> Finding:
    """Run a trial on so many cases. A trial whose cases are all refused has failed."""
    passed, causes, refusals = 0, {}, []

    def fails(case: Any) -> bool:
        nonlocal passed
        try:
            trial.run(case)
        except Exception as error:  # a crash is a finding too
            if trial.may_refuse and isinstance(error, EncodeError | DoesNotFit):
                refusals.append(Finding(0, _cause(error), trial.show(case)))
                return False
            causes[trial.show(case)] = _cause(error)
            return True
        passed += 1
        return False

    options = settings(
        max_examples=examples,
        deadline=None,
        database=None,
        phases=(Phase.generate, Phase.shrink),
        verbosity=Verbosity.quiet,
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ReplayWarning)  # made-up types are reported as guesses
            smallest = trial.show(find(trial.cases, fails, settings=options, random=Random(seed)))
    except (NoSuchExample, Unsatisfiable):
        return refusals[0] if refusals and not passed else Finding(passed)
    except Exception as error:  # drawing a value runs its codec too
        return Finding(passed, f"no value could be drawn: {_cause(error)}")
    return Finding(passed, causes[smallest], smallest)


def _cause(error: Exception) -> str:
    if isinstance(error, EncodeError | DoesNotFit):
        return f"the encoder refuses it: {error}"
    if isinstance(error, ReplayError):
        return f"it does not decode: {error.cause}"
    return str(error) if isinstance(error, Mismatch) else f"{type(error).__name__}: {error}"
