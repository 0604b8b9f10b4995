"""Why a replay could not be had."""

from typing import Literal

from runtime._errors import ReplayError, ReplayWarning
from runtime._support.public import public

Reason = Literal[
    "unknown_match", "no_salt", "expired", "rate_limit", "bad_key", "unavailable", "bad_reply"
]


class CutAtItsHost(ReplayWarning):
    """All of the file came, and it is not the whole replay."""


@public("runtime.decode")
class FetchError(ReplayError):
    """A replay could not be downloaded. `reason` says why, for programs."""

    def __init__(self, cause: str, reason: Reason = "bad_reply") -> None:
        super().__init__(cause)
        self.reason = reason
