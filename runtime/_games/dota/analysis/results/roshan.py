"""What came of each death of Roshan."""

from dataclasses import dataclass, field
from typing import Literal

from runtime._games.dota.analysis.results.status import Status, Winner
from runtime._support.public import public

AegisFate = Literal["consumed", "expired", "denied", "game_end", "unknown"]
AegisFateSource = Literal[
    "item",
    "denial_event",
    "holder_death_inference",
    "nominal_expiry",
    "game_end_boundary",
    "next_roshan_boundary",
    "replay_end",
    "gap",
    "missing_event",
]
TeamSource = Literal["protocol", "player_id", "unknown"]


@public("runtime.analysis")
@dataclass(slots=True)
class RoshFightEvidence:
    """A fight that counts for a conversion."""

    fight_index: int
    """Its place in `match.fights`."""
    relation: Literal["preexisting", "in_window"]
    """`preexisting` if its first death came before the window."""
    engagement_start_tick: int
    """When the engagement began, which is taken to be the first death."""
    engagement_start_source: str
    """How that is known: always `first_death_fallback`."""
    first_death_tick: int
    """When the first hero died."""
    end_tick: int
    """When the fight's window ended."""
    winner: Winner
    """The side with more kills."""
    deaths: int
    """How many heroes died."""
    conversion_participant_ids: list[int]
    """The converting team's players who took part."""
    opponent_participant_ids: list[int]
    """The other team's players who took part."""
    unknown_participant_ids: list[int]
    """Those who took part, if the converting team is unknown."""


@public("runtime.analysis")
@dataclass(slots=True)
class RoshTimelineEvent:
    """One thing that happened in a conversion."""

    tick: int
    """When it happened."""
    kind: str
    """`roshan`, `aegis_pickup`, `aegis_denied`, `aegis_end`, `fight_win`, `fight_loss`,
    `fight_draw`, `tower`, `barracks` (both also with `_lost` or `_unknown`), `buyback`,
    `own_buyback`, `tormentor`, `opponent_tormentor`, `tormentor_unknown`, `banner`,
    `opponent_banner` or `game_end`."""
    label: str
    """A few words for a reader."""
    fight_index: int | None = None
    """For a fight, its place in `match.fights`."""


@public("runtime.analysis")
@dataclass(slots=True)
class RoshDifferentialProfile:
    """What each team gained in a conversion's window. Without a converting team, the figures that
    compare the teams are None."""

    conversion_team: int | None
    """The converting team."""
    opponent_team: int | None
    """The other team."""
    window_start_tick: int
    """The Aegis's pickup, or else Roshan's death."""
    window_end_tick: int
    """The window's last tick."""
    conversion_fights_won: int | None = None
    """Fights that the converting team won."""
    opponent_fights_won: int | None = None
    """Fights that the other team won."""
    fights_drawn: int | None = None
    """Fights that neither won."""
    fight_differential: int | None = None
    """Fights won less fights lost."""
    conversion_towers: int | None = None
    """Towers that the converting team took."""
    opponent_towers: int | None = None
    """Towers that the other team took."""
    conversion_barracks: int | None = None
    """Barracks that the converting team took."""
    opponent_barracks: int | None = None
    """Barracks that the other team took."""
    unattributed_towers: int = 0
    """Towers whose killer is unknown. A denied one counts nowhere."""
    unattributed_barracks: int = 0
    """Barracks whose killer is unknown."""
    conversion_structure_value: int | None = None
    """The worth of the buildings that the converting team took: a tower's tier, and 4 for a
    barracks."""
    opponent_structure_value: int | None = None
    """The same for the other team."""
    structure_delta: int | None = None
    """The first less the second."""
    net_worth_advantage_start: int | None = None
    """The converting team's lead in net worth as the window began."""
    net_worth_advantage_end: int | None = None
    """That lead as the window ended."""
    net_worth_swing: int | None = None
    """How much the lead grew."""
    net_worth_swing_per_minute: float | None = None
    """That growth for each minute of play."""
    xp_advantage_start: int | None = None
    """The converting team's lead in XP as the window began."""
    xp_advantage_end: int | None = None
    """That lead as the window ended."""
    xp_swing: int | None = None
    """How much the lead grew."""
    xp_swing_per_minute: float | None = None
    """That growth for each minute of play."""
    conversion_forward_wards: int | None = None
    """Observers that the converting team placed in its enemy's half."""
    opponent_forward_wards: int | None = None
    """The same for the other team."""
    forward_ward_delta: int | None = None
    """The first less the second."""
    conversion_tormentors: int | None = None
    """Tormentors that the converting team killed."""
    opponent_tormentors: int | None = None
    """Tormentors that the other team killed."""
    unattributed_tormentors: int = 0
    """Tormentors whose killer is unknown."""
    tormentor_delta: int | None = None
    """The converting team's Tormentors less the other's."""
    status: Status = "complete"
    """Whether the replay held all that these figures rest on."""
    status_reasons: list[str] = field(default_factory=list)
    """What it lacked."""


