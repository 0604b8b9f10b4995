"""Gold, experience, levels and items."""

from bisect import bisect_right

from runtime._encoder.builder.entities import ScriptedEntity
from runtime._games.dota.example.game import GAME, ITEMS, NO_HANDLE, Gold, Xp
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.stage import Stage

TELEPORT_SLOT, NEUTRAL_SLOT, ENHANCEMENT_SLOT = 15, 16, 17
_CARRIED_SLOTS = range(9)
_STARTING_GOLD = 600
_RELIABLE = (Gold.PASSIVE, Gold.BOUNTY_RUNE)
_SUPPORT_ITEMS = ("ward_sentry", "smoke_of_deceit", "dust", "gem")


def earn(player: Player, amount: int, reason: Gold) -> None:
    pool = "reliable_gold" if reason in _RELIABLE else "unreliable_gold"
    for name in (pool, "earned_gold", "net_worth", f"{reason.name.lower()}_gold"):
        player[name] += amount
    if reason is not Gold.PASSIVE:
        _log_gold(player, amount, reason)


def _log_gold(player: Player, amount: int, reason: Gold) -> None:
    stage = player.stage
    stage.log("GOLD", target_name=player.name, value=amount % 2**32, gold_reason=int(reason))
    stage.record("gold", player=player.slot, reason=int(reason), amount=amount)


def pay(player: Player, cost: int, ledger: str) -> tuple[int, int]:
    """Take gold, never more than there is, and return the reliable and the unreliable part."""
    unreliable = min(cost, player["unreliable_gold"])
    reliable = min(cost - unreliable, player["reliable_gold"])
    player["unreliable_gold"] -= unreliable
    player["reliable_gold"] -= reliable
    player[ledger] += reliable + unreliable
    return reliable, unreliable


def lose_gold(player: Player) -> None:
    if lost := min(player["net_worth"] // 40, player["unreliable_gold"]):
        pay(player, lost, "lost_to_death")
        player["net_worth"] -= lost
        _log_gold(player, -lost, Gold.DEATH)


def learn(player: Player, amount: int, reason: Xp) -> None:
    stage = player.stage
    player["xp"] += amount
    player["hero_xp"] += amount
    stage.log("XP", target_name=player.name, value=amount, xp_reason=int(reason))
    stage.record("xp", player=player.slot, reason=int(reason), amount=amount)
    while player["level"] < bisect_right(GAME["xp_for_level"], player["xp"]):
        level_up(player)
        spend_skill_point(player)


def level_up(player: Player) -> None:
    player["level"] = player["hero_level"] = level = player["level"] + 1
    player["max_health"], player["max_mana"] = 540 + 75 * level, 260.0 + 40 * level


def spend_skill_point(player: Player) -> None:
    if (level := player["level"]) <= len(GAME["skill_order"]):
        name = list(player.abilities)[GAME["skill_order"][level - 1]]
        player.abilities[name]["m_iLevel"] += 1
        levels = {name: ability["m_iLevel"] for name, ability in player.abilities.items()}
        player.note("abilities", {name: level for name, level in levels.items() if level})
        player.stage.record(
            "skill",
            player=player.slot,
            ability=name,
            ability_id=player.hero["abilities"][name],
            level=levels[name],
        )


def new_item(stage: Stage, name: str, **values: object) -> ScriptedEntity:
    item = ITEMS[name]
    values = {"m_iCurrentCharges": item.get("charges", 0), **values}
    return stage.create(item.get("class", "CDOTA_Item"), values, name=f"item_{name}")


def carry(
    player: Player, name: str, slot: int | None = None, item: ScriptedEntity | None = None
) -> None:
    """Put an item in a slot: by default the first free one, selling the cheapest item if need
    be."""
    if slot is None:
        if all(slot in player.items for slot in _CARRIED_SLOTS):
            _sell_cheapest(player)
        slot = next(slot for slot in _CARRIED_SLOTS if slot not in player.items)
    item = item or new_item(player.stage, name)
    item.update(m_iPlayerOwnerID=player.id, m_iTeamNum=player.team)
    player.items[slot] = name, item
    _set_slot(player, slot, item.handle)


def slot_of(player: Player, name: str) -> int | None:
    return next((slot for slot, (held, _) in player.items.items() if held == name), None)


def discard(player: Player, name: str) -> None:
    if (slot := slot_of(player, name)) is not None:
        player.items.pop(slot)[1].delete()
        player["net_worth"] -= ITEMS[name]["cost"]
        _set_slot(player, slot, NO_HANDLE)


def _set_slot(player: Player, slot: int, handle: int) -> None:
    player.entity[f"m_hItems.{slot:04d}"] = handle
    player.note("items", {slot: name for slot, (name, _) in sorted(player.items.items())})


def _sell_cheapest(player: Player) -> None:
    names = (player.items[slot][0] for slot in _CARRIED_SLOTS)
    cost, name = min((ITEMS[name]["cost"], name) for name in names if ITEMS[name]["cost"])
    discard(player, name)
    player["unreliable_gold"] += cost // 2
    player["net_worth"] += cost // 2
    _log_gold(player, cost // 2, Gold.SALE)


def _pay_for(player: Player, name: str) -> int:
    ledger = "spent_on_consumables" if ITEMS[name].get("consumable") else "spent_on_items"
    paid = sum(pay(player, ITEMS[name]["cost"], ledger))
    if name in _SUPPORT_ITEMS:
        player["spent_on_support"] += paid
    return paid


def equip(player: Player) -> None:
    """Give the items that were bought before the heroes spawned, of which the log says nothing."""
    player["unreliable_gold"] = _STARTING_GOLD
    player["net_worth"] = _STARTING_GOLD + ITEMS["tpscroll"]["cost"]
    for name in player.role["start"]:
        _pay_for(player, name)
        carry(player, name)
        _record_purchase(player, name, is_starting=True)
    carry(player, "tpscroll", TELEPORT_SLOT)


def buy(player: Player, name: str) -> None:
    """Buy an item. A consumable is used up on the spot, so it is never carried."""
    item, stage = ITEMS[name], player.stage
    player["net_worth"] -= _pay_for(player, name)
    for bought in (f"recipe_{name}", name) if item.get("recipe") else (name,):
        stage.log("PURCHASE", target_name=player.name, value=f"item_{bought}")
        _record_purchase(player, bought, is_starting=False)
    if item.get("consumable"):
        return
    player["net_worth"] += item["cost"]
    stage.announce("ITEM_PURCHASE", player.id, value=item["id"])
    if "buff" in item:
        player.truth.buffs.append(item["buff"])
    else:
        carry(player, name)


def _record_purchase(player: Player, name: str, is_starting: bool) -> None:
    charges = ITEMS.get(name, {}).get("charges", 0)
    player.stage.record(
        "purchase", player=player.slot, item=name, is_starting=is_starting, charges=charges
    )


def shop(player: Player) -> bool:
    """Buy the next item of the build, if there is the gold."""
    wanted = player.shopping_list
    if not wanted or player.gold < ITEMS[wanted[0]]["cost"] + player.savings:
        return False
    buy(player, wanted.popleft())
    return True
