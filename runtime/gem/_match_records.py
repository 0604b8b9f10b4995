"""The records of a parsed match: gem's fields of each, in gem's order."""

from typing import Any

from runtime import decode, records
from runtime.gem._members import EntryMembers, MatchMembers, PlayerMembers
from runtime.gem._records import record

WardEvent: Any = record(
    records.WardEvent,
    "tick player_id placer ward_type team x? y? expires_tick? killed_tick? killer",
    "left_attacker? left_player_id?",
)
CombatLogEntry: Any = record(
    decode.CombatLogEntry,
    "tick log_type:CombatLogType",
    "attacker_name damage_source_name target_name inflictor_name value attacker_is_hero "
    "target_is_hero attacker_is_illusion target_is_illusion ability_level gold_reason xp_reason "
    "value_name damage_type:str stun_duration neutral_camp_type neutral_camp_team location_x? "
    "location_y? timestamp_s? game_time_s? will_reincarnate visible_radiant? visible_dire? "
    "modifier_duration_s? modifier_elapsed_duration_s? attacker_team? target_team? "
    "source:CombatLogSource aura_modifier? modifier_purged? modifier_purged_duration_s? "
    "rune_type? attacker_is_hero_present:bool target_is_hero_present:bool "
    "attacker_is_illusion_present:bool target_is_illusion_present:bool",
    base=EntryMembers,
    defaults={"source": "unknown"},
)
BuybackEvent: Any = record(
    records.BuybackEvent,
    "tick player_slot cost net_worth",
    "cost_exact reliable_gold? unreliable_gold?",
)
GoldLedgerSnapshot: Any = record(
    records.GoldLedgerSnapshot,
    "tick game_time_s",
    "hero_kill_gold creep_kill_gold neutral_kill_gold income_gold building_gold roshan_gold "
    "bounty_gold ward_kill_gold courier_gold ability_gold comeback_gold creep_deny_gold "
    "other_gold shared_gold spent_on_items spent_on_consumables spent_on_support "
    "spent_on_buybacks lost_to_death",
)
GoldLedger: Any = record(records.GoldLedger, "", "final? per_minute")
ParsedPlayer: Any = record(
    decode.ParsedPlayer,
    "player_id",
    "hero_name player_name steam_id account_id team times gold_t total_earned_gold_t net_worth_t "
    "lh_t dn_t xp_t times_min gold_t_min total_earned_gold_t_min total_earned_xp_t_min "
    "net_worth_t_min lh_t_min dn_t_min xp_t_min total_hero_damage_t_min total_hero_healing_t_min "
    "total_deaths_t_min total_stuns_t_min obs_log sen_log obs_left_log sen_left_log obs sen "
    "damage damage_taken damage_by_type damage_taken_by_type damage_inflictor "
    "damage_inflictor_received damage_targets ability_targets hero_hits max_hero_hit? healing "
    "ability_uses ability_upgrades_arr item_uses final_items gold_reasons xp_reasons kills_log "
    "purchase_log runes_log buyback_log buybacks lane_pos position_log stuns_dealt kills deaths "
    "assists lane lane_role is_roaming lane_last_hits lane_denies lane_total_gold lane_total_xp "
    "lane_efficiency_pct lane_gold_adv? lane_xp_adv? net_worth last_hits denies camps_stacked "
    "creeps_stacked obs_placed sen_placed rune_pickups tower_kills kda buyback_count is_radiant "
    "win kills_per_min hero_damage tower_damage hero_healing gold_per_min xp_per_min total_gold "
    "total_xp killed ancient_kills neutral_kills lane_kills courier_kills observer_kills "
    "sentry_kills roshan_kills hero_id level gold_spent life_state_dead firstblood_claimed "
    "teamfight_participation purchase purchase_time first_purchase_time purchase_tpscroll "
    "purchase_ward_observer purchase_ward_sentry observer_uses sentry_uses observers_placed "
    "_ability_snapshots game_times_min aghanims_scepter? aghanims_shard? moonshard? "
    "total_earned_xp_t gold gold_ledger? multi_kills kill_streaks killed_by hp_t max_hp_t mana_t "
    "max_mana_t",
    base=PlayerMembers,
)
TowerKill: Any = record(
    records.TowerKill, "tick team killer tower_name", "killer_source killer_team?"
)
BarracksKill: Any = record(
    records.BarracksKill, "tick team killer barracks_name", "killer_source killer_team?"
)
RoshanKill: Any = record(
    records.RoshanKill, "tick killer kill_number", "drops killer_source killer_team?"
)
AegisEvent: Any = record(records.AegisEvent, "tick player_id event_type")
TormentorKill: Any = record(
    records.TormentorKill, "tick killer killer_player_id kill_number", "killer_team?"
)
ShrineKill: Any = record(records.ShrineKill, "tick team")
CourierDeath: Any = record(records.CourierDeath, "tick killer", "killer_source")
ChatEntry: Any = record(records.ChatEntry, "tick player_slot channel text")
CourierSnapshot: Any = record(records.CourierSnapshot, "tick team state flying x? y?")
NeutralItemFoundEvent: Any = record(
    records.NeutralItemFoundEvent,
    "tick player_id item_ability_id",
    "item_key item_tier tier_item_count enhancement_ability_id enhancement_key enhancement_level "
    "trinket_level",
    defaults={"enhancement_ability_id": -1},
)
SmokeParticipant: Any = record(
    records.SmokeParticipant,
    "hero_name player_id? applied_tick",
    "removed_tick? modifier_duration_s? modifier_elapsed_duration_s? applied_x? applied_y? "
    "removed_x? removed_y? applied_game_time_s? removed_game_time_s?",
)
SmokeEvent: Any = record(
    records.SmokeEvent,
    "tick activator team",
    "smoked x? y? activation_x? activation_y? participants activation_game_time_s?",
)
DraftEvent: Any = record(records.DraftEvent, "tick slot_index hero_id hero_name is_pick", "team")
FightPlayer: Any = record(
    records.FightPlayer,
    "player_id",
    "deaths buybacks damage_dealt damage_taken healing gold_delta xp_delta ability_uses item_uses",
)
Fight: Any = record(
    records.Fight,
    "start_tick end_tick last_death_tick deaths",
    "first_death_tick radiant_kills dire_kills winner centroid_x? centroid_y? centroid_n players",
    defaults={"winner": "unknown"},
)
OpenDotaTeamfightPlayer: Any = record(
    records.OpenDotaTeamfightPlayer,
    "",
    "deaths_pos ability_uses ability_targets item_uses killed deaths buybacks damage healing "
    "gold_delta xp_delta xp_start? xp_end?",
)
OpenDotaTeamfight: Any = record(records.OpenDotaTeamfight, "start end last_death deaths", "players")
VisionModifierEvent: Any = record(
    records.VisionModifierEvent,
    "tick end_tick? modifier_name target_name caster_name caster_team",
    "semantic:VisionModifierSemantic lifecycle_status:VisionModifierLifecycleStatus "
    "close_evidence:VisionModifierCloseEvidence pairing_status:VisionModifierPairingStatus "
    "target_is_hero caster_is_hero caster_is_illusion target_is_illusion caster_is_hero_present "
    "target_is_hero_present caster_is_illusion_present target_is_illusion_present target_team "
    "caster_team_source:VisionModifierTeamSource target_team_source:VisionModifierTeamSource "
    "add_attacker_team? add_target_team? remove_attacker_team? remove_target_team? "
    "add_source:CombatLogSource remove_source:CombatLogSource? add_game_time_s? "
    "remove_game_time_s? add_modifier_duration_s? remove_modifier_duration_s? "
    "add_modifier_elapsed_duration_s? remove_modifier_elapsed_duration_s? add_aura_modifier? "
    "remove_aura_modifier? remove_modifier_purged? remove_modifier_purged_duration_s? "
    "remove_caster_name remove_caster_is_hero? remove_target_is_hero? remove_caster_is_illusion? "
    "remove_target_is_illusion? evidence_gaps",
    defaults={
        "semantic": "direct_target_reveal",
        "lifecycle_status": "open",
        "close_evidence": "unobserved",
        "pairing_status": "exact",
        "target_is_hero": True,
        "caster_team_source": "unknown",
        "target_team_source": "unknown",
        "add_source": "unknown",
    },
)
BannerPlant: Any = record(records.BannerPlant, "tick team player_id x? y?")
HeroVisibilityEvent: Any = record(
    records.HeroVisibilityEvent,
    "tick player_id hero_name entity_index entity_serial radiant_state:VisibilityState "
    "dire_state:VisibilityState",
    frozen=True,
)
VisionModifierPairingIssue: Any = record(
    records.VisionModifierPairingIssue,
    "tick reason modifier_name caster_name target_name",
    "source:CombatLogSource candidate_add_ticks game_time_s? modifier_duration_s? "
    "modifier_elapsed_duration_s? attacker_team? target_team? caster_is_hero? target_is_hero? "
    "caster_is_illusion? target_is_illusion? aura_modifier? modifier_purged? "
    "modifier_purged_duration_s?",
    defaults={"source": "unknown"},
)
EntityVisibilityEvent: Any = record(
    records.EntityVisibilityEvent,
    "tick entity_index entity_serial class_name npc_name team? active "
    "radiant_state:VisibilityState dire_state:VisibilityState",
    frozen=True,
)
Rune: Any = record(
    records.Rune,
    "spawn_tick rune_type x? y?",
    "end_tick? outcome player_id? used_tick?",
    defaults={"outcome": "still_there"},
)
NeutralCreep: Any = record(
    records.NeutralCreep, "camp_id? spawned_tick", "died_tick? killer_name? killer_player_id?"
)
CampStack: Any = record(
    records.CampStack,
    "tick camp_id? camp_type? creeps_before waves_alive",
    "player_id? player_exact",
)
ParsedMatch: Any = record(
    decode.ParsedMatch,
    "",
    "match_id game_mode leagueid radiant_win? radiant_team_id radiant_team_name radiant_team_tag "
    "dire_team_id dire_team_name dire_team_tag game_start_tick? game_end_tick duration "
    "radiant_score dire_score first_blood_time pre_game_duration players towers barracks roshans "
    "aegis_events tormentors shrines courier_deaths objectives tower_status_radiant "
    "tower_status_dire barracks_status_radiant barracks_status_dire wards radiant_gold_adv "
    "radiant_xp_adv combat_log chat courier_snapshots neutral_item_finds smoke_events draft "
    "fights opendota_teamfights vision_modifiers banner_plants game_times_min "
    "hero_visibility_events vision_modifier_pairing_issues entity_visibility_events "
    "post_game_tick? game_clock? parse_error? truncated_at_tick? runes neutral_creeps camp_stacks",
    base=MatchMembers,
    defaults={"players": lambda: [ParsedPlayer(slot) for slot in range(10)]},
)
