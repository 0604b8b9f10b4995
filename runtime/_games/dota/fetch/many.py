"""Downloads several matches: those that are listed, or the latest of a team, league or player."""

import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from runtime._games.dota.fetch import retries
from runtime._games.dota.fetch.download import (
    checked_id,
    checked_wait,
    download,
    is_whole_replay,
    replay_in,
)
from runtime._games.dota.fetch.errors import FetchError
from runtime._games.dota.fetch.opendota import OpenDota, Owner
from runtime._support.public import public
from runtime._support.warn import warn

_log = logging.getLogger("demogram")
_LAST_BY_DEFAULT = 20


@public("runtime.decode")
@dataclass
class FetchResult:
    """What `fetch_many` has done. Each match is in either `paths` or `failures`."""

    out: Path
    """The folder that holds the replays."""
    match_ids: list[int]
    """All the matches to fetch, in order."""
    paths: dict[int, Path] = field(default_factory=dict)
    """Each replay that is now on the disk, by its match's id."""
    skipped: list[int] = field(default_factory=list)
    """The matches in `paths` that were there already."""
    partial: list[int] = field(default_factory=list)
    """The matches in `paths` whose replay is cut short at its host."""
    failures: dict[int, FetchError] = field(default_factory=dict)
    """Why each of the other matches could not be downloaded."""

    @property
    def finished(self) -> int:
        """The number of matches that have been dealt with so far."""
        return len(self.paths) + len(self.failures)

    def __str__(self) -> str:
        text = (
            f"{self.out}: {len(self.paths) - len(self.skipped)} downloaded, "
            f"{len(self.skipped)} there already, {len(self.failures)} failed"
        )
        return f"{text}; {len(self.partial)} cut short" if self.partial else text


def fetch_many(
    match_ids: Iterable[int] | None = None,
    out: str | os.PathLike[str] = ".",
    *,
    team: int | None = None,
    league: int | None = None,
    player: int | None = None,
    last: int | None = None,
    request: bool = True,
    wait: float = 120,
    api_key: str | None = None,
    base_url: str | None = None,
    timeout: float = 30,
    on_progress: Callable[[FetchResult], object] | None = None,
) -> FetchResult:
    """Download several Dota 2 matches' replays into the folder `out`, within OpenDota's rate limit.

    Give either `match_ids`, or the id of a `team`, `league` or `player` for its `last` matches, 20
    by default. A player's id is an account id or a 64-bit Steam id. Replays that are in `out`
    already are skipped. A match that fails is listed in the result, with a `ReplayWarning`, and the
    others go on. `on_progress` gets the result so far, after each match. The other arguments are
    those of `fetch`. Raises `FetchError` only if the list of matches cannot be had.
    """
    given: dict[Owner, int | None] = {"team": team, "league": league, "player": player}
    owners = {name: checked_id(one, name) for name, one in given.items() if one is not None}
    if len(owners) + (match_ids is not None) != 1:
        raise ValueError("give either match ids, or one of team, league and player")
    if last is not None and (last < 1 or not owners):
        raise ValueError("last must be 1 or more, and goes with a team, a league or a player")
    if (folder := Path(out)).exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, and several replays need a folder")
    longest_wait = checked_wait(request, wait)
    ids = [] if match_ids is None else [*dict.fromkeys(map(checked_id, match_ids))]
    with retries.new_client(timeout) as client:
        opendota = OpenDota(client, base_url, api_key)
        for owner, number in owners.items():
            ids = opendota.latest_matches(owner, number, last or _LAST_BY_DEFAULT)
        result = FetchResult(folder, ids)
        for match_id in ids:
            path = replay_in(folder, match_id)
            try:
                if there := next(filter(is_whole_replay, (path, path.with_suffix(""))), None):
                    result.skipped.append(match_id)
                elif cut := download(client, opendota, match_id, path, longest_wait):
                    _log.warning("partial: %s", cut)
                    result.partial.append(match_id)
                result.paths[match_id] = there or path
            except FetchError as error:
                _log.warning("failed: %d: %s", match_id, error)
                result.failures[match_id] = error
            if on_progress is not None:
                on_progress(result)
    if result.failures or result.partial:
        warn(str(result))
    return result
