"""When each player first had each item."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache

from runtime._games.dota.analysis import needs
from runtime._games.dota.analysis.results.economy import ItemSource, ItemTiming
from runtime._games.dota.analysis.view import MatchView
from runtime._games.dota.model.catalog import item_title

_First = tuple[int, ItemSource]


@needs.reading(needs.ITEMS, "item timings")
def item_timings(view: MatchView) -> list[ItemTiming]:
    rules, prefix = view.rules.analysis_items, view.rules.match_names.item_prefix
    is_unlisted, is_minor = (_matcher(globs, prefix) for globs in (rules.unlisted, rules.minor))
    timings = []
    for player in view.match.players:
        firsts: dict[str, _First] = {
            one.item: (one.tick, "starting") for one in player.starting_items
        }
        # What appears at these ticks came at some time that the replay lacks.
        blind = {gap.resume_tick for gap in view.match.gaps}
        if view.starts_late and player.inventory_log:
            blind.add(player.inventory_log[0].tick)
        for entry in player.purchase_log:
            firsts.setdefault(entry.value_name, (entry.tick, "purchase"))
        for change in player.inventory_log:
            if change.item and change.slot in rules.carried_slots:
                if change.item not in firsts:
                    firsts[change.item] = (
                        change.tick,
                        "earlier" if change.tick in blind else "inventory",
                    )
                elif change.tick in blind and change.tick < firsts[change.item][0]:
                    firsts[change.item] = change.tick, "earlier"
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
