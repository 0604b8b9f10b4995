"""The commands about specs and schemas."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, BadParameter, Option, Typer

from runtime._cli import options
from runtime._cli.open_replay import Exit, layers_of, opened
from runtime._cli.output import print_lines, say
from runtime._errors import ReplayError, SpecError
from runtime._tools.spec_tester.results import EXAMPLES, SpecReport

if TYPE_CHECKING:
    from runtime._core.spec.game_spec import GameSpec
    from runtime._core.spec.layers import Layers
    from runtime._tools.doctor.outline import Outline
    from runtime._tools.spec_tester.results import RowResult

commands = Typer()


@commands.command("specs")
def show_specs(
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="A replay, to take the game and build from.")
    ] = None,
    game: Annotated[str | None, Option(help="dota (the default), csgo or citadel.")] = None,
    build: Annotated[int | None, Option(min=0, help="A build, as `info` shows it.")] = None,
    sections: Annotated[
        list[str] | None,
        Option("--section", "-s", metavar="GLOB", help="Only these sections. Repeatable."),
    ] = None,
    names: Annotated[
        list[str] | None,
        Option("--name", "-n", metavar="GLOB", help="Only rows of these names. Repeatable."),
    ] = None,
    changed: Annotated[
        bool, Option("--changed", help="Only what your own files add, replace or remove.")
    ] = False,
    test: Annotated[
        bool,
        Option("--test", help="Round-trip random values under each row of your files."),
    ] = False,
    examples: Annotated[
        int, Option(min=1, help="With --test: about how many replays each row gets.")
    ] = EXAMPLES,
    seed: Annotated[int, Option(help="With --test: another seed gives other values.")] = 0,
    as_json: options.AsJson = False,
    specs: options.Specs = None,
) -> None:
    """Check your spec files, and print the merged specs with where each row came from.

    With --test, send random values through the encoder and both engines under each of your rows,
    for each game and range of builds. It exits 1 if one does not come back.

    Example: demogram specs --test --spec fix.toml
    """
    from grammar.errors import suggestion
    from runtime._cli.spec_text import listing_as_json, listing_lines
    from runtime._core.spec.rows import matches, spellings
    from runtime._core.spec.sections import PROTO_SECTIONS, SECTIONS
    from runtime._tools.doctor.spec_listing import listed, misses
    from runtime._tools.spec_tester.tester import row_results

    for glob in sections or ():
        if not any(fnmatchcase(section, glob) for section in SECTIONS):
            raise BadParameter(f"no section matches {glob!r}.{suggestion(glob, SECTIONS)}")
    layers = layers_of(specs, None)
    game_spec, outline = _chosen(layers, file, game, build)
    if test:
        if not (layers.overlays or sections or names):
            raise BadParameter("give --spec FILE to test, or built-in rows by --section or --name")
        if file is not None:
            game, build = game_spec.spec.game, game_spec.spec.build
        results = row_results(layers, game, build, sections or (), names or (), examples, seed)
        _print_test(results, seed, as_json, is_filtered=bool(sections or names))
        return
    offered = [
        one
        for section in SECTIONS
        if matches([section], sections)
        for one in listed(layers, game_spec, section)
        # protos/ has thousands of rows, so they show only to one who asks.
        if one.is_own or not (changed or (section in PROTO_SECTIONS and not (sections or names)))
    ]
    rows = [one for one in offered if matches(spellings(one.name, one.row), names)]
    if names and not rows:
        near = suggestion(
            names[0], {name for one in offered for name in spellings(one.name, one.row)}
        )
        raise BadParameter(f"no row matches {' or '.join(map(repr, names))}.{near}")
    spec = game_spec.spec
    print_lines([listing_as_json(spec, rows)] if as_json else listing_lines(spec, rows))
    for miss in misses(rows, outline) if outline else ():
        say(f"warning: {miss}")


def _print_test(results: Iterator[RowResult], seed: int, as_json: bool, is_filtered: bool) -> None:
    """Print each row's result as it comes, or all of them as JSON at the end."""
    from platformdirs import user_cache_path

    from runtime._cli.spec_text import report_as_json, report_summary, result_lines

    # Or Hypothesis leaves a folder of its own wherever the command is run.
    cache = os.environ.get("DEMOGRAM_CACHE") or user_cache_path("demogram")
    os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(Path(cache, "hypothesis")))
    report = SpecReport([], seed)
    try:
        for result in results:
            if not as_json:
                print_lines(result_lines(result, report.rows[-1] if report.rows else None))
            report.rows.append(result)
    except ModuleNotFoundError as error:
        say(error)
        raise typer.Exit(Exit.USAGE) from None
    if is_filtered and not report.rows:
        raise BadParameter("no row matches, so nothing was tested")
    print_lines([report_as_json(report)] if as_json else ["", report_summary(report)])
    if not report.ok:
        raise typer.Exit(Exit.UNREADABLE)


def _chosen(
    layers: Layers, file: str | None, game: str | None, build: int | None
) -> tuple[GameSpec, Outline | None]:
    from runtime._core.spec.game_spec import game_spec_for
    from runtime._query.session import session_of
    from runtime._replay import Replay
    from runtime._tools.doctor.outline import Outline

    if file is not None:
        if game is not None or build is not None:
            raise BadParameter("give a replay, or --game and --build, but not both")
        with Replay(file, specs=layers) as replay:
            outline = None
            with suppress(ReplayError):  # its game and build are known even so
                outline = Outline(session_of(replay).reader) if layers.overlays else None
            return session_of(replay).game_spec, outline
    meant = {one.game for one in layers.overlays if one.game}
    for other in sorted(meant):  # so that every given file is checked
        game_spec_for(layers, other, build)
    usual = layers.merged(None, None)["writing"]["game"]["value"]
    game = game or (meant.pop() if len(meant) == 1 else usual)
    if complaint := layers.unknown_game(game):
        raise BadParameter(complaint)
    return game_spec_for(layers, game, build), None


@commands.command()
def diff(
    first: Annotated[str, Argument(metavar="A", help="The older replay.")],
    second: Annotated[str, Argument(metavar="B", help="The newer one.")],
    as_json: options.AsJson = False,
    specs: options.Specs = None,
    limits: options.Limits = None,
) -> None:
    """List the classes, fields, types and encoders that differ between two replays.

    Only their send tables are read, so neither has to decode.

    Example: demogram diff before.dem after.dem
    """
    from runtime._cli.spec_text import diff_lines
    from runtime._tools.doctor.diff import diff

    if first == second == "-":
        raise BadParameter("only one of them can be standard input")
    found = diff(*(_outline(file, specs, limits) for file in (first, second)))
    print_lines([json.dumps(found)] if as_json else diff_lines(found, first, second))


def _outline(file: str, specs: list[Path] | None, limits: list[str] | None) -> Outline:
    from runtime._query.session import session_of
    from runtime._tools.doctor.outline import Outline

    try:
        with opened(file, specs, limits=limits) as replay:
            return Outline(session_of(replay).reader)
    except ReplayError as error:
        if isinstance(error, SpecError) or file in str(error):
            raise
        raise ReplayError(f"{file}: {error}") from None
