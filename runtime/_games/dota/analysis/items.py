"""When each player first had each item."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache
from typing import Literal

from runtime._games.dota.analysis.results.economy import ItemTiming
from runtime._games.dota.analysis.view import MatchView
from runtime._games.dota.model.catalog import item_title

_First = tuple[int, Literal["purchase", "starting", "inventory"]]


def item_timings(view: MatchView) -> list[ItemTiming]:
    rules, prefix = view.rules.analysis_items, view.rules.match_names.item_prefix
    is_unlisted, is_minor = (_matcher(globs, prefix) for globs in (rules.unlisted, rules.minor))
    timings = []
    for player in view.match.players:
        firsts: dict[str, _First] = {
            one.item: (one.tick, "starting") for one in player.starting_items
        }
        for entry in player.purchase_log:
            firsts.setdefault(entry.value_name, (entry.tick, "purchase"))
        for change in player.inventory_log:
            if change.item and change.slot in rules.carried_slots:
                firsts.setdefault(change.item, (change.tick, "inventory"))
        who = player.player_id, player.hero_name, player.team
        for item, (tick, source) in sorted(firsts.items(), key=lambda first: first[1][0]):
            if item and not is_unlisted(item):
                when = tick, view.clock.game_seconds_at(tick)
                timings.append(
                    ItemTiming(*who, item, item_title(item), *when, not is_minor(item), source)
                )
    return timings


def _matcher(globs: list[str], prefix: str) -> Callable[[str], bool]:
    return cache(lambda item: any(fnmatchcase(item, prefix + glob) for glob in globs))
