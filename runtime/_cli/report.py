"""The command that writes a match's page."""

import sys

import typer

from runtime._cli import options
from runtime._cli.open_replay import Exit, opened
from runtime._cli.option_groups import Decoding, with_groups
from runtime._cli.output import destination, say

commands = typer.Typer()


@commands.command()
@with_groups
def report(file: options.File, *, out: options.Out = None, decoding: Decoding) -> None:
    """Write a Dota 2 match as one HTML page that works offline.

    Example: demogram report match.dem --out match.html
    """
    from runtime._query.session import session_of

    if out is None and sys.stdout.isatty():
        raise typer.BadParameter("the page is for a browser: give --out match.html")
    if out is not None and out.is_dir():
        raise typer.BadParameter(f"--out {out} is a folder, and the page is one file")
    with opened(file, out=out, **vars(decoding)) as replay:
        match = session_of(replay).parse()
        with destination(out) as page:
            page.write(match.to_html().encode())
        if out is not None:
            say(f"wrote {out}")
        # Parsing has warned of a partial match already.
        if match.parse_error:
            raise typer.Exit(Exit.PARTIAL)
