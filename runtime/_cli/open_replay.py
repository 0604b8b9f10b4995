"""Opens a replay for a command, and gives the exit status that follows from reading it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from runtime._cli.options import as_limits
from runtime._cli.output import say
from runtime._cli.progress import progress
from runtime._errors import SpecError
from runtime._query.engines import EngineName

if TYPE_CHECKING:
    from runtime._core.spec.layers import Layers
    from runtime._replay import Replay


class Exit(IntEnum):
    """The exit statuses other than 0."""

    UNREADABLE = 1
    USAGE = 2
    PARTIAL = 3
    DIFFERS_FROM_VALVE = 4


@contextmanager
def opened(
    file: str,
    specs: list[Path] | None,
    engine: EngineName = EngineName.FAST,
    *,
    follow: bool = False,
    out: Path | None = None,
    limits: list[str] | None = None,
    timeout: float | None = None,
    resume: bool = False,
) -> Iterator[Replay]:
    """Open a replay, with a progress bar. If it proves partial, say why at the end, and exit."""
    from runtime._query.session import session_of
    from runtime._replay import Replay

    if out is not None and out.exists() and Path(file).exists() and out.samefile(file):
        raise typer.BadParameter("--out is the replay itself, which would be lost")
    with Replay(
        file,
        specs=layers_of(specs, limits),
        engine=engine,
        partial=True,
        follow=follow,
        timeout=timeout,
        resume=resume,
    ) as replay:
        session = session_of(replay)
        source = session.reader.source
        with progress("reading", measure=lambda: (source.position, source.size)):
            yield replay
        if session.error_so_far is not None:
            say(f"partial result: {session.error_so_far}")
            raise typer.Exit(Exit.PARTIAL)


def layers_of(specs: list[Path] | None, limits: list[str] | None) -> Layers:
    """Load what `--spec` and `--limit` give. A bad limit is wrong usage, and a bad file is not."""
    from runtime._core.spec.layers import Layers

    layers = Layers.load(specs or ())
    try:
        return Layers.load(layers, as_limits(limits))
    except SpecError as error:
        raise typer.BadParameter(str(error)) from None
