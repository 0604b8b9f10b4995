"""Turning a fault in decoding into an error that says where it is and what may have caused it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from grammar.errors import GrammarError, Malformed, OutOfBits
from runtime._core.state.problems import Problem, ProblemError
from runtime._errors import ReplayDataError, ReplayError, TruncatedReplayError, data_error

if TYPE_CHECKING:
    from runtime._core.engine.engine import Engine

_PLACE = ("offset", "tick", "entity", "class_name", "field")
_FIELDS_SHOWN = 8
_GUESSES_SHOWN = 3
# What a wrong codec leads to, between two entities.
_BETWEEN_ENTITIES = (Problem.UNREADABLE, Problem.INDEX_TOO_LARGE, Problem.BITS_LEFT_OVER)


class Place(NamedTuple):
    """Where in a message an engine is."""

    entity: int | None = None
    class_name: str | None = None
    field: str | None = None


class Position(NamedTuple):
    """Where in a replay a packet is."""

    tick: int
    net_tick: int
    offset: int


class LostPackets(Malformed):
    """Whole records are missing after the packet at `last`."""

    is_damage = True

    def __init__(self, last: Position) -> None:
        super().__init__("packets are missing from the replay")
        self.last = last


def wrong_length(
    engine: Engine, place: Place, fields: list[str], took: int, stated: int
) -> ReplayDataError:
    """Describe a field block that is not as long as `serialized_entities` says."""
    shown = fields if len(fields) <= _FIELDS_SHOWN else [*fields[:_FIELDS_SHOWN], "..."]
    said = "no length" if stated < 0 else str(stated)
    return ReplayDataError(
        f"an entity's fields [{', '.join(shown)}] take {took} bits, and the replay states {said}",
        offset=engine.offset,
        tick=engine.tick,
        entity=place.entity,
        class_name=place.class_name,
        field=fields[0] if len(fields) == 1 else None,
    )


def locate(
    fault: GrammarError | ReplayError, engine: Engine, place: Place, *, is_at_packet: bool
) -> ReplayError:
    """Return the error for users. `is_at_packet` says that the latest record is a packet."""
    if isinstance(fault, OutOfBits):
        fault = Problem.UNREADABLE.error()
    error = data_error(fault) if isinstance(fault, GrammarError) else fault
    error.tick = engine.tick if error.tick is None else error.tick
    if isinstance(fault, LostPackets):
        error.offset, error.last_good_tick = engine.offset, fault.last.tick
        error.advice = "Download it again, or allow a partial result."
        return error
    if error.offset is None:
        error.offset, error.field = engine.offset, error.field or place.field
        error.entity, error.class_name = place.entity, place.class_name
    in_packet = is_at_packet and error.offset == engine.offset
    is_between = isinstance(fault, ProblemError) and fault.problem in _BETWEEN_ENTITIES
    in_entities = in_packet and (error.entity is not None or is_between)
    if engine.wrong_length and not isinstance(error, TruncatedReplayError):
        error = _after_wrong_length(error, engine.wrong_length)
    error.last_good_tick = engine.tick_before if in_packet else engine.tick
    if in_entities and (guesses := engine.guesses):
        error.advice = _guess_advice(guesses, error)
    return error


def _after_wrong_length(error: ReplayError, first: ReplayError) -> ReplayError:
    """A wrong length in the same packet is the better place to look."""
    if first.offset != error.offset:
        error.cause = f"{error.cause}; before that, {first}"
        return error
    place = {name: getattr(first, name) for name in _PLACE}
    return type(error)(f"{first.cause}; after that, {error.cause}", **place)


def _guess_advice(guesses: Mapping[str, Sequence[str]], error: ReplayError) -> str:
    """Name the guessed types, first those with a field that the error mentions."""
    text = error._without_advice()

    def is_unnamed(field: str) -> bool:
        return field.rpartition(".")[2] not in text

    fields = {name: min(guessed, key=is_unnamed) for name, guessed in guesses.items()}
    names = sorted(fields, key=lambda name: is_unnamed(fields[name]))
    shown = ", ".join(f"{name} (in {fields[name]})" for name in names[:_GUESSES_SHOWN])
    if len(names) > _GUESSES_SHOWN:
        shown += f" and {len(names) - _GUESSES_SHOWN} more"
    return (
        f"The cause may be a guess, since no spec says how to read {shown}: "
        "run `demogram doctor` on the file."
    )
