"""Calling the user's code until it asks to stop."""

from collections.abc import Iterable
from typing import Any

from runtime._query.callbacks.subscriptions import Callback


class StoppedError(Exception):
    """Leaves the parse after a callback has asked to stop. It never reaches the user."""


class Caller:
    """Makes calls. A loop that makes very many itself must look at `is_stopping` after each."""

    def __init__(self) -> None:
        self.is_stopping = False

    def call(self, callbacks: Iterable[Callback], *arguments: Any) -> None:
        for callback in callbacks:
            callback(*arguments)
            if self.is_stopping:
                raise StoppedError
