"""Everything here talks to servers of its own, or to no network at all."""

import bz2
import gzip
import logging
import ssl
import time
import traceback
from email.utils import formatdate
from pathlib import Path

import httpx
import pytest
import zstandard

from runtime import decode
from runtime._games.dota.fetch import retries
from tests.support.command import demogram
from tests.support.recipes import skirmish
from tests.support.server import Reply, as_opendota, offer, serving

ID, KEY = 7490235544, "0f0e0d0c-made-up-key"
MATCH, NAME = f"/api/matches/{ID}", f"{ID}.dem.bz2"
PLAIN = skirmish().finish()
PACKED = bz2.compress(PLAIN)
ALL_WAITS = [2, 4, 8, 16, 32]


@pytest.fixture(autouse=True)
def api(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    # Reading the certificates would take longer than all else here.
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *_: None)
    with serving() as server:
        as_opendota(server, monkeypatch)
        yield server


@pytest.fixture
def host():
    with serving() as server:
        yield server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr(retries, "sleep", (seconds := []).append)
    return seconds


@pytest.fixture
def without_network(monkeypatch):
    """Takes OpenDota's reply, and gives the addresses that a fetch asks for."""

    def fetch(match, **options):
        def answer(request):
            asked.append(str(request.url))
            is_api = "/matches/" in request.url.path
            return (
                httpx.Response(200, json=match) if is_api else httpx.Response(200, content=PACKED)
            )

        asked, client = [], httpx.Client(transport=httpx.MockTransport(answer), trust_env=False)
        monkeypatch.setattr(retries, "new_client", lambda _: client)
        monkeypatch.delenv("DEMOGRAM_OPENDOTA_URL")
        decode.fetch(ID, **options)
        return asked

    return fetch


def refusal(**options):
    with pytest.raises(decode.FetchError) as caught:
        decode.fetch(ID, "new/", **options)
    assert not list(Path().iterdir())
    return caught.value


@pytest.mark.parametrize("data", [PACKED, zstandard.compress(PLAIN), PLAIN], ids=len)
def test_the_command_saves_the_replay_and_prints_its_path(api, host, data):
    offer(api, ID, Reply(body=data), host=host)
    assert demogram("fetch", ID) == (0, NAME + "\n", "")
    assert [(path.name, path.read_bytes()) for path in Path().iterdir()] == [(NAME, data)]
    assert "Authorization" not in api.asked[0][1]


def test_where_it_goes(api):
    offer(api, ID, Reply(body=PACKED, headers={"Content-Disposition": "attachment; filename=../x"}))
    Path("old.dem").write_bytes(b"old")
    assert decode.fetch(ID, "a/b/") == Path("a/b", NAME)
    assert decode.fetch(ID, Path("a")) == Path("a", NAME)
    assert decode.fetch(ID, "old.dem").read_bytes() == PACKED
    assert sum(path.is_file() for path in Path().rglob("*")) == 3


@pytest.mark.parametrize(
    "there", [b"<html>", PLAIN[:-40], bz2.compress(PLAIN[:-40]) + PACKED[:40]], ids=len
)
def test_a_replay_that_is_there_costs_no_call_but_anything_else_is_replaced(api, there):
    offer(api, ID, Reply(body=PACKED))
    Path(NAME).write_bytes(there)
    assert decode.fetch(ID).read_bytes() == PACKED
    assert demogram("fetch", ID) == (0, NAME + "\n", f"demogram: {NAME} is there already\n")
    assert len(api.asked) == 2


def test_progress_counts_what_is_sent(api):
    offer(api, ID, Reply(body=(sent := gzip.compress(PLAIN)), headers={"Content-Encoding": "gzip"}))
    steps = []
    assert decode.fetch(ID, on_progress=lambda *step: steps.append(step)).read_bytes() == PLAIN
    assert steps[-1] == (len(sent), len(sent))


