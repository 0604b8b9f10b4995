"""Whole-match results on the real data: two short recordings, a log and a metadata file."""

import json
import re
from collections import Counter

import pytest

import runtime.decode as decode
from tests.support.scene import Scene
from tests.support.scripted import parsed_recording
from tests.support.shared import recording, shared

HERO = "npc_dota_hero_"


def test_the_2024_recording():
    match = parsed_recording("dota_2024_pregame")
    assert (match.match_id, match.game_mode, match.parse_error) == (7518690009, 22, None)
    heroes = (
        "viper dragon_knight lina juggernaut axe tidehunter bloodseeker razor chaos_knight kunkka"
    )
    assert [p.hero_name for p in match.players] == [HERO + name for name in heroes.split()]
    assert [p.hero_id for p in match.players] == [47, 49, 25, 8, 2, 29, 4, 15, 81, 23]
    assert [p.team for p in match.players] == [2] * 5 + [3] * 5
    assert Counter(step.is_pick for step in match.draft) == {False: 16, True: 10}

    # The real heroes' first eight slots, read without any extractor.
    with decode.open(recording("dota_2024_pregame")) as replay:
        state = replay.state(tick=2)
    names = state.string_tables.get_by_name("EntityNames").items
    for hero in state.find("CDOTA_Unit_Hero_*"):
        held = filter(None, (state.by_handle(hero[f"m_hItems.{slot:04}"]) for slot in range(8)))
        items = [names[item["m_pEntity.m_nameStringableIndex"]][0] for item in held]
        player = match.players[hero["m_iPlayerID"]]
        assert [item.item for item in player.starting_items] == items != []
        assert [entry.value_name for entry in player.purchase_log] == [
            item for item in items if "recipe" not in item
        ]

    viper = match.players[0]
    assert viper.purchase == {"faerie_fire": 1, "enchanted_mango": 1}
    assert (viper.account_id, viper.net_worth, viper.gold, viper.level) == (210377205, 830, 600, 1)
    assert viper.position_at_tick(30) == (9684.0 - 16384, 9683.96875 - 16384)
    assert (match.radiant_win, match.duration, match.game_start_tick, viper.lane) == (None,) * 4


def test_the_2022_recording_stops_in_the_draft_and_holds_one_side():
    match = parsed_recording("dota_2022_hero_selection")
    assert (match.match_id, len(match.players), match.parse_error) == (6660075552, 10, None)
    bans = [(step.tick, step.hero_id, step.team) for step in match.draft if not step.is_pick]
    assert [tick for tick, _, _ in bans] == [190] * 16 + [1204]
    assert bans[-1] == (1204, 30, None)
    assert [(s.tick, s.hero_name, s.team) for s in match.draft if s.is_pick] == [
        (1838, HERO + "undying", 2),
        (1838, HERO + "pudge", 2),
        (1838, HERO + "shadow_shaman", 3),
        (1838, HERO + "bounty_hunter", 3),
    ]
    assert [p.gold is None for p in match.players] == [False] * 5 + [True] * 5


def test_the_real_metadata_gives_the_order_of_abilities():
    scene = Scene([f"hero{number}" for number in range(10)])
    data = shared("reference/metadata/8010031109.meta").read_bytes()
    scene.builder.message("DOTA_UM_MatchMetadata", data)
    match = scene.parse("players.ability_upgrades_arr")
    known = json.loads(shared("reference/metadata/8010031109_meta.json").read_text())
    players = [p for team in known["metadata"]["teams"] for p in team.get("players", ())]
    assert match.match_id == 8010031109
    assert {p.player_slot: p.ability_upgrades_arr for p in match.players} == {
        p["player_slot"]: p["ability_upgrades"] for p in players
    }


@pytest.fixture(scope="module")
def text_log():
    """The client prints the health as a second `value`, and for casts as the only one."""
    entries = []
    for block in shared("reference/combatlog/client_2025-11.txt").read_text().split("}")[:-1]:
        entry = {}
        for name, text in re.findall(r"(\w+): (\S+)", block):
            is_health = name == "value" and ("value" in entry or entry["type"] in (5, 6))
            is_number = re.fullmatch(r"-?[\d.]+", text)
            entry["health" if is_health else name] = json.loads(text) if is_number else text
        entries.append(entry)
    return entries


