"""Play one match."""

from random import Random
from typing import NamedTuple
from zlib import crc32

from runtime._core.input.source import Input
from runtime._games.dota.example.cast import Cast
from runtime._games.dota.example.game import ALL_DRAFT, CAPTAINS_MODE, DIRE, RADIANT
from runtime._games.dota.example.schema import Classes
from runtime._games.dota.example.stage import Stage
from runtime._games.dota.example.story import Story
from runtime._games.dota.example.teams import TEAM_ONE, TEAM_TWO, Team
from runtime._games.dota.example.truth import Truth

_PRACTICE_LOBBY, _RANKED_LOBBY = 1, 7
_FIRST_MATCH_ID = 30_000_000_000
"""Far beyond the real ones, yet within the five bytes that some parsers read."""
_START_TIME, _DAY_SECONDS = 1_767_268_800, 86_400


class ScriptedMatch(NamedTuple):
    """A replay's bytes, and the record of what happened in it."""

    data: bytes
    truth: Truth


def play(
    seed: int = 1,
    minutes: int = 18,
    *,
    all_pick: bool = False,
    teams: tuple[Team, Team] | None = None,
    order_targets: bool = False,
    spectator_first: bool = False,
    schema_from: Input | None = None,
) -> ScriptedMatch:
    """Play a match. The same arguments give the same bytes.

    The match runs over `minutes` if its story needs longer. The Radiant wins when the seed is odd,
    and the second Aegis is denied when it is a multiple of 3. `spectator_first` shifts each
    player's id from their slot. `schema_from` is a replay of early 2024, whose classes are used.

    `teams` are the Radiant and the Dire, with their own players. They change the match's id and
    date, and `order_targets` changes the orders, but neither changes what happens.
    """
    random = Random(seed)
    classes = Classes(schema_from, server_tick=random.randrange(2000, 5000))
    named = dict(zip((RADIANT, DIRE), teams, strict=True)) if teams else {}
    number, day = seed, 0
    if teams:  # ids grow with the date, as real ones do
        day = seed % 9999
        number = 100_000 * (day + 1) + crc32(repr((minutes, all_pick, teams)).encode()) % 100_000
    truth = Truth(
        match_id=_FIRST_MATCH_ID + number % 1_000_000_000,
        game_mode=ALL_DRAFT if all_pick else CAPTAINS_MODE,
        league_id=0 if all_pick else 99_001,
        lobby_type=_RANKED_LOBBY if all_pick else _PRACTICE_LOBBY,
        winner=RADIANT if seed % 2 else DIRE,
        start_time=_START_TIME + _DAY_SECONDS * day,
        teams={RADIANT: (0, "#DOTA_GoodGuys", ""), DIRE: (0, "#DOTA_BadGuys", "")}
        if all_pick
        else {RADIANT: TEAM_ONE, DIRE: TEAM_TWO, **named},
        has_newer_fields=classes.is_newer,
    )
    stage = Stage(classes, random, truth, order_targets)
    stage.set_rules(
        m_unMatchID64=truth.match_id,
        m_iGameMode=truth.game_mode,
        m_lobbyType=truth.lobby_type,
        m_lobbyLeagueID=truth.league_id,
    )
    cast = Cast(stage, spectator_first, named)
    story = Story(stage, cast, 60 * minutes, aegis_is_denied=seed % 3 == 0)
    stage.start(story.play())
    stage.run()
    return ScriptedMatch(stage.builder.to_bytes(), truth)
