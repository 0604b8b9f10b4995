"""The errors and the warning of a download."""

from typing import Literal

from runtime._errors import ReplayError, ReplayWarning
from runtime._support.public import public

Reason = Literal[
    "unknown_match",
    "no_salt",
    "expired",
    "rate_limit",
    "bad_key",
    "unavailable",
    "bad_reply",
    "no_matches",
]


class CutAtItsHost(ReplayWarning):
    """The download is complete, but the host's own copy of the replay is cut short."""


@public("runtime.decode")
class FetchError(ReplayError):
    """A replay could not be downloaded. `reason` says why, for programs."""

    def __init__(self, cause: str, reason: Reason = "bad_reply") -> None:
        super().__init__(cause)
        self.reason: Reason = reason
        """The kind of failure, such as "expired" or "rate_limit"."""
