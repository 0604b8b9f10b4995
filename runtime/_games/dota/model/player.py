"""One player's match."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.model.chat import ConnectionEvent
from runtime._games.dota.model.economy import (
    AbilityLevel,
    BuybackEvent,
    GoldLedger,
    InventoryChange,
    NeutralItemChoice,
    NeutralToken,
    StartingItem,
)
from runtime._games.dota.model.kills import HeroAssist, HeroDeath, HeroKill, OpenDotaFigures
from runtime._games.dota.model.vision import WardEvent


@dataclass(slots=True, repr=False)
class ParsedPlayer:
    player_id: int
    """The slot, from 0 to 9, by which every record names this player."""
    player_name: str | None = None
    steam_id: int | None = None
    account_id: int | None = None
    hero_name: str | None = None
    """As in `npc_dota_hero_axe`."""
    hero_id: int | None = None
    hero_variant: int | None = None
    """The facet, from 1."""
    team: int | None = None
    """2 for Radiant, 3 for Dire."""
    is_radiant: bool | None = None
    team_slot: int | None = None
    """From 0 to 4."""
    player_slot: int | None = None
    """Valve's and OpenDota's number: `team_slot`, plus 128 for Dire."""
    replay_player_id: int | None = None
    """The number by which entities and messages name this player. Spectators have one too."""
    is_bot: bool | None = None
    win: int | None = None
    """1 or 0."""
    randomed: bool | None = None
    repicked: bool | None = None
    pred_vict: bool | None = None
    """Predicted a victory."""
    leaver_status: int | None = None
    """Valve's code: 0 for a player who stayed."""

    # A snapshot a second, from when the hero appears to the end of play.
    times: list[int] = field(default_factory=list)
    """The snapshots' ticks. Each list that ends in `_t` has a value for each."""
    position_log: list[tuple[int, float, float]] = field(default_factory=list)
    """`(tick, x, y)`."""
    gold_t: list[int | None] = field(default_factory=list)
    """Gold in hand."""
    total_earned_gold_t: list[int | None] = field(default_factory=list)
    """Without the starting gold."""
    total_earned_xp_t: list[int | None] = field(default_factory=list)
    net_worth_t: list[int | None] = field(default_factory=list)
    lh_t: list[int | None] = field(default_factory=list)
    """Last hits."""
    dn_t: list[int | None] = field(default_factory=list)
    """Denies."""
    xp_t: list[int | None] = field(default_factory=list)
    """The hero entity's own XP counter."""
    level_t: list[int | None] = field(default_factory=list)
    hp_t: list[int | None] = field(default_factory=list)
    max_hp_t: list[int | None] = field(default_factory=list)
    mana_t: list[float | None] = field(default_factory=list)
    max_mana_t: list[float | None] = field(default_factory=list)

    # A sample at each whole minute of game time, from the horn, taken when OpenDota takes it.
    times_min: list[int] = field(default_factory=list)
    """The samples' ticks. Each list that ends in `_t_min` has a value for each."""
    game_times_min: list[int] = field(default_factory=list)
    """Their game times: 0, 60, 120. OpenDota's `times`."""
    gold_t_min: list[int | None] = field(default_factory=list)
    """Gold earned, not gold in hand. OpenDota's `gold_t`."""
    total_earned_gold_t_min: list[int | None] = field(default_factory=list)
    total_earned_xp_t_min: list[int | None] = field(default_factory=list)
    net_worth_t_min: list[int | None] = field(default_factory=list)
    lh_t_min: list[int | None] = field(default_factory=list)
    dn_t_min: list[int | None] = field(default_factory=list)
    xp_t_min: list[int | None] = field(default_factory=list)
    """XP earned. OpenDota's `xp_t`."""
    camps_stacked_t_min: list[int | None] = field(default_factory=list)
    total_hero_damage_t_min: list[int | None] = field(default_factory=list)
    """A running sum from the log, over entries up to that game second. OpenDota's
    `hero_damage_t`."""
    total_hero_healing_t_min: list[int | None] = field(default_factory=list)
    total_tower_damage_t_min: list[int | None] = field(default_factory=list)
    total_deaths_t_min: list[int | None] = field(default_factory=list)
    total_stuns_t_min: list[float | None] = field(default_factory=list)

    # When play ended, or else when the replay did. Valve's own figure wins where there is one.
    level: int | None = None
    kills: int | None = None
    deaths: int | None = None
    assists: int | None = None
    kda: float | None = None
    """(kills + assists) / (deaths + 1), to two decimals."""
    kills_per_min: float | None = None
    last_hits: int | None = None
    denies: int | None = None
    net_worth: int | None = None
    gold: int | None = None
    """In hand."""
    gold_spent: int | None = None
    """On items and consumables."""
    gold_ledger: GoldLedger | None = None
    """Gold by source and by use. None if the replay has none of those counters."""
    gold_per_min: int | None = None
    xp_per_min: int | None = None
    total_gold: int | None = None
    """`gold_per_min` times the duration."""
    total_xp: int | None = None
    hero_damage: int | None = None
    """To real heroes other than oneself."""
    tower_damage: int | None = None
    """To the other side's towers, barracks and Ancient."""
    hero_healing: int | None = None
    """Of real heroes other than oneself."""
    stuns_dealt: float | None = None
    """Seconds, summed from the log."""
    stuns: float | None = None
    """Seconds, by the game's own counter, as in OpenDota."""
    teamfight_participation: float | None = None
    """The share of the team's kills that the player had a part in."""
    firstblood_claimed: int | None = None
    """1 or 0."""
    life_state: dict[str, int] = field(default_factory=dict)
    """Seconds since the horn spent alive ("0"), dying ("1") and dead ("2")."""
    life_state_dead: int | None = None
    """Seconds dying or dead."""
    camps_stacked: int | None = None
    creeps_stacked: int | None = None
    obs_placed: int | None = None
    sen_placed: int | None = None
    observers_placed: int | None = None
    """The same as `obs_placed`."""
    rune_pickups: int | None = None
    tower_kills: int | None = None
    """By the game's own counter. OpenDota's `towers_killed`."""
    roshans_killed: int | None = None
    """By the game's own counter."""
    aghanims_scepter: int | None = None
    """1 if consumed, else 0. Like the next two, known only from Valve's results."""
    aghanims_shard: int | None = None
    moonshard: int | None = None

    # Items and abilities.
    final_items: dict[int, str] = field(default_factory=dict)
    """Names by slot, as in `InventoryChange`."""
    starting_items: list[StartingItem] = field(default_factory=list)
    inventory_log: list[InventoryChange] = field(default_factory=list)
    ability_log: list[AbilityLevel] = field(default_factory=list)
    ability_upgrades_arr: list[int] = field(default_factory=list)
    """Ability ids in the order learnt: Valve's list, or else made from `ability_log`."""
    ability_upgrades: list[str] = field(default_factory=list)
    """Their names. An id that no table names is given as its digits."""
    purchase: dict[str, int] = field(default_factory=dict)
    """Counts by name, without `item_`. Starting items are included, here and below."""
    purchase_log: list[CombatLogEntry] = field(default_factory=list)
    """Without recipes and the ward dispenser. `value_name` is the item."""
    purchase_time: dict[str, int] = field(default_factory=dict)
    """The sum of an item's purchase times, as in OpenDota."""
    first_purchase_time: dict[str, int] = field(default_factory=dict)
    purchase_tpscroll: int | None = None
    purchase_ward_observer: int | None = None
    purchase_ward_sentry: int | None = None
    neutral_item_history: list[NeutralItemChoice] = field(default_factory=list)
    neutral_tokens_log: list[NeutralToken] = field(default_factory=list)

    # From the combat log. What summons and illusions do is credited to their owner, and an illusion
    # as a target has the prefix `illusion_`. An attack has the inflictor "null".
    damage: dict[str, int] = field(default_factory=dict)
    """By target."""
    damage_taken: dict[str, int] = field(default_factory=dict)
    """By source."""
    damage_by_type: dict[str, int] = field(default_factory=dict)
    """`physical`, `magical`, `pure` and `other`."""
    damage_taken_by_type: dict[str, int] = field(default_factory=dict)
    damage_inflictor: dict[str, int] = field(default_factory=dict)
    """To other real heroes, by ability or item."""
    damage_inflictor_received: dict[str, int] = field(default_factory=dict)
    """From other heroes, by ability or item."""
    damage_targets: dict[str, dict[str, int]] = field(default_factory=dict)
    """By ability or item, then by real hero."""
    hero_hits: dict[str, int] = field(default_factory=dict)
    """Hits on real heroes, by ability or item."""
    max_hero_hit: dict[str, Any] | None = None
    """The first largest hit on another real hero, in OpenDota's shape."""
    healing: dict[str, int] = field(default_factory=dict)
    """By target."""
    ability_uses: dict[str, int] = field(default_factory=dict)
    ability_targets: dict[str, dict[str, int]] = field(default_factory=dict)
    """Casts by ability, then by real hero."""
    item_uses: dict[str, int] = field(default_factory=dict)
    """By name, with `item_`."""
    observer_uses: int | None = None
    sentry_uses: int | None = None
    gold_reasons: dict[str, int] = field(default_factory=dict)
    """Gold gained or lost, by the reason's number."""
    xp_reasons: dict[str, int] = field(default_factory=dict)
    killed: dict[str, int] = field(default_factory=dict)
    """By target. Suicides and reincarnations do not count, here and below."""
    killed_by: dict[str, int] = field(default_factory=dict)
    """By source."""
    kills_log: list[CombatLogEntry] = field(default_factory=list)
    """Kills of any unit."""
    hero_kills_log: list[HeroKill] = field(default_factory=list)
    assists_log: list[HeroAssist] = field(default_factory=list)
    deaths_log: list[HeroDeath] = field(default_factory=list)
    hero_kills: int | None = None
    """Like the next seven, a sum over `killed`."""
    ancient_kills: int | None = None
    neutral_kills: int | None = None
    lane_kills: int | None = None
    courier_kills: int | None = None
    observer_kills: int | None = None
    sentry_kills: int | None = None
    roshan_kills: int | None = None
    """As OpenDota counts them, so with Roshan's Banner. `roshans_killed` is the game's count."""
    multi_kills: dict[str, int] = field(default_factory=dict)
    """Counts by size."""
    kill_streaks: dict[str, int] = field(default_factory=dict)
    """Counts by length."""
    runes: dict[str, int] = field(default_factory=dict)
    """Counts by rune type."""
    runes_log: list[CombatLogEntry] = field(default_factory=list)
    """The game's announcements, filed as PICKUP_RUNE entries. `rune_type` is the rune."""
    buyback_log: list[CombatLogEntry] = field(default_factory=list)
    buybacks: list[BuybackEvent] = field(default_factory=list)
    buyback_count: int | None = None
    performance_others: dict[str, int] = field(default_factory=dict)
    """OpenDota's estimates for particular heroes: `greevils_greed_gold`."""

    # Wards.
    obs_log: list[WardEvent] = field(default_factory=list)
    sen_log: list[WardEvent] = field(default_factory=list)
    obs_left_log: list[dict[str, Any]] = field(default_factory=list)
    """Departures, in OpenDota's shape."""
    sen_left_log: list[dict[str, Any]] = field(default_factory=list)
    obs: dict[str, dict[str, int]] = field(default_factory=dict)
    """Placements as `{x: {y: count}}`, in OpenDota's cells."""
    sen: dict[str, dict[str, int]] = field(default_factory=dict)

    # The first ten minutes.
    lane: int | None = None
    """1 bottom, 2 middle, 3 top, 4 Radiant jungle, 5 Dire jungle."""
    lane_role: int | None = None
    """1 safe, 2 middle, 3 off, 4 jungle."""
    is_roaming: bool | None = None
    """Less than 45% of the time was spent in that lane."""
    lane_pos: dict[str, dict[str, int]] = field(default_factory=dict)
    """Seconds as `{x: {y: count}}`, in OpenDota's cells."""
    lane_last_hits: int | None = None
    """Like the next three, the value at minute 10."""
    lane_denies: int | None = None
    lane_total_gold: int | None = None
    lane_total_xp: int | None = None
    lane_efficiency: float | None = None
    """Gold earned, against all that one lane's creeps and passive income give."""
    lane_efficiency_pct: int | None = None
    """The same in whole per cent."""
    lane_gold_adv: int | None = None
    """Over the opponent of the same role and gold rank."""
    lane_xp_adv: int | None = None
    position_est: int | None = None
    """OpenDota's estimate of the farm priority, from 1 to 5. It needs minute 12."""

    # Input.
    actions: dict[str, int] = field(default_factory=dict)
    """Orders given, by the order type's number."""
    pings: int | None = None
    """None only where `only` left it out."""
    connection_log: list[ConnectionEvent] = field(default_factory=list)

    # Where the witnesses, or the rules, differ.
    uncounted_deaths: list[HeroDeath] = field(default_factory=list)
    """Deaths that the log has and the scoreboard lacks, which no copy or reincarnation explains.
    They are not in `deaths_log`, and a sound replay has none."""
    opendota: OpenDotaFigures | None = None
    """The figures that OpenDota counts by other rules than ours. None without a combat log."""

    def __repr__(self) -> str:
        return f"<ParsedPlayer {self.player_id}: {self.player_name!r}, {self.hero_name}>"

    def position_at_tick(self, tick: int) -> tuple[float, float] | None:
        """At the nearest snapshot, the earlier on a tie. None if the hero was never seen."""
        if not self.position_log:
            return None
        after = bisect_left(self.position_log, (tick,))
        near = self.position_log[max(after - 1, 0) : after + 1]
        return min(near, key=lambda row: abs(row[0] - tick))[1:]

    def net_worth_at(self, tick: int) -> int | None:
        """At the nearest snapshot, the earlier on a tie."""
        return self.net_worth_t[nearest(self.times, tick)] if self.times else None

    def ability_level_at_tick(self, ability: str, tick: int) -> int:
        """0 if it had not been learnt by then."""
        levels = {row.ability: row.level for row in self.ability_log if row.tick <= tick}
        return levels.get(ability, 0)

    def items_at_tick(self, tick: int) -> dict[int, str]:
        """Names by slot."""
        slots = {row.slot: row.item for row in self.inventory_log if row.tick <= tick}
        return {slot: item for slot, item in sorted(slots.items()) if item}


def nearest(ticks: Sequence[int], tick: int) -> int:
    """The place of the nearest among sorted ticks, the earlier on a tie."""
    after = bisect_left(ticks, tick)
    near = range(max(after - 1, 0), min(after + 1, len(ticks)))
    return min(near, key=lambda at: abs(ticks[at] - tick))
