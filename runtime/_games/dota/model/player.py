"""One player's match."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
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
from runtime._model import deferred
from runtime._support.public import public


@public("runtime.decode")
@dataclass(slots=True, repr=False)
class ParsedPlayer:
    """One player's match.

    Final figures are those at the end of play, and Valve's own where it sent them. A figure that
    the replay does not tell is None.
    """

    player_id: int
    """The slot, from 0 to 9, by which every record names this player."""
    player_name: str | None = None
    """The name that the player showed."""
    steam_id: int | None = None
    """The 64-bit Steam id. None for a bot."""
    account_id: int | None = None
    """The 32-bit account id, as OpenDota uses it."""
    hero_name: str | None = None
    """The hero's name, as in `npc_dota_hero_axe`. Of several heroes, the last."""
    hero_id: int | None = None
    """Valve's number for that hero."""
    hero_variant: int | None = None
    """The facet, from 1."""
    team: int | None = None
    """2 for Radiant, 3 for Dire."""
    is_radiant: bool | None = None
    """Whether the player was on the Radiant's side."""
    team_slot: int | None = None
    """The player's place in the team, from 0 to 4."""
    player_slot: int | None = None
    """Valve's and OpenDota's number: `team_slot`, plus 128 for Dire."""
    replay_player_id: int | None = None
    """The number by which entities and messages name this player. Spectators have one too."""
    is_bot: bool | None = None
    """Whether a bot played."""
    win: int | None = None
    """1 if the player's side won, and 0 if it lost."""
    randomed: bool | None = None
    """Whether the hero was picked at random."""
    repicked: bool | None = None
    """Whether the player picked again, which only older builds allow."""
    pred_vict: bool | None = None
    """Whether the player predicted a victory."""
    leaver_status: int | None = None
    """Valve's code: 0 for a player who stayed."""

    # A snapshot a second, from when the hero appears to the end of play.
    times: list[int] = field(default_factory=list)
    """The ticks of the snapshots, one a second. Each list that ends in `_t` has a value for
    each."""
    position_log: list[tuple[int, float, float]] = field(default_factory=list)
    """The hero's place at each snapshot, as `(tick, x, y)`."""
    gold_t: list[int | None] = field(default_factory=list)
    """Gold in hand."""
    total_earned_gold_t: list[int | None] = field(default_factory=list)
    """Gold earned, without the starting gold."""
    total_earned_xp_t: list[int | None] = field(default_factory=list)
    """XP earned."""
    net_worth_t: list[int | None] = field(default_factory=list)
    """Net worth."""
    lh_t: list[int | None] = field(default_factory=list)
    """Last hits."""
    dn_t: list[int | None] = field(default_factory=list)
    """Denies."""
    xp_t: list[int | None] = field(default_factory=list)
    """The hero entity's own XP counter."""
    level_t: list[int | None] = field(default_factory=list)
    """The hero's level."""
    hp_t: list[int | None] = field(default_factory=list)
    """Health."""
    max_hp_t: list[int | None] = field(default_factory=list)
    """Full health."""
    mana_t: list[float | None] = field(default_factory=list)
    """Mana."""
    max_mana_t: list[float | None] = field(default_factory=list)
    """Full mana."""

    # A sample at each whole minute of game time, from the horn, taken when OpenDota takes it.
    times_min: list[int] = field(default_factory=list)
    """The ticks of the samples, one at each whole minute. Each list that ends in `_t_min` has a
    value for each."""
    game_times_min: list[int] = field(default_factory=list)
    """Their game times: 0, 60, 120. OpenDota's `times`."""
    gold_t_min: list[int | None] = field(default_factory=list)
    """Gold earned, not gold in hand. OpenDota's `gold_t`."""
    total_earned_gold_t_min: list[int | None] = field(default_factory=list)
    """The same as `gold_t_min`."""
    total_earned_xp_t_min: list[int | None] = field(default_factory=list)
    """The same as `xp_t_min`."""
    net_worth_t_min: list[int | None] = field(default_factory=list)
    """Net worth. OpenDota's `networth_t`."""
    lh_t_min: list[int | None] = field(default_factory=list)
    """Last hits. OpenDota's `lh_t`."""
    dn_t_min: list[int | None] = field(default_factory=list)
    """Denies. OpenDota's `dn_t`."""
    xp_t_min: list[int | None] = field(default_factory=list)
    """XP earned. OpenDota's `xp_t`."""
    camps_stacked_t_min: list[int | None] = field(default_factory=list)
    """Camps stacked. OpenDota's `camps_stacked_t`."""
    total_hero_damage_t_min: list[int | None] = field(default_factory=list)
    """Damage to other real heroes, summed from the log up to that game second, without what was
    absorbed."""
    total_hero_healing_t_min: list[int | None] = field(default_factory=list)
    """Healing of other real heroes, summed in the same way."""
    total_tower_damage_t_min: list[int | None] = field(default_factory=list)
    """Damage to the other side's buildings, summed in the same way."""
    total_deaths_t_min: list[int | None] = field(default_factory=list)
    """Deaths up to that game second, as on the scoreboard."""
    total_stuns_t_min: list[float | None] = field(default_factory=list)
    """Seconds of stun dealt, summed from the log."""

    # When play ended, or else when the replay did. Valve's own figure wins where there is one.
    level: int | None = None
    """The hero's final level."""
    kills: int | None = None
    """Kills of heroes, as on the scoreboard."""
    deaths: int | None = None
    """Deaths, as on the scoreboard."""
    assists: int | None = None
    """Assists, as on the scoreboard."""
    kda: float | None = None
    """(kills + assists) / (deaths + 1), to two decimals."""
    kills_per_min: float | None = None
    """`kills` over the match's duration in minutes."""
    last_hits: int | None = None
    """Last hits, as on the scoreboard."""
    denies: int | None = None
    """Denies, as on the scoreboard."""
    net_worth: int | None = None
    """The final net worth."""
    gold: int | None = None
    """The final gold in hand."""
    gold_spent: int | None = None
    """Gold spent on items and consumables."""
    gold_ledger: GoldLedger | None = None
    """The game's totals of income and outgo. None if the replay has none of them."""
    gold_per_min: int | None = None
    """Gold earned for each minute of the match."""
    xp_per_min: int | None = None
    """XP earned for each minute of the match."""
    total_gold: int | None = None
    """`gold_per_min` times the duration."""
    total_xp: int | None = None
    """`xp_per_min` times the duration."""
    hero_damage: int | None = None
    """Damage to real heroes other than oneself: the game's counter, or else the log's sum."""
    tower_damage: int | None = None
    """Damage to the other side's towers, barracks and Ancient, from the same sources."""
    hero_healing: int | None = None
    """Healing of real heroes other than oneself, from the same sources."""
    stuns_dealt: float | None = None
    """Seconds of stun dealt, summed from the log."""
    stuns: float | None = None
    """Seconds of stun dealt, by the game's own counter, as in OpenDota."""
    teamfight_participation: float | None = None
    """The share of the team's kills that the player had a part in."""
    firstblood_claimed: int | None = None
    """1 if the player drew first blood, and 0 if not."""
    life_state: dict[str, int] = field(default_factory=dict)
    """Seconds since the horn spent alive ("0"), dying ("1") and dead ("2")."""
    life_state_dead: int | None = None
    """Seconds dying or dead."""
    camps_stacked: int | None = None
    """Neutral camps stacked."""
    creeps_stacked: int | None = None
    """Neutral creeps in those stacks."""
    obs_placed: int | None = None
    """Observer wards placed."""
    sen_placed: int | None = None
    """Sentry wards placed."""
    observers_placed: int | None = None
    """The same as `obs_placed`."""
    rune_pickups: int | None = None
    """Runes picked up."""
    tower_kills: int | None = None
    """Towers destroyed, by the game's own counter. OpenDota's `towers_killed`."""
    roshans_killed: int | None = None
    """Last hits on Roshan, by the game's own counter."""
    aghanims_scepter: int | None = None
    """1 if Aghanim's Scepter was consumed, and 0 if not. Only Valve's results tell."""
    aghanims_shard: int | None = None
    """The same for Aghanim's Shard."""
    moonshard: int | None = None
    """The same for a Moon Shard."""

    # Items and abilities.
    final_items: dict[int, str] = field(default_factory=dict)
    """The names of the final items, by slot, as in `InventoryChange`."""
    starting_items: list[StartingItem] = field(default_factory=list)
    """What the hero held when it was first sampled."""
    inventory_log: list[InventoryChange] = field(default_factory=list)
    """Each change to one of the hero's item slots."""
    ability_log: list[AbilityLevel] = field(default_factory=list)
    """Each change to the level of an ability or a talent."""
    ability_upgrades_arr: list[int] = field(default_factory=list)
    """Ability ids in the order learnt: Valve's list, or else made from `ability_log`."""
    ability_upgrades: list[str] = field(default_factory=list)
    """Their names. An id that no table names is given as its digits."""
    purchase: dict[str, int] = field(default_factory=dict)
    """Purchases by item, without `item_`. Starting items are included."""
    purchase_log: list[CombatLogEntry] = field(default_factory=list)
    """Each purchase but recipes and the ward dispenser. `value_name` is the item."""
    purchase_time: dict[str, int] = field(default_factory=dict)
    """The sum of an item's purchase times, as in OpenDota."""
    first_purchase_time: dict[str, int] = field(default_factory=dict)
    """When each item was first bought."""
    purchase_tpscroll: int | None = None
    """Town Portal Scrolls bought."""
    purchase_ward_observer: int | None = None
    """Observer wards bought."""
    purchase_ward_sentry: int | None = None
    """Sentry wards bought."""
    neutral_item_history: list[NeutralItemChoice] = field(default_factory=list)
    """The neutral items and enhancements that the player got."""
    neutral_tokens_log: list[NeutralToken] = field(default_factory=list)
    """The neutral tokens that the player got."""

    # From the combat log.
    damage: dict[str, int] = field(default_factory=dict)
    """Damage dealt, by target. Summons and illusions count for their owner, and an illusion as a
    target has the prefix `illusion_`."""
    damage_taken: dict[str, int] = field(default_factory=dict)
    """Damage taken, by source. Damage without one is under `dota_unknown`."""
    damage_by_type: dict[str, int] = field(default_factory=dict)
    """Damage dealt, by type: `physical`, `magical`, `pure` and `other`."""
    damage_taken_by_type: dict[str, int] = field(default_factory=dict)
    """Damage taken, by type."""
    damage_inflictor: dict[str, int] = field(default_factory=dict)
    """Damage to other real heroes, by ability or item. An attack is under "null"."""
    damage_inflictor_received: dict[str, int] = field(default_factory=dict)
    """Damage from other heroes, by ability or item."""
    damage_targets: dict[str, dict[str, int]] = field(default_factory=dict)
    """Damage dealt, by ability or item and then by real hero."""
    hero_hits: dict[str, int] = field(default_factory=dict)
    """Hits on real heroes, by ability or item."""
    max_hero_hit: dict[str, Any] | None = None
    """The first largest hit on another real hero, in OpenDota's shape."""
    healing: dict[str, int] = field(default_factory=dict)
    """Healing given, by target."""
    ability_uses: dict[str, int] = field(default_factory=dict)
    """Casts, by ability."""
    ability_targets: dict[str, dict[str, int]] = field(default_factory=dict)
    """Casts by ability, then by real hero."""
    item_uses: dict[str, int] = field(default_factory=dict)
    """Uses, by item, with `item_`."""
    observer_uses: int | None = None
    """Uses of observer wards."""
    sentry_uses: int | None = None
    """Uses of sentry wards."""
    gold_reasons: dict[str, int] = field(default_factory=dict)
    """Gold gained or lost, by the reason's number."""
    xp_reasons: dict[str, int] = field(default_factory=dict)
    """XP gained, by the reason's number."""
    killed: dict[str, int] = field(default_factory=dict)
    """Last hits, by unit, without suicides and reincarnations. A hero's copy has the prefix
    `illusion_`."""
    killed_by: dict[str, int] = field(default_factory=dict)
    """Deaths, by the owner of the unit that dealt the last hit, without suicides."""
    kills_log: list[CombatLogEntry] = field(default_factory=list)
    """The log's entry for each last hit in `killed`."""
    hero_kills_log: list[HeroKill] = field(default_factory=list)
    """Each kill that the scoreboard credits to the player."""
    assists_log: list[HeroAssist] = field(default_factory=list)
    """Each assist."""
    deaths_log: list[HeroDeath] = field(default_factory=list)
    """Each death that the scoreboard counts."""
    hero_kills: int | None = None
    """Last hits on heroes, summed from `killed`. `kills` is the game's count."""
    ancient_kills: int | None = None
    """Last hits on ancient creeps."""
    neutral_kills: int | None = None
    """Last hits on neutral creeps, ancient ones included."""
    lane_kills: int | None = None
    """Last hits on lane creeps, denies included."""
    courier_kills: int | None = None
    """Last hits on couriers."""
    observer_kills: int | None = None
    """Last hits on observer wards."""
    sentry_kills: int | None = None
    """Last hits on sentry wards."""
    roshan_kills: int | None = None
    """Last hits on Roshan and, as in OpenDota, his Banner. `roshans_killed` is the game's."""
    multi_kills: dict[str, int] = field(default_factory=dict)
    """How many multi-kills of each size the player had."""
    kill_streaks: dict[str, int] = field(default_factory=dict)
    """How many streaks of each length the player had."""
    runes: dict[str, int] = field(default_factory=dict)
    """Runes used, by type."""
    runes_log: list[CombatLogEntry] = field(default_factory=list)
    """The game's announcements, filed as PICKUP_RUNE entries. `rune_type` is the rune."""
    buyback_log: list[CombatLogEntry] = field(default_factory=list)
    """An entry for each buyback. Where the log lacks it, `source` is `chat_event` or `counter`."""
    buybacks: list[BuybackEvent] = field(default_factory=list)
    """Each buyback, with its cost."""
    buyback_count: int | None = None
    """How often the player bought back. None if the recording began after one."""
    performance_others: dict[str, int] = field(default_factory=dict)
    """OpenDota's estimates for particular heroes: `greevils_greed_gold`."""

    # Wards.
    obs_log: list[WardEvent] = field(default_factory=list)
    """The observer wards that the player placed."""
    sen_log: list[WardEvent] = field(default_factory=list)
    """The sentry wards that the player placed."""
    obs_left_log: list[dict[str, Any]] = field(default_factory=list)
    """The departures of those observer wards, in OpenDota's shape."""
    sen_left_log: list[dict[str, Any]] = field(default_factory=list)
    """The departures of those sentry wards, in OpenDota's shape."""
    obs: dict[str, dict[str, int]] = field(default_factory=dict)
    """Where observer wards were placed, as `{x: {y: count}}` in OpenDota's cells."""
    sen: dict[str, dict[str, int]] = field(default_factory=dict)
    """The same for sentry wards."""

    # The first ten minutes.
    lane: int | None = None
    """The lane of the first ten minutes: 1 bottom, 2 middle, 3 top, 4 Radiant jungle, 5 Dire
    jungle."""
    lane_role: int | None = None
    """That lane's role: 1 safe, 2 middle, 3 off, 4 jungle."""
    is_roaming: bool | None = None
    """Less than 45% of the time was spent in that lane."""
    lane_pos: dict[str, dict[str, int]] = field(default_factory=dict)
    """Seconds spent in each of OpenDota's cells by minute 10, as `{x: {y: count}}`."""
    lane_last_hits: int | None = None
    """Last hits at minute 10."""
    lane_denies: int | None = None
    """Denies at minute 10."""
    lane_total_gold: int | None = None
    """Gold earned by minute 10."""
    lane_total_xp: int | None = None
    """XP earned by minute 10."""
    lane_efficiency: float | None = None
    """Gold earned, against all that one lane's creeps and passive income give."""
    lane_efficiency_pct: int | None = None
    """The same in whole per cent."""
    lane_gold_adv: int | None = None
    """The lead in gold at minute 10 over the enemy of the same role and gold rank, as in gem.

    It does not tell who won a side lane: the two safe lanes, like the two off lanes, are at
    opposite edges of the map. In scripted matches it had the other sign in 18 of 40 side lanes.
    `match.analyze().lane_results` compares the heroes who met."""
    lane_xp_adv: int | None = None
    """The lead in XP over that opponent."""
    position_est: int | None = None
    """OpenDota's estimate of the farm priority, from 1 to 5. It needs minute 12."""

    # Input.
    actions: dict[str, int] = field(default_factory=dict)
    """Orders given, by the order type's number."""
    pings: int | None = None
    """How often the player pinged the map."""
    connection_log: list[ConnectionEvent] = field(default_factory=list)
    """Each time that the player disconnected or came back."""

    opendota: OpenDotaFigures | None = None
    """The figures that OpenDota counts by other rules than ours. None without a combat log."""

    def __repr__(self) -> str:
        return f"<ParsedPlayer {self.player_id}: {self.player_name!r}, {self.hero_name}>"

    def position_at_tick(self, tick: int) -> tuple[float, float] | None:
        """Give the hero's place at the nearest snapshot. None if the hero was never seen."""
        if not self.position_log:
            return None
        after = bisect_left(self.position_log, (tick,))
        near = self.position_log[max(after - 1, 0) : after + 1]
        return min(near, key=lambda row: abs(row[0] - tick))[1:]

    def net_worth_at(self, tick: int) -> int | None:
        """Give the net worth at the nearest snapshot, the earlier on a tie."""
        return self.net_worth_t[nearest(self.times, tick)] if self.times else None

    def ability_level_at_tick(self, ability: str, tick: int) -> int:
        """Give an ability's level after a tick. It is 0 if it had not been learnt by then."""
        levels = {row.ability: row.level for row in self.ability_log if row.tick <= tick}
        return levels.get(ability, 0)

    def items_at_tick(self, tick: int) -> dict[int, str]:
        """Give the names of the items that the hero held after a tick, by slot."""
        slots = {row.slot: row.item for row in self.inventory_log if row.tick <= tick}
        return {slot: item for slot, item in sorted(slots.items()) if item}


SERIES = tuple(one.name for one in fields(ParsedPlayer) if one.name.endswith("_t"))
"""The fields that have a value for each of `times`."""
deferred.allow(ParsedPlayer, ("times", "position_log", "kills_log", *SERIES))


def nearest(ticks: Sequence[int], tick: int) -> int:
    """The place of the nearest among sorted ticks, the earlier on a tie."""
    after = bisect_left(ticks, tick)
    is_earlier = after == len(ticks) or (after and tick - ticks[after - 1] <= ticks[after] - tick)
    return after - 1 if is_earlier else after
