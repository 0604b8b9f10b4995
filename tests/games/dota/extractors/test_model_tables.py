"""The tables `hero_states` and `orders`."""

import io
import os
import pickle
from functools import cache

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from runtime import decode
from tests.support.command import demogram
from tests.support.scene import NO_HANDLE, Scene, at_second
from tests.support.scripted import analysed, scripted
from tests.support.shared import recording
from tests.support.truths import rows, same, second_ticks

BOTH = ["hero_states", "orders"]
HANDLES = "CUtlVector< CHandle< CBaseEntity > >"
TRUTHS = {
    "hp": "health",
    "max_hp": "max_health",
    "level": "hero_level",
    "net_worth": "net_worth",
    "total_earned_gold": "earned_gold",
    "total_earned_xp": "xp",
    "lh": "last_hits",
    "dn": "denies",
    "kills": "kills",
    "deaths": "deaths",
    "assists": "assists",
}


@cache
def tables(name):
    return analysed(name).to_dataframes(BOTH)


def by_name(names, values):
    return {name: value for name, value in zip(names, values, strict=True) if value}


@pytest.mark.parametrize("name", ["owls_radiant", "all_pick", "real_schema"])
def test_states_are_the_scripts(name):
    states, truth = tables(name)["hero_states"], scripted(name).truth
    seconds = second_ticks(truth)
    assert truth.all("pause") and [*seconds] == [*range(min(seconds), max(seconds) + 1)]
    grid = [(second, tick, slot) for second, tick in seconds.items() for slot in range(10)]
    same(states["game_time_s", "tick", "player_id"].rows(), grid)
    assert not states["is_alive"].all() and states["ability_cooldowns"].list.max().max() > 0
    sightings = [truth.all("sighting", player=slot) for slot in range(10)]
    for row in states.gather_every(7).iter_rows(named=True):
        player, tick = truth.players[row["player_id"]], row["tick"]
        told = {name: player.history.at(name, tick) for name in player.history.changes}
        assert [row[column] for column in TRUTHS] == [told[name] for name in TRUTHS.values()]
        assert rows([player], "hero", "hero_id", "team") == [
            (row["hero_name"], row["hero_id"], row["team"])
        ]
        assert (row["x"], row["y"], row["mana"]) == pytest.approx(
            (*told["place"], told["mana"]), abs=0.1
        )
        assert row["gold"] == told["reliable_gold"] + told["unreliable_gold"]
        assert row["is_alive"] == (told["life_state"] == 0)
        items = {slot: f"item_{item}" for slot, item in (told["items"] or {}).items()}
        assert {slot: item for slot, item in enumerate(row["items"]) if item} == items
        assert by_name(row["abilities"], row["ability_levels"]) == (told["abilities"] or {})
        assert by_name(row["abilities"], row["ability_cooldowns"]) == (told.get("cooldowns") or {})
        seen_by = [one.seen_by for one in sightings[player.slot] if one.tick <= tick][-1]
        assert row["is_visible_to_enemy"] == (5 - player.team in seen_by)


def test_orders_are_the_scripts():
    orders, truth = tables("owls_radiant")["orders"], scripted("owls_radiant").truth
    told = truth.all("order")
    columns = "tick", "player_id", "order_name", "is_queued", "unit_indexes", "unit_names"
    same(
        orders[columns].rows(), rows(told, "tick", "player", "name", "queue", "units", "unit_names")
    )
    columns = "target_name", "target_player_id", "ability_name"
    same(orders[columns].rows(), rows(told, "target", "target_player", "ability"))
    same(orders["x", "y"].rows(), [order.place or (None, None) for order in told])
    same(orders["game_time_s"].to_list(), [truth.second(order.tick) for order in told])
    same(
        tables("all_pick")["orders"]["player_id"].to_list(),
        [o.player for o in scripted("all_pick").truth.all("order")],
    )


