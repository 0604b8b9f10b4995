"""Deaths of real heroes, as each player took part in them."""

from dataclasses import dataclass, field

from runtime._support.public import public


@public("runtime.records")
@dataclass(slots=True)
class HeroKill:
    """A kill that the game credited to a player, whoever dealt the last hit.

    Denies, suicides and reincarnations are not kills.
    """

    tick: int
    """When the victim died. For a kill in a gap, the tick at which the replay goes on."""
    time: int | None
    """The same in game seconds. None for a kill in a gap."""
    victim: str | None
    """The name of the hero who died. None if the replay does not say which it was."""
    smoke: bool | None
    """The killer was smoked, or had been in the last 30 seconds. None without a combat log."""
    tracked_by: str | None
    """The hero whose Track was on the victim."""
    victim_player_id: int | None = None
    """The slot of the player who died."""


@public("runtime.records")
@dataclass(slots=True)
class HeroAssist:
    """A kill that a player helped with."""

    tick: int
    """When the victim died. For an assist in a gap, the tick at which the replay goes on."""
    time: int | None
    """The same in game seconds. None for an assist in a gap."""
    victim: str | None
    """The name of the hero who died. None if the replay does not say which it was."""
    victim_player_id: int | None = None
    """The slot of the player who died."""


@public("runtime.records")
@dataclass(slots=True)
class HeroDeath:
    """A death of a player's hero. A reincarnation is none, and nor is the death of a copy."""

    tick: int
    """When the hero died. For a death in a gap, the tick at which the replay goes on."""
    time: int | None
    """The same in game seconds. None for a death in a gap."""
    killer: str | None
    """The name of the owner of the unit that dealt the last hit. Only the log tells it."""
    gold_lost: int | None
    """The gold that the log takes from the player on that tick. None if it lacks the death."""
    gold_fed: int | None
    """Hero-kill gold that the other side got on that tick, shared equally among its victims."""
    time_dead: int | None
    """Whole seconds until the hero lived again, or play ended."""
    killer_player_id: int | None = None
    """The slot of the player who was credited with the kill. None if no one is known to be."""
    respawned: bool | None = None
    """Whether the hero lived again before play or the replay ended."""
    is_logged: bool = True
    """False if the combat log lacks this death, so that it is known from other witnesses."""


@public("runtime.records")
@dataclass(slots=True)
class OpenDotaFigures:
    """A player's figures by OpenDota's rules, where those differ from ours.

    OpenDota reads the log alone. `to_opendota()` gives these under the same names.
    """

    hero_damage_t: list[int] = field(default_factory=list)
    """Like `total_hero_damage_t_min`, with absorbed damage and damage to a Spirit Bear."""
    kills_log: list[HeroKill] = field(default_factory=list)
    """Last hits on heroes, with denies and with copies that the log does not mark as illusions."""
    killed: dict[str, int] = field(default_factory=dict)
    """Like the player's `killed`, with those copies counted as the hero."""
    killed_by: dict[str, int] = field(default_factory=dict)
    """Like the player's `killed_by`, with the deaths of those copies."""
