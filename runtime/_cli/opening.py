"""A command's hold on a replay, and the exit status that follows from it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from runtime._cli.output import say
from runtime._query.engines import EngineName

if TYPE_CHECKING:
    from runtime._query.replay import Replay


class Exit(IntEnum):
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
) -> Iterator[Replay]:
    """Commands print what there is. If that was not all, this says why and exits."""
    from runtime._query.replay import Replay

    if out is not None and out.exists() and Path(file).exists() and out.samefile(file):
        raise typer.BadParameter("--out is the replay itself, which would be lost")
    with Replay(file, specs=specs or (), engine=engine, partial=True, follow=follow) as replay:
        yield replay
        if replay._error is not None:
            say(f"partial result: {replay._error}")
            raise typer.Exit(Exit.PARTIAL)
