"""HTTP requests that are tried again after a busy server or a broken connection."""

import logging
import math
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
MOST_REDIRECTS = 10
REQUEST_ERRORS = (httpx.RequestError, httpx.InvalidURL, UnicodeError)
USER_AGENT = {"User-Agent": f"demogram/{__version__}"}


class TryAgain(Exception):
    """A fault that may pass. If it does not, `error` is what the caller gets."""

    def __init__(self, fault: str, error: FetchError, reply: httpx.Response | None = None) -> None:
        super().__init__(fault)
        self.error, self.seconds = error, _seconds_asked_for(reply) if reply else 0.0


def new_client(timeout: float) -> httpx.Client:
    if not 0 < timeout < math.inf:
        raise ValueError(f"timeout must be a number of seconds above 0, not {timeout!r}")
    return httpx.Client(timeout=timeout, headers=USER_AGENT)


def retry(attempt: Callable[[], _Result]) -> _Result:
    """Call `attempt`, and again after longer and longer waits while it raises `TryAgain`."""
    waits = iter(_WAITS)
    while True:
        try:
            return attempt()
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


def status_of(status: int) -> str:
    """Word a status ourselves, since what a server writes could hold anything, even the key."""
    return f"{status} {httpx.codes.get_reason_phrase(status)}".strip()


def send(
    client: httpx.Client,
    method: str,
    url: httpx.URL,
    read: Callable[[httpx.Response], _Result],
    secret_headers: Mapping[str, str] | None = None,
) -> _Result:
    """Make one request, and give what `read` makes of the reply. `secret_headers` go to `url`,
    and follow no redirect."""
    for _ in range(MOST_REDIRECTS):
        _log.debug("asking for %s", url.copy_with(userinfo=b"", query=None))
        try:
            request = client.build_request(method, url, headers=secret_headers)
            with closing(client.send(request, stream=True)) as reply:
                if reply.next_request is None:
                    return read(reply)
        except REQUEST_ERRORS as error:
            fault = fault_of(error, url.host)
            final = FetchError(f"{fault}. Check the connection, or try later.", "unavailable")
            raise TryAgain(fault, final) from None
        if (target := web_address(str(reply.next_request.url))) is None:
            raise FetchError(f"{url.host} redirects to something that is no web address")
        method, url, secret_headers = reply.next_request.method, target, None
    raise FetchError(f"{url.host} redirects without end")


def fault_of(error: Exception, host: str) -> str:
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
