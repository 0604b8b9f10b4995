"""A player's gold, items and abilities."""

from dataclasses import dataclass, field

from runtime._support.public import public


@public("runtime.records")
@dataclass(slots=True)
class BuybackEvent:
    """A player's buyback, and what it cost."""

    tick: int
    """When it happened."""
    player_slot: int
    """The player's `player_id`, from 0 to 9."""
    cost: int | None
    """The gold that it cost."""
    net_worth: int | None
    """The player's net worth at the last snapshot before it."""
    cost_exact: bool
    """False if the cost is estimated from net worth."""
    reliable_gold: int | None
    """The part of the cost that was paid in reliable gold. None if other spending hides that."""
    unreliable_gold: int | None
    """The part that was paid in unreliable gold, which goes first."""


@public("runtime.records")
@dataclass(slots=True)
class GoldLedgerSnapshot:
    """The game's running totals of a player's gold, by source and by use.

    A total that the replay's build does not keep is None.
    """

    tick: int
    """When the totals were read."""
    game_time_s: int | None
    """The same moment in whole game seconds."""
    hero_kill_gold: int | None
    """Gold from killing heroes."""
    creep_kill_gold: int | None
    """Gold from killing lane creeps."""
    neutral_kill_gold: int | None
    """Gold from killing neutral creeps."""
    income_gold: int | None
    """Passive income."""
    building_gold: int | None
    """Gold from destroying buildings."""
    roshan_gold: int | None
    """Gold from killing Roshan."""
    bounty_gold: int | None
    """Gold from bounty runes."""
    ward_kill_gold: int | None
    """Gold from destroying wards."""
    courier_gold: int | None
    """Gold from killing couriers."""
    ability_gold: int | None
    """Gold from abilities, such as Track."""
    comeback_gold: int | None
    """Gold from the bonus for the side that is behind."""
    creep_deny_gold: int | None
    """Gold from denying creeps."""
    other_gold: int | None
    """Gold from any other source."""
    shared_gold: int | None
    """Gold that the game counts as shared."""
    spent_on_items: int | None
    """Gold spent on items that last."""
    spent_on_consumables: int | None
    """Gold spent on consumables."""
    spent_on_support: int | None
    """Gold spent on support items, such as wards and smokes."""
    spent_on_buybacks: int | None
    """Gold spent on buybacks."""
    lost_to_death: int | None
    """Gold lost by dying."""
    summon_kill_gold: int | None = None
    """Gold from killing summoned units. Only recent builds keep it."""
    midas_gold: int | None = None
    """Gold from Hand of Midas. Only recent builds keep it."""


@public("runtime.records")
@dataclass(slots=True)
class GoldLedger:
    """A player's gold by source and by use, through the match."""

    final: GoldLedgerSnapshot | None = None
    """The totals when play ended, or else when the replay did."""
    per_minute: list[GoldLedgerSnapshot] = field(default_factory=list)
    """The totals at each whole minute of game time."""


@public("runtime.records")
@dataclass(slots=True)
class StartingItem:
    """An item that the hero had when first seen. The log has no purchase for these."""

    tick: int
    """When the hero was first seen."""
    time: int | None
    """The same moment in whole game seconds."""
    slot: int
    """The inventory slot that held it."""
    item: str
    """The item's name, as in `item_tango`."""
    charges: int | None
    """Its charges then."""


@public("runtime.records")
@dataclass(slots=True)
class InventoryChange:
    """A change in what one of the real hero's item slots holds."""

    tick: int
    """When it happened."""
    slot: int
    """The slot: 0-5 inventory, 6-8 backpack, 9-14 stash, 15 teleport scroll, 16 neutral item, 17
    its enhancement."""
    item: str | None
    """The item that it holds from now on. None if it is empty."""


@public("runtime.records")
@dataclass(slots=True)
class AbilityLevel:
    """A change in the level of one of the real hero's abilities or talents."""

    tick: int
    """When it happened."""
    ability: str
    """The ability's name, as in `axe_culling_blade`."""
    level: int
    """Its level from now on. 0 if the hero has lost it."""


@public("runtime.records")
@dataclass(slots=True)
class NeutralItemFoundEvent:
    """The game's message that a player found a neutral item."""

    tick: int
    """When it happened."""
    player_id: int | None
    """Who found it."""
    item_ability_id: int | None
    """The item's id."""
    item_key: str | None
    """Its name, without `item_`."""
    item_tier: int | None
    """The item's tier."""
    tier_item_count: int | None
    """The game's count of the items of that tier."""
    enhancement_ability_id: int | None
    """The enhancement's item id."""
    enhancement_key: str | None
    """The enhancement's name, without `item_`."""
    enhancement_level: int | None
    """The enhancement's level."""
    trinket_level: int | None
    """The item's own level."""


@public("runtime.records")
@dataclass(slots=True)
class NeutralItemChoice:
    """A neutral item, an enhancement or both that a player got in one second."""

    tick: int
    """When it happened."""
    time: int | None
    """The same moment in whole game seconds."""
    item_neutral: str | None
    """The item's name, without `item_`."""
    item_neutral_enhancement: str | None
    """The enhancement's name, without `item_`."""


@public("runtime.records")
@dataclass(slots=True)
class NeutralToken:
    """A token for a neutral item that a player got."""

    tick: int
    """When it happened."""
    time: int | None
    """The same moment in whole game seconds."""
    key: str
    """The token's kind, as in `Tier1Token`."""