@pytest.mark.parametrize(
    "cluster, name",
    [(153, "153.valve.net"), (414, "414.valve.net")]
    + [(cluster, f"{cluster}.dota2.com.cn") for cluster in (413, 415, 417)],
)
def test_the_address_is_built_from_cluster_and_salt(without_network, cluster, name):
    assert without_network({"cluster": cluster, "replay_salt": 1234567890, "replay_url": None}) == [
        "https://api.opendota.com/api/matches/7490235544",
        f"http://replay{name}/570/7490235544_1234567890.dem.bz2",
    ]


@pytest.mark.parametrize("base", ["/od", "/od/", "/od/api", "/od/api/"])
def test_the_base_address_and_a_given_replay_url_come_first(without_network, base):
    match = {"cluster": 153, "replay_salt": 1, "replay_url": "https://replays.test/a"}
    assert without_network(match, base_url="https://mirror.test" + base) == [
        f"https://mirror.test/od{MATCH}",
        "https://replays.test/a",
    ]


@pytest.mark.parametrize(
    "match, words",
    [
        ({"cluster": 153}, "not its replay's salt"),
        ({"cluster": 153, "replay_salt": 0}, "not its replay's salt"),
        ({"cluster": 153, "replay_salt": "../1"}, "not its replay's salt"),
        ({"cluster": "1.other.test/", "replay_salt": 1}, "not its replay's cluster"),
    ],
)
def test_a_missing_salt(without_network, match, words):
    with pytest.raises(decode.FetchError, match=f"{words}.*Ask for a parse") as caught:
        without_network(match)
    assert caught.value.reason == "no_salt"


@pytest.mark.parametrize(
    "reply, reason, words, waited",
    [
        (Reply(404, {"error": "Not Found"}), "unknown_match", f"does not know match {ID}", []),
        (Reply(200, {"error": "Not Found"}), "unknown_match", f"does not know match {ID}", []),
        (Reply(429), "rate_limit", "60 calls a minute and 3,000 a day", ALL_WAITS),
        (Reply(429, {"error": "daily api limit exceeded"}), "rate_limit", "3,000 a day", []),
        (Reply(429, headers={"Retry-After": 9000}), "rate_limit", "Try later", []),
        (Reply(503), "unavailable", "503 Service Unavailable", ALL_WAITS),
        (Reply(403), "bad_reply", "403 Forbidden", []),
        (Reply(200, b"<html>"), "bad_reply", "not with a match", []),
        (Reply(200, b"[" * 100_000), "bad_reply", "not with a match", []),
        (Reply(200, {"replay_url": "match.dem"}), "bad_reply", "no web address", []),
        (Reply(302, headers={"Location": MATCH}), "bad_reply", "redirects without end", []),
    ],
)
def test_what_opendota_can_answer(api, waits, reply, reason, words, waited):
    api.replies[MATCH] = [reply]
    error = refusal()
    assert (error.reason, words in str(error), waits) == (reason, True, waited), error


@pytest.mark.parametrize(
    "reply, reason, words, waited",
    [
        *((Reply(status), "expired", "has expired", []) for status in (403, 404, 410)),
        (Reply(502), "unavailable", "unless the replay has expired", ALL_WAITS),
        (Reply(206, PACKED), "bad_reply", "206 Partial Content", []),
        (Reply(200, b"<html>sign in</html>"), "bad_reply", "no usable replay", []),
        (Reply(200, bz2.compress(b"some other file")), "bad_reply", "no usable replay", []),
        (Reply(200, b""), "bad_reply", "empty", []),
        (
            Reply(200, PLAIN[:-40], {"Content-Length": len(PLAIN)}),
            "unavailable",
            "broke",
            ALL_WAITS,
        ),
        (Reply(200, PLAIN[:-40], {"Content-Length": None}), "bad_reply", "cut short", ALL_WAITS),
    ],
)
def test_what_the_replay_host_can_answer(api, waits, reply, reason, words, waited):
    offer(api, ID, reply)
    error = refusal()
    assert (error.reason, words in str(error), waits) == (reason, True, waited), error
    assert ".part" not in str(error) and "text editor" not in str(error)


