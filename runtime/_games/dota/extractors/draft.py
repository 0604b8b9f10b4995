"""Picks and bans."""

import math
from dataclasses import replace
from typing import Any

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.common.columns import elements, field_of, globs, present
from runtime._games.dota.extractors.log import announced
from runtime._games.dota.model import catalog
from runtime._games.dota.model.draft import DraftEvent, DraftTiming
from runtime._query.clock.game_clock import round_half_up
from runtime._query.queries import BareSample
from runtime._support.globs import any_of


class Draft(Extractor):
    """Puts the draft together from Valve's list, the rules, the announcements and the roster."""

    provides = ("draft", "draft_timings")
    needs = ("selections", "game_mode", "post_game_messages", "announcements")

    def listens(self, context: Context) -> Queries:
        fields = vars(context.spec.draft_fields)
        watched = [field for name, field in fields.items() if name != "extra_time"]
        rules = context.spec.clock.rules
        return {
            "rules": BareSample(rules, list(fields.values()), on_change=watched, missing_ok=True)
        }

    def extract(self, context: Context, frames: Frames) -> None:
        match, rules = context.match, frames["rules"]
        rules, names = present(rules), rules.columns
        rules = rules[["tick"]].hstack(
            [
                field_of(rules, [name], alias).alias(name)
                for alias, pattern in vars(context.spec.draft_fields).items()
                for name in any_of(globs(pattern)).among(names)
            ]
        )
        steps, timings = _captains(context, rules)
        is_captains = match.game_mode in context.spec.match_ids.captains_modes
        if is_captains := is_captains or any(step.is_pick for step in steps):
            match.draft_timings = timings
        else:
            steps = _bans(context, rules)
        steps = _completed(steps, _announced_bans(context) + _picks(context))
        steps.sort(key=lambda step: math.inf if step.tick is None else step.tick)
        match.draft = _with_final_list(context, steps, is_captains)


def _step(
    context: Context, tick: int | None, place: int, hero: int, is_pick: bool, team: int | None
) -> DraftEvent:
    """Make a step. The roster names the heroes in play, however new, and knows whose each is."""
    player = next((p for p in context.match.players if p.hero_id == hero), None)
    name = (player and player.hero_name) or catalog.hero_name(hero)
    return DraftEvent(tick, place, hero, name, is_pick, team or (player.team if player else None))


def _heroes(row: dict[str, Any], columns: dict[int, list[str]]) -> list[tuple[int, int]]:
    return [(place, row[name]) for place, (name, *_) in columns.items() if (row[name] or 0) > 0]


def _captains(context: Context, rules: pl.DataFrame) -> tuple[list[DraftEvent], list[DraftTiming]]:
    fields, ids = context.spec.draft_fields, context.spec.match_ids
    bans, picks, reserves = (
        elements(rules.columns, field)
        for field in (fields.captains_bans, fields.captains_picks, fields.extra_time)
    )
    slots = {player.hero_id: player.player_id for player in context.match.players}
    steps: dict[tuple[bool, int], DraftEvent] = {}
    timings: list[DraftTiming] = []
    acting = since = None
    for row in rules.iter_rows(named=True):
        tick, active = row["tick"], row.get(fields.active_team)
        raw = context.clock._raw_time(tick)
        now = round_half_up(raw) if raw == raw else None
        reserve = [row[name] for name in reserves.get(0 if active == ids.radiant else 1, [])]
        for is_pick, columns in ((False, bans), (True, picks)):
            for place, hero in _heroes(row, columns):
                if (is_pick, hero) in steps:
                    continue
                is_known = is_pick and hero in slots
                step = _step(context, tick, place, hero, is_pick, None if is_known else acting)
                steps[is_pick, hero] = step
                timing = DraftTiming(
                    order=len(steps),
                    pick=is_pick,
                    active_team=step.team,
                    hero_id=hero,
                    player_slot=slots.get(hero) if is_pick else None,
                    extra_time=round_half_up(reserve[0])
                    if reserve and reserve[0] is not None
                    else None,
                    total_time_taken=None if since is None or now is None else now - since,
                )
                timings.append(timing)
                since = now
        if since is None and row.get(fields.in_control):
            since = now
        # By the time that a step shows, the turn has moved on.
        teams = (active, None if steps else row.get(fields.starting_team))
        acting = next((team for team in teams if team in (ids.radiant, ids.dire)), None)
    return list(steps.values()), timings


