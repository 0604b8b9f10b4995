"""Who did what to whom in a stretch of a match. A damage type is `physical`, `magical` or `pure`,
and otherwise empty."""

from dataclasses import dataclass

from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._support.public import public


@public("runtime.analysis")
@dataclass(slots=True)
class CastHit:
    """What one cast did to one hero."""

    hero: str
    """The hero."""
    damage: int
    """The damage that it took."""
    damage_type: str
    """That damage's type."""
    stun_s: float
    """The longest stun, in seconds."""
    modifiers: list[str]
    """The modifiers that it got."""


@public("runtime.analysis")
@dataclass(slots=True)
class TimelineCast:
    """A hero's use of an ability or an item."""

    tick: int
    """When it happened."""
    caster: str
    """The hero."""
    ability: str
    """The ability or the item."""
    is_item: bool
    """Whether it is an item."""
    level: int | None
    """The ability's level."""
    target: str | None
    """The unit that it was aimed at."""
    target_is_hero: bool
    """Whether that is a real hero."""
    hits: list[CastHit]
    """What it did to other heroes."""
    self_effect: CastHit | None
    """What it did to the caster."""

    @property
    def damage(self) -> int:
        """The damage that it dealt to other heroes."""
        return sum(hit.damage for hit in self.hits)


@public("runtime.analysis")
@dataclass(slots=True)
class DamageBurst:
    """Like hits on a hero, in quick succession."""

    start_tick: int
    """When the first landed."""
    end_tick: int
    """When the last landed."""
    attacker: str
    """The unit that dealt them."""
    attacker_is_illusion: bool
    """Whether it is an illusion."""
    attacker_hero: str | None
    """The hero behind that unit."""
    target: str
    """The hero that took them."""
    source: str
    """The ability or the item. Empty for attacks."""
    damage_type: str
    """Their type."""
    damage: int
    """Their sum."""
    hits: int
    """Their number."""


@public("runtime.analysis")
@dataclass(slots=True)
class ModifierWindow:
    """A modifier's time on a hero."""

    target: str
    """The hero."""
    modifier: str
    """The modifier."""
    source: str
    """The unit that applied it."""
    source_hero: str | None
    """That unit, if it is a player's hero."""
    start_tick: int | None
    """When it was added. None if that was before the timeline."""
    end_tick: int | None
    """When it was removed. None if that was after the timeline."""
    duration_s: float | None
    """The seconds that it could have lasted."""
    stun_s: float
    """The seconds for which it stuns."""
    aura: bool | None
    """Whether an aura applied it."""


@public("runtime.analysis")
@dataclass(slots=True)
class DamageTaken:
    """The damage that a hero took from one source shortly before dying."""

    attacker: str
    """The unit that dealt it."""
    attacker_is_illusion: bool
    """Whether it is an illusion."""
    attacker_hero: str | None
    """The hero behind that unit."""
    source: str
    """The ability or the item. Empty for attacks."""
    damage_type: str
    """Its type."""
    damage: int
    """Its sum."""


@public("runtime.analysis")
@dataclass(slots=True)
class TimelineDeath:
    """A hero's death."""

    tick: int
    """When it happened."""
    victim: str
    """The hero."""
    killer: str | None
    """The unit that dealt the last hit."""
    killer_hero: str | None
    """The hero behind that unit."""
    reincarnated: bool
    """Whether the Aegis or Reincarnation undid it."""
    gold_lost: int | None
    """The gold that it cost."""
    recent_damage: list[DamageTaken]
    """The damage of the last ten seconds of play, the largest first."""


@public("runtime.analysis")
@dataclass(slots=True)
class KillRewards:
    """The gold and XP for the heroes that died on one tick."""

    tick: int
    """When they died."""
    victims: list[str]
    """The heroes."""
    gold: dict[str, int]
    """The gold, by the hero that got it."""
    xp: dict[str, int]
    """The XP, by the hero that got it."""


@public("runtime.analysis")
@dataclass(slots=True)
class TimelineBuyback:
    """A hero's buyback."""

    tick: int
    """When it happened."""
    hero: str
    """The hero."""
    cost: int | None
    """The gold that it cost."""
    cost_exact: bool
    """False if the cost is estimated from net worth."""


@public("runtime.analysis")
@dataclass(slots=True)
class FightTimeline:
    """What real heroes did and suffered between two ticks. Each list is in order of time."""

    start_tick: int
    """The first tick."""
    end_tick: int
    """The last tick."""
    player_ids: dict[str, int]
    """Each hero's player."""
    casts: list[TimelineCast]
    """The uses of abilities and items."""
    damage: list[DamageBurst]
    """The damage that heroes took."""
    modifiers: list[ModifierWindow]
    """The modifiers that were added to heroes or removed from them."""
    deaths: list[TimelineDeath]
    """The deaths."""
    rewards: list[KillRewards]
    """The gold and XP for those deaths."""
    buybacks: list[TimelineBuyback]
    """The buybacks."""
    evidence_gaps: list[str]
    """What the replay lacked."""

    @property
    def disables(self) -> list[ModifierWindow]:
        """The modifiers that stun."""
        return [window for window in self.modifiers if window.stun_s > 0]

    def rewards_at(self, tick: int) -> KillRewards | None:
        """Find the rewards for the deaths on a tick."""
        return next((rewards for rewards in self.rewards if rewards.tick == tick), None)


@public("runtime.analysis")
@dataclass(slots=True)
class AbilityCast:
    """The hits of one ability that landed together."""

    tick: int
    """When the first landed."""
    caster: str
    """The unit that dealt them."""
    ability: str
    """The ability or the item."""
    targets: list[str]
    """The unit that each hit."""
    total_damage: int
    """Their sum."""
    damage_type: str
    """The first one's type."""
    stun_duration: float
    """The longest stun among them, in seconds."""
    entries: list[CombatLogEntry]
    """The log's entries."""
