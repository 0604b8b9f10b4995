"""Which addresses the service may download from."""

import re
from collections.abc import Iterable

import httpx

from runtime._games.dota.fetch.retries import web_address

_VALVE = re.compile(rb"replay[0-9]{1,6}\.(valve\.net|dota2\.com\.cn)")
_HOST_AND_PORT = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::([0-9]+))?")
_USUAL_PORTS = {"http": 80, "https": 443}


class HostRule:
    """Allows Valve's replay hosts on their usual ports, and others given as HOST or HOST:PORT.

    It judges the parsed address that is then requested, so the two cannot disagree on the host.
    """

    def __init__(self, others: Iterable[str] = ()) -> None:
        self._others = set(map(_host_and_port, others))

    def allows(self, url: httpx.URL) -> bool:
        if url.scheme not in _USUAL_PORTS or url.userinfo:
            return False
        usual = _USUAL_PORTS[url.scheme]
        host, port = url.raw_host.lower(), usual if url.port is None else url.port
        is_valves = port == usual and _VALVE.fullmatch(host) is not None
        return is_valves or not self._others.isdisjoint([(host, None), (host, port)])


def _host_and_port(text: str) -> tuple[bytes, int | None]:
    parts, url = _HOST_AND_PORT.fullmatch(text), web_address(f"http://{text}")
    if parts is None or url is None:
        raise ValueError(f"give HOST or HOST:PORT, such as localhost or [::1]:80, not {text!r}")
    return url.raw_host.lower(), None if parts[1] is None else int(parts[1])
