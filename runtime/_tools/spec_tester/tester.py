"""Runs the trials of every row of some spec files, for each game and range of builds."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from grammar.vocabulary.spec import Row
from runtime._core.spec.builds import fields_stating
from runtime._core.spec.game_spec import spec_errors
from runtime._core.spec.layers import Layers, SpecPaths
from runtime._core.spec.rows import holds, matches, spellings
from runtime._core.spec.spec_files import SpecFile, engine_files, game_files
from runtime._errors import SpecError
from runtime._tools.spec_tester.results import EXAMPLES, RowOutcome, RowResult, SpecReport

if TYPE_CHECKING:
    from runtime._tools.spec_tester.target import Target

_FEWEST_EXAMPLES = 4  # of each trial, where a row has many
_NEEDS_HYPOTHESIS = "testing specs needs Hypothesis: pip install 'demogram[specs]'"

Builds = tuple[int, int | None] | None


class _Given(NamedTuple):
    """The rows of one name in one file. Each is for other builds."""

    file: SpecFile
    section: str
    name: str
    rows: Sequence[Row]


def round_trip_specs(
    specs: SpecPaths = (),
    *,
    game: str | None = None,
    build: int | None = None,
    sections: str | Iterable[str] = (),
    names: str | Iterable[str] = (),
    examples: int = EXAMPLES,
    seed: int = 0,
) -> SpecReport:
    """Test each row of your spec files, as `demogram specs --test` does.

    Random values are written by the encoder under each row, and must be read back by both engines.
    This is done for each game and range of builds that the files hold for, or only for `game` and
    `build`. `sections` and `names` are globs that choose rows. With no files, they choose among the
    built-in rows. A row gets about `examples` replays, and the same `seed` gives the same ones.

    A row that fails is in the report. A file that cannot be loaded raises `SpecError`. This needs
    Hypothesis, which the extra `demogram[specs]` installs.
    """
    found = row_results(Layers.load(specs), game, build, sections, names, examples, seed)
    return SpecReport(list(found), seed)


def row_results(
    layers: Layers,
    game: str | None,
    build: int | None,
    sections: str | Iterable[str],
    names: str | Iterable[str],
    examples: int,
    seed: int,
) -> Iterator[RowResult]:
    """Yield the results of `round_trip_specs` as they come."""
    if find_spec("hypothesis") is None:
        raise ModuleNotFoundError(_NEEDS_HYPOTHESIS, name="hypothesis")
    from runtime._tools.spec_tester.target import Target

    if examples < 1:
        raise ValueError(f"examples must be 1 or more, not {examples}")
    if game is not None and (complaint := layers.unknown_game(game)):
        raise SpecError(complaint)
    chosen = _chosen_rows(layers, sections, names)
    files = [*layers.overlays, *(one.file for one in chosen)]
    games = [game] if game else dict.fromkeys([*game_files(), *(f.game for f in files if f.game)])
    untried = {id(row): (one, row) for one in chosen for row in one.rows}
    for each_game in games:
        rows = [one for one in chosen if one.file.game in (None, each_game)]
        for builds in _ranges(layers, each_game, rows, build) if rows else ():
            number = builds and (builds[0] if builds[1] is None else builds[1])
            target = Target.of(layers, each_game, number)
            for one in rows:
                # Of two that hold, the one with `builds` comes last, and outranks the other.
                for row in [row for row in one.rows if holds(row, number)][-1:]:
                    untried.pop(id(row), None)
                    yield _tested(target, builds, one, row, examples, seed)
    for one, row in untried.values():
        why = "it holds for another game or other builds than those tried"
        span: Any = (*row["builds"], None)[:2] if "builds" in row else None
        yield RowResult(row.origin, *one[1:3], one.file.game, span, RowOutcome.UNTESTED, why)


def _chosen_rows(
    layers: Layers, sections: str | Iterable[str], names: str | Iterable[str]
) -> list[_Given]:
    globs = [[one] if isinstance(one, str) else list(one) for one in (sections, names)]
    files = list(dict.fromkeys([*layers.overlays, *layers.overrides]))
    if not files:
        if not any(globs):
            raise ValueError("give a spec file to test, or choose built-in rows by section or name")
        files = [*engine_files(), *(file for own in game_files().values() for file in own)]
    return [
        _Given(file, section, name, rows)
        for file in files
        for section in file.sections
        if matches([section], globs[0])
        for name, rows in file.rows(section).items()
        if matches(spellings(name, rows[0]), globs[1])
    ]


def _ranges(layers: Layers, game: str, chosen: list[_Given], build: int | None) -> list[Builds]:
    """Return None for the builds that no row names, and then the ranges in which some row holds.

    A row without `builds` is tried in each range too, since it may use a codec that has them.
    """
    if fields_stating(layers.merged(game, None)["about"], game, 0) is None:
        return [None]
    if build is not None:
        return [(build, build)]
    files = [file for file in (*layers.overlays, *layers.overrides) if file.game in (None, game)]
    named = [rows for file in files for one in file.sections.values() for rows in one.values()]
    rows = [row for rows in (*named, *(one.rows for one in chosen)) for row in rows]
    rows = [row for row in rows if "builds" in row]
    starts = {max(row["builds"][0], 0) for row in rows}
    starts |= {row["builds"][1] + 1 for row in rows if len(row["builds"]) == 2}
    spans = pairwise([*sorted(starts), 0])
    found = [(first, following - 1 if following else None) for first, following in spans]
    return [None, *(span for span in found if any(holds(row, span[0]) for row in rows))]


def _tested(
    target: "Target", builds: Builds, given: _Given, row: Row, examples: int, seed: int
) -> RowResult:
    from runtime._tools.spec_tester.row_trials import plan_for
    from runtime._tools.spec_tester.trial import search

    result = partial(RowResult, row.origin, given.section, given.name, target.game, builds)
    with spec_errors(), row.blamed():
        plan = plan_for(target, given.section, given.name, row)
    if not plan.has_bits:
        return result(RowOutcome.NO_BITS, f"{plan.note}, with no bits to round-trip")
    if not plan.trials:
        return result(RowOutcome.UNTESTED, plan.note or "nothing uses it")
    each, count = max(examples // len(plan.trials), min(examples, _FEWEST_EXAMPLES)), 0
    without_cases = []
    for number, trial in enumerate(plan.trials):
        finding = search(trial, each, seed + number)
        count += finding.examples
        if finding.cause is not None:
            detail = f"{trial.subject}: {finding.cause}"
            return result(RowOutcome.FAILED, detail, count, finding.smallest)
        if not finding.examples:
            without_cases.append(trial.subject)
    if without_cases:
        return result(RowOutcome.UNTESTED, f"no case could be made of {without_cases[0]}", count)
    detail = plan.trials[0].subject
    if len(plan.trials) > 1:
        detail += f", and {len(plan.trials) - 1} more"
    return result(
        RowOutcome.PASSED, f"{detail}. Not tried: {plan.note}" if plan.note else detail, count
    )
