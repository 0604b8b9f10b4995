"""Wards: where each stood, whose it was, and how it went."""

from typing import Any

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries
from runtime._games.dota.extractors.common.cells import cells, heat_map, to_tenths
from runtime._games.dota.extractors.common.columns import is_any, of_players, own_handle, renamed
from runtime._games.dota.extractors.objective_list import seat
from runtime._games.dota.extractors.objectives import deaths_of
from runtime._games.dota.model.vision import WardEvent
from runtime._model.bounds import with_deadline
from runtime._query.clock.game_clock import round_half_up
from runtime._query.queries import Sample


class Wards(Extractor):
    """Follows each ward's entity, and finds its killer in the log."""

    provides = ("wards", *of_players("obs_log sen_log obs_left_log sen_left_log obs sen"))
    needs = ("log", "timeline")

    def listens(self, context: Context) -> Queries:
        classes, fields = context.spec.match_classes, context.spec.match_fields
        wards = Sample(
            [classes.observer, classes.sentry],
            ["x", "y", "z", fields.team, fields.life_state],
            on_change=[fields.life_state, context.spec.roster.owner],
            missing_ok=True,
        )
        return {"wards": wards}

    def extract(self, context: Context, frames: Frames) -> None:
        fields, names = context.spec.match_fields, context.spec.match_names
        rows = renamed(
            frames["wards"], x="x", y="y", z="z", team=fields.team, life=fields.life_state
        )
        placed, departures = _follow(context, rows.with_columns(own_handle(context)).to_dicts())
        deaths = list(deaths_of(context, [names.observer, names.sentry]))
        # On one tick, a ward that is too young to expire has the first claim to a killer.
        departures.sort(key=lambda d: (d[0], _is_due(context, d[1], d[0])))
        # An entry goes to a ward of the owner that it names, before any other ward can take it.
        for by_owner in (True, False):
            departures = [
                (tick, ward)
                for tick, ward in with_deadline(context, departures)
                if not _explain(context, ward, tick, deaths, by_owner)
            ]
        first_tick = context["timeline"].first_tick
        context.match.wards = [ward for ward in placed if ward.tick > first_tick]
        _file_by_player(context)


def _follow(
    context: Context, rows: list[dict[str, Any]]
) -> tuple[list[WardEvent], list[tuple[int, WardEvent]]]:
    """List the wards in the order of their placing, and the tick at which each died."""
    placed, departures = [], []
    standing: dict[int, WardEvent] = {}
    for row in rows:
        handle, owner = row["handle"], context.player(row["player_id"])
        if row["life"] == 0 and handle not in standing:
            is_sentry = is_any(row["class"], context.spec.match_classes.sentry)
            kind: Any = "sentry" if is_sentry else "observer"
            place = {name: row[name] for name in ("tick", "team", "x", "y", "z", "handle")}
            place["cell"] = _cell(context, row)
            standing[handle] = WardEvent(player_id=None, placer=None, ward_type=kind, **place)
            placed.append(standing[handle])
        if (ward := standing.get(handle)) is None:
            continue
        if owner and ward.player_id is None:
            ward.player_id, ward.placer = owner.player_id, owner.hero_name
        if row["life"] or (row["op"] == "delete" and row["tick"] in context._resume_ticks):
            ward.left_player_id = ward.player_id if owner is None else owner.player_id
            departures.append((row["tick"], ward))
        if row["life"] or row["op"] == "delete":
            del standing[handle]
    return placed, departures


def _is_due(context: Context, ward: WardEvent, tick: int) -> bool:
    rules = context.spec.match_rules
    placed, left = map(context.clock._raw_time, (ward.tick, tick))
    lifetime = getattr(rules, f"{ward.ward_type}_seconds")
    return bool(abs(left - placed - lifetime) <= rules.ward_age_tolerance_seconds)


def _explain(
    context: Context, ward: WardEvent, tick: int, deaths: list[dict[str, Any]], by_owner: bool
) -> bool:
    """Take the ward's entry from `deaths`, and tell whether there was one.

    It is the nearest that fits: taking the oldest would shift every later ward after a stray entry.
    """
    rules, names = context.spec.match_rules, context.spec.match_names
    is_due = _is_due(context, ward, tick)

    def is_expiry(death: dict[str, Any]) -> bool:
        return death["attacker_name"] in (names.observer, names.sentry)

    fitting = [
        death
        for death in deaths
        if death["target_name"] == getattr(names, ward.ward_type)
        and -rules.ward_death_ticks <= death["tick"] - tick <= rules.same_moment_ticks
        and death["target_team"] in (None, 0, ward.team)
        and (not by_owner or death["target_source_name"] == ward.placer)
    ]
    fitting.sort(key=lambda death: (abs(death["tick"] - tick), is_expiry(death) and not is_due))
    for death in fitting[:1]:
        deaths.remove(death)
        is_due, ward.left_attacker = is_expiry(death), death["source"] or None
        ward.killer = None if is_due else death["attacker_name"] or None
    ward.expires_tick, ward.killed_tick = (tick, None) if is_due else (None, tick)
    return bool(fitting)


def _file_by_player(context: Context) -> None:
    for kind, short in (("observer", "obs"), ("sentry", "sen")):
        wards = [ward for ward in context.match.wards if ward.ward_type == kind]
        gone = sorted((w for w in wards if w.left_tick is not None), key=lambda w: w.left_tick or 0)
        for player in context.match.players:
            own = [ward for ward in wards if ward.player_id == player.player_id]
            places = [_whole(ward.cell) for ward in own if ward.cell]
            left = [
                _departure(context, ward, f"{short}_left_log")
                for ward in gone
                if ward.left_player_id == player.player_id
            ]
            setattr(player, f"{short}_log", own)
            setattr(player, f"{short}_left_log", left)
            setattr(player, short, heat_map(places))


def _cell(context: Context, row: dict[str, Any]) -> tuple[float, float, float] | None:
    if None in (place := [row["x"], row["y"], row["z"]]):
        return None
    x, y, z = to_tenths(cells(context, place)).tolist()
    return x, y, z


def _whole(cell: tuple[float, float, float]) -> tuple[int, int]:
    return round_half_up(cell[0]), round_half_up(cell[1])


def _departure(context: Context, ward: WardEvent, kind: str) -> dict[str, Any]:
    row = {
        "time": context.stamp(ward.left_tick or 0),
        "type": kind,
        "key": ward.cell and "[{},{}]".format(*_whole(ward.cell)),
        "attackername": ward.left_attacker,
        **dict(zip("xyz", ward.cell or (), strict=False)),
        "entityleft": True,
        "ehandle": ward.handle,
        **seat(context, ward.left_player_id),
    }
    return {key: value for key, value in row.items() if value is not None}
