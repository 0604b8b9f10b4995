"""Which match this is, and between whom."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from grammar.text import to_text
from runtime._games.dota.extractors.base import Context, Extractor, Frames, Queries, Results
from runtime._games.dota.extractors.common.columns import Names, globs, renamed
from runtime._games.dota.live.identity import match_identity
from runtime._query.handlers.message_fields import MessageFields
from runtime._query.queries import BareSample

_SIDES = ("radiant", "dire")
_FROM_DETAILS = ("cluster", "series_id", "series_type", "match_seq_num", "lobby_type")


@dataclass(frozen=True)
class PostGame:
    """Valve's protobuf messages. Each is None where the replay lacks it."""

    details: Any
    metadata: Any
    game_info: Any


def sent(message: Any, field: str) -> Any:
    """Give a protobuf field's value, or None if the message or the field is absent."""
    return getattr(message, field) if message is not None and message.HasField(field) else None


class Identity(Extractor):
    """Finds the match's ids, mode and teams.

    `final_rules` has fields of the rules at the end, `_team_kills` each team's kill counter, and
    `reported_win` whether Radiant won according to Valve's messages."""

    provides = (
        *("post_game_messages", "final_rules", "reported_win", "_team_kills", "item_slots"),
        *("match_id", "game_mode", "leagueid", "build", "start_time", *_FROM_DETAILS),
        *(f"{side}_team_{part}" for side in _SIDES for part in ("id", "name", "tag")),
    )

    def listens(self, context: Context) -> Queries:
        spec, fields = context.spec, context.spec.match_fields
        rules = globs(*_rule_fields(context).values())
        teams = [fields.team, fields.team_id, fields.team_name, fields.team_tag, fields.team_kills]
        return {
            "rules": BareSample(spec.clock.rules, rules, on_change=rules, missing_ok=True),
            "teams": BareSample(spec.match_classes.teams, teams, on_change=teams, missing_ok=True),
            "details": MessageFields(spec.match_messages.details),
            "metadata": MessageFields(spec.match_messages.metadata),
        }

    def extract(self, context: Context, frames: Frames) -> Results:
        match, session = context.match, context._session
        game_spec, summary = session.game_spec, session.summary()
        details, metadata = (_last(context, frames, name) for name in ("details", "metadata"))
        game_info = sent(sent(summary, "game_info"), "dota")
        fields = _rule_fields(context)
        history = renamed(frames["rules"], **fields)
        rules = {name: _last_told(history[name]) for name in fields}
        by_field = {globs(fields[name])[0]: value for name, value in rules.items()}
        known = match_identity(game_spec, summary, details, metadata, by_field)
        match.match_id, match.game_mode, match.leagueid = (
            known.match_id,
            known.game_mode,
            known.leagueid,
        )
        match.build, match.start_time = session.reader.build, sent(details, "starttime")
        for name in _FROM_DETAILS:
            setattr(match, name, sent(details, name))
        if match.lobby_type is None:
            match.lobby_type = rules["lobby_type"]
        ids = context.spec.match_ids
        match.item_slots = dict(zip(ids.reported_slot_names, ids.reported_slots, strict=False))
        teams = _teams(context, frames["teams"])
        _name_teams(context, teams, details, game_info)
        return {
            "post_game_messages": PostGame(details, metadata, game_info),
            "final_rules": rules,
            "_team_kills": {team: row["kills"] for team, row in teams.items()},
            "reported_win": match_identity(game_spec, summary, details, None, {}).radiant_win,
        }


def _rule_fields(context: Context) -> dict[str, Names]:
    identity, fields = vars(context.spec.identity), vars(context.spec.match_fields)
    return {name: identity[name] for name in ("match_id", "game_mode", "leagueid", "winner")} | {
        name: fields[name] for name in ("lobby_type", "pre_game_start_time", "end_time")
    }


def _last_told(column: pl.Series) -> Any:
    return next((value for value in reversed(column.to_list()) if value is not None), None)


def _last(context: Context, frames: Frames, name: str) -> Any:
    if frames[name].is_empty():
        return None
    game_spec = context._session.game_spec
    row = game_spec.spec["messages"][getattr(context.spec.match_messages, name)]
    return game_spec.protos.parse(row["message"], frames[name]["payload"][-1])


def _teams(context: Context, frame: pl.DataFrame) -> dict[int, dict[str, Any]]:
    """Give the last state of each team's entity, by the team's number."""
    fields = context.spec.match_fields
    teams = renamed(
        frame,
        team=fields.team,
        id=fields.team_id,
        name=fields.team_name,
        tag=fields.team_tag,
        kills=fields.team_kills,
    )
    return {row["team"]: row for row in teams.iter_rows(named=True)}


def _name_teams(
    context: Context, teams: dict[int, dict[str, Any]], details: Any, game_info: Any
) -> None:
    for side in _SIDES:
        entity = teams.get(getattr(context.spec.match_ids, side), {})
        for part in ("id", "name", "tag"):
            field = f"{side}_team_{part}"
            sources = (getattr(details, field, None), getattr(game_info, field, None))
            value = next(filter(None, (*sources, entity.get(part))), None)
            value = to_text(value) if isinstance(value, bytes) else value
            is_stand_in = value in context.spec.match_names.unnamed_teams
            setattr(context.match, field, None if is_stand_in else value)
