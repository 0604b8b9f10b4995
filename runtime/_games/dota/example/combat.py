"""Blows, heals, casts, modifiers and deaths: each in the log, on the entities and in the truth."""

from collections.abc import Sequence
from typing import Any

from runtime._games.dota.example.game import ABSORBED, MAGICAL, PHYSICAL, PURE
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.stage import Scene, Stage
from runtime._games.dota.example.truth import Fact
from runtime._games.dota.example.units import Unit

_PURE_SPELLS = ("axe_culling_blade", "queenofpain_sonic_wave", "meepo_poof")
_SHIELDED_HERO, _SHIELD = "npc_dota_hero_axe", 40
_NO_ONE = "dota_unknown"
_COOLDOWN_SECONDS = 6.0


def parties(attacker: Unit, target: Unit) -> dict[str, Any]:
    return {
        "attacker_name": attacker.name,
        "damage_source_name": attacker.source.name,
        "is_attacker_hero": attacker.is_hero,
        "is_attacker_illusion": attacker.is_illusion,
        "attacker_team": attacker.team,
        "target_name": target.name,
        "target_source_name": target.source.name,
        "is_target_hero": target.is_hero,
        "is_target_illusion": target.is_illusion,
        "is_target_building": target.is_building or None,
        "target_team": target.team,
    }


def _record(stage: Stage, kind: str, attacker: Unit, target: Unit, **more: Any) -> Fact:
    return stage.record(
        kind,
        by=attacker.source.slot,
        attacker=attacker.name,
        source=attacker.source.name,
        by_illusion=attacker.is_illusion,
        target=target.name,
        victim=target.victim,
        on_illusion=target.is_illusion,
        **more,
    )


def strike(
    stage: Stage,
    attacker: Unit,
    target: Unit,
    amount: int,
    inflictor: str | None = None,
    *,
    is_fatal: bool = False,
    is_critical: bool = False,
) -> None:
    """Deal damage. Only a fatal blow takes the last point of health."""
    if (amount := target.health if is_fatal else min(amount, target.health - 1)) <= 0:
        return
    target.set_health(target.health - amount)
    kind = PHYSICAL if inflictor is None else PURE if inflictor in _PURE_SPELLS else MAGICAL
    entry = {"inflictor_name": inflictor, "value": amount, "health": target.health}
    for log_type in ("CRITICAL_DAMAGE", "DAMAGE") if is_critical else ("DAMAGE",):
        stage.log(log_type, **parties(attacker, target), **entry, damage_type=kind)
    _record(stage, "damage", attacker, target, inflictor=inflictor, amount=amount, damage_type=kind)
    if target.name == _SHIELDED_HERO and kind == MAGICAL and not is_fatal:
        # What a shield absorbs is a second entry, which the game's own counter leaves out.
        absorbed = {"damage_type": ABSORBED, "inflictor_name": inflictor, "health": target.health}
        stage.log("DAMAGE", **parties(attacker, target), **absorbed, value=_SHIELD)
        details = {"inflictor": inflictor, "amount": _SHIELD, "damage_type": ABSORBED}
        _record(stage, "damage", attacker, target, **details)
    if isinstance(owner := attacker.source, Player) and target.team != owner.team:
        if target.victim is not None:
            owner["hero_damage"] += amount
        elif target.is_building:
            owner["tower_damage"] += amount


def strike_from_nowhere(stage: Stage, target: Player, amount: int) -> None:
    """Deal damage for which the log names no attacker and no source."""
    if (amount := min(amount, target.health - 1)) <= 0:
        return
    target.set_health(target.health - amount)
    nobody = Unit(_NO_ONE, team=0)
    sent = {name: value for name, value in parties(nobody, target).items() if "target" in name}
    stage.log("DAMAGE", **sent, value=amount, health=target.health, damage_type=PURE)
    _record(stage, "damage", nobody, target, inflictor=None, amount=amount, damage_type=PURE)


def heal(stage: Stage, healer: Unit, target: Player, amount: int, inflictor: str) -> None:
    if (amount := min(amount, target["max_health"] - target.health)) <= 0:
        return
    target.set_health(target.health + amount)
    entry = {"inflictor_name": inflictor, "value": amount, "health": target.health}
    stage.log("HEAL", **parties(healer, target), **entry)
    _record(stage, "heal", healer, target, inflictor=inflictor, amount=amount)
    if isinstance(owner := healer.source, Player) and owner is not target:
        owner["hero_healing"] += amount


