"""A made-up combat log, orders and effects, at the rates and in the mix of a real match.

They are drawn at random with a fixed seed, so they never repeat.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from runtime._encoder.builder.message_encoder import Message, MessageEncoder
from runtime._games.dota.model.teams import DIRE, RADIANT

_NEUTRAL = 4
_ENTRIES_A_PACKET, _ORDERS_A_PACKET, _EFFECTS_A_PACKET = 2.225, 2, 8
# Entries of each type in an hour.
_TYPES = {
    "DAMAGE": 45_086,
    "HEAL": 18_799,
    "MODIFIER_REMOVE": 15_788,
    "MODIFIER_ADD": 15_470,
    "DEATH": 4706,
    "XP": 4382,
    "GOLD": 3915,
    "ABILITY": 3074,
    "ITEM": 2438,
    "MODIFIER_STACK_EVENT": 1740,
    "PLAYERSTATS": 1344,
    "PURCHASE": 1102,
    "CRITICAL_DAMAGE": 522,
    "KILLSTREAK": 145,
    "MULTIKILL": 87,
    "BUYBACK": 29,
}
# For the types that have two units: how often the attacker is a hero, and how often the target.
_HERO_SHARES = {
    "DAMAGE": (0.84, 0.42),
    "HEAL": (0.8, 0.4),
    "DEATH": (0.43, 0.05),
    "ABILITY": (0.8, 0.9),
    "MODIFIER_ADD": (0.92, 0.67),
    "MODIFIER_REMOVE": (0.92, 0.67),
    "ITEM": (1, 0.95),
    "MODIFIER_STACK_EVENT": (1, 0.67),
    "CRITICAL_DAMAGE": (1, 1),
}
_ITEMS = (
    *("tpscroll", "ward_sentry", "ward_observer", "blink", "black_king_bar", "phase_boots"),
    *("magic_wand", "manta", "bottle", "force_staff", "glimmer_cape", "shivas_guard", "dust"),
)
_NEUTRALS = (
    *("kobold", "centaur_khan", "centaur_outrunner", "satyr_trickster", "satyr_hellcaller"),
    *("ogre_mauler", "alpha_wolf", "mud_golem", "black_dragon", "harpy_storm"),
)
_CREEPS = ("melee", "melee", "melee", "melee_upgraded", "ranged", "ranged_upgraded", "flagbearer")
_EFFECTS = (*["UM_ParticleManager"] * 3, "GE_SosStartSoundEvent", "DOTA_UM_TE_UnitAnimation")
_SIDES = {RADIANT: "goodguys", DIRE: "badguys"}
_MAP_REACH = 7000


class Unit(NamedTuple):
    """A unit that the log can name."""

    name: int
    team: int
    spells: Sequence[int] = ()
    """Only heroes have any."""
    modifiers: Sequence[int] = ()


class Traffic:
    """Makes each packet's messages. `row_of` gives a name's row in the log's string table."""

    def __init__(
        self,
        encoder: MessageEncoder,
        heroes: dict[str, int],
        controllers: Sequence[int],
        row_of: Callable[[str], int],
    ) -> None:
        self._encoder, self._controllers, self._dice = encoder, controllers, random.Random(0)
        self._heroes = [_hero(name, team, row_of) for name, team in heroes.items()]
        creeps = [
            Unit(row_of(f"npc_dota_creep_{side}_{kind}"), team)
            for team, side in _SIDES.items()
            for kind in _CREEPS
        ]
        neutrals = [Unit(row_of(f"npc_dota_neutral_{kind}"), _NEUTRAL) for kind in _NEUTRALS]
        self._others = [*creeps * 5, *neutrals]
        self._items = [row_of(f"item_{name}") for name in _ITEMS]
        self._auras = [row_of(f"modifier_item_{name}") for name in _ITEMS]
        self._hero_names = {one.name: name for one, name in zip(self._heroes, heroes, strict=True)}
        self.kills, self.deaths = Counter[str](), Counter[str]()
        """Each hero's kills and deaths in the log so far."""
        self._ancient = Unit(row_of("npc_dota_badguys_fort"), DIRE)

    def orders_and_effects(self) -> Iterator[Message]:
        dice = self._dice
        for _ in range(_ORDERS_A_PACKET):
            yield self._message(
                "DOTA_UM_SpectatorPlayerUnitOrders",
                entindex=dice.choice(self._controllers),
                order_type=dice.choice((1, 1, 1, 3, 4)),
                units=[dice.randrange(2000)],
                position={"x": self._coordinate(), "y": self._coordinate(), "z": 128},
                sequence_number=dice.randrange(10_000),
            )
        for name in dice.choices(_EFFECTS, k=_EFFECTS_A_PACKET):
            # No job reads these, so each is one protobuf field of the usual size, number 99.
            payload = b"\x9a\x06\x19" + dice.randbytes(8) + bytes(17)
            yield Message(self._encoder.message_row(name)["id"], payload)

    def log(self, seconds: float) -> Iterator[Message]:
        """Make one packet's entries. A third of the packets have none, and some have dozens."""
        while self._dice.random() < _ENTRIES_A_PACKET / (_ENTRIES_A_PACKET + 1):
            (kind,) = self._dice.choices([*_TYPES], [*_TYPES.values()])
            fields = self._between_units(kind) if kind in _HERO_SHARES else self._of_a_hero(kind)
            yield self._entry(kind, seconds, **fields)

    def game_state(self, seconds: float, state: int) -> Message:
        return self._entry("GAME_STATE", seconds, value=state)

    def fall_of_the_ancient(self, seconds: float) -> Message:
        return self._entry("DEATH", seconds, **self._pair(self._heroes[0], self._ancient))

    def _between_units(self, kind: str) -> dict[str, Any]:
        dice = self._dice
        attacker, target = (
            dice.choice(self._heroes if dice.random() < share else self._others)
            for share in _HERO_SHARES[kind]
        )
        if is_kill := kind == "DEATH" and bool(target.spells):
            attacker = dice.choice([one for one in self._heroes if one.team != target.team])
            self.kills[self._hero_names[attacker.name]] += 1
            self.deaths[self._hero_names[target.name]] += 1
        fields = self._pair(attacker, target) | {"health": 0 if is_kill else dice.randrange(3000)}
        if kind.startswith("MODIFIER"):
            fields |= {
                "inflictor_name": dice.choice([*attacker.modifiers, *self._auras]),
                "value": 1,
                "stun_duration": dice.random() if dice.random() < 0.05 else 0,
                "slow_duration": 0,
                "modifier_duration": dice.choice((0.5, 3, 6)),
                "stack_count": 0,
                **dict.fromkeys(("hidden_modifier", "modifier_hidden", "aura_modifier"), False),
                "target_is_self": attacker is target,
            }
            if kind == "MODIFIER_REMOVE":
                fields |= {"modifier_elapsed_duration": 3 * dice.random(), "modifier_purged": False}
        elif kind in ("ABILITY", "ITEM"):
            names = attacker.spells if kind == "ABILITY" and attacker.spells else self._items
            fields |= {"inflictor_name": dice.choice(names), "ability_level": 1, "last_hits": 0}
        else:
            fields |= {"value": 1 + int(dice.expovariate(1 / 50)), "last_hits": 0}
            fields["is_attacker_illusion"] = bool(attacker.spells) and dice.random() < 0.05
            if attacker.spells and dice.random() < 0.7:
                fields["inflictor_name"] = dice.choice(attacker.spells)
        if kind in ("DAMAGE", "DEATH"):
            fields |= {"location_x": self._coordinate(), "location_y": self._coordinate()}
            fields |= {"damage_type": 2 if "inflictor_name" in fields else 1, "damage_category": 1}
        return fields

    def _of_a_hero(self, kind: str) -> dict[str, Any]:
        dice = self._dice
        hero = dice.choice(self._heroes)
        fields = {"target_name": hero.name, "target_team": hero.team}
        match kind:
            case "XP":
                return fields | {"value": dice.randrange(1, 90), "xp_reason": dice.choice((1, 2))}
            case "GOLD":
                reason = dice.choice((11, 12, 12, 13, 13, 13, 14))
                return fields | {"value": dice.randrange(1, 120), "gold_reason": reason}
            case "PURCHASE":
                return fields | {"value": dice.choice(self._items)}
        return fields | {"attacker_name": hero.name, "value": dice.randrange(2, 10)}

    def _pair(self, attacker: Unit, target: Unit) -> dict[str, Any]:
        return {
            **dict.fromkeys(("attacker_name", "damage_source_name"), attacker.name),
            **dict.fromkeys(("target_name", "target_source_name"), target.name),
            **dict.fromkeys(("is_attacker_illusion", "is_target_illusion"), False),
            "is_attacker_hero": bool(attacker.spells),
            "is_target_hero": bool(target.spells),
            "is_visible_radiant": self._dice.random() < 0.8,
            "is_visible_dire": self._dice.random() < 0.8,
            "attacker_team": attacker.team,
            "target_team": target.team,
        }

    def _coordinate(self) -> float:
        return self._dice.uniform(-_MAP_REACH, _MAP_REACH)

    def _entry(self, kind: str, seconds: float, **fields: Any) -> Message:
        fields |= {"type": f"DOTA_COMBATLOG_{kind}", "timestamp": seconds, "timestamp_raw": seconds}
        return self._message("DOTA_UM_CombatLogDataHLTV", **fields)

    def _message(self, name: str, /, **fields: Any) -> Message:
        row = self._encoder.message_row(name)
        made = self._encoder.game_spec.protos.message_class(row["message"])(**fields)
        return Message(row["id"], made.SerializeToString())


def _hero(name: str, team: int, row_of: Callable[[str], int]) -> Unit:
    short = name.removeprefix("npc_dota_hero_")
    spells = [row_of(f"{short}_spell_{number}") for number in range(4)]
    modifiers = [row_of(f"modifier_{short}_{number}") for number in range(9)]
    return Unit(row_of(name), team, spells, modifiers)
