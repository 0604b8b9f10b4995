"""The clock, the scenes that wait on it, and the replay that they write."""

import heapq
import itertools
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from random import Random
from typing import Any

from runtime._encoder.builder.entities import ScriptedEntity
from runtime._games.dota.example.game import DIRE, RADIANT, TICKS_A_SECOND, Place, State
from runtime._games.dota.example.schema import Classes
from runtime._games.dota.example.truth import Fact, Truth

Scene = Generator[float, None, None]
"""Acts, and yields the seconds of play to wait before it acts again."""

_WORLD_OFFSET = 16384
_MAP_EDGE = 8500
_CELL_PAIR = 256
_FIRST_FREE_INDEX = 65
"""The world and the players' controllers have the indexes below."""
GROUND = 128


class Stage:
    """The game's clock and shared entities. It runs the scenes, and writes what they do."""

    def __init__(self, classes: Classes, random: Random, truth: Truth, order_targets: bool) -> None:
        self.classes, self.builder, self.random, self.truth = (
            classes,
            classes.builder,
            random,
            truth,
        )
        self.order_targets = order_targets
        """Whether orders name their targets, abilities and places."""
        self.now = self.builder.server_tick
        """Ticks of play: the server's ticks without the paused ones."""
        self.horn = 0
        self.lookouts: dict[int, list[Place]] = {RADIANT: [], DIRE: []}
        """Where each team has an observer ward."""
        self.watchers: list[Callable[[str, Fact], None]] = []
        """Each is told of every fact as it is recorded."""
        self._claimed_tick = -1
        self._paused_ticks = 0
        self._waiting: list[tuple[int, int, Scene]] = []
        self._turns = itertools.count()
        self._seen_by: dict[int, frozenset[int]] = {}
        self.builder.create("CWorld", index=0)
        self.rules = self.create("CDOTAGamerulesProxy")
        self.resource = self.create("CDOTA_PlayerResource")
        self.sides = {
            RADIANT: self.create("CDOTA_DataRadiant", {"m_iTeamNum": RADIANT}),
            DIRE: self.create("CDOTA_DataDire", {"m_iTeamNum": DIRE}),
        }
        self._go_to(self.builder.tick)

    @property
    def tick(self) -> int:
        return self.builder.tick

    @property
    def clock(self) -> float:
        return self.now / TICKS_A_SECOND

    @property
    def time(self) -> float:
        return (self.now - self.horn) / TICKS_A_SECOND

    def until(self, time: float) -> float:
        """Give the wait that ends at this time of the match, or 0 if that is past."""
        return max(0.0, time - self.time)

    def start(self, *scenes: Scene) -> None:
        for scene in scenes:
            heapq.heappush(self._waiting, (self.now, next(self._turns), scene))

    def stop_scenes(self) -> None:
        self._waiting.clear()

    def run(self) -> None:
        while self._waiting:
            due, _, scene = heapq.heappop(self._waiting)
            if due > self.now:
                waited, self.now = due - self.now, due
                self._go_to(self.tick + waited)
            if (wait := next(scene, None)) is not None:
                due = self.now + round(wait * TICKS_A_SECOND)
                heapq.heappush(self._waiting, (due, next(self._turns), scene))

    def pause(self, seconds: int, player_id: int) -> None:
        """Pause the game. The replay's ticks go on, and nothing else does."""
        pause = self.record("pause", end_tick=self.tick + seconds * TICKS_A_SECOND)
        self.announce("PAUSED", player_id)
        self.set_rules(m_bGamePaused=True, m_nPauseStartTick=self.builder.server_tick)
        while self.tick < pause.end_tick:
            self._go_to(self.tick + TICKS_A_SECOND)
        self._paused_ticks += seconds * TICKS_A_SECOND
        self.set_rules(
            m_bGamePaused=False, m_nPauseStartTick=0, m_nTotalPausedTicks=self._paused_ticks
        )
        self.announce("UNPAUSED", player_id)

    def _go_to(self, tick: int) -> None:
        self.builder.at(tick)
        self.truth.clock[tick] = self.clock

    def claim_tick(self) -> bool:
        """Claim this tick for a neutral's death, unless one has: the log would mix up the
        killers."""
        is_free, self._claimed_tick = self._claimed_tick != self.tick, self.tick
        return is_free

    def record(self, kind: str, /, **details: Any) -> Fact:
        fact = Fact(tick=self.tick, time=self.time, **details)
        self.truth.facts[kind].append(fact)
        for watcher in self.watchers:
            watcher(kind, fact)
        return fact

    def set_rules(self, **values: Any) -> None:
        for name, value in values.items():
            self.rules[f"m_pGameRules.{name}"] = value

    def enter(self, state: State, **rules: Any) -> None:
        self.set_rules(m_nGameState=int(state), **rules)
        self.log("GAME_STATE", value=int(state))

    def log(self, kind: str, **fields: Any) -> None:
        """Write an entry of the combat log. A field that is None is left out."""
        sent = {name: value for name, value in fields.items() if value is not None}
        self.builder.combat_log(type=f"DOTA_COMBATLOG_{kind}", timestamp=self.clock, **sent)
        self.truth.log_entries += 1

    def announce(self, kind: str, first: int = -1, second: int = -1, value: int = 0) -> None:
        self.builder.message(
            "DOTA_UM_ChatEvent",
            type=f"CHAT_MESSAGE_{kind}",
            value=value,
            playerid_1=first,
            playerid_2=second,
        )

    def create(
        self,
        class_name: str,
        values: Mapping[str, Any] | None = None,
        *,
        name: str | None = None,
        place: Sequence[int] | None = None,
        index: int | None = None,
    ) -> ScriptedEntity:
        if name is not None:
            names = self.builder.table("EntityNames")
            row = names.get(name)
            field = f"m_pEntity.{self.classes.name('m_nameStringTableIndex')}"
            values = {**(values or {}), field: row.index if row else names.add(name)}
        if index is None:
            taken = self.builder.entities
            index = next(i for i in itertools.count(_FIRST_FREE_INDEX) if i not in taken)
        entity = self.builder.create(class_name, values, index=index)
        if place is not None:
            self.move(entity, (*place, GROUND))
        return entity

    def move(self, entity: ScriptedEntity, place: Sequence[int], old: Sequence[int] = ()) -> None:
        """Move an entity. Given the `old` place, it sends only what changes, as the game does."""
        for axis, now, before in zip("XYZ", place, (*old, None, None, None), strict=False):
            if now != before:
                pair, rest = divmod(now + _WORLD_OFFSET, _CELL_PAIR)
                if before is None or pair != (before + _WORLD_OFFSET) // _CELL_PAIR:
                    entity[f"CBodyComponent.m_cell{axis}"] = 2 * pair
                entity[f"CBodyComponent.m_vec{axis}"] = float(rest)

    def show(self, entity: ScriptedEntity, teams: Iterable[int], slot: int | None = None) -> None:
        """Say which teams see a unit. `slot` is for a player's hero."""
        seen_by = frozenset(teams)
        if seen_by != self._seen_by.get(entity.index):
            entity["m_iTaggedAsVisibleByTeam"] = sum(1 << team for team in seen_by) | 2
            self._set_sight(entity, seen_by, slot)

    def remove(self, entity: ScriptedEntity) -> None:
        if entity.index in self._seen_by:
            self._set_sight(entity, None, None)
            del self._seen_by[entity.index]
        entity.delete()

    def _set_sight(
        self, entity: ScriptedEntity, seen_by: frozenset[int] | None, slot: int | None
    ) -> None:
        index, before = entity.index, self._seen_by.get(entity.index, frozenset())
        self._seen_by[index] = seen_by or frozenset()
        if self.classes.has("m_bNPCVisibleState"):
            for team in sorted(before ^ self._seen_by[index]):
                self.sides[team][f"m_bNPCVisibleState.{index >> 6:04d}"] ^= 1 << (index & 63)
        identity = {"index": index, "serial": entity.serial, "class_name": entity.class_name}
        self.record("sighting", **identity, player=slot, seen_by=seen_by)

    def near(self, place: Sequence[int], reach: int) -> Place:
        x, y = (along + self.random.randint(-reach, reach) for along in place[:2])
        return max(-_MAP_EDGE, min(x, _MAP_EDGE)), max(-_MAP_EDGE, min(y, _MAP_EDGE))
