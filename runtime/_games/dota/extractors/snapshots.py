"""Each player's state, second by second."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import field_of, globs, of_players, own_handle
from runtime._games.dota.extractors.player_numbers import column_of
from runtime._games.dota.live.combat_log import ENTRY
from runtime._games.dota.model.player import SERIES
from runtime._model import deferred
from runtime._model.bounds import require_within, with_deadline
from runtime._model.extractor import Later
from runtime._query.clock.schedule import ClockSample
from runtime._query.frames.arrays import Integers, positions
from runtime._query.queries import Sample


class Track(NamedTuple):
    """The positions of one player's hero, at the snapshots that have one."""

    tick: Integers
    x: NDArray[np.float64]
    y: NDArray[np.float64]

    def nearest(self, ticks: Any) -> Any:
        """Find the nearest snapshot to each tick, and the earlier on a tie. There must be one."""
        return (self.tick[:-1] + self.tick[1:]).searchsorted(2 * ticks)

    def place_at(self, tick: int) -> tuple[float, float] | None:
        """Give the place at the nearest snapshot. None if the hero was never seen."""
        if not len(self.tick):
            return None
        return self.x.item(at := self.nearest(tick)), self.y.item(at)


class States(Extractor):
    """Samples each player's hero and economy.

    `snapshots` is at gem's ticks, and `intervals` at OpenDota's. Each has a row for each `tick` and
    `player_id`, with `x`, `y`, `gold` and the spec's hero and economy fields. `_snapshots` has the
    same rows, player by player.
    """

    provides = ("snapshots", "_snapshots", "intervals")
    needs = ("players", "heroes", "entities", "timeline", "_numbers")
    _long_answers = ("heroes",)

    def listens(self, context: Context) -> Queries:
        hero, fields = context.spec.match_classes.hero, globs(*_hero_fields(context).values())
        every = context.spec.match_rules.snapshot_ticks
        cues = [
            (one, _state_entry_start(context)) for one in context._session.game_spec.ids_of(ENTRY)
        ]
        return {"heroes": ClockSample(hero, fields, every, cues=cues, missing_ok=True)}

    def extract(self, context: Context, frames: Frames) -> Results:
        timeline, heroes = context["timeline"], _heroes(context, frames["heroes"])
        if missed := _missed_ticks(context, heroes["tick"].to_numpy()):
            heroes = pl.concat([heroes, _sampled_again(context, missed)], rechunk=True)
        snapshots = _states(context, heroes, np.array(timeline.snapshots, np.int64), _with_a_hero)
        intervals = _states(context, heroes, timeline.intervals["tick"].to_numpy(), _tick_by_tick)
        moments = positions(np.arange(timeline.intervals.height).repeat(len(context.match.players)))
        times = [column[moments] for column in timeline.intervals if column.name != "tick"]
        return {
            "snapshots": Later(partial(snapshots.sort, "tick", maintain_order=True)),
            "_snapshots": snapshots,
            "intervals": intervals.hstack(times),
        }


def _state_entry_start(context: Context) -> bytes:
    """Give the first bytes of a GAME_STATE entry of the log, which can be what ends play."""
    entry = context._session.game_spec.protos.message_class(ENTRY)
    kinds = entry.DESCRIPTOR.fields_by_name["type"].enum_type.values_by_name
    return bytes(entry(type=kinds["DOTA_COMBATLOG_GAME_STATE"].number).SerializeToString())


def _hero_fields(context: Context) -> dict[str, str | list[str]]:
    return {"x": "x", "y": "y", **vars(context.spec.hero_fields)}


def _heroes(context: Context, sample: pl.DataFrame) -> pl.DataFrame:
    """Give a sample's `tick` and `handle`, and the hero fields under their short names."""
    there = set(sample.columns)
    fields = (
        field_of(sample, filter(there.__contains__, globs(names)), alias)
        for alias, names in _hero_fields(context).items()
    )
    columns = *sample["tick", "index", "serial"].select("tick", own_handle(context)), *fields
    return pl.DataFrame([column.rechunk() for column in columns])


def _missed_ticks(context: Context, sampled: Integers) -> list[int]:
    """List the timeline's ticks at which a player's hero was there, and yet was not sampled.

    The pass foresees them from the clock. It cannot if a field that holds the time jumps, or if
    only a log in one of its older forms ends play.
    """
    timeline, entities = context["timeline"], context["entities"]
    ticks = np.concatenate([np.array(timeline.snapshots, np.int64), timeline.intervals["tick"]])
    ticks = np.unique(ticks[~np.isin(ticks, sampled)])
    for gap in context._session.gaps():
        ticks = ticks[(ticks <= gap.last_good_tick) | (ticks >= gap.resume_tick)]
    since, handles = entities["tick"].to_numpy(), entities["handle"].to_numpy()
    exists, has_hero = (entities["op"] != "delete").to_numpy(), np.zeros(len(ticks), np.bool_)
    for handle in with_deadline(context, {*context["heroes"]["handle"]}):
        own = handles == handle
        has_hero |= np.append(False, exists[own])[since[own].searchsorted(ticks, "right")]
    return ticks[has_hero].tolist()


