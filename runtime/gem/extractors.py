"""gem's extractors, which are attached to a `ReplayParser`.

They read the replay by themselves, when a result is first asked for, and share that one parse. Each
gives what had begun by the parser's tick.
"""

from bisect import bisect_right
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from runtime.gem._match_records import (
    AegisEvent,
    BannerPlant,
    BarracksKill,
    CampStack,
    CourierDeath,
    CourierSnapshot,
    DraftEvent,
    Fight,
    FightPlayer,
    NeutralCreep,
    OpenDotaTeamfight,
    OpenDotaTeamfightPlayer,
    ParsedMatch,
    RoshanKill,
    Rune,
    ShrineKill,
    TormentorKill,
    TowerKill,
    WardEvent,
)
from runtime.gem._matches import parsed
from runtime.gem._snapshots import (
    PlayerStateSnapshot,
    PlayerTimeSeries,
    Samples,
    regular_snapshots,
    series_of,
)
from runtime.gem._snapshots import minute_snapshots as _minute_snapshots
from runtime.gem._teamfights import detect_opendota_teamfights
from runtime.gem.analysis import find_player, position_at_tick, resolve_pick_team
from runtime.gem.parser import ReplayParser

__all__ = [
    "AegisEvent",
    "BannerPlant",
    "BarracksKill",
    "CampStack",
    "CourierDeath",
    "CourierExtractor",
    "CourierSnapshot",
    "DraftEvent",
    "DraftExtractor",
    "Fight",
    "FightPlayer",
    "NeutralCampExtractor",
    "NeutralCreep",
    "ObjectivesExtractor",
    "OpenDotaTeamfight",
    "OpenDotaTeamfightPlayer",
    "PlayerExtractor",
    "PlayerStateSnapshot",
    "PlayerTimeSeries",
    "RoshanKill",
    "Rune",
    "RuneExtractor",
    "ShrineKill",
    "TormentorKill",
    "TowerKill",
    "WardEvent",
    "WardsExtractor",
    "detect_opendota_teamfights",
    "resolve_pick_team",
]

_SNAPSHOT_TICKS, _COURIER_TICKS = 30, 150


class _Extractor:
    _parser: ReplayParser | None = None
    _rule = ""
    """A row of the spec's `[match_rules]`, if this one needs another value than the usual."""

    def attach(self, parser: ReplayParser) -> None:
        """Take the results from this parser's replay."""
        self._parser = parser

    @property
    def _tick(self) -> int:
        return self._parser._ours.tick if self._parser else -1

    @property
    def _match(self) -> ParsedMatch:
        if self._parser is None or self._tick < 0:
            return ParsedMatch(players=[])
        matches = self._parser._parsed
        if self._rule not in matches:
            with TemporaryDirectory() as folder:
                spec = Path(folder, "intervals.toml")
                spec.write_text(f"format = 1\n[match_rules]\n{self._rule}\n")
                specs = [spec] if self._rule else []
                matches[self._rule] = parsed(
                    self._parser._source, extractors=[Samples], specs=specs
                )
        return matches[self._rule]

    def _so_far(self, name: str, begins: str = "tick") -> list[Any]:
        tick = self._tick
        return [one for one in getattr(self._match, name) if getattr(one, begins) <= tick]


def _listed(name: str) -> Any:
    return property(lambda self: self._so_far(name), doc=f"The match's `{name}` so far.")


def _rule(name: str, ticks: int, usual: int) -> str:
    """Spell an interval as a spec's row. To gem, 0 means every change."""
    return "" if ticks == usual else f"{name} = {max(int(ticks), 1)}"


class ObjectivesExtractor(_Extractor):
    """Lists the buildings, Roshans, Tormentors and couriers that fell, and Aegises and banners."""

    tower_kills, barracks_kills = _listed("towers"), _listed("barracks")
    roshan_kills, aegis_events = _listed("roshans"), _listed("aegis_events")
    tormentor_kills, shrine_kills = _listed("tormentors"), _listed("shrines")
    courier_deaths, banner_plants = _listed("courier_deaths"), _listed("banner_plants")


