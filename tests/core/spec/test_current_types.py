"""The types of Dota's build 6995, against bytes written out by hand."""

import runtime.decode as decode
from runtime.encode import Field, ReplayBuilder
from tests.support.recipes import Recipe, create, field

ENUMS = [
    *("FowCustomTeams_t", "ETormentorLocation", "ETormentorSpawnPhase", "ECourierState", "EEvent"),
    *("QuickBuyPurchasable_t", "OriginalModelFlags_t", "AnimationAlgorithm_t"),
    "OverworldTarotCardID_t",
]
UNSIGNED = [
    *("TrackedStatID_t", "HeroFacetID_t", "ModelConfigHandle_t", "OverworldID_t"),
    "OverworldTokenID_t",
]
SIGNED = ["TrackedStatValue_t", "EntityDissolveType_t"]
IS_SIGNED = {"var_enum_info": {"is_signed_enum": True}}


def read(byte, engine, declared_type, **declared):
    """The value of a field whose bits are this byte, and the guesses that the replay reports."""
    next_then_end = 0b010
    baseline = (byte << 3 | next_then_end).to_bytes(2, "little")
    schema = {"Thing": [field("value", declared_type, **declared)]}
    recipe = Recipe(schema, baselines={"Thing": baseline}, version=6995)
    data = recipe.packet(0, recipe.entities(create(0, "Thing"))).finish()
    with decode.open(data, engine=engine) as replay:
        return replay.state().entities[0]["value"], replay.guesses


def test_each_has_its_sign_and_is_no_guess(engine):
    for name in ENUMS + UNSIGNED:
        assert read(5, engine, name) == (5, {}), name
    for name in SIGNED:
        assert read(5, engine, name) == (-3, {}), name
    assert read(5, engine, "ECourierState", **IS_SIGNED) == (-3, {})


def test_fixed8_follows_an_enums_sign(engine):
    assert read(255, engine, "AnimationAlgorithm_t", encoder="fixed8", **IS_SIGNED) == (-1, {})
    assert read(255, engine, "FowCustomTeams_t", encoder="fixed8") == (255, {})
    builder = ReplayBuilder(build=6995)
    declared = Field("AnimationAlgorithm_t", encoder="fixed8", signed_enum=True)
    builder.declare_class("Thing", {"value": declared})
    builder.create("Thing", {"value": -128})
    assert decode.open(builder.to_bytes(), engine=engine).state().entities[0]["value"] == -128
