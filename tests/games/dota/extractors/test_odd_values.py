"""Whatever values a replay holds, it gives a match that can be exported, or a clear error."""

import gc
import json
import math
import os
import random
import warnings
from collections import defaultdict
from functools import cache

import pytest

import runtime.decode as decode
from runtime._games.dota.extractors import wards
from runtime._model.extractor import Settings
from runtime._support.deadline import Deadline
from runtime.encode import Field, ReplayBuilder
from tests.support.scene import Scene

ROUNDS = int(os.environ.get("DEMOGRAM_MORE_SEEDS", 0)) + 4
SETTINGS = Settings(ReplayBuilder("dota")._game_spec.spec)
SMALL = [0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 6]
VALUES = {
    "int32": [*SMALL, -1, 2**31 - 1, -(2**31)],
    "uint64": [*SMALL, 2**63 - 1, 2**64 - 1],
    "float32": [*map(float, SMALL), -0.5, 3e38, -3e38, math.inf, math.nan],
    "bool": [False, True],
    "CUtlString": ["", "2", "=1+1", "../x"],
    "Vector": [(0.0, 1.0, math.inf)],
}
HEROES = [f"npc_dota_hero_{name}" for name in ("axe", "skeleton_king", "alchemist")]
NAMES = [
    *HEROES,
    *("", "npc_dota_badguys_tower1_top", "npc_dota_goodguys_fort", "npc_dota_roshan"),
    *("npc_dota_observer_wards", "npc_dota_courier", "npc_dota_miniboss", "item_blink"),
    *("item_smoke_of_deceit", "modifier_smoke_of_deceit", "modifier_bounty_hunter_track"),
]
LOG_TYPES = """DAMAGE DEATH DEATH DEATH HEAL GOLD XP PURCHASE BUYBACK ITEM ABILITY MODIFIER_ADD
    MODIFIER_REMOVE MULTIKILL"""
ELEMENTS = 4


def rows_of(section):
    return [*vars(getattr(SETTINGS, section)).values()]


def names_in(*sections):
    rows = [row for section in sections for row in rows_of(section)]
    return [row if isinstance(row, str) else row[0] for row in rows if not isinstance(row, int)]


class OddReplay:
    """Has every class and field that the spec names. A share of the fields are of any type."""

    def __init__(self, seed, odd_share=None):
        self.random = rng = random.Random(seed)
        self.builder = builder = ReplayBuilder("dota")
        self.odd_share = rng.choice([0.05, 0.3]) if odd_share is None else odd_share
        classes = [name.replace("*", "X") for name in rows_of("match_classes")]
        named = names_in("match_fields", "draft_fields", "clock", "identity")
        rules = [name for name in named if name.startswith("m_pGameRules")]
        sides = names_in("economy_fields", "counter_fields", "ledger_fields")
        units = [name for name in (*named, *names_in("hero_fields")) if name not in rules]
        units += [f"CBodyComponent.m_{part}{axis}" for part in ("cell", "vec") for axis in "XYZ"]
        units += ["m_pEntity.m_nameStringTableIndex", "m_iPlayerID", "m_hOwnerEntity"]
        fields = {name: [*units, *sides * ("_Data" in name)] for name in classes}
        fields["CDOTAGamerulesProxy"] = rules
        fields["CDOTA_PlayerResource"] = names_in("player_fields", "scoreboard_fields")
        self.types = {name: self.declare(name, {*own} - {*fields}) for name, own in fields.items()}
        for name in NAMES:
            builder.table("EntityNames").add(name or "unnamed")

    def declare(self, name, fields, declare=None):
        """Gives the type of each of its leaves."""
        declared, inner, types = {}, defaultdict(list), {}
        for field in sorted(fields):
            head, _, rest = field.partition(".")
            if rest not in ("", "????"):
                inner[head].append(rest)
                continue
            usual = "float32" if head.startswith(("m_f", "m_vec")) and not rest else "int32"
            is_odd = self.random.random() < self.odd_share
            types[field] = kind = self.random.choice([*VALUES]) if is_odd else usual
            declared[head] = f"{kind}[{ELEMENTS}]" if rest else kind
        for head, rests in inner.items():
            struct, step = f"{name}_{head}", "????." * rests[0].startswith("????")
            rests = [rest.removeprefix(step) for rest in rests]
            leaves = self.declare(struct, rests, self.builder.declare_struct)
            types |= {f"{head}.{step}{leaf}": kind for leaf, kind in leaves.items()}
            kind = f"CUtlVectorEmbeddedNetworkVar< {struct} >" if step else f"{struct}*"
            declared[head] = Field(kind, serializer=struct)
        (declare or self.builder.declare_class)(name, declared)
        return types

    def values(self, name, share, handles):
        rng, found = self.random, {}
        for field, kind in self.types[name].items():
            for element in range(ELEMENTS if "????" in field else 1):
                choices = VALUES[kind]
                if kind == "int32" and field.endswith("PlayerTeam"):
                    choices = [2, 3]
                elif kind == "int32" and "m_h" in field and handles:
                    choices = handles[:ELEMENTS] if "Hero" in field else handles
                elif field == SETTINGS.clock.state and share == 1:  # not over before it begins
                    choices = [one for one in choices if one != SETTINGS.clock.post_game_state]
                if rng.random() < share:
                    found[field.replace("????", f"{element:04}")] = rng.choice(choices)
        return found

    def to_bytes(self):
        rng, builder = self.random, self.builder.at(0)
        heroes = ["CDOTA_Unit_Hero_X"] * ELEMENTS
        entities = []
        for name in [*heroes, *self.types]:
            handles = [entity.handle for _, entity in entities]
            entities.append((name, builder.create(name, self.values(name, 1, handles))))
        for _ in range(40):
            builder.at(builder.tick + rng.choice([1, 2, 30, 30, 600]))
            for name, entity in rng.sample(entities, 6):
                entity.update(self.values(name, 0.2, handles))
            for _ in range(4):
                self.log_entry()
            whole = {key: rng.choice(VALUES["int32"]) for key in ("playerid_1", "playerid_2")}
            kind = rng.choice(rows_of("chat_events"))
            builder.message("DOTA_UM_ChatEvent", type=kind, value=rng.choice(SMALL), **whole)
        return builder.at(builder.tick + rng.choice([1, 2**21])).to_bytes()

    def log_entry(self):
        pick = self.random.choice
        choices = {
            **dict.fromkeys(("attacker_name", "target_name"), NAMES + HEROES * 2),
            **dict.fromkeys(("damage_source_name", "inflictor_name"), NAMES),
            **dict.fromkeys(("is_attacker_hero", "is_target_hero"), (True, True, False)),
            **dict.fromkeys(("value", "target_team", "gold_reason"), (*SMALL, 2**31, 2**32 - 1)),
            **dict.fromkeys(("timestamp", "stun_duration", "modifier_duration"), VALUES["float32"]),
            "assist_players": [[], [0, 1], [99, -1]],
        }
        fields = {name: pick(values) for name, values in choices.items() if pick(range(8))}
        self.builder.combat_log(type=f"DOTA_COMBATLOG_{pick(LOG_TYPES.split())}", **fields)


