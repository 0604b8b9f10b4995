"""A small Dota match that tells each event to every witness, and keeps its own truth.

play = Play(["axe", "lina"], without={"log"})
play.at(20).kill(victim=1, by=0)
match = play.end(60).parse()
"""

import struct
from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

from google.protobuf.internal.decoder import _DecodeVarint

import runtime.decode as decode
from runtime._games.dota.model import catalog
from runtime.encode import Field, ReplayBuilder

HERO, NO_HANDLE, HORN = "npc_dota_hero_", 0xFFFFFF, 150
NEUTRAL = "npc_dota_neutral_black_dragon"
TOWERS = {2: "npc_dota_goodguys_tower1_mid", 3: "npc_dota_badguys_tower1_mid"}
WITNESSES = ("log", "announcements", "counters", "entities")
"""`without` also takes "teams" and "flags", for entries that lack the two sides or
`will_reincarnate`."""
_HERO_KILL, _FIRST_BLOOD, _BUYBACK, _AEGIS = 0, 5, 7, 8
_SCORES = ("m_iKills", "m_iDeaths", "m_iAssists", "m_iFirstBloodClaimed")
_DATA = ("m_iHeroDamage", "m_iTowerDamage", "m_iGoldSpentOnBuybacks")
_HANDLE = "CHandle< CBaseEntity >"


class TrueDeath(NamedTuple):
    time: int
    victim: int
    hero: str
    killer: int | None
    last_hit: str
    assists: tuple[int, ...]


