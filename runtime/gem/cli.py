"""`python -m runtime.gem`, with gem's commands and flags."""

import argparse
import sys
import time
import warnings
from pathlib import Path

from runtime import decode
from runtime._cli.output import say
from runtime._cli.summary import summary_text
from runtime._support.atomic_files import whole_file
from runtime.gem._batch import parse_many_to_parquet, replays_in
from runtime.gem._json import to_json
from runtime.gem._matches import our_match, parse
from runtime.gem._tables import GROUPS, checked_groups, to_parquet
from runtime.gem.analysis import analyze

__all__ = ["main"]


def main() -> None:
    """Run the command in `sys.argv`. It exits with 1 if a replay cannot be read."""
    given, parser = sys.argv[1:], _argument_parser()
    if given and given[0] not in ("parse", "batch", "-h", "--help"):
        given.insert(0, "parse")
    options = parser.parse_args(given)
    if options.format == "parquet" and not options.output:
        parser.error("--format parquet needs --output")
    started = time.perf_counter()
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            options.run(options)
        except (decode.ReplayError, OSError, ValueError, ImportError) as error:
            say(error)
            sys.exit(1)
    if options.timings:
        say(f"took {time.perf_counter() - started:.3f} s")


def _argument_parser() -> argparse.ArgumentParser:
    # argparse, as it takes the abbreviated flags that gem's users may have written.
    parser = argparse.ArgumentParser("python -m runtime.gem", description="Parse Dota 2 replays.")
    commands = parser.add_subparsers(required=True)
    one = commands.add_parser("parse", help="Parse one replay. The word may be left out.")
    one.set_defaults(run=_parse)
    one.add_argument("path", help="The replay.")
    one.add_argument("--format", choices=["summary", "json", "parquet"], default="summary")
    one.add_argument("--output", help="A file for JSON, or a folder for Parquet.")
    one.add_argument("--analysis", action="store_true", help="Add the analyses to the JSON.")
    many = commands.add_parser("batch", help="Write the tables of many replays.")
    many.set_defaults(run=_batch)
    many.add_argument("source", nargs="+", help="Replays, or folders of .dem files.")
    many.add_argument("--format", choices=["parquet"], default="parquet")
    many.add_argument("--output", required=True, help="The folder, which gets one for each replay.")
    many.add_argument("--workers", type=int, help="How many replays to parse at once.")
    many.add_argument("--recursive", action="store_true", help="Look in the folders' folders too.")
    for command in (one, many):
        add = command.add_argument
        add("--include", action="append", choices=GROUPS, default=[], help="Add these tables.")
        add("--quiet", "-q", action="store_true", help="Do not say what was written.")
        add("--no-banner", action="store_true", help="Has no effect: there is no banner.")
        add("--progress", action="store_true", help="Say what is being parsed.")
        add("--timings", action="store_true", help="Say how long it took.")
    return parser


def _parse(options: argparse.Namespace) -> None:
    if options.format == "parquet":
        checked_groups(options.include)
    if options.progress:
        say(f"parsing {options.path}")
    match = parse(options.path)
    if options.format == "parquet":
        _wrote(len(to_parquet(match, options.output, include=options.include)), options)
    elif options.format == "summary":
        print(summary_text(our_match(match), for_terminal=sys.stdout.isatty()), end="")
    else:
        text = to_json(match, analysis=analyze(match) if options.analysis else None, indent=2)
        if options.output is None:
            print(text)
        else:
            Path(options.output).parent.mkdir(parents=True, exist_ok=True)
            with whole_file(options.output) as file:
                file.write(text.encode())
            _wrote(1, options)


def _batch(options: argparse.Namespace) -> None:
    paths = [path for given in options.source for path in replays_in(given, options.recursive)]
    files = parse_many_to_parquet(
        paths,
        options.output,
        workers=options.workers,
        progress=options.progress,
        include=options.include,
    )
    _wrote(len(files), options)
    if {file.parent.name for file in files} != {path.stem for path in paths}:
        sys.exit(1)


def _wrote(count: int, options: argparse.Namespace) -> None:
    if not options.quiet:
        say(f"wrote {options.output}" if count == 1 else f"wrote {count} files in {options.output}")
