"""A player's gold, items and abilities."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class BuybackEvent:
    tick: int
    player_slot: int
    """The `player_id`, from 0 to 9."""
    cost: int | None
    net_worth: int | None
    """At the last snapshot before it."""
    cost_exact: bool
    """False if the cost is estimated from net worth."""
    reliable_gold: int | None
    """With `unreliable_gold`, how the cost was split. None if other spending hides that."""
    unreliable_gold: int | None


@dataclass(slots=True)
class GoldLedgerSnapshot:
    """The game's running totals of a player's gold: income by source, then outgo."""

    tick: int
    game_time_s: int | None
    hero_kill_gold: int
    creep_kill_gold: int
    neutral_kill_gold: int
    income_gold: int
    """Passive income."""
    building_gold: int
    roshan_gold: int
    bounty_gold: int
    """From bounty runes."""
    ward_kill_gold: int
    courier_gold: int
    ability_gold: int
    comeback_gold: int
    creep_deny_gold: int
    other_gold: int
    shared_gold: int
    spent_on_items: int
    spent_on_consumables: int
    spent_on_support: int
    spent_on_buybacks: int
    lost_to_death: int


@dataclass(slots=True)
class GoldLedger:
    final: GoldLedgerSnapshot | None = None
    """When play ended, or else when the replay did."""
    per_minute: list[GoldLedgerSnapshot] = field(default_factory=list)


@dataclass(slots=True)
class StartingItem:
    """An item that the hero had when first seen. The log has no purchase for these."""

    tick: int
    time: int | None
    slot: int
    item: str
    charges: int | None


@dataclass(slots=True)
class InventoryChange:
    """From this tick on, what one of the real hero's item slots holds."""

    tick: int
    slot: int
    """0-5 inventory, 6-8 backpack, 9-14 stash, 15 teleport scroll, 16 neutral item, 17 its
    enhancement."""
    item: str | None
    """None if the slot is now empty."""


@dataclass(slots=True)
class AbilityLevel:
    """From this tick on, the level of one of the real hero's abilities or talents."""

    tick: int
    ability: str
    level: int
    """0 if the hero has lost it."""


@dataclass(slots=True)
class NeutralItemFoundEvent:
    tick: int
    player_id: int | None
    item_ability_id: int | None
    """The item's id."""
    item_key: str | None
    """Its name, without `item_`."""
    item_tier: int | None
    tier_item_count: int | None
    enhancement_ability_id: int | None
    """The enhancement's item id."""
    enhancement_key: str | None
    enhancement_level: int | None
    trinket_level: int | None


@dataclass(slots=True)
class NeutralItemChoice:
    """A neutral item, an enhancement or both that a player got in one second."""

    tick: int
    time: int | None
    item_neutral: str | None
    item_neutral_enhancement: str | None


@dataclass(slots=True)
class NeutralToken:
    tick: int
    time: int | None
    key: str
    """As in `Tier1Token`."""
