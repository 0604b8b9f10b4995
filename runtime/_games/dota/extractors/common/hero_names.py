"""Which player a hero's name in the combat log means."""

from collections import defaultdict

from runtime._games.dota.extractors.base import Context


class HeroNames:
    """The heroes that each player had, and when. Two players can share a name, at one time or one
    after the other, and one player can have several."""

    def __init__(self, context: Context) -> None:
        self._players = players = context.match.players
        self._reach = context.spec.match_rules.same_moment_ticks
        self._history: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for tick, slot, name in context["heroes"]["tick", "player_id", "entity_name"].iter_rows():
            if name:
                self._history[slot].append((tick, name))
        self.owners: dict[str, list[int]] = {}
        """The slots of all who ever had each hero."""
        for player in players:
            history = self._history[player.player_id]
            if player.hero_name and not history:
                history.append((0, player.hero_name))
            for name in dict.fromkeys(name for _, name in history):
                self.owners.setdefault(name, []).append(player.player_id)
        self.shared = [name for name, slots in self.owners.items() if len(slots) > 1]

    def name_at(self, slot: int, tick: int) -> str | None:
        """The player's hero at a tick. Before any has appeared, it is the first."""
        history = self._history[slot]
        names = (name for since, name in reversed(history) if since <= tick)
        return next(names, history[0][1] if history else None)

    def candidates(self, name: str, tick: int, team: int | None) -> list[int]:
        """The slots that a name can mean in an entry with this tick and team."""
        slots = self.owners.get(name, [])
        if len(slots) < 2:
            return slots
        slots = [slot for slot in slots if self._players[slot].team == team] or slots
        # A hero can be replaced in the moment of its death.
        ticks = (tick - self._reach - 1, tick)
        return [
            slot for slot in slots if any(self.name_at(slot, t) == name for t in ticks)
        ] or slots