class WardsExtractor(_Extractor):
    """Lists the wards."""

    ward_events = _listed("wards")

    def finalize(self) -> list[WardEvent]:
        """Give `ward_events`."""
        return self.ward_events


class CourierExtractor(_Extractor):
    """Takes a snapshot of each courier every so many ticks."""

    snapshots = _listed("courier_snapshots")

    def __init__(self, sample_interval: int = _COURIER_TICKS) -> None:
        self._rule = _rule("courier_snapshot_ticks", sample_interval, _COURIER_TICKS)


class DraftExtractor(_Extractor):
    """Lists the picks and bans."""

    draft_events = _listed("draft")

    def finalize(self) -> None:
        """Do nothing: `draft_events` are complete as they are."""


class RuneExtractor(_Extractor):
    """Follows each rune on the map."""

    def finalize(self) -> list[Rune]:
        """Give the runes."""
        return self._so_far("runes", "spawn_tick")


class NeutralCampExtractor(_Extractor):
    """Follows the neutral creeps and the stacking of their camps."""

    def finalize(self) -> tuple[list[NeutralCreep], list[CampStack]]:
        """Give the creeps and the stacks."""
        return self._so_far("neutral_creeps", "spawned_tick"), self._so_far("camp_stacks")


class PlayerExtractor(_Extractor):
    """Takes a snapshot of each player every so many ticks, and one at each minute."""

    def __init__(
        self, sample_interval: int = _SNAPSHOT_TICKS, minute_snapshots: bool = True
    ) -> None:
        self._rule = _rule("snapshot_ticks", sample_interval, _SNAPSHOT_TICKS)
        self._has_minutes = minute_snapshots
        self._shown: list[PlayerStateSnapshot] = []

    @property
    def snapshots(self) -> list[PlayerStateSnapshot]:
        """The snapshots so far, by tick and then by player."""
        if self._tick >= 0:
            due = bisect_right(self._all, self._tick, key=lambda one: one.tick)
            self._shown += self._all[len(self._shown) : due]
        return self._shown

    @cached_property
    def _all(self) -> list[PlayerStateSnapshot]:
        ours = self._match._source
        found = [one for p in ours.players for one in regular_snapshots(ours, p.player_id)]
        return sorted(found, key=lambda one: one.tick)

    @property
    def first_snapshot_tick(self) -> dict[int, int]:
        """The tick of each player's first snapshot."""
        return {one.player_id: one.tick for one in reversed(self.snapshots)}

    @property
    def scoreboard(self) -> dict[int, tuple[int, int, int]]:
        """Each player's kills, deaths and assists, once the game has ended."""
        match = self._match
        has_ended = match.post_game_tick is not None and match.post_game_tick <= self._tick
        return {p.player_id: (p.kills, p.deaths, p.assists) for p in match.players if has_ended}

    def hero_pos(self, npc_name: str) -> tuple[float, float] | None:
        """Give a hero's place at the snapshot nearest to now. None if it has had none yet."""
        player = find_player(self._match, npc_name)
        is_there = player and player.times and player.times[0] <= self._tick
        return position_at_tick(player, self._tick) if is_there else None

    def time_series(self, player_id: int) -> PlayerTimeSeries:
        """Give a player's snapshots so far as parallel lists."""
        return series_of(player_id, [one for one in self.snapshots if one.player_id == player_id])

    def minute_time_series(self, player_id: int) -> PlayerTimeSeries:
        """Give the same for each whole minute from the horn."""
        if not self._has_minutes or player_id not in range(len(self._match.players)):
            return PlayerTimeSeries(player_id)
        minutes = _minute_snapshots(self._match._source, player_id)
        minutes = [one for one in minutes if one.tick <= self._tick]
        series = series_of(player_id, minutes)
        series.game_times_s = [one.game_time_s or 0 for one in minutes]
        return series
