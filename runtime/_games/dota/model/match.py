"""The whole match, and the everyday look-ups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from runtime._core.engine.gaps import Gap
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.catalog import hero_title, letters_of
from runtime._games.dota.model.chat import ChatEntry, ChatWheelEntry
from runtime._games.dota.model.draft import DraftEvent, DraftTiming
from runtime._games.dota.model.economy import NeutralItemFoundEvent
from runtime._games.dota.model.fights import Fight, OpenDotaTeamfight
from runtime._games.dota.model.objectives import (
    AegisEvent,
    BannerPlant,
    BarracksKill,
    Building,
    CampStack,
    CourierDeath,
    CourierSnapshot,
    NeutralCamp,
    NeutralCreep,
    RoshanKill,
    Rune,
    ShrineKill,
    TormentorKill,
    TowerKill,
    WisdomCapture,
)
from runtime._games.dota.model.player import ParsedPlayer
from runtime._games.dota.model.results import Difference, MatchResult
from runtime._games.dota.model.teams import DIRE, RADIANT
from runtime._games.dota.model.vision import (
    EntityVisibilityEvent,
    HeroVisibilityEvent,
    SmokeEvent,
    Visibility,
    VisionModifierEvent,
    VisionModifierPairingIssue,
    WardEvent,
)
from runtime._query.clock.game_clock import GameClock


@dataclass(repr=False)
class MatchData:
    """The facts of a whole match. `ParsedMatch` adds the ways to export and check them."""

    match_id: int | None = None
    """Valve's number for the match."""
    game_mode: int | None = None
    """The mode's number: 1 all pick, 2 Captains Mode, 22 ranked all pick, 23 Turbo."""
    lobby_type: int | None = None
    """The lobby's kind: 0 public, 1 practice or league, 7 ranked."""
    leagueid: int | None = None
    """The league's id, or 0 outside a league."""
    build: int | None = None
    """The server's version."""
    start_time: int | None = None
    """When the match began, in Unix time. Known only from Valve's results."""
    cluster: int | None = None
    """The server cluster's id. Known only from Valve's results."""
    series_id: int | None = None
    """The id of the series that the match is part of. Known only from Valve's results."""
    series_type: int | None = None
    """The series: 0 none, 1 best of three, 2 best of five. Known only from Valve's results."""
    match_seq_num: int | None = None
    """The match's place in Valve's record of matches. Known only from Valve's results."""
    radiant_team_id: int | None = None
    """The id of the organized team that played Radiant."""
    radiant_team_name: str | None = None
    """That team's name."""
    radiant_team_tag: str | None = None
    """That team's short name."""
    dire_team_id: int | None = None
    """The id of the organized team that played Dire."""
    dire_team_name: str | None = None
    """That team's name."""
    dire_team_tag: str | None = None
    """That team's short name."""

    # The outcome. Valve's own figure wins where there is one.
    radiant_win: bool | None = None
    """Whether the Radiant won. None if the replay names no winner."""
    radiant_score: int | None = None
    """Dire heroes killed by the Radiant's heroes, towers or creeps."""
    dire_score: int | None = None
    """Radiant heroes killed by the Dire's heroes, towers or creeps."""
    duration: int | None = None
    """Whole game seconds from the horn to the Ancient's fall. None if the replay stops before."""
    pre_game_duration: int | None = None
    """Seconds from the heroes' arrival to the horn."""
    first_blood_time: int | None = None
    """Whole game seconds from the horn to first blood."""
    tower_status_radiant: int | None = None
    """A bit for each standing tower of the Radiant: tiers 1 to 3 of top, middle and bottom, then
    the top and the bottom one of tier 4."""
    tower_status_dire: int | None = None
    """The same for the Dire."""
    barracks_status_radiant: int | None = None
    """A bit for each standing barracks: melee and ranged of top, middle and bottom."""
    barracks_status_dire: int | None = None
    """The same for the Dire."""
    official: MatchResult | None = None
    """Valve's own results, with which a complete server replay ends."""
    derived: MatchResult | None = None
    """The same facts from entities and the log alone. `check()` compares the two."""

    # Time.
    game_start_tick: int | None = None
    """The tick at which the horn was first seen to have sounded."""
    post_game_tick: int | None = None
    """The tick at which play ended."""
    game_end_tick: int | None = None
    """The last tick read, which is past the end of play."""
    game_clock: GameClock | None = None
    """Turns ticks into game time and back, and lists the pauses."""
    pauses: list[dict[str, int]] = field(default_factory=list)
    """The finished pauses in OpenDota's shape: `time` and `duration`, in seconds."""
    game_times_min: list[int] = field(default_factory=list)
    """The game times of the two curves below: 0, 60, 120."""
    radiant_gold_adv: list[int] = field(default_factory=list)
    """Radiant's earned gold less Dire's."""
    radiant_xp_adv: list[int] = field(default_factory=list)
    """Radiant's earned experience less Dire's."""

    players: list[ParsedPlayer] = field(default_factory=list)
    """The players, in slot order."""
    draft: list[DraftEvent] = field(default_factory=list)
    """The picks and bans, in order."""
    draft_timings: list[DraftTiming] = field(default_factory=list)
    """The steps of a Captains Mode draft in OpenDota's shape. Empty in other modes."""
    item_slots: dict[str, int] = field(default_factory=dict)
    """The inventory slot that each of OpenDota's keys, such as `item_neutral`, stands for."""
    cosmetics: dict[str, int] = field(default_factory=dict)
    """The wearer's `player_slot`, by item definition."""

    buildings: list[Building] = field(default_factory=list)
    """Where each building stood, and until when."""

    # What happened, each in the order of the replay.
    towers: list[TowerKill] = field(default_factory=list)
    """The towers that fell."""
    barracks: list[BarracksKill] = field(default_factory=list)
    """The barracks that fell."""
    roshans: list[RoshanKill] = field(default_factory=list)
    """Roshan's deaths."""
    aegis_events: list[AegisEvent] = field(default_factory=list)
    """Each time that the Aegis was picked up, stolen or denied."""
    tormentors: list[TormentorKill] = field(default_factory=list)
    """The Tormentors' deaths."""
    shrines: list[ShrineKill] = field(default_factory=list)
    """The shrines that fell."""
    wisdom_captures: list[WisdomCapture] = field(default_factory=list)
    """Each Shrine of Wisdom or wisdom rune that was taken."""
    banner_plants: list[BannerPlant] = field(default_factory=list)
    """Each time that Roshan's Banner was planted."""
    courier_deaths: list[CourierDeath] = field(default_factory=list)
    """The couriers' deaths."""
    objectives: list[dict[str, Any]] = field(default_factory=list)
    """Buildings, first blood, Roshan, the Aegis, Tormentors and couriers, in OpenDota's shape."""
    wards: list[WardEvent] = field(default_factory=list)
    """The observer and sentry wards, in the order of their placing."""
    runes: list[Rune] = field(default_factory=list)
    """The runes that spawned on the map."""
    neutral_camps: list[NeutralCamp] = field(default_factory=list)
    """The camps of neutral creeps."""
    neutral_creeps: list[NeutralCreep] = field(default_factory=list)
    """The neutral creeps that spawned in those camps."""
    camp_stacks: list[CampStack] = field(default_factory=list)
    """Each time that a camp was stacked."""
    neutral_item_finds: list[NeutralItemFoundEvent] = field(default_factory=list)
    """The neutral items that players found."""
    combat_log: Sequence[CombatLogEntry] = field(default_factory=list)
    """The log, with a PURCHASE for each starting item and a PICKUP_RUNE for each rune taken."""
    chat: list[ChatEntry] = field(default_factory=list)
    """The lines that were typed, on every channel."""
    chat_wheel: list[ChatWheelEntry] = field(default_factory=list)
    """The chat wheel's phrases that were sent."""
    courier_snapshots: Sequence[CourierSnapshot] = field(default_factory=list)
    """Every courier, every five seconds."""
    smoke_events: list[SmokeEvent] = field(default_factory=list)
    """Each use of Smoke of Deceit."""
    fights: list[Fight] = field(default_factory=list)
    """Hero deaths, grouped by time and place."""
    opendota_teamfights: list[OpenDotaTeamfight] = field(default_factory=list)
    """Teamfights by OpenDota's rule, which groups deaths by time alone."""
    vision_modifiers: list[VisionModifierEvent] = field(default_factory=list)
    """The windows in which a unit was revealed, or carried true sight."""
    vision_modifier_pairing_issues: list[VisionModifierPairingIssue] = field(default_factory=list)
    """Removals of such modifiers that fit no window, or several."""
    hero_visibility_events: list[HeroVisibilityEvent] = field(default_factory=list)
    """Each change in which sides see a player's hero."""
    entity_visibility_events: Sequence[EntityVisibilityEvent] = field(default_factory=list)
    """Each change in which sides see any unit."""

    extras: dict[str, Any] = field(default_factory=dict)
    """What your own extractors provided, by name."""
    parse_error: str | None = None
    """Why some of the replay could not be read. If this is set, the match is partial."""
    truncated_at_tick: int | None = None
    """The last tick that was read, if the replay could not be read to its end."""
    gaps: list[Gap] = field(default_factory=list)
    """What `resume=True` passed over. Events in a gap are missing, so totals are too low."""
    guesses: dict[str, list[str]] = field(default_factory=dict)
    """Each type that no spec knows, with the fields that a default decoded."""
    cross_checks: list[Difference] | None = None
    """Each comparison of the match with itself, whether it agrees or not. `check()` lists those
    that do not. None if `only` left it out, or if version 0.1.0 stored the match."""
    has_combat_log: bool = True
    """False if the horn sounded and the replay has no combat log. What only a log tells is then
    None, and its tallies and lists are empty."""
    caveats: list[str] = field(default_factory=list)
    """A sentence for each kind of fact that the replay does not tell. Each was also a warning."""
    left_out: list[str] = field(default_factory=list)
    """The fields that `only` left out, such as `wards` or `players.kills`. They are empty or None,
    whatever the replay holds."""
    spec_values: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The rows of your own specs that `analyze()` reads, by section and name."""

    def __repr__(self) -> str:
        cut = "" if self.parse_error is None else ", partial"
        if self.truncated_at_tick is not None:
            cut = f", cut short at tick {self.truncated_at_tick}"
        return f"<{type(self).__name__} {self.match_id}: {len(self.players)} players{cut}>"

    @property
    def duration_seconds(self) -> float | None:
        """The `duration`, or if the replay stops before the end, the game time that it reached."""
        if self.duration is not None:
            return float(self.duration)
        if self.game_clock is None or self.game_start_tick is None or self.game_end_tick is None:
            return None
        return self.game_clock.game_time_at(self.game_end_tick)

    @property
    def duration_minutes(self) -> float | None:
        """`duration_seconds` in minutes."""
        seconds = self.duration_seconds
        return None if seconds is None else seconds / 60

    def find_player(self, who: int | str) -> ParsedPlayer | None:
        """Find a player by slot, account id, Steam id, hero or name. None if there is none.

        A hero may be spelled as `"Dragon Knight"` or as `"npc_dota_hero_axe"`.
        """
        if who == "":
            return None
        if isinstance(who, int):
            found = [p for p in self.players if p.player_id == who]
            found += [p for p in self.players if who in (p.account_id, p.steam_id)]
        else:
            found = [p for p in self.players if letters_of(who) in _hero_spellings(p)]
            found += [p for p in self.players if (p.player_name or "").casefold() == who.casefold()]
        return found[0] if found else None

    def heroes_near(self, tick: int, x: float, y: float, radius: float) -> list[ParsedPlayer]:
        """List the players whose nearest snapshot is within the radius, the closest first."""
        places = ((player.position_at_tick(tick), player) for player in self.players)
        distances = [(math.dist(place, (x, y)), player) for place, player in places if place]
        return [player for far, player in sorted(distances, key=lambda d: d[0]) if far <= radius]

    def fight_at_tick(self, tick: int) -> Fight | None:
        """Find the first fight whose window holds the tick."""
        return next((f for f in self.fights if f.start_tick <= tick <= f.end_tick), None)

    def hero_visibility_at(self, player_id: int, team: int, tick: int) -> Visibility:
        """Tell whether a team, 2 or 3, saw a player's hero at a tick."""
        if team not in (RADIANT, DIRE):
            raise ValueError(f"team must be 2 (Radiant) or 3 (Dire), not {team!r}")
        for event in reversed(self.hero_visibility_events):
            if event.player_id == player_id and event.tick <= tick:
                return event.radiant_state if team == RADIANT else event.dire_state
        return "unknown"


def late_start(match: MatchData) -> int | None:
    """Give the first tick of a recording that starts after the horn, and None for any other."""
    clock = match.game_clock
    if clock and clock.knot_ticks and (clock.game_seconds_at(clock.knot_ticks[0]) or 0) > 0:
        return clock.knot_ticks[0]
    return None


def _hero_spellings(player: ParsedPlayer) -> list[str]:
    if not player.hero_name:
        return []
    names = player.hero_name, player.hero_name.partition("_hero_")[2], hero_title(player.hero_name)
    return [letters_of(name) for name in names if name]
