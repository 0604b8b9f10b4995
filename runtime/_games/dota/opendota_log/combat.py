"""The lines of the combat log, and the two moments that it tells: the horn and the end of play."""

from collections import deque

import polars as pl

from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.live.combat_log import NAMES, CombatLogReader
from runtime._games.dota.live.queries import CombatLog
from runtime._games.dota.opendota_log.lines import Phase, placed
from runtime._query.clock.game_clock import LARGEST_NUMBER, round_half_up

_NAME_KEYS = {
    "attackername": "attacker_name",
    "targetname": "target_name",
    "sourcename": "damage_source_name",
    "targetsourcename": "target_source_name",
    "inflictor": "inflictor_name",
}
_FLAG_KEYS = {
    "attackerhero": "attacker_is_hero",
    "targethero": "target_is_hero",
    "attackerillusion": "attacker_is_illusion",
    "targetillusion": "target_is_illusion",
}
_DURATIONS = ("stun_duration", "slow_duration")
_READ = ("tick", "log_type", "value", "value_name", "gold_reason", "xp_reason", *_DURATIONS)


class CombatLines(Extractor):
    """Makes a line of each entry.

    `horn` is the raw second from which times count, `post_game_tick` the tick at which play ended
    or None, and `deaths` the entries of that type.
    """

    provides = ("combat_lines", "horn", "post_game_tick", "deaths")
    needs = ("seconds", "stages")
    _long_answers = ("log",)

    def listens(self, context: Context) -> Queries:
        return {"log": CombatLog()}

    def extract(self, context: Context, frames: Frames) -> Results:
        reader = CombatLogReader(context._session.game_spec)
        types = map(reader.type_of, range(context.spec.opendota_log.last_combat_type + 1))
        stamp = pl.when(pl.col("timestamp_s").abs() <= LARGEST_NUMBER).then("timestamp_s")
        log = frames["log"].select(
            *_READ,
            *NAMES,
            pl.col(*_FLAG_KEYS.values()).fill_null(False),
            is_deny=(pl.col("attacker_team") == pl.col("target_team")).fill_null(False),
            time=(stamp.fill_null(0) + 0.5).floor().cast(pl.Int64),
        )
        log = log.filter(pl.col("log_type").is_in([*types])).with_row_index("order")
        return {
            "combat_lines": _lines(context, log),
            "horn": _horn(context, log),
            "post_game_tick": _post_game_tick(context, log),
            "deaths": log.filter(log_type="DEATH")["tick", "target_name", "damage_source_name"],
        }


def _lines(context: Context, log: pl.DataFrame) -> pl.DataFrame:
    kind, unknown = pl.col("log_type"), context.spec.match_names.unknown_unit
    # The parser takes the name for nobody from the table of names, which starts out empty.
    has_table = pl.any_horizontal(pl.col(*NAMES) != "").cum_max()
    nobody = pl.when(has_table).then(pl.lit(unknown))
    names = {
        key: pl.when(pl.col(name) != "").then(name).otherwise(nobody)
        for key, name in _NAME_KEYS.items()
    }
    for more in (_tracked_deaths(context, log), _greed_stacks(context, log)):
        log = log.join(more, on="order", how="left", maintain_order="left")
    return placed(
        log.with_columns(type="DOTA_COMBATLOG_" + kind),
        Phase.COMBAT_LOG,
        pl.col("value").fill_null(0),
        *(column.alias(key) for key, column in names.items()),
        *(pl.col(name).alias(key) for key, name in _FLAG_KEYS.items()),
        pl.when(kind == "PURCHASE").then("value_name").alias("valuename"),
        pl.when(kind == "GOLD").then(pl.col("gold_reason").fill_null(0)),
        pl.when(kind == "XP").then(pl.col("xp_reason").fill_null(0)),
        *(pl.when(pl.col(name) > 0).then(name).cast(pl.Float32) for name in _DURATIONS),
        "tracked_death",
        "tracked_sourcename",
        "greevils_greed_stack",
    )


def _tracked_deaths(context: Context, log: pl.DataFrame) -> pl.DataFrame:
    """List the deaths of units that bore Track, with who had cast it."""
    kind = pl.col("log_type")
    is_track = pl.col("inflictor_name") == context.spec.match_names.track_modifier
    is_change = is_track & kind.is_in(["MODIFIER_ADD", "MODIFIER_REMOVE"])
    caster = pl.when(kind == "MODIFIER_ADD").then("attacker_name").when(is_change).then(pl.lit(""))
    return (
        log.filter(is_change | (kind == "DEATH"))
        .with_columns(tracked_sourcename=caster.forward_fill().over("target_name"))
        .filter(kind == "DEATH", pl.col("tracked_sourcename") != "")
        .select("order", "tracked_sourcename", tracked_death=True)
    )


def _greed_stacks(context: Context, log: pl.DataFrame) -> pl.DataFrame:
    """List Alchemist's kills, each with the number of recent seconds in which he had one."""
    own = log.filter(~pl.col("attacker_is_illusion"))
    greed = context.spec.match_names.greed_modifier
    learnt = own.filter(log_type="MODIFIER_ADD", inflictor_name=greed)["order", "attacker_name"]
    stacks = []
    for since, hero in learnt.head(1).iter_rows():
        kills = own.filter(pl.col("order") > since, ~pl.col("is_deny"), attacker_name=hero)
        recent: deque[int] = deque()
        for order, time in kills.filter(log_type="DEATH")["order", "time"].iter_rows():
            while recent and recent[0] < time - context.spec.match_rules.greed_seconds:
                recent.popleft()
            stacks.append((order, len(recent)))
            if time not in recent:
                recent.append(time)
    schema = {"order": log.schema["order"], "greevils_greed_stack": pl.Int64()}
    return pl.DataFrame(stacks, schema, orient="row")


def _horn(context: Context, log: pl.DataFrame) -> int:
    """Take the horn from the log or from the rules, whichever tells it first. Without one, 0."""
    clock = context.clock
    logged = log.filter(log_type="GAME_STATE", value=context.spec.clock.in_progress_state)
    told = logged["tick", "time"].head(1).rows()
    if clock.start_tick is not None and clock.start_time is not None:
        told.append((clock.start_tick, round_half_up(clock.start_time)))
    return min(told, key=lambda one: one[0], default=(0, 0))[1]


def _post_game_tick(context: Context, log: pl.DataFrame) -> int | None:
    state = context.spec.clock.post_game_state
    logged, ruled = log.filter(log_type="GAME_STATE", value=state), context["stages"]
    return next(iter([*logged["tick"], *ruled.filter(stage=state)["tick"]]), None)