class Play:
    """The first half of the heroes are Radiant's. `late` has the ticks by which a witness lags."""

    def __init__(self, heroes, *, without=(), late=None, mode=22, spawn_tick=0):
        self.without, self._late = {*without}, late or {}
        self.builder = builder = ReplayBuilder("dota")
        self.teams = [2 + (slot >= len(heroes) // 2) for slot in range(len(heroes))]
        self.names = [HERO + name for name in heroes]
        self.deaths, self.buybacks, self.damage = [], [], Counter()
        self.tick, self._due, self._counts, self._rows = 0, defaultdict(list), Counter(), {}
        self._declare()
        builder.at(0)
        rules = {"m_nGameState": 4, "m_iGameMode": mode}
        self.rules = builder.create("CDOTAGamerulesProxy", {"m_pGameRules": rules})
        self.at(0, spawn_tick - HORN)
        self.heroes = [self._hero(name) for name in self.names]
        scores = [self._zeros(_SCORES) | self._selection(slot) for slot in range(len(heroes))]
        seats = [{"m_iPlayerTeam": team} for team in self.teams]
        self.resource = builder.create(
            "CDOTA_PlayerResource", {"m_vecPlayerData": seats, "m_vecPlayerTeamData": scores}
        )
        self.data = {
            team: builder.create(name, {"m_vecDataTeam": [self._zeros(_DATA)] * len(heroes)})
            for team, name in ((2, "CDOTA_DataRadiant"), (3, "CDOTA_DataDire"))
        }
        horn = {"m_pGameRules.m_nGameState": 5, "m_pGameRules.m_flGameStartTime": HORN / 30}
        self._due[HORN].append(partial(self.rules.update, horn))
        if "log" not in self.without:
            self._due[HORN].append(partial(builder.combat_log, type=9, value=5))

    def _zeros(self, names):
        return {} if "counters" in self.without else dict.fromkeys(names, 0)

    def _declare(self):
        def vector(row):
            return Field(f"CUtlVectorEmbeddedNetworkVar< {row} >", serializer=row)

        def numbers(names):
            return dict.fromkeys(self._zeros(names), "int32")

        builder = self.builder
        named = {"m_pEntity": Field("CEntityIdentity*", serializer="CEntityIdentity")}
        rules = dict.fromkeys(("m_nGameState", "m_iGameMode", "m_iActiveTeam"), "int32")
        lists = ("m_vecNewBannedHeroes", "m_BannedHeroes", "m_SelectedHeroes")
        rules |= dict.fromkeys(lists, "int32[4]") | {"m_flGameStartTime": "float32"}
        selection = {"m_hSelectedHero": _HANDLE, "m_nSelectedHeroID": "int32"}
        builder.declare_struct("CEntityIdentity", {"m_nameStringTableIndex": "int32"})
        builder.declare_struct("Rules", rules)
        builder.declare_struct("Player", {"m_iPlayerTeam": "int32"})
        builder.declare_struct("Score", selection | numbers(_SCORES))
        builder.declare_struct("Data", {"m_iNetWorth": "int32"} | numbers(_DATA))
        rules = {"m_pGameRules": Field("Rules*", serializer="Rules")}
        builder.declare_class("CDOTAGamerulesProxy", rules)
        resource = {"m_vecPlayerData": vector("Player"), "m_vecPlayerTeamData": vector("Score")}
        builder.declare_class("CDOTA_PlayerResource", resource)
        for side in ("CDOTA_DataRadiant", "CDOTA_DataDire"):
            builder.declare_class(side, {"m_vecDataTeam": vector("Data")})
        life = {} if "entities" in self.without else {"m_lifeState": "uint8"}
        builder.declare_class("CDOTA_Unit_Hero_Any", named | life | {"m_hItems": f"{_HANDLE}[6]"})
        builder.declare_class("CDOTA_Item", named)

    def _create(self, class_name, name, **values):
        if name not in self._rows:
            self._rows[name] = self.builder.table("EntityNames").add(name)
        named = {"m_nameStringTableIndex": self._rows[name]}
        return self.builder.create(class_name, {"m_pEntity": named, **values})

    def _hero(self, name):
        life = {} if "entities" in self.without else {"m_lifeState": 0}
        return self._create("CDOTA_Unit_Hero_Any", name, m_hItems=[NO_HANDLE] * 6, **life)

    def _selection(self, slot):
        hero_id = catalog.hero_id(self.names[slot])
        return {"m_hSelectedHero": self.heroes[slot].handle, "m_nSelectedHeroID": hero_id}

    # Time, and what each witness is told.

    @property
    def time(self):
        return (self.tick - HORN + 15) // 30

    def at(self, second, ticks=0):
        """Go on to so many ticks after a second of the game, with a packet every second."""
        goal = HORN + 30 * second + ticks
        for tick in range(self.tick + 1, goal + 1):
            if tick in self._due or tick % 30 == 0 or tick == goal:
                self.builder.at(tick)
                for action in self._due.pop(tick, ()):
                    action()
        self.tick = goal
        return self

    def _tell(self, witness, action, after=0):
        if witness in self.without:
            return
        if delay := after + self._late.get(witness, 0):
            self._due[self.tick + delay].append(action)
        else:
            action()

    def log(self, kind, attacker=None, target=None, **fields):
        """Each party is a slot, or a unit's name."""
        for role, party in (("attacker", attacker), ("target", target)):
            if isinstance(party, int):
                fields |= {f"{role}_name": self.names[party], f"is_{role}_hero": True}
                if "teams" not in self.without:
                    fields[f"{role}_team"] = self.teams[party]
            elif party:
                fields[f"{role}_name"] = party
        entry = {"type": f"DOTA_COMBATLOG_{kind}", "timestamp": self.tick / 30, **fields}
        self._tell("log", partial(self.builder.combat_log, **entry))

    def announce(self, kind, first=-1, second=-1, value=0):
        event = {"type": kind, "playerid_1": first, "playerid_2": second, "value": value}
        self._tell("announcements", partial(self.builder.message, "DOTA_UM_ChatEvent", **event))

    def count(self, slot, field, amount=1):
        self._counts[slot, field] += amount
        entity, path = self.resource, f"m_vecPlayerTeamData.{slot:04}.{field}"
        if field in _DATA:
            team_slot = slot - self.teams.index(self.teams[slot])
            entity, path = self.data[self.teams[slot]], f"m_vecDataTeam.{team_slot:04}.{field}"
        self._tell("counters", partial(entity.update, {path: self._counts[slot, field]}))

    def _lie(self, entity, seconds):
        self._tell("entities", partial(entity.update, m_lifeState=1))
        if seconds is not None:
            self._tell("entities", partial(entity.update, m_lifeState=0), after=30 * seconds)

    # Events.

    def hit(self, attacker, target, amount, absorbed=0):
        self.log("DAMAGE", attacker, target, value=amount, damage_type=1)
        if absorbed:
            self.log("DAMAGE", attacker, target, value=absorbed, damage_type=0)
        self.count(attacker, "m_iHeroDamage", amount)
        self.damage[attacker] += amount

    def kill(self, victim, by, *, credit=None, assists=(), dead_for=10, clones=0):
        """`by` deals the last hit. An enemy gets the kill for it, unless `credit` names another."""
        if credit is None and isinstance(by, int) and self.teams[by] != self.teams[victim]:
            credit = by
        helpers = [*assists] if credit is None else [credit, *assists]
        for _ in range(clones):
            self.log("DEATH", victim, victim)
        self.log("DEATH", by, victim, assist_players=helpers)
        self._lie(self.heroes[victim], dead_for)
        self.count(victim, "m_iDeaths")
        if credit is not None:
            self.announce(_HERO_KILL, victim, credit)
            if all(death.killer is None for death in self.deaths):
                self.announce(_FIRST_BLOOD, credit, victim)
                self.count(credit, "m_iFirstBloodClaimed")
            self.count(credit, "m_iKills")
        for helper in assists:
            self.count(helper, "m_iAssists")
        last_hit = self.names[by] if isinstance(by, int) else by
        self.deaths.append(
            TrueDeath(self.time, victim, self.names[victim], credit, last_hit, assists)
        )

    def take_aegis(self, slot):
        self.announce(_AEGIS, slot)

    def reincarnate(self, victim, by, dead_for=5):
        flag = {} if "flags" in self.without else {"will_reincarnate": True}
        self.log("DEATH", by, victim, **flag)
        self._lie(self.heroes[victim], dead_for)

    def kill_copy(self, of, by):
        """A copy that the log does not mark as an illusion, such as a Tempest Double, dies."""
        copy = self._hero(self.names[of])
        self.at(self.time, 1)
        self.log("DEATH", by, of)
        self._lie(copy, None)

    def buy_back(self, slot, cost=500):
        self.log("BUYBACK", value=slot)
        self.announce(_BUYBACK, slot)
        self.count(slot, "m_iGoldSpentOnBuybacks", cost)
        self._tell("entities", partial(self.heroes[slot].update, m_lifeState=0))
        self.buybacks.append((slot, self.time))

    def change_hero(self, slot, name):
        self.names[slot], self.heroes[slot] = HERO + name, self._hero(HERO + name)
        row = f"m_vecPlayerTeamData.{slot:04}"
        self.resource.update({f"{row}.{k}": v for k, v in self._selection(slot).items()})

    def give(self, slot, item, place=0):
        self.heroes[slot][f"m_hItems.{place:04}"] = self._create("CDOTA_Item", item).handle

    def buy(self, slot, item, place=0):
        self.give(slot, item, place)
        self.log("PURCHASE", target=slot, value=item)

    def end(self, second):
        self.at(second).rules["m_pGameRules.m_nGameState"] = 6
        self.log("GAME_STATE", value=6)
        return self.at(second + 1)

    def parse(self, *only, lost=None, **options):
        """`lost` is a range of seconds to cut out. Full packets come at 55, 115 and so on."""
        data = self.builder.to_bytes()
        if lost:
            data = _without_ticks(data, range(HORN + 30 * lost.start, HORN + 30 * lost.stop))
        return decode.parse(data, only=only or None, **options)


def _without_ticks(data, ticks):
    """Cut records out of a replay, and mend the two offsets in its header."""
    kept, at = bytearray(), 16
    while at < len(data):
        tick, end = _DecodeVarint(data, _DecodeVarint(data, at)[1])
        size, end = _DecodeVarint(data, end)
        if tick not in ticks:
            kept += data[at : end + size]
        at = end + size
    offsets = (offset - (len(data) - 16 - len(kept)) for offset in struct.unpack("<ii", data[8:16]))
    return data[:8] + struct.pack("<ii", *offsets) + kept
