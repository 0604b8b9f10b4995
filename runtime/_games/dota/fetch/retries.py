"""A patient GET: it waits out busy servers and broken connections."""

import logging
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from time import sleep, time
from typing import TypeVar

import httpx

from runtime import __version__
from runtime._games.dota.fetch.errors import FetchError

_log = logging.getLogger("demogram")
_Result = TypeVar("_Result")

# Together more than a minute, which is how long a limit on calls a minute can last.
_WAITS = (2, 4, 8, 16, 32)
_LONGEST_WAIT = 120
_MOST_REDIRECTS = 10


class TryAgain(Exception):
    """A fault that may pass. If it does not, `error` is what the caller gets."""

    def __init__(self, fault: str, error: FetchError, reply: httpx.Response | None = None) -> None:
        super().__init__(fault)
        self.error, self.seconds = error, _seconds_asked_for(reply) if reply else 0.0


def new_client(timeout: float) -> httpx.Client:
    return httpx.Client(timeout=timeout, headers={"User-Agent": f"demogram/{__version__}"})


def get(
    client: httpx.Client,
    url: httpx.URL,
    read: Callable[[httpx.Response], _Result],
    secret_headers: Mapping[str, str] | None = None,
) -> _Result:
    """What `read` makes of the reply. `secret_headers` go to `url`, and follow no redirect."""
    waits = iter(_WAITS)
    while True:
        try:
            return _get_once(client, url, read, secret_headers)
        except TryAgain as fault:
            if (wait := next(waits, None)) is None or fault.seconds > _LONGEST_WAIT:
                raise fault.error from None
            seconds = max(wait, fault.seconds)
            _log.info("%s: trying again in %.0f s", fault, seconds)
        sleep(seconds)


def web_address(text: str) -> httpx.URL | None:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16:
            return url
    return None


def status_of(reply: httpx.Response) -> str:
    """In our own words: what a server writes could hold anything, even the key."""
    return f"{reply.status_code} {httpx.codes.get_reason_phrase(reply.status_code)}".strip()


def _get_once(
    client: httpx.Client,
    url: httpx.URL,
    read: Callable[[httpx.Response], _Result],
    headers: Mapping[str, str] | None,
) -> _Result:
    for _ in range(_MOST_REDIRECTS):
        _log.debug("asking for %s", url.copy_with(userinfo=b"", query=None))
        try:
            request = client.build_request("GET", url, headers=headers)
            with closing(client.send(request, stream=True)) as reply:
                if reply.next_request is None:
                    return read(reply)
        except (httpx.RequestError, httpx.InvalidURL, UnicodeError) as error:
            fault = _fault(error, url.host)
            final = FetchError(f"{fault}. Check the connection, or try later.", "unavailable")
            raise TryAgain(fault, final) from None
        if (target := web_address(str(reply.next_request.url))) is None:
            raise FetchError(f"{url.host} redirects to something that is no web address")
        url, headers = target, None
    raise FetchError(f"{url.host} redirects without end")


def _fault(error: Exception, host: str) -> str:
    if isinstance(error, httpx.TimeoutException):
        return f"{host} did not answer in time"
    if isinstance(error, httpx.ConnectError):
        return f"cannot connect to {host}: {error}"
    return f"the reply of {host} broke off, or is garbled"


def _seconds_asked_for(reply: httpx.Response) -> float:
    asked = reply.headers.get("Retry-After", "")
    if asked.isdecimal():
        return float(asked)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(asked).timestamp() - time()
    return 0.0
