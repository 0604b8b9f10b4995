"""Whatever can strike or be struck."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from runtime._encoder.builder.entities import ScriptedEntity
from runtime._games.dota.example.game import DYING, Place
from runtime._games.dota.example.stage import Scene, Stage


@dataclass(eq=False)
class Unit:
    """A hero, creep, building or summon. It has an entity only once it is embodied."""

    name: str
    """In the combat log."""
    team: int
    health: int = 550
    owner: "Unit | None" = None
    """The hero behind a summon, a ward, a clone or an illusion."""
    is_hero: bool = False
    is_illusion: bool = False
    is_building: bool = False
    place: Place = (0, 0)
    body: ScriptedEntity | None = None
    slot: int | None = None
    """Of a player's own hero."""

    @property
    def source(self) -> "Unit":
        return self.owner or self

    @property
    def victim(self) -> int | None:
        """The slot of the player whose real hero this is. Meepo's clones are real."""
        return self.source.slot if self.is_hero and not self.is_illusion else None

    @property
    def entity(self) -> ScriptedEntity:
        assert self.body is not None, f"{self.name} is only in the log"
        return self.body

    def set_health(self, health: int) -> None:
        self.health = health
        if self.body is not None:
            self.body["m_iHealth"] = health


def embody(
    stage: Stage,
    unit: Unit,
    class_name: str,
    place: Sequence[int],
    values: Mapping[str, Any] | None = None,
    *,
    name: str | None = None,
    index: int | None = None,
) -> Unit:
    """Give a unit its entity. `name` is for one whose entity is not named as in the log."""
    common = {
        "m_iTeamNum": unit.team,
        "m_iHealth": unit.health,
        "m_iMaxHealth": unit.health,
        "m_iDayTimeVisionRange": 1800,
        "m_iNightTimeVisionRange": 800,
    }
    unit.place = place[0], place[1]
    unit.body = stage.create(
        class_name, {**common, **(values or {})}, name=name or unit.name, place=place, index=index
    )
    return unit


def fall(stage: Stage, unit: Unit) -> None:
    """Let a unit's entity die. It lies there for a while, and then its index is free."""

    def decay() -> Scene:
        yield 3
        stage.remove(unit.entity)

    unit.entity["m_lifeState"] = DYING
    stage.start(decay())
