"""A player and their hero: every number that the replay holds of them, and its history."""

from collections import Counter, deque
from typing import Any

from runtime._encoder.builder.entities import ScriptedEntity
from runtime._games.dota.example.game import ALIVE, FIRST_STEAM_ID, GAME, NO_HANDLE, Place, on_side
from runtime._games.dota.example.stage import Stage
from runtime._games.dota.example.truth import PlayerTruth
from runtime._games.dota.example.units import Unit, embody

FIELDS = {
    "hero": {
        "health": "m_iHealth",
        "max_health": "m_iMaxHealth",
        "mana": "m_flMana",
        "max_mana": "m_flMaxMana",
        "life_state": "m_lifeState",
        "hero_level": "m_iCurrentLevel",
        "hero_xp": "m_iCurrentXP",
    },
    "score": {
        "level": "m_iLevel",
        "kills": "m_iKills",
        "deaths": "m_iDeaths",
        "assists": "m_iAssists",
        "streak": "m_iStreak",
        "first_blood": "m_iFirstBloodClaimed",
        "participation": "m_flTeamFightParticipation",
        "selected_hero": "m_nSelectedHeroID",
        "pick_order": "m_unPickOrder",
    },
    "data": {
        "earned_gold": "m_iTotalEarnedGold",
        "reliable_gold": "m_iReliableGold",
        "unreliable_gold": "m_iUnreliableGold",
        "xp": "m_iTotalEarnedXP",
        "net_worth": "m_iNetWorth",
        "last_hits": "m_iLastHitCount",
        "denies": "m_iDenyCount",
        "tower_kills": "m_iTowerKills",
        "roshan_kills": "m_iRoshanKills",
        "observers_placed": "m_iObserverWardsPlaced",
        "sentries_placed": "m_iSentryWardsPlaced",
        "creeps_stacked": "m_iCreepsStacked",
        "camps_stacked": "m_iCampsStacked",
        "rune_pickups": "m_iRunePickups",
        "wisdom_shrines": "m_iWisdomShrinesTaken",
        "stuns": "m_fStuns",
        "hero_healing": "m_fHealing",
        "hero_damage": "m_flHeroDamage",
        "tower_damage": "m_flTowerDamage",
        "passive_gold": "m_iIncomeGold",
        "hero_gold": "m_iHeroKillGold",
        "creep_gold": "m_iCreepKillGold",
        "neutral_gold": "m_iNeutralKillGold",
        "building_gold": "m_iBuildingGold",
        "roshan_gold": "m_iRoshanGold",
        "courier_gold": "m_iCourierGold",
        "bounty_rune_gold": "m_iBountyGold",
        "ward_gold": "m_iWardKillGold",
        "spent_on_items": "m_iGoldSpentOnItems",
        "spent_on_consumables": "m_iGoldSpentOnConsumables",
        "spent_on_support": "m_iGoldSpentOnSupport",
        "spent_on_buybacks": "m_iGoldSpentOnBuybacks",
        "lost_to_death": "m_iGoldLostToDeath",
    },
}
CONNECTED, DISCONNECTED = 2, 3


