"""Who did what to whom in a stretch of a match."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

import polars as pl

from runtime._games.dota.analysis import needs
from runtime._games.dota.analysis.results.timeline import (
    AbilityCast,
    CastHit,
    DamageBurst,
    DamageTaken,
    FightTimeline,
    KillRewards,
    ModifierWindow,
    TimelineBuyback,
    TimelineCast,
    TimelineDeath,
)
from runtime._games.dota.analysis.view import MatchView, is_one_of, reasons
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._model.rows import Rows, records_of

_CASTS, _MODIFIERS = ("ABILITY", "ITEM"), ("MODIFIER_ADD", "MODIFIER_REMOVE")


def modifier_matches_ability(modifier: str, ability: str) -> bool:
    """Tell by their names whether a modifier is one that an ability or an item applies."""
    stem = ability.removeprefix("item_")
    return bool(stem) and (
        modifier == ability or (modifier.startswith("modifier_") and stem in modifier)
    )


def damage_type_names(rules: SimpleNamespace) -> dict[int | None, str]:
    return defaultdict(str, {number: name for name, number in vars(rules.damage_types).items()})


def ability_hits(
    log: Iterable[CombatLogEntry], window_ticks: int, types: dict[int | None, str]
) -> list[AbilityCast]:
    if isinstance(log, Rows):
        hits = log.frame.filter(pl.col("inflictor_name") != "", log_type="DAMAGE")
        log = records_of(CombatLogEntry, hits)
    casts: list[AbilityCast] = []
    latest: dict[tuple[str, str], AbilityCast] = {}
    for entry in log:
        if entry.log_type != "DAMAGE" or not entry.inflictor_name:
            continue
        cast = latest.get(key := (entry.attacker_name, entry.inflictor_name))
        if cast is None or entry.tick - cast.tick > window_ticks:
            cast = latest[key] = AbilityCast(
                entry.tick, *key, [], 0, types[entry.damage_type], 0.0, []
            )
            casts.append(cast)
        cast.targets.append(entry.target_name)
        cast.total_damage += entry.value or 0
        cast.stun_duration = max(cast.stun_duration, entry.stun_duration or 0.0)
        cast.entries.append(entry)
    return casts


class Timeline:
    """Builds one `FightTimeline` from the log's entries that concern real heroes."""

    def __init__(self, view: MatchView, start: int, end: int, rules: SimpleNamespace) -> None:
        if end < start:
            raise ValueError(f"end_tick {end} is before start_tick {start}")
        self.view, self.start, self.end, self.rules = view, start, end, rules
        self.heroes = {p.hero_name: p.player_id for p in view.match.players if p.hero_name}
        self.types = damage_type_names(view.rules)
        by_hero, on_hero = (
            is_one_of(f"{who}_name", *self.heroes) & ~pl.col(f"{who}_is_illusion").fill_null(False)
            for who in ("attacker", "target")
        )
        first = view.clock.ticks_after(start, -rules.recap_ticks)
        rows = view.log.filter(pl.col("tick").is_between(first, end)).filter(
            (is_one_of("log_type", *_CASTS) & by_hero)
            | (is_one_of("log_type", "DEATH", "GOLD", "XP", *_MODIFIERS) & on_hero)
            | (view.is_felt_damage & on_hero)
        )
        self.entries = list(records_of(CombatLogEntry, rows))
        """They begin before the timeline does, for the damage that led to its first deaths."""

    def build(self) -> FightTimeline:
        view, deaths = self.view, self._deaths()
        buybacks = [
            TimelineBuyback(one.tick, player.hero_name or "", one.cost, one.cost_exact)
            for player in view.match.players
            for one in player.buybacks
            if self.start <= one.tick <= self.end
        ]
        return FightTimeline(
            start_tick=self.start,
            end_tick=self.end,
            player_ids=self.heroes,
            casts=self._casts(),
            damage=self._bursts(),
            modifiers=self._modifiers(),
            deaths=deaths,
            rewards=self._rewards(deaths),
            buybacks=sorted(buybacks, key=lambda buyback: buyback.tick),
            evidence_gaps=view.missing(self.start, self.end)
            + reasons(
                left_out=view.left_out(needs.TIMELINE),
                no_combat_log=not view.has_log,
                shared_hero=view.has_shared_hero,
            ),
        )

    def _of(self, *log_types: str) -> list[CombatLogEntry]:
        return [e for e in self.entries if e.log_type in log_types and e.tick >= self.start]

    def _hero_behind(self, entry: CombatLogEntry) -> str | None:
        """Name the hero that is credited. A modifier's source is unreliable, and is passed over."""
        names = [entry.attacker_name]
        if entry.log_type not in _MODIFIERS:
            names.insert(0, entry.damage_source_name)
        return next((name for name in names if name in self.heroes), None)

    def _ticks_between(self, first: int, last: int) -> int:
        return self.view.play_tick(last) - self.view.play_tick(first)

    def _casts(self) -> list[TimelineCast]:
        casts = []
        by_caster: dict[str | None, list[TimelineCast]] = defaultdict(list)
        for entry in self._of(*_CASTS):
            cast = TimelineCast(
                tick=entry.tick,
                caster=entry.attacker_name,
                ability=entry.inflictor_name,
                is_item=entry.log_type == "ITEM",
                level=entry.ability_level,
                target=entry.target_name or None,
                target_is_hero=entry.target_name in self.heroes and not entry.target_is_illusion,
                hits=[],
                self_effect=None,
            )
            casts.append(cast)
            by_caster[cast.caster].append(cast)
        # A spell's effects may be logged before its cast, so they take a second pass.
        for entry in self._of("DAMAGE", "MODIFIER_ADD"):
            if entry.inflictor_name and (
                cause := self._cause(entry, by_caster[self._hero_behind(entry)])
            ):
                hit = _hit_on(cause, entry.target_name)
                hit.stun_s = max(hit.stun_s, entry.stun_duration or 0.0)
                if entry.log_type == "DAMAGE":
                    hit.damage += entry.value or 0
                    hit.damage_type = hit.damage_type or self.types[entry.damage_type]
                elif entry.inflictor_name not in hit.modifiers:
                    hit.modifiers.append(entry.inflictor_name)
        return casts

    def _cause(self, entry: CombatLogEntry, casts: Sequence[TimelineCast]) -> TimelineCast | None:
        for cast in reversed(casts):
            if cast.tick > entry.tick:
                continue
            if self._ticks_between(cast.tick, entry.tick) > self.rules.hit_window_ticks:
                break
            if modifier_matches_ability(entry.inflictor_name, cast.ability):
                return cast
        return None

    def _bursts(self) -> list[DamageBurst]:
        bursts = []
        latest: dict[object, DamageBurst] = {}
        for entry in self._of("DAMAGE"):
            by, (source, kind) = self._attacker(entry), self._source(entry)
            burst = latest.get(key := (by, entry.target_name, source, kind))
            if (
                burst is None
                or self._ticks_between(burst.start_tick, entry.tick) >= self.rules.burst_ticks
            ):
                burst = latest[key] = DamageBurst(
                    entry.tick, entry.tick, *by, entry.target_name, source, kind, 0, 0
                )
                bursts.append(burst)
            burst.end_tick = entry.tick
            burst.damage += entry.value or 0
            burst.hits += 1
        return bursts

    def _attacker(self, entry: CombatLogEntry) -> tuple[str, bool, str | None]:
        return entry.attacker_name, bool(entry.attacker_is_illusion), self._hero_behind(entry)

    def _source(self, entry: CombatLogEntry) -> tuple[str, str]:
        return entry.inflictor_name, self.types[entry.damage_type]

    def _modifiers(self) -> list[ModifierWindow]:
        windows = []
        unended: dict[tuple[str, str], deque[ModifierWindow]] = defaultdict(deque)
        for entry in self._of(*_MODIFIERS):
            waiting, is_added = (
                unended[entry.target_name, entry.inflictor_name],
                entry.log_type == "MODIFIER_ADD",
            )
            if waiting and not is_added:
                waiting.popleft().end_tick = entry.tick
                continue
            window = ModifierWindow(
                target=entry.target_name,
                modifier=entry.inflictor_name,
                source=entry.attacker_name,
                source_hero=self._hero_behind(entry),
                start_tick=entry.tick if is_added else None,
                end_tick=None if is_added else entry.tick,
                duration_s=entry.modifier_duration_s,
                stun_s=entry.stun_duration or 0.0,
                aura=entry.aura_modifier,
            )
            windows.append(window)
            if is_added:
                waiting.append(window)
        return sorted(windows, key=lambda window: window.start_tick or 0)

    def _deaths(self) -> list[TimelineDeath]:
        """List the players' own deaths and the log's reincarnations, so no clone's death."""
        logged: dict[tuple[int, str], CombatLogEntry] = {}
        for entry in self._of("DEATH"):
            key = entry.tick, entry.target_name
            if key not in logged or logged[key].attacker_name == entry.target_name:
                logged[key] = entry
        deaths = [
            TimelineDeath(*key, e.attacker_name, self._hero_behind(e), True, 0, self._recap(*key))
            for key, e in logged.items()
            if e.will_reincarnate
        ]
        for player in self.view.match.players:
            for death in self.view.deaths(player):
                if self.start <= death.tick <= self.end:
                    key = death.tick, player.hero_name or ""
                    killer, hero = (
                        death.killer,
                        death.killer if death.killer in self.heroes else None,
                    )
                    if key in logged:
                        killer, hero = logged[key].attacker_name, self._hero_behind(logged[key])
                    deaths.append(
                        TimelineDeath(*key, killer, hero, False, death.gold_lost, self._recap(*key))
                    )
        return sorted(deaths, key=lambda death: death.tick)

    def _recap(self, tick: int, victim: str) -> list[DamageTaken]:
        since = self.view.clock.ticks_after(tick, -self.rules.recap_ticks)
        sums = Counter[tuple[str, bool, str | None, str, str]]()
        for entry in self.entries:
            if (
                entry.log_type == "DAMAGE"
                and entry.target_name == victim
                and since <= entry.tick <= tick
            ):
                sums[*self._attacker(entry), *self._source(entry)] += entry.value or 0
        return [DamageTaken(*key, damage) for key, damage in sums.most_common()]

    def _rewards(self, deaths: list[TimelineDeath]) -> list[KillRewards]:
        rewards: dict[int, KillRewards] = {}
        for death in deaths:
            rewards.setdefault(death.tick, KillRewards(death.tick, [], {}, {})).victims.append(
                death.victim
            )
        wanted = {"GOLD": self.view.rules.match_ids.hero_kill_gold, "XP": self.rules.hero_kill_xp}
        for entry in self._of(*wanted):
            is_gold = entry.log_type == "GOLD"
            reason = entry.gold_reason if is_gold else entry.xp_reason
            if entry.tick in rewards and reason == wanted[entry.log_type]:
                sums = rewards[entry.tick].gold if is_gold else rewards[entry.tick].xp
                sums[entry.target_name] = sums.get(entry.target_name, 0) + (entry.value or 0)
        return [*rewards.values()]


def _hit_on(cast: TimelineCast, hero: str) -> CastHit:
    """Find the record of what a cast did to a hero, or start one."""
    if hero == cast.caster:
        cast.self_effect = cast.self_effect or CastHit(hero, 0, "", 0.0, [])
        return cast.self_effect
    if not any(hit.hero == hero for hit in cast.hits):
        cast.hits.append(CastHit(hero, 0, "", 0.0, []))
    return next(hit for hit in cast.hits if hit.hero == hero)
