"""The part of `catalog` that gem also offers under this name."""

from runtime.gem.catalog import (
    ABILITIES,
    HEROES,
    ITEMS,
    LEAGUES,
    PERMANENT_BUFFS,
    XP_LEVEL,
    ability_display,
    hero_display,
    hero_meta,
    hero_npc_name,
    hero_short,
    item_display,
    item_key_by_id,
    league_name,
    permanent_buff_name,
    xp_to_next_level,
)

__all__ = [
    "ABILITIES",
    "HEROES",
    "ITEMS",
    "LEAGUES",
    "PERMANENT_BUFFS",
    "XP_LEVEL",
    "ability_display",
    "hero_display",
    "hero_meta",
    "hero_npc_name",
    "hero_short",
    "item_display",
    "item_key_by_id",
    "league_name",
    "permanent_buff_name",
    "xp_to_next_level",
]