class Player(Unit):
    """A player and their hero. Setting `player[name]` writes the replay and the history."""

    slot: int
    controller: ScriptedEntity
    courier: Unit

    def __init__(self, stage: Stage, truth: PlayerTruth, hero: dict[str, Any]) -> None:
        super().__init__(truth.hero, truth.team, is_hero=True, slot=truth.slot)
        self.stage, self.truth, self.hero, self.id = stage, truth, hero, truth.player_id
        self.role = GAME["roles"][str(truth.position)]
        self.values: Counter[str] = Counter()
        self.items: dict[int, tuple[str, ScriptedEntity]] = {}
        self.abilities: dict[str, ScriptedEntity] = {}
        self.cooldowns: dict[str, float] = {}
        """The seconds left, of the abilities that have any."""
        self.shopping_list = deque(self.role["build"])
        self.savings = 150
        """The gold that shopping leaves alone."""
        self.route: deque[Place] = deque()
        self.bookings: deque[object] = deque()
        """The scenes that have asked for this player. The first has them."""
        self.followers: list[Unit] = []
        self.recent_kills: list[float] = []
        self.revealed_by: list[Any] = []
        self._fields: dict[str, tuple[ScriptedEntity, str]] = {}
        self.score_row = f"m_vecPlayerTeamData.{self.id:04d}."
        self._bind("score", stage.resource, self.score_row)
        self._bind("data", stage.sides[self.team], f"m_vecDataTeam.{truth.team_slot:04d}.")

    def _bind(self, group: str, entity: ScriptedEntity, prefix: str) -> None:
        classes = self.stage.classes
        for name, field in FIELDS[group].items():
            if classes.has(field):
                self._fields[name] = entity, prefix + classes.name(field)
            if group != "hero":
                self.note(name, 0)

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if name in self._fields and (value != self.values.get(name)):
            entity, field = self._fields[name]
            entity[field] = value
        self.values[name] = value
        self.note(name, value)

    def note(self, name: str, value: Any) -> None:
        self.truth.history.changes[name].append((self.stage.tick, value))

    @property
    def is_alive(self) -> bool:
        return bool(self["life_state"] == ALIVE)

    @property
    def gold(self) -> int:
        return int(self["reliable_gold"] + self["unreliable_gold"])

    @property
    def account_id(self) -> int:
        return self.truth.steam_id - FIRST_STEAM_ID

    def set_health(self, health: int) -> None:
        self["health"] = self.health = health

    def set_cooldowns(self, seconds_left: dict[str, float]) -> None:
        for name, seconds in seconds_left.items():
            self.abilities[name]["m_fCooldown"] = seconds
        self.cooldowns = {n: left for n, left in (self.cooldowns | seconds_left).items() if left}
        self.note("cooldowns", self.cooldowns)

    def move_to(self, place: Place) -> None:
        self.stage.move(self.entity, place, self.place)
        self.place = place
        self.note("place", place)

    def connect(self) -> None:
        """Connect the player. Each connection has a controller of its own."""
        values = {
            "m_iTeamNum": self.team,
            "m_nPlayerID": self.id,
            "m_iszPlayerName": self.truth.name,
            "m_steamID": self.truth.steam_id,
            "m_hAssignedHero": self.body.handle if self.body else NO_HANDLE,
        }
        self.controller = self.stage.create("CDOTAPlayerController", values, index=self.id + 1)
        self.stage.resource[f"m_vecPlayerData.{self.id:04d}.m_iConnectionState"] = CONNECTED
        if self.body:
            for unit in (self, self.courier, *self.followers):
                unit.entity["m_hOwnerEntity"] = self.controller.handle

    def disconnect(self) -> None:
        self.controller.delete()
        self.stage.resource[f"m_vecPlayerData.{self.id:04d}.m_iConnectionState"] = DISCONNECTED

    def spawn(self) -> None:
        stage = self.stage
        owned = {"m_iPlayerID": self.id, "m_hOwnerEntity": self.controller.handle}
        if self.truth.facet is not None:
            owned["m_iHeroFacetKey"] = self.truth.hero_id << 32 | self.truth.facet
        embody(stage, self, self.class_name, stage.near(on_side("fountain", self.team), 250), owned)
        self._bind("hero", self.entity, "")
        self.note("place", self.place)
        self["life_state"], self["hero_xp"] = ALIVE, 0
        stage.resource[f"{self.score_row}m_hSelectedHero"] = self.entity.handle
        self.controller["m_hAssignedHero"] = self.entity.handle
        for name in self.hero["abilities"]:
            values = {"m_iTeamNum": self.team}
            self.abilities[name] = stage.create("CDOTABaseAbility", values, name=name)
        handles = [ability.handle for ability in self.abilities.values()]
        self.entity[stage.classes.name("m_vecAbilities")] = handles
        worn = {"m_iItemDefinitionIndex": self.truth.cosmetic, "m_iAccountID": self.account_id}
        stage.create("CDOTAWearableItem", worn)

    @property
    def class_name(self) -> str:
        return f"CDOTA_Unit_Hero_{self.hero['class']}"

    def copy_of(self, model: "Player", *, is_illusion: bool) -> Unit:
        """Make an illusion or a clone. It has the model's class and name, and this player's id."""
        copy = Unit(model.name, self.team, model["max_health"], self, True, is_illusion)
        values = {
            "m_iPlayerID": self.id,
            "m_hOwnerEntity": self.controller.handle,
            "m_iCurrentLevel": model["level"],
        }
        if is_illusion:
            values["m_hReplicatingOtherHeroModel"] = model.entity.handle
        else:
            values["m_nWhichMeepo"] = 1 + len(self.followers)
        return embody(self.stage, copy, model.class_name, self.stage.near(model.place, 400), values)
