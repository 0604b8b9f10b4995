"""A `Scene` that also has counters, gold and buildings, for matches that check themselves."""

from runtime.encode import Field
from tests.support.scene import Scene

LANES = ("top", "mid", "bot")
TOWERS = [f"tower{tier}_{lane}" for lane in LANES for tier in (1, 2, 3)]
TOWERS += ["tower4_top", "tower4_bot"]
BARRACKS = [f"rax_{reach}_{lane}" for lane in LANES for reach in ("melee", "range")]
INCOME = "HeroKill CreepKill NeutralKill Income Building Roshan Bounty WardKill Courier Ability"
INCOME = [
    f"m_i{name}Gold" for name in (*INCOME.split(), "Comeback", "CreepDeny", "Other", "Shared")
]
_DATA = ["m_iTotalEarnedGold", "m_iTowerKills", "m_iRoshanKills", *INCOME]
_CLASSES = {
    "tow": "CDOTA_BaseNPC_Tower",
    "rax": "CDOTA_BaseNPC_Barracks",
    "for": "CDOTA_BaseNPC_Fort",
}
_PLACE = {"m_cellX": 128, "m_cellY": 128, "m_vecX": 0.0, "m_vecY": 0.0}


class Siege(Scene):
    """Axe plays for the Radiant, and Lina for the Dire. `ruins` are buildings that are gone."""

    def __init__(self, *, has_log=True, has_buildings=True, ruins=(), more_data=(), started=None):
        self.has_log, self._data = has_log, [*_DATA, *more_data]
        super().__init__(started=started)
        create = self.builder.create
        self.resource = next(
            e for e in self.builder.entities.values() if "Resource" in e.class_name
        )
        for row in ("m_vecPlayerTeamData.0000", "m_vecPlayerTeamData.0001"):
            self.resource.update({f"{row}.m_iKills": 0, f"{row}.m_iDeaths": 0})
        blank = {"m_vecDataTeam": [dict.fromkeys(self._data, 0)]}
        self.sides = [create(f"CDOTA_Data{side}", blank) for side in ("Radiant", "Dire")]
        self.buildings = {}
        for team, side in ((2, "good"), (3, "bad")) if has_buildings else ():
            for site in (*TOWERS, *BARRACKS, "fort"):
                name = f"{side}_{site}" if site in BARRACKS else f"dota_{side}guys_{site}"
                if f"{side}_{site}" not in ruins:
                    values = {"m_iTeamNum": team, "CBodyComponent": _PLACE}
                    self.buildings[f"{side}_{site}"] = self.unit(_CLASSES[site[:3]], name, **values)

    def _declare(self):
        builder, handle = self.builder, "CHandle< CBaseEntity >"

        def vector(row):
            return Field(f"CUtlVectorEmbeddedNetworkVar< {row} >", serializer=row)

        for name, fields in {
            "CEntityIdentity": {"m_nameStringTableIndex": "int32"},
            "Body": {name: "uint16" if "cell" in name else "float32" for name in _PLACE},
            "Rules": {"m_nGameState": "int32", "m_flGameStartTime": "float32"},
            "Player": {"m_iPlayerTeam": "int32"},
            "Score": {"m_hSelectedHero": handle, "m_iKills": "int32", "m_iDeaths": "int32"},
            "Data": dict.fromkeys(self._data, "int32"),
        }.items():
            builder.declare_struct(name, fields)
        unit = {"m_pEntity": Field("CEntityIdentity*", serializer="CEntityIdentity")}
        unit |= {"m_lifeState": "uint8"}
        placed = {"m_iTeamNum": "uint8", "CBodyComponent": Field("Body*", serializer="Body")}
        for name, fields in {
            "CDOTAGamerulesProxy": {"m_pGameRules": Field("Rules*", serializer="Rules")},
            "CDOTA_PlayerResource": {
                "m_vecPlayerData": vector("Player"),
                "m_vecPlayerTeamData": vector("Score"),
            },
            "CDOTA_DataRadiant": {"m_vecDataTeam": vector("Data")},
            "CDOTA_DataDire": {"m_vecDataTeam": vector("Data")},
            "CDOTA_Unit_Hero_Any": {**unit, "m_iPlayerID": "int32"},
            "CDOTA_Unit_Roshan": unit,
            **dict.fromkeys(_CLASSES.values(), unit | placed),
        }.items():
            builder.declare_class(name, fields)

    def log(self, *arguments, **fields):
        if self.has_log:
            super().log(*arguments, **fields)

    def count(self, player, field, amount=1):
        """Raise a counter of the scoreboard, or of the player's side."""
        if field in self._data:
            self.sides[player][f"m_vecDataTeam.0000.{field}"] += amount
        else:
            self.resource[f"m_vecPlayerTeamData.{player:04}.{field}"] += amount

    def raze(self, key, *, is_logged=True, is_seen=True):
        """Let Axe destroy a building, such as `bad_tower1_mid` or `bad_rax_melee_top`."""
        side, kind, *rest = key.split("_")
        site = {"rax": [*rest[:1], kind, *rest[1:]], "tower4": [kind]}.get(kind, [kind, *rest])
        if is_logged:
            self.log("DEATH", "axe", f"npc_dota_{side}guys_{'_'.join(site)}")
        if is_seen and key in self.buildings:
            self.buildings[key]["m_lifeState"] = 1

    def end(self, **valves_results):
        self.rules["m_pGameRules.m_nGameState"] = 6
        self.log("GAME_STATE", value=6)
        self.builder.at(self.builder.tick + 30)
        if valves_results:
            self.builder.message("DOTA_UM_MatchDetails", **valves_results)
        return self
