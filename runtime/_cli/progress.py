"""A progress bar on standard error, if that is a terminal and the work lasts."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

Measure = Callable[[], tuple[int, int | None]]
"""A function that gives how much is done, and the total if that is known."""

_QUIET_SECONDS = 0.4
_REDRAW_SECONDS = 0.1


class Bar:
    """A progress bar. A thread of its own draws it, so that `update` costs almost nothing."""

    def __init__(self, title: str, unit: str | None, measure: Measure | None) -> None:
        self._title, self._unit = title, unit
        self._figures: tuple[int, int | None] = 0, None
        self._measure = measure or (lambda: self._figures)
        self._is_over = Event()
        self._display: Progress | None = None

    def update(self, done: int, total: int | None) -> None:
        self._figures = done, total

    def _draw_until_over(self) -> None:
        if self._is_over.wait(_QUIET_SECONDS):
            return
        display = _display(self._unit)
        task = display.add_task(self._title, total=None)
        while True:
            done, total = self._measure()
            with _terminal:
                if self._is_over.is_set():
                    return
                display.update(task, completed=done, total=total)
                self._display = display
                display.start()
                display.refresh()
            self._is_over.wait(_REDRAW_SECONDS)

    def _erase(self) -> None:
        if self._display is not None:
            self._display.stop()
            self._display = None


_terminal = Lock()
_bars: list[Bar] = []


def _display(unit: str | None) -> Progress:
    from rich import progress as rich
    from rich.console import Console

    if unit is None:
        figures: list[rich.ProgressColumn] = [rich.TimeElapsedColumn()]
    elif unit == "bytes":
        figures = [rich.DownloadColumn(), rich.TransferSpeedColumn(), rich.TimeRemainingColumn()]
    else:
        figures = [rich.MofNCompleteColumn(), rich.TextColumn(unit), rich.TimeRemainingColumn()]
    return rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        *figures,
        console=(console := Console(stderr=True, force_terminal=True)),
        disable=not console.is_interactive,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )


@contextmanager
def progress(
    title: str, *, unit: str | None = "bytes", measure: Measure | None = None
) -> Iterator[Bar]:
    """Show a bar during the block. Call its `update`, or give a `measure` for it to poll. With no
    `unit`, it shows only the time that has passed."""
    bar = Bar(title, unit, measure)
    if _bars or not sys.stderr.isatty():
        yield bar
        return
    drawing = Thread(target=bar._draw_until_over, daemon=True)
    _bars.append(bar)
    try:
        drawing.start()
        yield bar
    finally:
        end_bar()
        drawing.join()


@contextmanager
def bar_erased() -> Iterator[None]:
    """Erase the bar while a message is printed. It comes back below the message."""
    with _terminal:
        for bar in _bars:
            bar._erase()
        yield


def end_bar() -> None:
    """Remove the bar for good, as before data is printed."""
    with bar_erased():
        while _bars:
            _bars.pop()._is_over.set()