def slay(
    stage: Stage,
    attacker: Unit,
    target: Unit,
    inflictor: str | None = None,
    *,
    assists: Sequence[Player] = (),
    reincarnates: bool = False,
) -> Fact:
    blow = target.health
    if attacker is not target or target.is_hero:
        strike(stage, attacker, target, blow, inflictor, is_fatal=True)
    stage.log(
        "DEATH",
        **parties(attacker, target),
        inflictor_name=inflictor,
        value=blow,
        health=0,
        assist_players=[player.id for player in assists],
        will_reincarnate=reincarnates or None,
    )
    return _record(
        stage,
        "death",
        attacker,
        target,
        team=attacker.team,
        place=target.place,
        assists=[player.slot for player in assists],
        reincarnates=reincarnates,
    )


def cast(player: Player, name: str, target: Unit | None = None) -> None:
    """Use an ability, or an item if the name is one's."""
    is_item = name.startswith("item_")
    entry = parties(player, target or player)
    sent = {key: value for key, value in entry.items() if target or "target" not in key}
    sent.update(damage_source_name=None, target_source_name=None)
    level = 1 if is_item else max(1, player.abilities[name]["m_iLevel"])
    player.stage.log(
        "ITEM" if is_item else "ABILITY", **sent, inflictor_name=name, ability_level=level
    )
    if not is_item:
        player["mana"] = max(0.0, player["mana"] - 80)
        player.set_cooldowns({name: _COOLDOWN_SECONDS})
    player.stage.record(
        "cast",
        by=player.slot,
        name=name,
        is_item=is_item,
        target=target and target.name,
        victim=target and target.victim,
    )


class Modifier:
    """A modifier, which is on its target once made. One with a duration wears off by itself."""

    def __init__(
        self, caster: Player, target: Unit, name: str, duration: float | None, **entry: Any
    ) -> None:
        self._stage = stage = caster.stage
        self._entry = {
            **parties(caster, target),
            "inflictor_name": name,
            "target_source_name": None,
        }
        self._start, self._duration = stage.clock, duration
        self.fact = Fact(
            tick=stage.tick, time=stage.time, duration=duration, end_tick=None, fate=None
        )
        stage.log("MODIFIER_ADD", **self._entry, modifier_duration=duration, **entry)
        if duration is not None:
            stage.start(self._wear_off(duration))

    def _wear_off(self, duration: float) -> Scene:
        yield duration
        self.remove("expired")

    def remove(self, fate: str = "removed") -> None:
        stage, fact = self._stage, self.fact
        if fact.fate is None:
            fact.fate, fact.end_tick, fact.end_time = fate, stage.tick, stage.time
            stage.log(
                "MODIFIER_REMOVE",
                **self._entry,
                modifier_duration=self._duration,
                modifier_elapsed_duration=stage.clock - self._start,
            )


def nuke(player: Player, target: Unit) -> None:
    stage, name = player.stage, player.hero["nuke"]
    cast(player, name, target)
    strike(stage, player, target, 55 + 14 * player["level"] + stage.random.randint(0, 20), name)
    if (seconds := player.hero.get("stun")) and target.victim is not None:
        Modifier(player, target, "modifier_stunned", seconds, stun_duration=seconds)
        player["stuns"] += seconds
        stage.record("stun", by=player.slot, seconds=seconds)


def attack(player: Player, target: Unit, strength: float = 1) -> None:
    """Attack with the hero, and with each of its clones."""
    stage = player.stage
    for attacker in (player, *player.followers):
        is_critical = player.truth.position == 1 and stage.random.random() < 0.15
        amount = stage.random.randint(34, 46) + (9 - player.truth.position) * player["level"]
        amount = round(
            amount * strength * (1.8 if is_critical else 1) / (1 + len(player.followers))
        )
        strike(stage, attacker, target, amount, is_critical=is_critical)
    if modifier := player.hero.get("stacks"):
        entry = {"inflictor_name": modifier, "value": 1, "health": target.health}
        stage.log("MODIFIER_STACK_EVENT", **parties(player, target), **entry)


def reveal(caster: Player, target: Player, name: str, duration: float | None) -> Modifier:
    modifier = Modifier(caster, target, name, duration)
    vars(modifier.fact).update(modifier=name, by=caster.slot, victim=target.slot)
    caster.stage.truth.facts["reveal"].append(modifier.fact)
    target.revealed_by.append(modifier)
    return modifier
