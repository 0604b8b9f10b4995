"""OpenDota's API, which lists matches and knows where their replays are."""

import json
import logging
import os
import re
from contextlib import suppress
from time import monotonic, sleep
from typing import Any, Literal

import httpx

from runtime._core.spec.spec_files import built_in_rows
from runtime._games.dota.fetch import retries
from runtime._games.dota.fetch.errors import FetchError
from runtime._games.dota.fetch.rate_limit import RateLimit
from runtime._games.dota.fetch.retries import TryAgain, status_of, web_address

Owner = Literal["team", "league", "player"]
"""Whose matches a list holds."""

_log = logging.getLogger("demogram")
_BASE_URL = "https://api.opendota.com"
_CLUSTERS_IN_CHINA = (413, 415, 417)
_LARGEST_REPLY = 64 << 20
_LIMITS = "without an API key it allows 60 calls a minute and 3,000 a day"
_CALLS_A_MINUTE, _CALLS_A_MINUTE_WITH_KEY = 60, 300
_CALLS_A_REQUEST = 10
_FIRST_PAUSE, _LONGEST_PAUSE = 2, 15
_STEAM_ID_OF_ACCOUNT_0 = built_in_rows("match_ids")["first_steam_id"][0]["value"]


class _NoAddress(Exception):
    """OpenDota does not have a replay's address, but might look it up if it is asked to."""

    def __init__(self, error: FetchError) -> None:
        self.error = error


class OpenDota:
    """A client of the API. All of its calls together keep within the rate limit."""

    def __init__(self, client: httpx.Client, base_url: str | None, api_key: str | None) -> None:
        base = base_url or os.environ.get("DEMOGRAM_OPENDOTA_URL") or _BASE_URL
        if (url := web_address(base)) is None:
            raise ValueError(f"the base address must be a web address, such as {_BASE_URL}")
        self._client, self._base = client, url
        key = (os.environ.get("DEMOGRAM_OPENDOTA_KEY", "") if api_key is None else api_key).strip()
        # httpx would refuse these too, in a message that quotes the key.
        if not re.fullmatch(r"[!-~]*", key):
            raise ValueError("the API key has a space in it, or a character that no key has")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._rate = RateLimit(_CALLS_A_MINUTE_WITH_KEY if key else _CALLS_A_MINUTE)
        self._daily_limit: FetchError | None = None

    def latest_matches(self, owner: Owner, number: int, count: int) -> list[int]:
        """List the ids of the latest `count` matches of a team, league or player, newest first."""
        if owner == "player" and number > _STEAM_ID_OF_ACCOUNT_0:
            number -= _STEAM_ID_OF_ACCOUNT_0
        route = {
            "team": f"teams/{number}/matches",
            "league": f"leagues/{number}/matchIds",
            "player": f"players/{number}/matches?limit={count}",
        }[owner]
        status, rows = retries.retry(lambda: self._call("GET", route))
        if status == httpx.codes.NOT_FOUND or rows == []:
            raise FetchError(
                f"OpenDota knows no matches of {owner} {number}. Check the id. A player's matches "
                "are listed only if they have made their match data public.",
                "no_matches",
            )
        listed = rows if isinstance(rows, list) else []
        ids = [_number(row.get("match_id") if isinstance(row, dict) else row) for row in listed]
        if not (found := [*dict.fromkeys(filter(None, ids))]):
            raise FetchError(f"{_answered(status)}, and not with matches. Check the base address.")
        if len(found) > count:
            _log.info("taking the latest %d of this %s's %d matches", count, owner, len(found))
        return found[:count]

    def match(self, match_id: int) -> dict[str, Any]:
        """Give all that OpenDota has on a match."""
        try:
            return retries.retry(lambda: self._known_match(match_id))
        except _NoAddress as missing:
            raise missing.error from None

    def replay_url(self, match_id: int, wait: float | None) -> httpx.URL:
        """Find a replay's address. If OpenDota lacks it, request the match and wait up to `wait`
        seconds, unless that is None."""
        try:
            return retries.retry(lambda: self._known_url(match_id))
        except _NoAddress as missing:
            error = missing.error
        if wait is None:
            outcome = "Without --no-request (request=False), OpenDota is asked to look it up."
            raise FetchError(f"{error} {outcome}", error.reason)
        route = f"request/{match_id}"
        status, body = retries.retry(lambda: self._call("POST", route, _CALLS_A_REQUEST))
        if not (httpx.codes.is_success(status) and isinstance(body, dict)) or body.get("error"):
            raise FetchError(
                f"{error} It refused to look it up ({status_of(status)}). Ask for a parse at "
                f"https://www.opendota.com/request#{match_id} and try again in a few minutes.",
                error.reason,
            )
        job = _number(body["job"].get("jobId")) if isinstance(body.get("job"), dict) else None
        _log.info("asked OpenDota to look up match %d: waiting up to %g s", match_id, wait)
        return self._await_url(match_id, job, wait, error)

    def _await_url(
        self, match_id: int, job: int | None, wait: float, error: FetchError
    ) -> httpx.URL:
        """Ask after the job and the match in turn, since the address can come before the job ends.
        `error` says what is missing so far."""
        start, waited, pause = monotonic(), 0.0, float(_FIRST_PAUSE)
        while waited < wait and (delay := self._rate.delay(2)) <= wait - waited:
            sleep(slept := min(max(pause, delay), wait - waited))
            pause, has_ended = min(2 * pause, _LONGEST_PAUSE), False
            try:
                with suppress(TryAgain):
                    has_ended = bool(job) and self._call("GET", f"request/{job}") == (200, None)
                return self._known_url(match_id)
            except TryAgain as fault:
                pause = max(pause, fault.seconds)
            except _NoAddress as missing:
                error = missing.error
                if has_ended:
                    outcome = "It was asked to look it up, and found nothing."
                    raise FetchError(f"{error} {outcome}", error.reason) from None
            waited = max(waited + slept, monotonic() - start)
            _log.info("waiting for match %d: %.0f of %g s", match_id, waited, wait)
        raise FetchError(
            f"{error} It was asked to look it up, and has not within {wait:g} s. Try again in a "
            "few minutes, or with a longer --wait.",
            error.reason,
        )

    def _known_url(self, match_id: int) -> httpx.URL:
        return _replay_url(match_id, self._known_match(match_id))

    def _known_match(self, match_id: int) -> dict[str, Any]:
        status, match = self._call("GET", f"matches/{match_id}")
        if status == httpx.codes.NOT_FOUND or _complaint(match) == "not found":
            text = (
                f"OpenDota does not know match {match_id}. Check the id. A match that has just "
                "ended takes some minutes to appear, and one from a private lobby never does."
            )
            raise _NoAddress(FetchError(text, "unknown_match"))
        if not (httpx.codes.is_success(status) and isinstance(match, dict)) or _complaint(match):
            raise FetchError(f"{_answered(status)}, and not with a match. Check the base address.")
        return match

    def _call(self, method: str, route: str, cost: int = 1) -> tuple[int, Any]:
        """Make one call, which counts as `cost`, and give the reply's status and JSON."""
        if self._daily_limit is not None:
            raise FetchError(self._daily_limit.cause, self._daily_limit.reason)
        root = self._base.path.rstrip("/").removesuffix("/api")
        path, _, query = route.partition("?")
        url = self._base.copy_with(path=f"{root}/api/{path}")
        if query:
            url = url.copy_merge_params(query)
        self._rate.spend(cost)
        return retries.send(self._client, method, url, self._read, self._headers)

    def _read(self, reply: httpx.Response) -> tuple[int, Any]:
        status, body = reply.status_code, _json_in(reply)
        answered = _answered(status)
        if status == httpx.codes.TOO_MANY_REQUESTS:
            error = FetchError(f"{answered}: {_LIMITS}. Try later.", "rate_limit")
            if "daily" not in _complaint(body):
                raise TryAgain(answered, error, reply)
            self._daily_limit = error
            raise error
        if reply.is_server_error and status != httpx.codes.NOT_IMPLEMENTED:
            raise TryAgain(answered, FetchError(f"{answered}. Try later.", "unavailable"), reply)
        if self._headers and status in (400, 401, 403) and _complaint(body) != "not found":
            raise FetchError(f"{answered}: check the API key, or go without one.", "bad_key")
        return status, body


