"""Small replays from after a patch: written under an overlay that their reader does not have."""

from benchmarks.renames import Patient
from runtime import encode
from runtime._core.spec.layers import Layers


def patched(secret, fields, values, *, with_lengths=True):
    """A hero with `fields` between its health and level. `values(n)` are theirs at tick 30n."""
    specs = Layers().with_text("the patch", secret)
    builder = encode.ReplayBuilder("dota", build=7000, specs=specs)
    builder.declare_struct("Aura", {"m_nRadius": "uint32", "m_bActive": "bool"})
    builder.declare_class("CHero", {"m_iHealth": "int32", **fields, "m_iLevel": "int32"})
    builder.declare_class("CWard", {"m_iHealth": "int32"})
    hero = builder.create("CHero", {"m_iHealth": 640, "m_iLevel": 1})
    ward = builder.create("CWard", {"m_iHealth": 200})
    for step in range(1, 13):
        builder.at(30 * step)
        hero.update({"m_iHealth": 640 - 7 * step, **values(step), "m_iLevel": 1 + step})
        ward["m_iHealth"] = 200 - step
    data = builder.to_bytes()
    return data if with_lengths else Patient(data, with_lengths=False, specs=specs).renamed([])


def new_timer(**options):
    """The replay of docs/patch-day.md."""
    return patched(
        '[types]\nStunTime_t = "float"\nAghanimID_t = "zigzag"',
        {"m_flStunEnd": "StunTime_t", "m_nAghanim": "AghanimID_t"},
        lambda step: {"m_flStunEnd": 61.5 + 1.25 * step, "m_nAghanim": 3 * step - 4},
        **options,
    )
