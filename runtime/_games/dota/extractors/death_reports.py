"""What the counters, the announcements, the entities and the log each report of a hero's death."""

from dataclasses import dataclass
from typing import Any, Literal

from runtime._games.dota.extractors.base import Context
from runtime._games.dota.extractors.common.witnesses import ByTick
from runtime._games.dota.extractors.lives import Fall
from runtime._games.dota.extractors.log import announced, candidates
from runtime._model.bounds import with_deadline

Entry = dict[str, Any]
"""A row of `log`."""
Verdict = Literal["death", "reincarnation", "copy", "after_end", "uncounted"]
"""`after_end` is for what came too near the end of play, a cut or a gap for a counter to show it.
`uncounted` is for what the log has and the scoreboard lacks, for no known reason."""


@dataclass(slots=True, eq=False)
class Death:
    """A hero's death as one witness or more report it, and what is concluded from them."""

    tick: int
    victim: int | None
    """A slot. None if only the log has the death, and its name does not say whose it is."""
    is_counted: bool = False
    """The scoreboard's counter rose."""
    is_announced: bool = False
    announced_killer: int | None = None
    fall: Fall | None = None
    entry: Entry | None = None
    is_entry_sure: bool = True
    """False if another entry, with another killer, fits as well."""
    verdict: Verdict = "death"
    killer: int | None = None
    """The slot of the player whom the game credited."""
    time: int | None = None
    in_gap: bool = False
    """It happened at some time in the gap that ends at `tick`."""


def reported_deaths(context: Context, entries: list[Entry]) -> list[Death]:
    """Join the reports of each death. Its tick is that of the best witness that has it."""
    reach = context.spec.match_rules.witness_ticks
    rises = context["_counters"]["deaths"].rises
    deaths = ByTick(Death(rise.tick, rise.slot, is_counted=True) for rise in rises)

    def death_of(victim: int, tick: int) -> Death:
        own = (death for death in deaths.near(tick, reach) if death.victim == victim)
        return next(own, None) or deaths.add(Death(tick, victim))

    for event in with_deadline(context, announced(context, "hero_kill", "first_blood")):
        victim, killer = event["player_id"], event["other_player"]
        if event["kind"] == "first_blood":
            victim, killer = killer, victim
        if victim is not None:
            death = death_of(victim, event["tick"])
            death.is_announced = True
            if killer is not None:
                death.announced_killer = killer
    for fall in with_deadline(context, context["_falls"]):
        if fall.slot is not None:
            death_of(fall.slot, fall.tick).fall = fall
    left = _pair_entries(context, deaths, entries)
    for entry in with_deadline(context, sorted(left, key=_is_self_inflicted)):
        victims = candidates(context, entry, "target_player")
        is_repeat = any(d.entry and d.victim in victims for d in deaths.near(entry["tick"], reach))
        is_late = _is_self_inflicted(entry) and _lies_dead(context, victims, entry["tick"])
        verdict: Verdict = "copy" if is_repeat or is_late else "death"
        deaths.add(Death(entry["tick"], entry["target_player"], entry=entry, verdict=verdict))
    return deaths.events


def _is_self_inflicted(entry: Entry) -> bool:
    return bool(entry["source"] == entry["target_name"])


def _lies_dead(context: Context, slots: list[int], tick: int) -> bool:
    """Tell whether one of these players' heroes had died before a tick, and was not back yet."""
    return any(
        fall.slot in slots and fall.tick < tick < (fall.back_tick or tick + 1)
        for fall in context["_falls"]
    )


def _pair_entries(context: Context, deaths: ByTick[Death], entries: list[Entry]) -> list[Entry]:
    """Give each death the entry that fits it best, and return the entries that are left."""
    rules, players = context.spec.match_rules, context.match.players
    counter = context["_counters"]["kills"]
    kills = ByTick(counter.rises)

    def misfit(death: Death, entry: Entry) -> tuple[bool, ...]:
        """The ways in which an entry does not fit, the gravest first."""
        assert death.victim is not None
        sources = candidates(context, entry, "source_player")
        enemies = [slot for slot in sources if players[slot].team != players[death.victim].team]
        scorers = [rise.slot for rise in kills.near(death.tick, rules.witness_ticks)]
        return (
            death.is_counted and bool(entry["will_reincarnate"]),
            death.announced_killer not in enemies,
            not any(slot in enemies for slot in scorers),
            death.victim in sources,
            abs(death.tick - entry["tick"]) > rules.same_moment_ticks,
            # A player who finishes a real hero gets the kill, unless another player does.
            not scorers and any(slot in counter.start for slot in enemies),
        )

    pairs = [
        (misfit(death, entry), death, entry)
        for entry in with_deadline(context, entries)
        for death in deaths.near(entry["tick"], rules.witness_ticks)
        if death.victim in candidates(context, entry, "target_player")
    ]
    options: dict[tuple[Any, Death], list[Entry]] = {}
    for fit, death, entry in sorted(pairs, key=lambda pair: pair[0]):
        options.setdefault((fit, death), []).append(entry)
    taken: set[int] = set()
    doubtful = _swappable(context, [(death, entry) for _, death, entry in pairs])
    for (_, death), fitting in options.items():
        free = [entry for entry in fitting if entry["entry"] not in taken]
        if death.entry is None and free:
            if len({entry["source"] for entry in free}) > 1:
                doubtful.update(entry["entry"] for entry in free)
            death.entry, death.is_entry_sure = free[0], free[0]["entry"] not in doubtful
            taken.add(free[0]["entry"])
    return [entry for entry in entries if entry["entry"] not in taken]


def _swappable(context: Context, pairs: list[tuple[Death, Entry]]) -> set[int]:
    """The entries of mirrored heroes who died together, if a tower or a creep finished only one.
    That may have been either of them, whoever was credited."""
    sources: dict[Death, dict[int, str]] = {}
    for death, entry in pairs:
        if entry["target_player"] is None:
            sources.setdefault(death, {})[entry["entry"]] = entry["source"]
    heroes = context["_hero_names"].owners
    return {
        number
        for names in sources.values()
        if len({*names.values()}) > 1 and any(name not in heroes for name in names.values())
        for number in names
    }