def _answered(status: int) -> str:
    return f"OpenDota answered {status_of(status)}"


def _complaint(body: object) -> str:
    return str(body.get("error", "")).lower() if isinstance(body, dict) else ""


def _json_in(reply: httpx.Response) -> Any:
    """Give the reply's JSON, or "" if it is too large or not JSON. None is a reply of `null`."""
    data = bytearray()
    for piece in reply.iter_bytes():
        data += piece
        if len(data) > _LARGEST_REPLY:
            return ""
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return ""


def _replay_url(match_id: int, match: dict[str, Any]) -> httpx.URL:
    if given := match.get("replay_url"):
        if (url := web_address(str(given))) is None:
            raise FetchError(f"OpenDota's replay_url for match {match_id} is no web address")
        return url
    cluster, salt = _number(match.get("cluster")), _number(match.get("replay_salt"))
    if not (cluster and salt):
        text = (
            f"OpenDota knows match {match_id}, but not its replay's {'cluster' if salt else 'salt'}"
            ", which is part of the address."
        )
        raise _NoAddress(FetchError(text, "no_salt"))
    domain = "dota2.com.cn" if cluster in _CLUSTERS_IN_CHINA else "valve.net"
    return httpx.URL(f"http://replay{cluster}.{domain}/570/{match_id}_{salt}.dem.bz2")


def _number(value: object) -> int | None:
    """Accept only digits. Anything else could turn an address into that of another host."""
    return int(str(value)) if re.fullmatch(r"[0-9]{1,20}", str(value)) else None