def _bans(context: Context, rules: pl.DataFrame) -> list[DraftEvent]:
    columns = elements(rules.columns, context.spec.draft_fields.bans)
    bans: dict[int, DraftEvent] = {}
    for row in rules.iter_rows(named=True):
        for place, hero in _heroes(row, columns):
            if hero not in bans:
                bans[hero] = _step(context, row["tick"], place, hero, False, None)
    return list(bans.values())


def _announced_bans(context: Context) -> list[DraftEvent]:
    ticks: dict[int, int] = {}
    for event in announced(context, "hero_banned"):
        ticks.setdefault(event["value"], event["tick"])
    return [_step(context, tick, 0, hero, False, None) for hero, tick in ticks.items() if hero > 0]


def _picks(context: Context) -> list[DraftEvent]:
    """The heroes with which the players began, and when each was revealed. A swap is no pick, and
    nor is a hero that replaces another in play."""
    horn = context.clock.start_tick
    selections = context["selections"].filter(pl.col("hero_id") > 0)
    rows = selections.sort("tick", "pick_order", maintain_order=True)
    revealed: dict[tuple[int, int], int] = {}
    began_with: dict[int, int] = {}
    for tick, slot, hero, team in rows["tick", "player_id", "hero_id", "team"].iter_rows():
        revealed.setdefault((hero, team), tick)
        if slot not in began_with or horn is None or tick < horn:
            began_with[slot] = hero
    order = {key: place for place, key in enumerate(revealed)}
    picks = [
        (hero, player.team or 0)
        for player in context.match.players
        if (hero := began_with.get(player.player_id, player.hero_id or 0))
    ]
    picks.sort(key=lambda pick: order.get(pick, len(order)))
    return [_step(context, revealed.get(pick), 0, pick[0], True, pick[1]) for pick in picks]


def _completed(steps: list[DraftEvent], others: list[DraftEvent]) -> list[DraftEvent]:
    """Add the steps that a lesser witness has, as far as it has more picks, or more bans."""
    steps = list(steps)
    for is_pick in (False, True):
        have = [step for step in steps if step.is_pick == is_pick]
        lacking = [step for step in others if step.is_pick == is_pick]
        room = max(len(lacking) - len(have), 0)
        for step in have:
            if same := _same_step(step, lacking):
                lacking.remove(same)
        steps += [replace(s, slot_index=at) for at, s in enumerate(lacking[:room], len(have))]
    return steps


def _same_step(step: DraftEvent, others: list[DraftEvent]) -> DraftEvent | None:
    """The step for the same hero. Where both sides have picked it, that of the same side."""
    same = [one for one in others if (one.is_pick, one.hero_id) == (step.is_pick, step.hero_id)]
    return min(same, key=lambda one: one.team != step.team, default=None)


def _with_final_list(
    context: Context, seen: list[DraftEvent], is_captains: bool
) -> list[DraftEvent]:
    """Valve's list, where there is one, says what happened. Only the stream says when."""
    ids, messages = context.spec.match_ids, context["post_game_messages"]
    lists = (source.picks_bans for source in (messages.details, messages.game_info) if source)
    if not (listed := next(filter(None, lists), ())):
        return seen
    teams = {0: ids.radiant, 1: ids.dire, ids.radiant: ids.radiant, ids.dire: ids.dire}
    steps: list[DraftEvent] = []
    for entry in listed:
        team = teams.get(entry.team) if entry.is_pick or is_captains else None
        place = sum(step.is_pick == entry.is_pick for step in steps)
        step = replace(_step(context, None, place, entry.hero_id, entry.is_pick, team), team=team)
        steps.append(replace(_same_step(step, seen) or step, team=team))
    whole = _completed(steps, seen)
    is_ordered = is_captains and len(whole) == len(steps)
    if not is_ordered and all(step.tick is not None for step in whole):
        whole.sort(key=lambda step: (step.tick, step.is_pick, step.slot_index))
    return whole