def test_a_gap_has_no_rows_and_the_rest_is_as_it_was():
    data = bytearray(scripted("owls_radiant").path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 20_000] = bytes(20_000)
    with pytest.warns(decode.ReplayWarning):
        match = decode.parse(bytes(data), resume=True, only=BOTH)
    (gap,), whole = match.gaps, tables("owls_radiant")["hero_states"]
    kept = ~pl.col("tick").is_between(gap.last_good_tick, gap.resume_tick)
    states = match.to_dataframes("hero_states")["hero_states"]
    assert_frame_equal(states.filter(kept), whole.filter(kept))
    assert states.height < whole.height and len(states.filter(~kept)) <= 20


def test_the_real_recordings():
    path = recording("dota_2024_pregame")
    frames = decode.parse(path, only=BOTH).to_dataframes(BOTH)
    states = frames["hero_states"]
    assert states["game_time_s"].unique().sort().to_list() == [*range(-47, -19)]
    state = decode.open(path).state(tick := states["tick"][140])
    heroes = {hero.name: hero for hero in state.find("CDOTA_Unit_Hero_*")}
    for row in states.filter(tick=tick).iter_rows(named=True):
        hero = heroes.pop(row["hero_name"])
        assert (row["x"], row["hp"]) == (hero["x"], hero["m_iHealth"])
        abilities = [hero.follow(f"m_hAbilities.{slot}") for slot in range(len(row["abilities"]))]
        assert row["abilities"] == [one and one.name for one in abilities]
        assert row["ability_levels"] == [one and one["m_iLevel"] for one in abilities]
        # The scroll starts the pre-game on a cooldown that ends ten seconds after the horn.
        assert row["item_cooldowns"][15] == pytest.approx(10 - row["game_time"], abs=0.5)
        assert row["item_cooldowns"][15] == hero.follow("m_hItems.15")["m_fCooldown"]
    assert not heroes
    draft = decode.parse(recording("dota_2022_hero_selection"), only=BOTH).to_dataframes(BOTH)
    for name, frame in tables("owls_radiant").items():
        assert frame.schema == frames[name].schema == draft[name].schema and draft[name].is_empty()


class Armed(Scene):
    """Its heroes have abilities."""

    def _declare(self):
        declare = self.builder.declare_class

        def with_abilities(name, fields):
            declare(name, fields | ({"m_vecAbilities": HANDLES} if "Hero" in name else {}))
            if "Ward" in name:
                declare(
                    "CDOTABaseAbility", fields | {"m_iLevel": "int32", "m_fCooldown": "float32"}
                )

        self.builder.declare_class = with_abilities
        super()._declare()

    def learn(self, slot, *names):
        made = [self.unit("CDOTABaseAbility", name, m_iLevel=1, m_fCooldown=0) for name in names]
        self.heroes[slot]["m_vecAbilities"] = [ability.handle for ability in made]
        return made

    def table(self, name):
        return self.parse(name).to_dataframes(name)[name]


pytestmark = pytest.mark.filterwarnings("ignore:.*combat log")


def test_a_change_of_hero():
    scene = Armed()
    scene.learn(0, "axe_berserkers_call", "axe_battle_hunger")
    scene.learn(1, "lina_dragon_slave")
    (resource,) = [one for one in scene.builder.entities.values() if "Resource" in one.class_name]
    for second, handles in (
        (2, [hero.handle for hero in scene.heroes[::-1]]),
        (4, [NO_HANDLE] * 2),
    ):
        scene.run_to(second)
        for slot, handle in enumerate(handles):
            resource[f"m_vecPlayerTeamData.{slot:04d}.m_hSelectedHero"] = handle
    states = scene.run_to(5).table("hero_states").filter(player_id=0)
    assert states.filter(pl.col("game_time_s").is_in([1, 3]))[
        "hero_name", "hero_id", "abilities"
    ].rows() == [
        ("npc_dota_hero_axe", 2, ["axe_berserkers_call", "axe_battle_hunger"]),
        ("npc_dota_hero_lina", 25, ["lina_dragon_slave", None]),
    ]