@public("runtime.analysis")
@dataclass(slots=True)
class RoshConversion:
    """A death of Roshan, the fate of his Aegis, and what the team made of them."""

    rosh_number: int
    """Which of his deaths this is, from 1."""
    rosh_tick: int
    """When he died."""
    killer_name: str | None
    """The unit that dealt the last hit."""
    roshan_team: int | None
    """The team that killed him."""
    roshan_team_source: TeamSource
    """`protocol` if the replay tells that team."""
    conversion_team: int | None
    """The team that the figures are for: the Aegis holder's, or else the killer's."""
    conversion_team_source: TeamSource
    """`player_id` if it is the holder's, and otherwise as `roshan_team_source`."""
    holder_team: int | None
    """The team of the player who took the Aegis."""
    holder_player_id: int | None
    """That player."""
    holder_name: str | None
    """That player's hero."""
    aegis_pickup_tick: int | None
    """When the Aegis was taken."""
    aegis_end_tick: int
    """When it was used, expired or was denied, or else when it was last known of."""
    aegis_fate: AegisFate
    """What became of it. `game_end` means that it was still held when play ended."""
    aegis_fate_source: AegisFateSource
    """How that is known, or why it is not. `item` means that it was seen to leave the inventory."""
    aegis_fate_inferred: bool
    """True if the item was never seen, so that the fate is a guess from the holder's death or the
    time."""
    immediate_end_tick: int
    """Three minutes of play after the kill, or `extended_end_tick` if that is sooner."""
    aegis_eval_end_tick: int
    """The end of the window that the figures cover."""
    extended_end_tick: int
    """The tick before Roshan's next death, or the end of the match."""
    drops: list[str]
    """What he dropped, without `item_`."""
    had_high_value_drop: bool
    """Whether that includes a Cheese, a Refresher Shard or his Banner."""
    differential_profile: RoshDifferentialProfile
    """Both teams' gains in the window."""
    first_fight_tick: int | None = None
    """The first death of the first fight, but no sooner than the window's start."""
    first_engagement_tick: int | None = None
    """When the first fight began, which may be before the window."""
    first_objective_tick: int | None = None
    """When the team first took a tower or a barracks."""
    fight_count: int = 0
    """The fights in the window."""
    fights_won: int | None = None
    """Those that the team won."""
    fights_lost: int | None = None
    """Those that it lost."""
    fights_drawn: int | None = None
    """Those that neither team won."""
    towers_taken: int | None = None
    """The towers that it took."""
    barracks_taken: int | None = None
    """The barracks that it took."""
    enemy_buybacks_forced: int | None = None
    """The other team's buybacks."""
    enemy_half_observer_delta: int | None = None
    """The observers that it placed in its enemy's half, less those that the enemy placed in its
    own."""
    banner_planted: bool = False
    """Whether it planted Roshan's Banner."""
    banner_rax_conversion: bool = False
    """Whether it then took a barracks."""
    banner_rax_lane: str | None = None
    """That barracks' lane: `top`, `mid` or `bot`."""
    fight_evidence: list[RoshFightEvidence] = field(default_factory=list)
    """A record for each fight."""
    timeline_events: list[RoshTimelineEvent] = field(default_factory=list)
    """What happened, in order."""
    analysis_status: Status = "complete"
    """Whether the replay held all that this rests on."""
    analysis_status_reasons: list[str] = field(default_factory=list)
    """What it lacked."""
