"""Deaths of real heroes, as each player took part in them."""

from dataclasses import dataclass


@dataclass(slots=True)
class HeroKill:
    """A row of OpenDota's `kills_log`. Suicides and reincarnations are not kills."""

    tick: int
    time: int | None
    victim: str
    smoke: bool
    """The killer was smoked, or had been in the last 30 seconds."""
    tracked_by: str | None
    """The hero whose Track was on the victim."""


@dataclass(slots=True)
class HeroAssist:
    tick: int
    time: int | None
    victim: str


@dataclass(slots=True)
class HeroDeath:
    """Reincarnations are not deaths."""

    tick: int
    time: int | None
    killer: str | None
    """The owner of the unit that dealt the last hit."""
    gold_lost: int
    """Logged on that tick."""
    gold_fed: int
    """Hero-kill gold that the other side got on that tick, shared equally among its victims."""
    time_dead: int | None
    """Whole seconds until the hero lived again, or play ended."""
