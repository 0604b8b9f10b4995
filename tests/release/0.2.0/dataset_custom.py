import runtime.decode as decode

queries = {
    "health": decode.Sample("CDOTA_Unit_Hero_*", ["m_iHealth"], every=9000),
    "deaths": decode.CombatLog("DEATH", to_tick=9000),
}
