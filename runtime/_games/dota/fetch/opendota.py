"""Where a match's replay is, according to OpenDota."""

import json
import os
import re
from functools import partial
from typing import Any

import httpx

from runtime._games.dota.fetch.errors import FetchError
from runtime._games.dota.fetch.retries import TryAgain, get, status_of, web_address

_BASE_URL = "https://api.opendota.com"
_CLUSTERS_IN_CHINA = (413, 415, 417)
_LARGEST_REPLY = 64 << 20
_LIMITS = "without an API key it allows 60 calls a minute and 3,000 a day"


class OpenDota:
    def __init__(self, base_url: str | None, api_key: str | None) -> None:
        base = base_url or os.environ.get("DEMOGRAM_OPENDOTA_URL") or _BASE_URL
        if (url := web_address(base)) is None:
            raise ValueError(f"the base address must be a web address, such as {_BASE_URL}")
        self._base = url
        key = (os.environ.get("DEMOGRAM_OPENDOTA_KEY", "") if api_key is None else api_key).strip()
        # httpx would refuse these too, in a message that quotes the key.
        if not re.fullmatch(r"[!-~]*", key):
            raise ValueError("the API key has a space in it, or a character that no key has")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    def replay_url(self, client: httpx.Client, match_id: int) -> httpx.URL:
        root = self._base.path.rstrip("/").removesuffix("/api")
        url = self._base.copy_with(path=f"{root}/api/matches/{match_id}")
        match = get(client, url, partial(self._match_in, match_id), self._headers)
        return _replay_url(match_id, match)

    def _match_in(self, match_id: int, reply: httpx.Response) -> dict[str, Any]:
        status, answered = reply.status_code, f"OpenDota answered {status_of(reply)}"
        body = _object_in(reply)
        complaint = str((body or {}).get("error", "")).lower()
        if status == 429:
            error = FetchError(f"{answered}: {_LIMITS}. Try later.", "rate_limit")
            raise error if "daily" in complaint else TryAgain(answered, error, reply)
        if reply.is_server_error:
            raise TryAgain(answered, FetchError(f"{answered}. Try later.", "unavailable"), reply)
        if status == 404 or complaint == "not found":
            raise FetchError(
                f"OpenDota does not know match {match_id}. Check the id. A match that has just "
                "ended takes some minutes to appear, and one from a private lobby never does.",
                "unknown_match",
            )
        if self._headers and status in (400, 401, 403):
            raise FetchError(f"{answered}: check the API key, or go without one.", "bad_key")
        if not reply.is_success or body is None or complaint:
            raise FetchError(f"{answered}, and not with a match. Check the base address.")
        return body


def _object_in(reply: httpx.Response) -> dict[str, Any] | None:
    data = bytearray()
    for piece in reply.iter_bytes():
        data += piece
        if len(data) > _LARGEST_REPLY:
            return None
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def _replay_url(match_id: int, match: dict[str, Any]) -> httpx.URL:
    if given := match.get("replay_url"):
        if (url := web_address(str(given))) is None:
            raise FetchError(f"OpenDota's replay_url for match {match_id} is no web address")
        return url
    cluster, salt = _number(match.get("cluster")), _number(match.get("replay_salt"))
    if not (cluster and salt):
        raise FetchError(
            f"OpenDota knows match {match_id}, but not its replay's {'cluster' if salt else 'salt'}"
            ", which is part of the address. Ask for a parse at "
            f"https://www.opendota.com/request#{match_id} and try again in a few minutes.",
            "no_salt",
        )
    domain = "dota2.com.cn" if cluster in _CLUSTERS_IN_CHINA else "valve.net"
    return httpx.URL(f"http://replay{cluster}.{domain}/570/{match_id}_{salt}.dem.bz2")


def _number(value: object) -> int | None:
    """Anything else could turn the address into that of another host."""
    return int(str(value)) if re.fullmatch(r"[0-9]{1,20}", str(value)) else None