def test_a_replay_that_is_cut_short_at_its_host_is_kept_and_marked(api, waits):
    offer(api, ID, Reply(body=(cut := bz2.compress(PLAIN[:-40]))))
    said = f"demogram: partial result: {NAME} is all that 127.0.0.1 has, and it is cut short\n"
    assert demogram("fetch", ID) == (3, NAME + "\n", said)
    with pytest.warns(decode.ReplayWarning, match="cut short"):
        assert (decode.fetch(ID).read_bytes(), waits) == (cut, [])


def test_a_download_without_end(api, monkeypatch, tmp_path_factory):
    spec = tmp_path_factory.mktemp("specs") / "small.toml"
    spec.write_text(f"format = 1\n[limits]\nunpacked_bytes = {len(PLAIN) - 1}")
    monkeypatch.setenv("DEMOGRAM_SPECS", str(spec))
    offer(api, ID, Reply(body=PLAIN))
    assert "sends more than the limit" in str(refusal())


def test_it_backs_off_and_then_succeeds(api, waits):
    broken = Reply(body=PLAIN * 2, headers={"Content-Length": 10**6})
    offer(api, ID, Reply(500), broken, Reply(body=PACKED, headers={"Content-Length": None}))
    api.replies[MATCH][:0] = [
        Reply(429, headers={"Retry-After": 7}),
        Reply(502, headers={"Retry-After": "soon"}),
        Reply(429, headers={"Retry-After": formatdate(time.time() + 100, usegmt=True)}),
    ]
    done = demogram("fetch", ID)
    assert waits == [7, 4, pytest.approx(100, abs=30), 2, 4]
    assert "OpenDota answered 429 Too Many Requests: trying again in 7 s\n" in done.err
    assert Path(NAME).read_bytes() == PACKED


def test_a_silent_server_times_out(api):
    api.replies[MATCH] = [Reply(headers={"Content-Length": 9}, then_stall=True)]
    done = demogram("fetch", ID, "--timeout", 0.05)
    assert (done.status, done.out) == (1, "")
    assert done.err.endswith("did not answer in time. Check the connection, or try later.\n")


def test_a_server_that_refuses_connections(api):
    api.shutdown()
    api.socket.shutdown(2)  # the port stays ours, but no longer listens
    assert "cannot connect to 127.0.0.1" in str(refusal())


@pytest.mark.parametrize("by_option", [True, False])
def test_the_key_goes_to_opendota_alone(api, host, monkeypatch, caplog, by_option):
    caplog.set_level(logging.DEBUG)
    offer(api, ID, Reply(302, headers={"Location": host.url + "/file"}))
    host.replies["/file"] = [Reply(body=PACKED)]
    api.replies["/moved"] = api.replies[MATCH]
    api.replies[MATCH] = [Reply(500), Reply(307, headers={"Location": "/moved"})]
    monkeypatch.setenv("DEMOGRAM_OPENDOTA_KEY", "another" if by_option else KEY + "\n")
    done = demogram("--verbose", "fetch", ID, *["--api-key", KEY] * by_option)
    assert (done.status, f"asking for {host.url}/file" in done.err) == (0, True)
    assert [headers["Authorization"] for _, headers in api.asked[:2]] == [f"Bearer {KEY}"] * 2
    assert (len(api.asked), len(host.asked)) == (4, 1)
    assert KEY not in f"{api.asked[2:]} {host.asked} {done} {caplog.text}"


def test_the_key_is_in_no_message(api, monkeypatch):
    api.replies[MATCH] = [Reply(400, {"error": f"{KEY} is invalid"})]
    error = refusal(api_key=KEY)
    assert error.reason == "bad_key"
    assert KEY not in "".join(traceback.format_exception(error))
    monkeypatch.setenv("DEMOGRAM_OPENDOTA_KEY", f"{KEY}\nX: é")
    malformed = demogram("fetch", ID)
    assert (malformed.status, len(api.asked)) == (2, 1)
    assert KEY not in f"{malformed} {demogram('fetch', '--help')}"


@pytest.mark.parametrize(
    "arguments", [["abc"], [0], [2**64], [ID, "--base-url", "nowhere"], [ID, "--timeout", 0]]
)
def test_wrong_usage(api, arguments):
    assert (demogram("fetch", *arguments).status, api.asked) == (2, [])
