import copy
import dataclasses
import pickle

import gem

print(gem.__version__, match.match_id, match.game_mode, match.leagueid, match.radiant_win)
print(match.radiant_team_name, match.radiant_score, match.dire_score, match.duration)
print(match.radiant_gold_adv, match.radiant_xp_adv, match.game_clock, match.parse_error)
for player in match.players:
    print(player, player.player_name, player.steam_id, player.is_radiant, player.win, player.kda)
    print(player.lane_role, player.gold_per_min, player.teamfight_participation, player.lh_t_min)
    print(player.final_items, player.max_hero_hit, player.buybacks, player.gold_ledger.final)
    print(sorted(player.damage_by_type.items()), sorted(player.damage_taken.items()))
    print(player.damage["no_such_unit"], player.item_uses["item_ward_observer"])
    print([(kill.tick, kill.target_name) for kill in player.kills_log if kill.target_is_hero])
    print([entry.value_name for entry in player.purchase_log], player.runes_log)
    print(player.position_log[-1][1:], type(player.position_log))
    print(gem.ability_level_at_tick(player, max(player.ability_uses), 30000))
    print(gem.net_worth_at(player, 10**6), gem.position_at_tick(player, 10**6))

axe = gem.find_player(match, "Axe")
print(axe is match.players[5], gem.find_player(match, "Pudge"), isinstance(axe, gem.ParsedPlayer))
print(gem.heroes_near(match, 0, *gem.position_at_tick(axe, 0), 1500))
print([field.name for field in dataclasses.fields(axe) if field.init], list(vars(axe))[:5])
print(pickle.loads(pickle.dumps(axe)) == axe, copy.copy(axe) == axe, axe == match.players[0])
print(dataclasses.replace(axe, kills=99), axe, gem.ParsedMatch(match_id=3).players[9].player_id)

clock = match.game_clock
print([(clock.format_tick(t), clock.game_seconds_at(t)) for t in (0, 6191, 31200, 40000, 99999)])
print(clock.tick_at(1000.01), clock.paused_ticks_before(32000), clock.pauses[0].duration_ticks)
clock = gem.GameClock(100, [gem.GamePause(200, 260)])
print([(clock.format_tick(t), clock.game_seconds_at(t)) for t in (0, 115, 230, 31200)])
print(round(clock.game_time_at(6191), 6), clock.tick_at(-3), gem.GameClock().format_tick(5))