def test_a_hero_that_goes_leaves_nulls():
    scene = Armed()
    scene.learn(0, "axe_berserkers_call")
    scene.run_to(2).heroes[0].delete()
    last = scene.run_to(4).table("hero_states").filter(player_id=0).tail(1)
    assert last["game_time_s", "hero_name", "is_alive", "abilities", "items"].rows() == [
        (4, None, None, None, None)
    ]


def test_a_cooldown_that_is_sent_as_its_end():
    scene = Armed()
    (call,) = scene.learn(0, "axe_berserkers_call")
    scene.run_to(1)
    call["m_fCooldown"] = 1 + 3.5  # the raw clock is a second ahead
    states = scene.run_to(5).table("hero_states").filter(pl.col("game_time_s") > 0, player_id=0)
    assert states["ability_cooldowns"].list.first().to_list() == pytest.approx(
        [0, 2, 1, 0, 0], abs=0.1
    )


def test_orders_that_name_abilities_by_id():
    scene = Armed()
    scene.learn(0, "axe_berserkers_call")
    controller = scene.builder.create("CDOTAPlayerController", {"m_nPlayerID": 0})
    lina, nowhere = scene.heroes[1].index, {"x": 0, "y": 0, "z": 0}
    for sent in (
        {"order_type": 8, "ability_id": 5007, "position": nowhere, "units": [lina, 999]},
        {"order_type": 7, "target_index": lina},  # a tree of that number
        {"order_type": 200, "entindex": 500},
    ):
        scene.builder.message(
            "DOTA_UM_SpectatorPlayerUnitOrders", **{"entindex": controller.index} | sent
        )
    orders = scene.run_to(1).table("orders")
    assert orders[
        "player_id", "order_name", "ability_name", "unit_names", "target_name", "x"
    ].rows() == [
        (0, "cast_no_target", "axe_berserkers_call", ["npc_dota_hero_lina", None], None, None),
        (0, "cast_target_tree", None, [], None, None),
        (None, None, None, [], None, None),
    ]


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "scene.dem").write_bytes(Scene().run_to(3).builder.to_bytes())
    return path


def test_a_plain_parse_reads_its_file_again(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    match, expected = decode.parse(path.name), decode.parse(path.read_bytes(), analysis=True)
    monkeypatch.chdir("/")
    frames = match.to_dataframes([], analysis=True)
    assert frames["hero_states"]["tick"].max() > at_second(2)
    path.unlink()
    for one in (match, expected, pickle.loads(pickle.dumps(match))):
        assert_frame_equal(one.to_dataframes("hero_states")["hero_states"], frames["hero_states"])
    assert path.name.encode() not in pickle.dumps(match)


def test_a_match_without_its_file_says_what_to_pass(path):
    match = decode.parse(path)
    stored = decode.load_json(match.to_json()), pickle.loads(pickle.dumps(match))
    others = decode.parse(path.read_bytes()), *stored
    os.utime(path, ns=(1, 1))
    for one, cause in zip((match, *others), ("has changed", *["no file"] * 3), strict=True):
        with pytest.raises(decode.ReplayError, match=rf"{cause}.*parse\(replay, analysis=True\)"):
            one.to_dataframes("orders")
    with pytest.warns(decode.ReplayWarning, match="left out.*hero_states and orders"):
        frames = stored[0].to_dataframes(analysis=True)
    assert "lane_results" in frames and "orders" not in frames


def test_the_command_reads_a_pipe(path, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    result = demogram("parse", "-", "--format", "csv", "--table", "hero_states")
    assert result.out.count("npc_dota_hero_axe") == 5


def test_a_users_result_may_have_the_name_of_one(path):
    class Mine(decode.Extractor):
        provides = ("orders",)

        def extract(self, context, frames):
            return {"orders": 3}

    match = decode.parse(path, extractors=[Mine], only="orders", analysis=True)
    assert match.extras == {"orders": 3} and match.to_dataframes("orders")["orders"].is_empty()
