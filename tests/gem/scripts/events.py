from collections import Counter

import gem
from gem.combat import CombatLogType
from gem.combat.log import CombatLogEntry
from gem.extractors.wards import WardEvent

for ward in match.wards:
    print(isinstance(ward, WardEvent), ward.ward_type, ward.placer, ward.team, ward.x, ward.y)
    print(ward.tick, ward.expires_tick, ward.killed_tick, bool(ward.killer))
for event in match.draft:
    team = gem.resolve_pick_team(event, match.players) if event.is_pick else None
    print(event.tick, event.slot_index, gem.constants.hero_display(event.hero_name), team)
for fight in match.fights[:3]:
    active = [one.player_id for one in fight.players if gem.is_active_fight_participant(one)]
    print(fight.start_tick, fight.end_tick, fight.winner, fight.deaths, active)
    print(gem.fight_at_tick(match, fight.first_death_tick) is fight)
print(match.towers, match.barracks, match.aegis_events, match.tormentors, match.shrines, sep="\n")
print(match.banner_plants, match.runes, match.chat, match.neutral_item_finds, sep="\n")
print(match.opendota_teamfights, match.vision_modifiers, match.hero_visibility_events[:9], sep="\n")
print(match.smoke_events, [sorted(row.items()) for row in match.objectives], sep="\n")

log = match.combat_log
print(type(log), len(log), log[0], log[2000], log[-1], isinstance(log[5], CombatLogEntry))
print(sorted(Counter((entry.log_type, entry.damage_type, entry.source) for entry in log).items()))
print(
    sum(entry.value for entry in log if entry.log_type is CombatLogType.GOLD), log[9].visible_to(2)
)
