"""Which of the reported deaths of heroes were real, and which were copies or reincarnations."""

import numpy as np

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Results
from runtime._games.dota.extractors.common.entries import Entries
from runtime._games.dota.extractors.common.witnesses import ByTick
from runtime._games.dota.extractors.credit import credit_kills, first_blood
from runtime._games.dota.extractors.death_reports import Death, Verdict, reported_deaths
from runtime._games.dota.extractors.log import candidates, entries, is_mirror
from runtime._games.dota.extractors.reincarnations import (
    Suspect,
    expected,
    is_back_soon,
    opendota_guesses,
)
from runtime._model.bounds import with_deadline
from runtime._model.extractor import Later
from runtime._query.frames.arrays import Mask


class HeroDeaths(Extractor):
    """Settles the heroes' deaths from all their witnesses.

    `_deaths` has a `Death` for all that was reported, `_first_blood` one of them or None, and
    `_unpaired_kills` the rises of kill counters whose victim cannot be told.

    `_logged_deaths` has the DEATH `Entries`, with the players that the other witnesses name and
    with `of_hero`, `is_copy`, `is_undone` and `seems_undone` (OpenDota's guess). `hero_deaths` has
    those of real heroes, as a frame."""

    provides = ("_deaths", "_first_blood", "_unpaired_kills", "_logged_deaths", "hero_deaths")
    needs = ("log", "announcements", "_counters", "lives", "players.buybacks", "game_mode")

    def extract(self, context: Context, frames: Frames) -> Results:
        # The log can flag as heroes what only behaves like one, such as Lone Druid's bear.
        logged, prefix = entries(context, "DEATH"), context.spec.match_names.hero_prefix
        is_hero = logged.marks("target_name", lambda name: name.startswith(prefix))
        logged = logged.with_columns(of_hero=logged["on_real_hero"] & is_hero)
        rows = logged.where(logged["of_hero"]).dicts()
        reported = reported_deaths(context, rows)
        _judge(context, reported, sets_flags=any(row["will_reincarnate"] for row in rows))
        real = [death for death in reported if death.verdict == "death"]
        unpaired = credit_kills(context, real)
        for death in reported:
            _date(context, death)
        for listed in (reported, real):
            listed.sort(key=lambda one: (one.tick, one.entry["entry"] if one.entry else 0))
        logged = _with_verdicts(context, logged, reported, opendota_guesses(context, rows))
        return {
            "_deaths": reported,
            "_first_blood": first_blood(context, real, unpaired),
            "_unpaired_kills": unpaired,
            "_logged_deaths": logged,
            "hero_deaths": Later(logged.where(logged["of_hero"], ~logged["is_copy"]).frame),
        }


def is_suicide(deaths: Entries) -> Mask:
    """Mark the entries in which a unit killed itself."""
    is_same = deaths["attacker_name"] == deaths["target_key"]
    return is_same & ~deaths["attacker_is_illusion"] & ~is_mirror(deaths)


def real_deaths(context: Context) -> list[Death]:
    """The deaths that the scoreboard counts, or would count. Needs `_deaths`."""
    return [death for death in context["_deaths"] if death.verdict == "death"]


def _judge(context: Context, deaths: list[Death], sets_flags: bool) -> None:
    """Set the verdict of each death that no counter confirms."""
    rules, names = context.spec.match_rules, context.spec.match_names
    copies = ByTick(fall for fall in context["_falls"] if fall.slot is None)
    for death in with_deadline(context, deaths):
        if death.entry and not (death.is_counted or death.is_announced or death.fall):
            lived = (death.victim, False) in context["lives"]
            has_double = lived and death.entry["target_name"] in names.heroes_with_doubles
            if has_double or copies.near(death.tick, rules.same_moment_ticks):
                death.verdict = "copy"
    own = [death for death in deaths if death.verdict == "death"]
    times = (context.clock.game_seconds_at(death.tick) or 0 for death in own)
    suspects = [Suspect(d.victim, d.tick, time) for d, time in zip(own, times, strict=True)]
    is_turbo = context.match.game_mode == context.spec.match_ids.turbo_mode
    aegis_seconds = rules.turbo_aegis_seconds if is_turbo else rules.aegis_seconds
    guessed = expected(context, suspects, aegis_seconds)
    for at, death in with_deadline(context, enumerate(own)):
        if not death.is_counted:
            death.verdict = _verdict(context, death, at in guessed, sets_flags)


def _verdict(context: Context, death: Death, is_expected: bool, sets_flags: bool) -> Verdict:
    match, entry = context.match, death.entry
    if entry and entry["will_reincarnate"]:
        return "reincarnation"
    is_soon = is_back_soon(context, death.fall) if death.fall else None
    seems_undone = is_expected if is_soon is None else is_soon
    victims = candidates(context, entry, "target_player") if entry else [death.victim]
    if victims and all(slot in context["_counters"]["deaths"].start for slot in victims):
        # The counter did not rise, so any reason to expect a reincarnation is enough.
        is_king = entry and entry["target_name"] == context.spec.match_names.reincarnating_hero
        if seems_undone or is_expected or (is_king and is_soon is None):
            return "reincarnation"
        return "after_end" if _is_too_late_to_count(context, death.tick) else "uncounted"
    is_flagged_final = entry is not None and (sets_flags or entry["will_reincarnate"] is False)
    if seems_undone and not death.is_announced and not is_flagged_final:
        return "reincarnation"
    if match.post_game_tick is not None and death.tick > match.post_game_tick:
        return "after_end"
    # An entity also stops living when its hero is replaced, so it decides only where no log can.
    is_log_silent = not match.has_combat_log or death.tick in context._resume_ticks
    return "death" if entry or death.is_announced or is_log_silent else "uncounted"


def _is_too_late_to_count(context: Context, tick: int) -> bool:
    last = tick + context.spec.match_rules.witness_ticks
    gaps = context._session.gaps()
    in_gap = any(tick < gap.resume_tick and gap.last_good_tick < last for gap in gaps)
    return in_gap or last > context["timeline"].end_tick


def _date(context: Context, death: Death) -> None:
    if death.entry:
        death.tick, death.time = death.entry["tick"], death.entry["time"]
    elif death.tick in context._resume_ticks and not death.is_announced:
        death.in_gap = True
    else:
        death.tick = min(death.tick, death.fall.tick) if death.fall else death.tick
        death.time = context.clock.game_seconds_at(death.tick)


def _with_verdicts(
    context: Context, logged: Entries, deaths: list[Death], guessed: set[int]
) -> Entries:
    numbers, is_copy = logged["entry"], np.zeros(len(logged), np.bool_)
    victims, killers = logged["target_player"].copy(), logged["source_player"].copy()
    is_undone = np.array([*map(bool, logged.values("will_reincarnate"))], np.bool_)
    for death in deaths:
        if entry := death.entry:
            row = numbers.searchsorted(entry["entry"])
            is_copy[row] = death.verdict == "copy"
            is_undone[row] = death.verdict in ("reincarnation", "uncounted")
            if death.is_entry_sure and death.victim is not None:
                victims[row] = death.victim
            if death.killer in candidates(context, entry, "source_player"):
                killers[row] = death.killer
    return logged.with_columns(
        target_player=victims,
        source_player=killers,
        is_copy=is_copy,
        is_undone=is_undone,
        seems_undone=np.isin(numbers, [*guessed]),
    )
