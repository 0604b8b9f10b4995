"""Guesses at which deaths a reincarnation undid, for when neither a counter nor a flag says."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from runtime._games.dota.extractors.base import Context
from runtime._games.dota.extractors.lives import Fall, dead_span
from runtime._games.dota.extractors.log import announced, modifier_entries
from runtime._model.bounds import with_deadline


class Suspect(NamedTuple):
    """A death that may have been undone."""

    slot: int | None
    tick: int
    time: int


def opendota_guesses(context: Context, entries: list[dict[str, Any]]) -> set[int]:
    """The numbers of the log's entries that OpenDota takes for reincarnations."""
    dated = [entry for entry in entries if None not in (entry["time"], entry["target_player"])]
    suspects = [Suspect(entry["target_player"], entry["tick"], entry["time"]) for entry in dated]
    places = expected(context, suspects, context.spec.match_rules.aegis_seconds)
    quick = (entry for entry in dated if _is_king_back_soon(context, entry))
    return {entry["entry"] for entry in (*(dated[at] for at in places), *quick)}


def expected(context: Context, suspects: Sequence[Suspect], aegis_seconds: int) -> set[int]:
    """The places of the deaths that came with an Aegis, or with Wraith King's modifier."""
    return {*_by_aegis(context, suspects, aegis_seconds), *_by_modifier(context, suspects)}


def _by_aegis(context: Context, suspects: Sequence[Suspect], seconds: int) -> Iterator[int]:
    for pickup in with_deadline(context, announced(context, "aegis", "aegis_stolen")):
        expiry = (context.stamp(pickup["tick"]) or 0) + seconds
        for at, (slot, tick, time) in enumerate(suspects):
            if slot == pickup["player_id"] and tick >= pickup["tick"] and time <= expiry:
                yield at
                break


def _by_modifier(context: Context, suspects: Sequence[Suspect]) -> Iterator[int]:
    added = modifier_entries(context, context.spec.match_names.reincarnation_modifier)
    added = added.where(added["on_real_hero"]).of_type("MODIFIER_ADD")
    window = context.spec.match_rules.reincarnation_seconds
    for slot, time in with_deadline(context, added.tuples("target_player", "time")):
        for at, suspect in enumerate(suspects):
            if suspect.slot == slot and time is not None and abs(suspect.time - time) <= window:
                yield at


def _is_king_back_soon(context: Context, entry: dict[str, Any]) -> bool:
    if entry["target_name"] != context.spec.match_names.reincarnating_hero:
        return False
    rules, time, slot = context.spec.match_rules, entry["time"], entry["target_player"]
    start, end = dead_span(context, slot, time - 1)
    if start is None or end is None or start > time + rules.reincarnation_seconds:
        return False
    bought = (buyback.game_time_s for buyback in context.match.players[slot].buyback_log)
    has_bought = any(second is not None and time <= second <= end for second in bought)
    return end - start <= rules.reincarnation_dead_seconds and not has_bought


def is_back_soon(context: Context, fall: Fall) -> bool | None:
    """Whether a hero rose sooner than any respawn, without a buyback. None if the replay ends
    before that shows."""
    rules, back = context.spec.match_rules, fall.back_tick
    first, last = context.clock.raw_times([fall.tick, back or context.clock.last_tick])
    if last - first > rules.longest_reincarnation_seconds:
        return False
    if back is None or fall.slot is None:
        return None
    buybacks = context.match.players[fall.slot].buybacks
    return not any(fall.tick <= one.tick <= back + rules.witness_ticks for one in buybacks)
