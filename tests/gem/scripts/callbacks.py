from collections import Counter

import gem
from gem.extractors import (
    CourierExtractor,
    DraftExtractor,
    NeutralCampExtractor,
    ObjectivesExtractor,
    PlayerExtractor,
    RuneExtractor,
    WardsExtractor,
)
from gem.parser import ReplayParser
from gem.state.entities import EntityOp

GETTERS = ("get", "exists", "get_int32", "get_uint32", "get_float32", "get_bool", "get_string")
parser, ops, log, starts, health = ReplayParser("match.dem"), Counter(), [], {}, {}


def on_entity(entity, op):
    ops[op] += 1
    if not entity.get_class_name().startswith("CDOTA_Unit_Hero_") or op.has(EntityOp.DELETED):
        return
    if op & EntityOp.CREATED:
        print(parser.tick, entity, entity.get_index(), entity.get_serial(), entity.get_class_id())
    health[entity] = entity.get_int32("m_iHealth")


def on_horn(tick):
    print("horn", tick, parser.game_time_s, parser.raw_game_time_s)
    print(parser.game_clock, parser.game_build, len(wards.ward_events), objectives.tower_kills)


def on_end(tick):
    entities = parser.entity_manager
    axe = entities.find_by_npc_name("npc_dota_hero_axe")
    print(
        "end",
        tick,
        {name: round(value, 3) for name, value in axe.to_map().items()},
        axe.active,
        axe.cls.name,
        axe in health,
    )
    print(entities.find_by_handle(axe.get("m_hItems.0000")), entities.find(axe.index) is axe)
    print(len(entities.all_active()), entities.filter(lambda one: one.get("m_iHealth") == 0)[:3])
    resource = entities.find_by_class_name("CDOTA_PlayerResource")
    for name in ("m_iHealth", "CBodyComponent.m_vecX", "CBodyComponent.m_cellX", "x", "m_nothing"):
        print([getattr(axe, getter)(name) for getter in GETTERS])
    for name in ("m_iszPlayerName", "m_iPlayerSteamID", "m_bIsValid"):
        print([getattr(resource, getter)(f"m_vecPlayerData.0000.{name}") for getter in GETTERS])


def on_tick_start(net_tick):
    starts.setdefault(parser.tick, (net_tick, parser.game_time_s, ops.total()))


parser.on_entity(on_entity)
parser.on_game_start(on_horn)
parser.on_game_end(on_end)
parser.on_tick_start(on_tick_start)
parser.on_combat_log_entry(log.append)
parser.on_chat_message(print)
parser.on_neutral_item_found(print)
parser.on_chat_event(lambda event, tick: print(tick, event.type, event.playerid_1))
players, objectives, wards = PlayerExtractor(), ObjectivesExtractor(), WardsExtractor()
couriers, draft = CourierExtractor(), DraftExtractor()
runes, camps = RuneExtractor(), NeutralCampExtractor()
for extractor in (players, objectives, wards, couriers, draft, runes, camps):
    extractor.attach(parser)
parser.parse()

# A full packet comes every 1,800 ticks.
print(ops, sorted(health.values()), [starts[tick] for tick in starts if tick % 1800], sep="\n")
print(parser.match_id, parser.radiant_win, parser.duration_s, parser.post_game_tick, parser.tick)
print(parser.opendota_start_s, parser.game_clock)
print(parser.parse_error, parser.string_tables.get_by_name("EntityNames").items)
log = [entry for entry in log if entry.log_type != "PURCHASE" or entry.timestamp_s is not None]
print(len(log), *log[::40], [entry for entry in log if entry.log_type == "PICKUP_RUNE"], sep="\n")

draft.finalize()
print(objectives.tower_kills, objectives.aegis_events, objectives.banner_plants, runes.finalize())
print([(ward.x, ward.y) for ward in wards.finalize()], [e.hero_name for e in draft.draft_events])
print([len(found) for found in camps.finalize()], {one.team for one in couriers.snapshots})
print(players.scoreboard, players.hero_pos("npc_dota_hero_axe"), players.hero_pos("nobody"))
last = {one.player_id: one for one in players.snapshots}[6]
print(last.npc_name, last.level, last.net_worth, last.x, last.items, last.total_stuns)
print(sorted(last.ability_levels.items()), players.time_series(6).total_hero_healing_t[-1])
minutes = players.minute_time_series(6)
print(minutes.game_times_s, minutes.lh_t, minutes.max_hp_t)

heroes = {player.hero_name: player.player_id for player in match.players}
print(gem.detect_opendota_teamfights(log, heroes, aegis_events=objectives.aegis_events)[1:])

early, ticks = ReplayParser("match.dem"), []
early.on_entity(lambda entity, op: ticks.append(early.tick))
early.stop_after_tick(1000)
early.parse()
print(ticks)