def _sampled_again(context: Context, ticks: list[int]) -> pl.DataFrame:
    """Sample the heroes at these ticks, in a pass of its own."""
    hero, fields = context.spec.match_classes.hero, globs(*_hero_fields(context).values())
    (sample,) = context._run_queries(
        [Sample(hero, fields, ticks=ticks, missing_ok=True)],
        lambda heights: require_within(context, "match_rows", heights[0], "samples of heroes"),
    )
    return _heroes(context, sample)


def _with_a_hero(rows: Integers) -> Integers:
    return np.flatnonzero(rows >= 0)


def _tick_by_tick(rows: Integers) -> Integers:
    return np.arange(rows.size).reshape(rows.shape).T.ravel()


def _states(
    context: Context, heroes: pl.DataFrame, ticks: Integers, pick: Callable[[Integers], Integers]
) -> pl.DataFrame:
    """Make rows of players at ticks. `pick` chooses and orders them, among the `_hero_rows`."""
    handles, rows = _hero_rows(context, heroes, ticks)
    slots, moments = np.divmod(cells := pick(rows), len(ticks))
    handles, rows, numbers = handles.take(cells), rows.take(cells), context["_numbers"]
    economy = {
        field: numbers.at(field, ticks).take(cells) for field in vars(context.spec.economy_fields)
    }
    sampled = positions(rows)
    return pl.DataFrame(
        [
            pl.Series("tick", ticks[moments]),
            pl.Series("player_id", slots),
            column_of("handle", handles),
            *(column_of(field, values) for field, values in economy.items()),
            *(heroes[field][sampled] for field in _hero_fields(context)),
            pl.Series("has_hero", rows >= 0),
            column_of("gold", economy["reliable_gold"] + economy["unreliable_gold"]),
        ]
    )


def _hero_rows(
    context: Context, heroes: pl.DataFrame, ticks: Integers
) -> tuple[NDArray[np.float64], Integers]:
    """Find by slot and by tick the handle of the player's hero, or NaN, and its row, or -1."""
    shape = len(context.match.players), len(ticks)
    handles, rows = np.full(shape, np.nan), np.full(shape, -1)
    sampled_at = heroes["tick"].to_numpy()
    moments = ticks.searchsorted(sampled_at)
    wanted = np.flatnonzero(ticks.searchsorted(sampled_at, "right") > moments)
    moments, sampled = moments[wanted], heroes["handle"].to_numpy()[wanted]
    since, owners, chosen = (
        context["heroes"][n].to_numpy() for n in ("tick", "player_id", "handle")
    )
    for slot in range(shape[0]):
        own = owners == slot
        handles[slot] = np.append(np.nan, chosen[own])[since[own].searchsorted(ticks, "right")]
        found = np.flatnonzero(handles[slot].take(moments) == sampled)
        rows[slot, moments[found]] = wanted[found]
    return handles, rows


class Snapshots(Extractor):
    """Turns the snapshots into each player's series by the second. `_tracks` has a `Track` for
    each slot."""

    provides = ("_tracks", *of_players("times position_log", *SERIES))
    needs = ("_snapshots",)

    def extract(self, context: Context, frames: Frames) -> Results:
        snapshots, players, tracks = context["_snapshots"], context.match.players, []
        starts = snapshots["player_id"].to_numpy().searchsorted(range(len(players) + 1)).tolist()
        for player, (start, end) in zip(players, pairwise(starts), strict=True):
            own = snapshots.slice(start, end - start)
            ticks, x, y = (own[name].to_numpy() for name in Track._fields)
            is_placed = ~np.isnan(x + y)
            tracks.append(track := Track(ticks[is_placed], x[is_placed], y[is_placed]))
            places = map(pl.Series, Track._fields, track)
            player.position_log = deferred.tuples(pl.DataFrame([*places]))
            player.times = deferred.numbers(own["tick"])
            for name in SERIES:
                setattr(player, name, deferred.numbers(own[name.removesuffix("_t")]))
        return {"_tracks": tracks}


def position_of(
    context: Context, slot: int | None, tick: int
) -> tuple[float, float] | tuple[None, None]:
    """Give where a player was at the nearest snapshot. Needs `_tracks`."""
    position = None if slot is None else context["_tracks"][slot].place_at(tick)
    return position or (None, None)
