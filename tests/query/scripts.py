"""Small scripted replays with Dota's names."""

import random

from runtime.encode import Field, ReplayBuilder

HERO, CREEP = "CDOTA_Unit_Hero_Axe", "CDOTA_BaseNPC_Creep"
CLOCK_FIELDS = {
    "old": {"m_fGameTime": "float32"},
    "new": {"m_nPauseStartTick": "int32", "m_nTotalPausedTicks": "int32"},
}


def dota(clock="new", **options):
    builder = ReplayBuilder("dota", **options)
    axes = {f"m_cell{axis}": "uint16" for axis in "XY"} | {f"m_vec{a}": "float32" for a in "XY"}
    builder.declare_struct("CBodyComponent", axes)
    builder.declare_struct("CEntityIdentity", {"m_nameStringableIndex": "int32"})
    builder.declare_struct("TeamData", {"m_hSelectedHero": "CHandle< CBaseEntity >"})
    rules = {"m_bGamePaused": "bool", "m_nGameState": "int32", "m_unMatchID64": "MatchID_t"}
    rules |= dict.fromkeys(("m_flGameStartTime", "m_flStateTransitionTime"), "float32")
    builder.declare_struct(
        "CDOTAGamerules", rules | {"m_nGameWinner": "int32"} | CLOCK_FIELDS[clock]
    )
    unit = {
        "m_iHealth": "int32",
        "CBodyComponent": Field("CBodyComponent", serializer="CBodyComponent"),
        "m_pEntity": "CEntityIdentity*",
        "m_hOwnerEntity": "CHandle< CBaseEntity >",
        "m_hAbilities": "CUtlVector< uint64 >",
    }
    builder.declare_class(HERO, unit | {"m_iPlayerID": "PlayerID_t", "m_flMana": "float32"})
    builder.declare_class(CREEP, unit | {"m_flMana": "int32"})
    builder.declare_class("CDOTAPlayer", {"m_nPlayerID": "PlayerID_t"})
    builder.declare_class("CDOTA_PlayerResource", {"m_vecPlayerTeamData": "CUtlVector< TeamData >"})
    builder.declare_class("CDOTAGamerulesProxy", {"m_pGameRules": "CDOTAGamerules*"})
    builder.declare_event("hit", {"damage": "short", "name": "string", "who": "handle"})
    builder.declare_event("miss", {"damage": "float", "by": "uint64"})
    builder.table("EntityNames")
    builder.table("CombatLogNames")
    return builder


def at(x, y=0):
    (cell_x, vec_x), (cell_y, vec_y) = divmod(x + 16384, 128), divmod(y + 16384, 128)
    return {"m_cellX": cell_x, "m_cellY": cell_y, "m_vecX": vec_x, "m_vecY": vec_y}


def brawl(seed, last_tick=90, **options):
    """Units that come, move, go dormant and go; tables that change; ticks that are left out."""
    builder, dice = dota(**options), random.Random(seed)
    builder.create("CDOTAGamerulesProxy", {"m_pGameRules": {"m_flGameStartTime": 1.0}})
    names, alive, tick = builder.table("EntityNames"), [], 0
    notes = builder.table("Notes")
    while tick < last_tick:
        for _ in range(dice.randint(1, 8)):
            unit, roll = dice.choice(alive) if alive else None, dice.random()
            if unit is None or roll < 0.08:
                name = {"m_nameStringableIndex": names.add(f"npc_{len(names)}")}
                values = {"m_iHealth": 1, "CBodyComponent": at(0), "m_pEntity": name}
                alive.append(builder.create(dice.choice((HERO, CREEP)), values))
            elif roll < 0.13:
                alive.remove(unit)
                unit.delete()
            elif roll < 0.16:
                unit.leave()
            elif roll < 0.2:
                notes.replace(0, dice.randbytes(3)) if len(notes) else notes.add("note", b"first")
            elif roll < 0.3:
                unit["m_hAbilities"] = [dice.getrandbits(64) for _ in range(dice.randint(0, 3))]
            elif roll < 0.4:
                builder.event("hit", damage=dice.randint(1, 99), name="x", who=1)
                builder.combat_log(type=dice.choice((0, 4)), value=tick, target_name=f"npc_{tick}")
            elif roll < 0.7:
                unit["m_iHealth"] = dice.randint(1, 999)
            else:
                unit[f"CBodyComponent.m_{dice.choice(('cellX', 'vecX', 'vecY'))}"] = dice.randint(
                    0, 255
                )
        builder.at(tick := tick + dice.randint(1, 3))
    return builder.to_bytes()


def timed_match(clock, pause=(60, 150), horn=300, end=450):
    """The horn is at `horn`, 7 s of raw clock after tick 0, since the pause takes 3."""
    builder = dota(clock)
    rules = builder.create("CDOTAGamerulesProxy", {"m_pGameRules": {"m_unMatchID64": 2**40 + 1}})
    hero = builder.create(HERO, {"CBodyComponent": at(0)})
    lead, (begin, resume) = builder._timeline.server_lead, pause
    for tick in range(0, end + 31, 2):
        builder.at(tick)
        raw = (lead + tick - min(max(tick - begin, 0), resume - begin)) / 30
        told = {"m_bGamePaused": begin <= tick < resume}
        if clock == "old":
            told["m_fGameTime"] = raw
        elif tick in pause:
            told["m_nPauseStartTick"] = lead + begin
            told["m_nTotalPausedTicks"] = tick - begin
        if tick == 0:
            told |= {"m_nGameState": 4, "m_flStateTransitionTime": raw + 7}
        if tick in (horn, end):
            told |= (
                {"m_nGameState": 5, "m_flGameStartTime": raw}
                if tick == horn
                else {"m_nGameState": 6, "m_nGameWinner": 3}
            )
            builder.combat_log(
                type="DOTA_COMBATLOG_GAME_STATE", value=told["m_nGameState"], timestamp=raw
            )
        rules.update({f"m_pGameRules.{name}": value for name, value in told.items()})
        hero["m_iHealth"] = tick
    return builder.to_bytes()
