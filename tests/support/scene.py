"""A bare Dota replay with players and a clock, for cases that the scripted match lacks.

Its classes have only a few of the game's fields, so it also stands for a build that lacks the rest.
"""

import runtime.decode as decode
from runtime.encode import Field, ReplayBuilder

NO_HANDLE = 0xFFFFFF
HORN = 30
"""Its tick. The raw clock shows 1 then."""
_NAMED = {"m_pEntity": Field("CEntityIdentity*", serializer="CEntityIdentity")}


def at_second(second):
    return HORN + 30 * second


class Scene:
    """The first half of the heroes are Radiant's. `started` begins it that long after the horn."""

    def __init__(self, heroes=("axe", "lina"), started=None):
        lead = 0 if started is None else at_second(started)
        self.builder = builder = ReplayBuilder("dota", server_tick=lead)
        self._names = {}
        self._declare()
        builder.at(0)
        self.rules = builder.create("CDOTAGamerulesProxy", {"m_pGameRules": {"m_nGameState": 4}})
        half = len(heroes) // 2
        self.heroes = [self.unit("CDOTA_Unit_Hero_Any", f"npc_dota_hero_{name}") for name in heroes]
        builder.create(
            "CDOTA_PlayerResource",
            {
                "m_vecPlayerData": [{"m_iPlayerTeam": 2 + (n >= half)} for n in range(len(heroes))],
                "m_vecPlayerTeamData": [{"m_hSelectedHero": hero.handle} for hero in self.heroes],
            },
        )
        for player_id, hero in enumerate(self.heroes):
            hero["m_iPlayerID"] = player_id
        if started is None:
            builder.at(HORN)
        self.rules.update({"m_pGameRules.m_nGameState": 5, "m_pGameRules.m_flGameStartTime": 1.0})
        if started is None:
            self.log("GAME_STATE", value=5)

    def _declare(self):
        builder, handle = self.builder, "CHandle< CBaseEntity >"
        builder.declare_struct("CEntityIdentity", {"m_nameStringTableIndex": "int32"})
        builder.declare_struct("Rules", {"m_nGameState": "int32", "m_flGameStartTime": "float32"})
        builder.declare_struct("Player", {"m_iPlayerTeam": "int32"})
        builder.declare_struct("Score", {"m_hSelectedHero": handle})
        builder.declare_class(
            "CDOTAGamerulesProxy", {"m_pGameRules": Field("Rules*", serializer="Rules")}
        )
        vectors = {"m_vecPlayerData": "Player", "m_vecPlayerTeamData": "Score"}
        builder.declare_class(
            "CDOTA_PlayerResource",
            {
                name: Field(f"CUtlVectorEmbeddedNetworkVar< {row} >", serializer=row)
                for name, row in vectors.items()
            },
        )
        unit = {**_NAMED, "m_lifeState": "uint8", "m_hOwnerEntity": handle}
        builder.declare_class("CDOTA_Unit_Hero_Any", {**unit, "m_iPlayerID": "int32"})
        builder.declare_class("CDOTA_NPC_Observer_Ward", unit)
        builder.declare_class("CDOTAPlayerController", {"m_nPlayerID": "int32"})

    def unit(self, class_name, name, **values):
        if name not in self._names:
            self._names[name] = self.builder.table("EntityNames").add(name)
        named = {"m_nameStringTableIndex": self._names[name]}
        return self.builder.create(class_name, {"m_pEntity": named, "m_lifeState": 0, **values})

    def run_to(self, second):
        """With a packet on every other tick, as servers send them."""
        for tick in range(self.builder.tick + 2, at_second(second) + 1, 2):
            self.builder.at(tick)
        return self

    def log(self, kind, attacker=None, target=None, **fields):
        """A name without `npc_` is a hero's."""
        for role, name in (("attacker", attacker), ("target", target)):
            if name is not None:
                is_hero = not name.startswith("npc_")
                fields[f"{role}_name"] = f"npc_dota_hero_{name}" if is_hero else name
                fields[f"is_{role}_hero"] = is_hero
        self.builder.combat_log(type=f"DOTA_COMBATLOG_{kind}", **fields)

    def announce(self, kind, player_id, value=0):
        self.builder.message("DOTA_UM_ChatEvent", type=kind, playerid_1=player_id, value=value)

    def parse(self, *only, **options):
        return decode.parse(self.builder.to_bytes(), only=only or None, **options)
