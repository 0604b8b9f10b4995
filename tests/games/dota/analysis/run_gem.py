"""Prints gem's analyses of a replay as JSON. It is run by gem's own Python."""

import dataclasses
import json
import sys

import gem
from gem import analysis


def plain(value):
    if dataclasses.is_dataclass(value):
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}
    return value.value


match = gem.parse(sys.argv[1])
fights = [fight for fight in match.fights if fight.centroid_x is not None]
grid = [(x, y) for x in range(-7000, 7001, 500) for y in range(-7000, 7001, 500)]
results = {
    "analysis": gem.analyze(match),
    "timelines": [analysis.build_fight_timeline(match, f.start_tick, f.end_tick) for f in fights],
    "point_vision": [
        analysis.assess_point_vision(
            match, team, f.first_death_tick - 60, f.centroid_x, f.centroid_y, target_player_id=enemy
        )
        for f in fights
        for team, enemy in ((2, 7), (3, 2))
    ],
    "ward_impact": [analysis.ward_vision_impact(ward, match) for ward in match.wards],
    "ability_hits": analysis.group_ability_hits(match.combat_log),
    "regions": [(x, y, analysis.region_of(x + 16384, y + 16384)) for x, y in grid],
}
json.dump(results, sys.stdout, default=plain)
