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
from runtime._core.records.reader import ReplayReader
from runtime._games.dota.fetch import opendota, rate_limit, retries
from tests.support.command import demogram
from tests.support.recipes import skirmish
from tests.support.scripted import scripted
from tests.support.server import Reply, as_opendota, offer, serving
from tests.tools.batch.support import write_files

ID, KEY = 7490235544, "0f0e0d0c-made-up-key"
MATCH, NAME = f"/api/matches/{ID}", f"{ID}.dem.bz2"
PLAIN = skirmish().finish()
PACKED = bz2.compress(PLAIN)
ALL_WAITS = [2, 4, 8, 16, 32]


@pytest.fixture(autouse=True)
def api(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    # Reading the certificates would take longer than all else here.
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *_, **__: None)
    with serving() as server:
        as_opendota(server, monkeypatch)
        yield server


@pytest.fixture
def host():
    with serving() as server:
        yield server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds of each sleep. Only those move the clock."""
    seconds = []
    for module in (retries, opendota, rate_limit):
        monkeypatch.setattr(module, "sleep", seconds.append)
    for module in (opendota, rate_limit):
        monkeypatch.setattr(module, "monotonic", lambda: sum(seconds))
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
    "there",
    [b"<html>", PLAIN[:-40], bz2.compress(PLAIN[:-40]), bz2.compress(PLAIN[:-40]) + PACKED[:40]],
    ids=len,
)
def test_a_replay_that_is_there_costs_no_call_but_anything_else_is_replaced(api, there):
    offer(api, ID, Reply(body=PACKED))
    Path(NAME).write_bytes(there)
    assert decode.fetch(ID).read_bytes() == PACKED
    assert demogram("fetch", ID) == (0, NAME + "\n", f"demogram: {NAME} is there already\n")
    assert len(api.asked) == 2


def test_a_whole_bzip2_replay_is_known_by_its_last_block(api, monkeypatch):
    data = scripted().path.read_bytes()
    Path(NAME).write_bytes(bz2.compress(data, 1))
    monkeypatch.delattr(ReplayReader, "summary")  # which unpacks every block
    assert (decode.fetch(ID), api.asked) == (Path(NAME), [])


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
    with pytest.raises(decode.FetchError, match=f"{words}.*--no-request") as caught:
        without_network(match, request=False)
    assert caught.value.reason == "no_salt"


REQUEST, JOB = f"POST /api/request/{ID}", "/api/request/77"
NO_SALT, QUEUED = Reply(body={"cluster": 153}), Reply(body={"job": {"jobId": 77}})
WAITING, ENDED = Reply(body={"id": 77, "type": "parse"}), Reply(body=b"null")


def paths(server):
    return [path for path, _ in server.asked]


@pytest.mark.parametrize("before", [NO_SALT, Reply(404, {"error": "Not Found"})])
@pytest.mark.parametrize("job", [[WAITING], [WAITING, ENDED], [Reply(500)], [Reply(body=b"<")]])
def test_a_match_without_an_address_is_requested_and_awaited(api, host, waits, before, job):
    offer(api, ID, Reply(body=PACKED), host=host)
    api.replies[MATCH][:0] = [before, before]
    api.replies |= {REQUEST: [QUEUED], JOB: [*job]}
    done = demogram("fetch", ID, "--api-key", KEY)
    assert (done.status, Path(NAME).read_bytes(), waits) == (0, PACKED, [2, 4])
    assert paths(api) == [MATCH, REQUEST, JOB, MATCH, JOB, MATCH]
    assert {headers["Authorization"] for _, headers in api.asked} == {f"Bearer {KEY}"}
    assert done.err.splitlines() == [
        f"demogram: asked OpenDota to look up match {ID}: waiting up to 120 s",
        f"demogram: waiting for match {ID}: 2 of 120 s",
    ]


@pytest.mark.parametrize(
    "replies, words, waited",
    [
        ({JOB: [WAITING, ENDED]}, "found nothing", 6),
        ({JOB: [WAITING]}, "has not within 50 s", 50),
        ({REQUEST: [Reply(body={"job": None})]}, "has not within 50 s", 50),
        ({MATCH: [NO_SALT, Reply(429, headers={"Retry-After": 999})]}, "has not within 50 s", 50),
        ({REQUEST: [Reply(403)]}, "refused to look it up (403 Forbidden)", 0),
    ],
)
def test_a_request_that_brings_no_address(api, waits, replies, words, waited):
    api.replies |= {MATCH: [NO_SALT], REQUEST: [QUEUED], **replies}
    error = refusal(wait=50)
    assert (error.reason, words in str(error), sum(waits)) == ("no_salt", True, waited), error
    assert paths(api).count(REQUEST) == 1


def test_no_request_is_made_against_the_users_wish(api):
    api.replies[MATCH] = [NO_SALT]
    assert (demogram("fetch", ID, "--no-request").status, paths(api)) == (1, [MATCH])


def test_of_several_matches_one_failure_costs_only_itself(api):
    cut = bz2.compress(PLAIN[:-40])
    for match_id, reply in {1: Reply(body=PACKED), 2: Reply(404), 5: Reply(body=cut)}.items():
        offer(api, match_id, reply)
    write_files(Path("all"), {"3.dem.bz2": PACKED, "4.dem": PLAIN})
    with pytest.warns(decode.ReplayWarning, match="2 downloaded, 2 there already, 1 failed; 1 cut"):
        result = decode.fetch_many([2, 1, 3, 4, 1, 5], "all")
    names = {1: "1.dem.bz2", 3: "3.dem.bz2", 4: "4.dem", 5: "5.dem.bz2"}
    assert result.paths == {match_id: Path("all", name) for match_id, name in names.items()}
    assert (result.skipped, result.partial, result.failures[2].reason) == ([3, 4], [5], "expired")
    assert sorted(Path("all").iterdir()) == [*result.paths.values()]
    assert [path[-1] for path in paths(api) if "/api/" in path] == ["2", "1", "5"]

    done = demogram("fetch", 2, 1, "--out", "new")
    assert (done.status, done.out) == (3, f"{Path('new', '1.dem.bz2')}\n")
    assert "failed: 2: the replay of match 2 has expired" in done.err
    assert demogram("fetch", 2, 6, "--out", "none").status == 1


ROWS = [{"match_id": number, "start_time": number} for number in (9, 8, 7)]


@pytest.mark.parametrize(
    "option, number, route, body",
    [
        ("--team", 15, "/api/teams/15/matches", ROWS),
        ("--league", 16, "/api/leagues/16/matchIds", [9, 8, 7]),
        ("--player", 22202, "/api/players/22202/matches?limit=2", ROWS[:2]),
        ("--player", 76561197960287930, "/api/players/22202/matches?limit=2", ROWS[:2]),
    ],
)
def test_the_latest_matches_of_a_team_league_or_player(api, option, number, route, body):
    api.replies[route] = [Reply(body=body)]
    for match_id in (7, 8, 9):
        offer(api, match_id, Reply(body=PACKED))
    done = demogram("fetch", option, number, "--last", 2)
    assert (done.status, done.out.split()) == (0, ["9.dem.bz2", "8.dem.bz2"])
    api.asked.clear()
    assert "0 downloaded, 2 there already" in demogram("fetch", option, number, "--last", 2).err
    assert paths(api) == [route]


@pytest.mark.parametrize(
    "body, reason", [([], "no_matches"), ({"a": 1}, "bad_reply"), (["../1"], "bad_reply")]
)
def test_a_list_without_matches(api, body, reason):
    api.replies["/api/teams/15/matches"] = [Reply(body=body)]
    with pytest.raises(decode.FetchError) as caught:
        decode.fetch_many(team=15)
    assert (caught.value.reason, len(api.asked)) == (reason, 1)


def test_no_minute_has_more_than_sixty_calls_though_a_request_counts_as_ten(
    api, host, waits, monkeypatch
):
    def send(client, method, url, *rest):
        if url.port == api.server_port:
            times.extend([sum(waits)] * (10 if method == "POST" else 1))
        return real(client, method, url, *rest)

    times, real = [], retries.send
    monkeypatch.setattr(retries, "send", send)
    api.replies[JOB] = [ENDED]
    for match_id in range(1, 11):
        offer(api, match_id, Reply(body=PACKED), host=host)
        api.replies[f"/api/matches/{match_id}"][:0] = [NO_SALT]
        api.replies[f"POST /api/request/{match_id}"] = [Reply(503), QUEUED]
    assert len(decode.fetch_many(range(1, 11)).paths) == 10
    assert len(times) == 230 and sum(waits) < 5 * 60
    assert min(later - time for time, later in zip(times, times[60:], strict=False)) > 60


def test_after_the_daily_limit_no_more_calls_are_made(api):
    api.replies["/api/matches/1"] = [Reply(429, {"error": "daily api limit exceeded"})]
    Path("3.dem.bz2").write_bytes(PACKED)
    with pytest.warns(decode.ReplayWarning):
        result = decode.fetch_many([1, 2, 3])
    assert [error.reason for error in result.failures.values()] == ["rate_limit"] * 2
    assert (result.skipped, len(api.asked)) == ([3], 1)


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
    "arguments",
    [
        *(["abc"], [0], [2**64], [ID, "--base-url", "nowhere"], [ID, "--timeout", 0]),
        *([], [ID, 0], [ID, "--wait", "nan"], [1, 2, "--out", __file__], [ID, "--last", 2]),
        *([ID, "--team", 1], ["--team", 1, "--league", 1], ["--team", 0], ["--last", 2]),
    ],
)
def test_wrong_usage(api, arguments):
    assert (demogram("fetch", *arguments).status, api.asked) == (2, [])