@cache
def model_schemas():
    tables = (
        Scene().run_to(1).parse("orders", "hero_states").to_dataframes(["hero_states", "orders"])
    )
    return {name: table.schema for name, table in tables.items()}


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_any_values_of_any_type_give_a_match_that_goes_out_in_every_form(seed):
    data = OddReplay(seed).to_bytes()
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("ignore", decode.ReplayWarning)
        match = decode.parse(data, analysis=True)
    assert match.parse_error is None and len(match.combat_log) >= 160 and match.fights
    tables = match.to_dataframes()
    empty = decode.ParsedMatch().to_dataframes()
    assert {n: t.schema for n, t in tables.items()} == {n: t.schema for n, t in empty.items()}
    for name, table in match.to_dataframes(["hero_states", "orders"]).items():
        assert table.schema == model_schemas()[name]
    text = match.to_json()
    assert decode.load_json(text).to_json() == text
    json.dumps(match.to_opendota(), allow_nan=False)


def test_a_field_of_the_wrong_type_is_absent_with_a_warning():
    builder = ReplayBuilder("dota")
    builder.declare_class("CDOTA_Item_Rune", {"m_iRuneType": "CUtlString"})
    builder.at(0).create("CDOTA_Item_Rune", {"m_iRuneType": "haste"})
    with pytest.warns(decode.ReplayWarning, match="m_iRuneType holds values of the wrong type"):
        assert decode.parse(builder.to_bytes(), only="runes").runes == []


def test_a_level_of_two_billion_is_refused_before_its_upgrades_are_listed():
    builder = OddReplay(1, odd_share=0).builder.at(0)
    ability = builder.create("CDOTA_ItemX", {"m_pEntity.m_nameStringTableIndex": 1, "m_iLevel": 0})
    hero = builder.create("CDOTA_Unit_Hero_X", {"m_vecAbilities.0000": ability.handle})
    seat = {"m_vecPlayerData.0000.m_iPlayerTeam": 2}
    seat["m_vecPlayerTeamData.0000.m_hSelectedHero"] = hero.handle
    builder.create("CDOTA_PlayerResource", seat)
    builder.at(1)
    ability["m_iLevel"] = 2_000_000_000
    with pytest.raises(decode.LimitError, match=r"2000000000 upgrades .* limits\.match_records"):
        decode.parse(builder.to_bytes(), only="upgrades")


@pytest.mark.parametrize(
    ("row", "what"),
    [("match_samples", "ticks"), ("match_records", "20 DEATH entries"), ("match_rows", "21 rows")],
)
def test_a_match_over_a_limit_is_refused(row, what):
    scene = Scene()
    for second in range(20):
        scene.run_to(second).log("DEATH", "axe", "lina")
    with pytest.raises(decode.LimitError, match=f"{what}.* limit of 19 in limits.{row}"):
        scene.parse("fights", limits={row: 19})
    assert scene.parse("fights", limits={row: 120}).fights[0].deaths == 20


def test_the_time_allowed_ends_an_extractor_midway(monkeypatch):
    scene, explained = Scene(), []
    standing = [scene.unit("CDOTA_NPC_Observer_Ward", "npc_dota_observer_wards") for _ in range(3)]
    scene.run_to(1)
    for ward in standing:
        ward["m_lifeState"] = 1

    def slow(context, *arguments):
        explained.append(arguments)
        context._session.deadline = Deadline(1e-9)

    monkeypatch.setattr(wards, "_explain", slow)
    with pytest.raises(decode.ReplayTimeoutError):
        scene.parse("wards")
    assert len(explained) == 1


def test_what_still_trips_a_built_in_extractor_is_a_replay_error(monkeypatch):
    monkeypatch.setattr(wards, "_follow", lambda *_: 1 // 0)
    with pytest.raises(decode.ReplayDataError, match="wards cannot be made from") as caught:
        Scene().parse("wards")
    assert isinstance(caught.value.__cause__, ZeroDivisionError) and gc.isenabled()