@pytest.fixture(scope="module")
def logged_match(text_log):
    names = {"target", "target_source", "damage_source", "inflictor"}
    heroes = sorted({entry["target"] for entry in text_log if entry["type"] == 10})
    scene = Scene([name.removeprefix(HERO) for name in heroes], started=2400)
    for entry in text_log:
        tick = 1 + round(30 * (entry["timestamp"] - text_log[0]["timestamp"]))
        scene.builder.at(max(tick, scene.builder.tick))
        scene.builder.combat_log(**{k + "_name" * (k in names): v for k, v in entry.items()})
    return scene.parse()


def on_real_hero(entry):
    return entry.get("is_target_hero") and not entry.get("is_target_illusion")


def source(entry):
    return entry.get("damage_source", entry.get("attacker_name"))


def target_key(entry):
    return "illusion_" * entry.get("is_target_illusion", 0) + entry["target"]


def total(entries, key, amount=lambda entry: (entry.get("value", 0) + 2**31) % 2**32 - 2**31):
    sums = Counter()
    for entry in entries:
        sums[str(key(entry))] += amount(entry)
    return dict(sums)


def test_the_real_log_gives_the_buildings_and_deaths_of_its_text(text_log, logged_match):
    match, deaths = logged_match, [entry for entry in text_log if entry["type"] == 4]
    assert len(match.combat_log) == len(text_log) == 4098
    fallen = [d["target"] for d in deaths if re.search("_tower|_rax_|_fort", d["target"])]
    assert [objective["key"] for objective in match.objectives] == fallen
    assert [kill.tower_name for kill in match.towers] == [n for n in fallen if "_tower" in n] != []
    assert [kill.barracks_name for kill in match.barracks] == [n for n in fallen if "_rax_" in n]
    assert match.radiant_win == ("npc_dota_badguys_fort" in fallen)
    assert match.post_game_tick is not None

    victims = Counter(death["target"] for death in deaths if on_real_hero(death))
    assert {p.hero_name: len(p.deaths_log) for p in match.players if p.deaths_log} == victims != {}
    assert sum(fight.deaths for fight in match.fights) == victims.total()


def test_the_real_log_gives_the_totals_of_its_text(text_log, logged_match):
    assert len(logged_match.players) == 10
    for player in logged_match.players:
        hero, kinds = player.hero_name, {}
        for entry in text_log:
            kinds.setdefault(entry["type"], []).append(entry)
        dealt, healed, killed = ([e for e in kinds[k] if source(e) == hero] for k in (0, 1, 4))
        taken, gold, xp, bought = (
            [e for e in kinds[k] if e["target"] == hero] for k in (0, 8, 10, 11)
        )
        cast, used, added = (
            [e for e in kinds[k] if e.get("attacker_name") == hero] for k in (5, 6, 2)
        )

        assert player.damage == total(dealt, target_key) != {}
        assert player.damage_taken == total(filter(on_real_hero, taken), source)
        assert player.healing == total(healed, target_key)
        assert player.hero_damage == sum(
            e["value"] for e in dealt if on_real_hero(e) and e["target"] != hero
        )
        assert player.killed == Counter(
            target_key(e) for e in killed if e["attacker_name"] != target_key(e)
        )
        assert player.gold_reasons == total(gold, lambda entry: entry.get("gold_reason", 0))
        assert player.xp_reasons == total(xp, lambda entry: entry.get("xp_reason", 0))
        assert player.ability_uses == Counter(entry["inflictor"] for entry in cast)
        assert player.item_uses == Counter(entry["inflictor"] for entry in used)
        assert sum(player.purchase.values()) == len(bought)
        assert player.stuns_dealt == pytest.approx(sum(e.get("stun_duration", 0) for e in added))
    assert sum(player.buyback_count for player in logged_match.players) == 1
