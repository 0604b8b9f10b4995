"""Every error about a file is a `ReplayError`."""

from typing import Any

from runtime._support.public import public


@public("runtime.decode")
class ReplayError(Exception):
    """The base of every error about a replay, with its cause and its place.

    `offset` is that of the record in the unpacked file. What is not known is None.
    """

    _is_damage = False
    """Whether the file is known to be damaged, so that a new format cannot be the cause."""
    _spoils_all = False
    """Whether it casts doubt on all that came before too, as an archive's last checksum does."""
    _limit_row: str | None = None
    """The row of `[limits]` that was passed, if raising it would help."""

    def __init__(
        self,
        cause: str,
        *,
        offset: int | None = None,
        tick: int | None = None,
        entity: int | None = None,
        class_name: str | None = None,
        field: str | None = None,
        advice: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.offset, self.tick = offset, tick
        self.entity, self.class_name, self.field = entity, class_name, field
        self.last_good_tick: int | None = None
        """Of the last packet that was applied whole, or -1 if none was."""
        self.advice = advice
        """A sentence on what to do."""

    def __str__(self) -> str:
        return self._without_advice() + (f". {self.advice}" if self.advice else "")

    def _without_advice(self) -> str:
        place: dict[str, Any] = {
            "byte": self.offset,
            "tick": None if self.tick == self.last_good_tick else self.tick,
            "entity": self.entity,
            "class": self.class_name,
            "field": self.field,
            "last good tick": self.last_good_tick,
        }
        known = ", ".join(f"{name} {value}" for name, value in place.items() if value is not None)
        return f"{self.cause} ({known})" if known else self.cause


@public("runtime.decode")
class NotAReplayError(ReplayError):
    """The input cannot be read, or is not a Source 2 replay."""

    def _without_advice(self) -> str:
        return self.cause


@public("runtime.decode")
class TruncatedReplayError(ReplayError):
    """The replay ends before its stop record."""


@public("runtime.decode")
class ReplayDataError(ReplayError):
    """The replay does not decode: it is damaged, or its format is not what the specs say."""


@public("runtime.decode")
class LimitError(ReplayDataError):
    """The replay asks for more than one of the limits allows."""


@public("runtime.decode")
class ReplayTimeoutError(ReplayError):
    """The time allowed by `timeout` has passed. It is raised even where results may be partial."""


@public("runtime.decode")
class SpecError(ReplayError):
    """A spec file cannot be used."""


@public("runtime.decode")
class UnknownNameError(ReplayError, LookupError):
    """A class, field, event or message that was asked for is not in this replay."""


@public("runtime.decode")
class UnknownTableError(ReplayDataError, KeyError):
    """An update is for a string table that does not exist."""


@public("runtime.decode")
class ReplayWarning(UserWarning):
    """Decoding went on, but the result may not be all that it seems."""


def data_error(cause: Exception, **place: Any) -> ReplayDataError:
    """A grammar's error, as users meet it."""
    from grammar.errors import OverLimit  # late, since `--help` has no need of construct

    error = (LimitError if isinstance(cause, OverLimit) else ReplayDataError)(str(cause), **place)
    error.__context__ = cause  # also where the error is kept, and raised later
    error._is_damage = getattr(cause, "is_damage", False)
    error._spoils_all = getattr(cause, "spoils_all", False)
    error._limit_row = getattr(cause, "limit_row", None)
    return error
