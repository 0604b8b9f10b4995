import copy

import gem
from gem.analysis import is_daytime, modifier_matches_ability
from gem.analysis.roshan import build_rosh_conversions

results = gem.analyze(match)
for roshan in build_rosh_conversions(match):
    print(roshan.rosh_tick, roshan.holder_name, roshan.aegis_fate, roshan.conversion_team_source)
    print(roshan.towers_taken, roshan.barracks_taken, roshan.differential_profile.structure_delta)
for smoke in results.smoke:
    print(smoke.activator, repr(smoke.status), smoke.status == "expired", smoke.activation_x)
    print(
        [(one.hero_name, one.lifecycle_status, one.visibility_at_remove) for one in smoke.members]
    )
print([(route.hero_name, route.points[-1].x) for route in results.farming_routes])
print(gem.DEFAULT_FARMING_ROUTE_CONFIG, gem.FarmingEvidenceStrength.STRONG)
config = gem.FarmingRouteConfig(max_contiguous_speed=1.0)
points = gem.build_farming_routes(match, config=config)[0].points
print(gem.FarmingBoundaryReason.LARGE_JUMP in {point.boundary_before for point in points[:9]})
snapshots = results.fight_positioning[0].snapshots
print(type(snapshots), [(one.kind, one.tick, one.radiant.completeness) for one in snapshots])

fight = match.fights[1]
timeline = gem.build_fight_timeline(match, fight.start_tick, fight.end_tick)
print(timeline.modifiers, timeline.disables, timeline.rewards, timeline.buybacks, sep="\n")
print([(cast.tick, cast.caster, cast.ability) for cast in timeline.casts], type(timeline.casts))
print(timeline.rewards_at(fight.first_death_tick), timeline.rewards_at(0), timeline.player_ids)
casts = gem.group_ability_hits(match.combat_log)
print(len(casts), casts[:3], any(entry is casts[0].entries[0] for entry in match.combat_log))

ward = match.wards[0]
seen = gem.assess_point_vision(
    match, ward.team, ward.tick + 900, ward.x, ward.y, target_player_id=7
)
print(seen.status, seen.x, seen.authoritative_visibility, seen.sources[0], seen.sources[0].radius)
print(gem.ward_vision_impact(ward, match), gem.position_sample_at_tick(match.players[0], 0).x)
event = match.entity_visibility_events[100]
for tick in (0, event.tick, 20000):
    who = {"entity_index": event.entity_index, "entity_serial": event.entity_serial}
    print(repr(gem.entity_visibility_at(match, **who, observing_team=2, tick=tick)))
    print(repr(gem.hero_visibility_at(match, player_id=5, observing_team=2, tick=tick)))
print(gem.MAP_REGIONS, [gem.region_of(at, at) for at in (9500, 16000, 23000)])
print([is_daytime(*a) for a in [(None, 9001), (20000, 100), (1000, 9999), (1000, 10000)]])
print(modifier_matches_ability("modifier_axe_berserkers_call", "axe_berserkers_call"))
print(gem.format_npc_name("npc_dota_goodguys_tower1_mid"))

regrouped = copy.copy(match)
regrouped.fights = gem.find_fights(match, window_s=90, radius=None)[:2]
print([(fight.start_tick, fight.end_tick) for fight in regrouped.fights])
print([one.end_tick for one in gem.build_fight_positioning(regrouped)])

api = {"duration": 600, "players": [{"player_slot": 128, "gold_per_min": 700, "hero_damage": 5}]}
regrouped.players = [copy.copy(player) for player in match.players]
axe = gem.apply_api_rates(regrouped, api).players[5]
print(axe.gold_per_min, axe.total_gold, axe.hero_damage, match.players[5].gold_per_min)
