"""The orders that players give their units. They are only written down: no unit obeys them."""

from random import Random
from typing import Any

from runtime._encoder.builder.entities import ScriptedEntity
from runtime._games.dota.example.cast import Cast
from runtime._games.dota.example.game import ITEMS, enemy_of
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.stage import GROUND

_NAMES = {
    1: "move_to_position",
    2: "move_to_target",
    3: "attack_move",
    4: "attack_target",
    5: "cast_position",
    6: "cast_target",
    8: "cast_no_target",
    10: "hold_position",
    11: "train_ability",
    16: "purchase_item",
}
_PLAIN_TYPES = (1, 1, 1, 2, 4, 4, 5, 6, 8)


def give_order(player: Player, cast: Cast) -> None:
    """Give an order: a bare type, or if the stage has `order_targets`, with all that it names."""
    stage = player.stage
    order_type = stage.random.choice(_PLAIN_TYPES)
    sent: dict[str, Any] = {"order_type": order_type, "units": [player.entity.index]}
    known: dict[str, Any] = {"order_type": order_type}
    if stage.order_targets:
        sent, known = _with_targets(player, cast)
    stage.builder.message(
        "DOTA_UM_SpectatorPlayerUnitOrders", entindex=player.controller.index, **sent
    )
    stage.record("order", player=player.slot, **known)


def _with_targets(player: Player, cast: Cast) -> tuple[dict[str, Any], dict[str, Any]]:
    """Make up an order. Give the message's fields, and the truth's."""
    # Luck of its own, so that the rest of the match is the same with and without targets.
    random = Random(10 * player.stage.tick + player.slot)
    order_type, name = random.choice([*_NAMES.items()])
    units = [player] if "cast" in name or order_type > 10 else [player, *player.followers]
    if name == "move_to_position" and random.random() < 0.2:
        units = [player.courier]
    indexes, is_queued = [unit.entity.index for unit in units], random.random() < 0.1
    sent: dict[str, Any] = {"order_type": order_type, "units": indexes, "queue": is_queued}
    known = sent | dict.fromkeys(("target", "target_index", "target_player", "ability", "place"))
    known |= {"name": name, "unit_names": [unit.name for unit in units]}
    if name in ("move_to_position", "attack_move", "cast_position"):
        x, y = known["place"] = tuple(along + random.randint(-900, 900) for along in player.place)
        sent["position"] = {"x": x, "y": y, "z": GROUND}
    if name in ("move_to_target", "attack_target", "cast_target"):
        side = player.team if name == "move_to_target" else enemy_of(player.team)
        target = random.choice([other for other in cast.side(side) if other is not player])
        sent["target_index"] = known["target_index"] = target.entity.index
        known |= {"target": target.name, "target_player": target.slot}
    if name == "purchase_item":
        item = random.choice(player.role["build"])
        sent["ability_id"], known["ability"] = ITEMS[item]["id"], f"item_{item}"
    elif "cast" in name or name == "train_ability":
        usable: dict[str, ScriptedEntity] = dict(player.abilities)
        if "cast" in name:
            usable |= {f"item_{item}": entity for item, entity in player.items.values()}
        known["ability"] = used = random.choice([*usable])
        sent["ability_id"] = usable[used].index
    return sent, known
