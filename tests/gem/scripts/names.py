from gem import catalog, constants
from gem.catalog.heroes import hero_id
from gem.constants import HEROES, ITEMS, XP_LEVEL, ability_display, hero_display, item_display

for name in ("npc_dota_hero_antimage", "npc_dota_hero_new_one", "npc_dota_creep_x", "axe", ""):
    print(hero_display(name), constants.hero_short(name), hero_id(name))
    print(constants.hero_meta(name).get("localized_name"))
for name in (
    "item_blink",
    "blink",
    "item_new",
    "axe_berserkers_call",
    "axe_new_one",
    "new_one",
    "",
):
    print(item_display(name), "/", ability_display(name))
print([constants.hero_npc_name(name) for name in ("Anti-Mage", "shadow fiend", "nobody", "")])
print([constants.item_key_by_id(number) for number in (0, 1, 44, 99999)], constants.league_name(0))
print(len(HEROES), HEROES["npc_dota_hero_axe"]["id"], ITEMS["blink"], XP_LEVEL)
print(constants.ABILITIES["axe_culling_blade"], ability_display("ability_lamp_use"))
print([constants.xp_to_next_level(*given) for given in [(1, 100), (2, 9999), (30, 0)]])
print(catalog.MAP_XMIN, catalog.MAP_XMAX, catalog.MAP_YMIN, catalog.MAP_YMAX)
print([round(value, 6) for value in catalog.world_to_map_image(9000, 12000)])
print([round(value, 6) for value in catalog.map_image_to_world(10, 20, 300, 200)])
