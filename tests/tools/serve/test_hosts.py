"""The rule for `replay_url`. Valve's hosts and their look-alikes are only ever strings here."""

import asyncio
import socket
from types import SimpleNamespace

import httpx
import pytest
from starlette.exceptions import HTTPException

from runtime._tools.serve.app import new_app
from runtime._tools.serve.download import allowed_address
from runtime._tools.serve.hosts import HostRule
from tests.support.command import demogram
from tests.support.server import Reply, serving

RULE = HostRule(["Replays.Example", "127.0.0.1:8000", "[::1]:80"])


@pytest.mark.parametrize(
    "address",
    [
        "http://replay273.valve.net/570/1_2.dem.bz2",
        "https://replay273.valve.net:443/",
        "HTTP://REPLAY273.Valve.NET:80/",
        "http://replay413.dota2.com.cn/570/1_2.dem.bz2",
        "https://replays.example:9000/a?b=c",
        "http://127.0.0.1:8000/",
        "http://[::1]/",
    ],
)
def test_allowed(address):
    assert allowed_address(address, RULE) == httpx.URL(address)


@pytest.mark.parametrize(
    "address",
    [
        "",
        "replay273.valve.net/570/1_2.dem.bz2",
        "ftp://replay273.valve.net/",
        "file:///match.dem",
        "http://valve.net/",
        "http://replay.valve.net/",
        "http://replay273.valve.net.other.example/",
        "http://replay273.valve.net./",
        "http://replay273xvalve.net/",
        "http://replay273.notvalve.net/",
        "http://x.replay273.valve.net/",
        "http://replay273.v\u0430lve.net/",
        "http://replay\u0662.valve.net/",
        "http://replay273.valve.net\n/",
        "http://replay273.valve.net%2f.other.example/",
        "http://replay273.valve.net:22/",
        "http://replay273.valve.net:443/",
        "http://replay273.valve.net:0/",
        "http://replay273.valve.net:65616/",
        "http://replay273.valve.net@other.example/",
        "http://replay273.valve.net:80@other.example/",
        "http://other.example\\@replay273.valve.net/",
        "http://user:password@replay273.valve.net/",
        "http://other.example#replay273.valve.net",
        "http://other.example/?replay273.valve.net",
        "http://sub.replays.example/",
        "http://127.0.0.1:8001/",
        "http://127.0.0.1/",
        "http://localhost:8000/",
        "http://2130706433:8000/",
        "https://[::1]/",
        "http://xn--/",
    ],
)
def test_refused(address):
    with pytest.raises(HTTPException) as refusal:
        allowed_address(address, RULE)
    assert refusal.value.status_code in (400, 403)


@pytest.mark.parametrize(
    "host", ["", "*", "*.example", "http://a.example", "a@b", "a:99999", "::1"]
)
def test_a_wrong_host_is_wrong_usage(host):
    done = demogram("serve", "--allow-host", host)
    assert done.status == 2 and "HOST:PORT" in done.err


@pytest.fixture
def contacts(monkeypatch):
    """Every name that this process looks up, and every port that it connects to."""
    seen, connect = [], socket.socket.connect

    def look_up(name, *_, **__):
        seen.append(name)
        raise socket.gaierror("no name is looked up in this test")

    def connect_noted(self, address):
        seen.append(address[1])
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(socket.socket, "connect", connect_noted)
    return seen


def status_for(address, allowed, folder):
    """Ask the app in this process. It has no workers, so no download may succeed."""
    bounds = {"workers": 1, "queue": 0, "transfer_timeout": 60}
    app = new_app(SimpleNamespace(hosts=HostRule(allowed), **bounds), None, folder)

    async def ask():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.get("http://localhost/blob", params={"replay_url": address})

    return asyncio.run(ask()).status_code


def test_a_refusal_makes_no_connection_and_looks_up_no_name(contacts, tmp_path):
    with serving() as server:
        by_name = f"http://localhost:{server.server_port}/"
        assert [status_for(one, [], tmp_path) for one in (server.url, by_name)] == [403, 403]
        assert contacts == server.asked == []
        # Once allowed, both are noticed.
        assert status_for(server.url, ["127.0.0.1"], tmp_path) == 500
        assert status_for(by_name, ["localhost"], tmp_path) == 500
        assert contacts == [server.server_port, b"localhost"]


def test_a_redirect_must_be_allowed_too(contacts, tmp_path):
    with serving() as allowed, serving() as other:
        own = f"127.0.0.1:{allowed.server_port}"
        targets = [other.url, f"//localhost:{allowed.server_port}/", f"http://me@{own}/"]
        for target in [*targets, f"ftp://{own}/"]:
            allowed.replies["/"] = [Reply(302, headers={"Location": target})]
            assert status_for(allowed.url, [own], tmp_path) == 403
        assert contacts == 4 * [allowed.server_port] and other.asked == []
        allowed.replies["/"] = [Reply(302, headers={"Location": "/"})]
        assert status_for(allowed.url, [own], tmp_path) == 500


def test_a_proxy_in_the_environment_is_not_used(monkeypatch, tmp_path):
    with serving() as host, serving() as proxy:
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy.url)
        assert status_for(host.url, ["127.0.0.1"], tmp_path) == 500
        assert (len(host.asked), proxy.asked) == (1, [])
