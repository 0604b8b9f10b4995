"""The protocol, and a load of good and bad requests, against a real service."""

import bz2
import json
import lzma
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import psutil
import pytest
import zstandard

import runtime.decode as decode
from runtime.encode import ReplayBuilder
from tests.support.cluster import wait_until
from tests.support.scene import Scene
from tests.support.server import Reply, serving
from tests.support.shared import shared
from tests.tools.serve.support import replay, reply_on, running

MEBIBYTE = 1 << 20


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    options = "--workers", 2, "--max-body", 1, "--allow-host", "127.0.0.1"
    with running(tmp_path_factory.mktemp("serve"), *options) as service:
        yield service


@cache
def log_of(data):
    return "".join(decode.opendota_log(data)).encode()


@cache
def damaged():
    """Its damage is in an entity that no answer needs, so only a pass that skips none finds it."""

    class WithWorld(Scene):
        def _declare(self):
            super()._declare()
            self.builder.declare_class("CWorld", {"m_name": "CUtlString"})

    def with_value(text):
        scene = WithWorld()
        world = scene.builder.create("CWorld")
        for tick in range(32, 80, 2):  # nothing is skipped until some stated lengths prove right
            scene.builder.at(tick)
            world["m_name"] = str(tick)
        scene.run_to(2)
        world["m_name"] = text
        return scene.run_to(3).builder.to_bytes()

    one, other = with_value("abcdefg"), with_value("abcdefh")
    at = next(at for at in range(len(one)) if one[at] != other[at])
    return one[: at + 1] + b"\xff" + one[at + 2 :]  # the text has lost its end


def test_it_listens_on_loopback_and_is_healthy(service):
    assert service.url.startswith("http://127.0.0.1:")
    assert service.client.get("/healthz").text == "ok"
    assert [service.client.get(path).status_code for path in ("/", "/x", "/blob")] == [
        405,
        404,
        400,
    ]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_curl_sends_a_packed_replay(service, tmp_path):
    (tmp_path / "match.dem.bz2").write_bytes(bz2.compress(replay()))
    curl = ["curl", "--fail", "--noproxy", "*", "--data-binary", "@match.dem.bz2", service.url]
    assert subprocess.check_output(curl, cwd=tmp_path) == log_of(replay())


def test_the_aggregate_equals_that_of_opendotas_parser(service):
    data = shared("expected/opendota/scripted.dem").read_bytes()
    ours = service.client.post("/?blob", content=data).json()
    theirs = json.loads(
        lzma.decompress(shared("expected/opendota/scripted.blob.json.xz").read_bytes())
    )
    # The differences that docs/serve.md lists.
    assert (ours.pop("match_id"), theirs.pop("match_id")) == (30000000001, 0)
    assert (len(ours.pop("draft_timings")), theirs.pop("draft_timings")) == (24, [])
    assert (len(ours.pop("cosmetics")), theirs.pop("cosmetics")) == (10, {})
    one, other = (theirs["players"][slot]["sen_left_log"][0] for slot in (0, 3))
    one["attackername"], other["attackername"] = other["attackername"], one["attackername"]
    assert json.dumps(ours, sort_keys=True) == json.dumps(theirs, sort_keys=True)


def test_downloads(service):
    whole, unmarked = replay(), {"Content-Length": None}
    cases = [
        (Reply(body=bz2.compress(whole)), 200),
        (Reply(body=zstandard.compress(whole), headers=unmarked), 200),
        (Reply(302, headers={"Location": "/plain"}), 200),
        (Reply(body=whole[:-200]), 204),
        (Reply(body=whole[:-2]), 204),
        (Reply(body=damaged()), 204),
        (Reply(body=b"<html>Not Found</html>"), 204),
        (Reply(body=whole[:-200], headers={"Content-Length": len(whole)}), 500),
        (Reply(body=whole[:-200], headers=unmarked), 500),
        (Reply(404), 500),
        (Reply(502), 500),
        (Reply(headers={"Content-Length": MEBIBYTE + 1}, then_stall=True), 413),
        (Reply(body=bytes(MEBIBYTE + 1), headers=unmarked, then_stall=True), 413),
    ]
    with serving() as host:
        host.replies["/plain"] = [Reply(body=whole)]
        for sent, status in cases:
            host.replies["/"] = [sent]
            reply = service.client.get("/blob", params={"replay_url": host.url})
            assert reply.status_code == status, (sent.headers, reply.text)
            if status == 200:
                assert reply.json()["chat"][0]["key"] == "match 0"
            assert (reply.content == b"") == (status == 204)


def test_damage_counts_even_where_no_answer_needs_to_look(service):
    assert decode.parse(damaged()).parse_error is None
    for path in ("/", "/?blob"):
        assert service.client.post(path, content=damaged()).status_code == 422


def test_200_requests_from_8_clients(service):
    client, other_game = service.client, ReplayBuilder("csgo").at(0).to_bytes()
    logs = [log_of(replay(number)) for number in range(8)]

    def posted(data, path="/"):
        reply = client.post(path, content=data)
        return reply.status_code, reply.content

    def log(number):
        return posted(bz2.compress(replay(number))), 200, logs[number]

    def blob(number):
        return posted(replay(number), "/?blob"), 200, b'"key":"match %d"' % number

    def slow(number):
        connection = service.upload(len(data := replay(number)))
        for at in range(0, len(data), 200):
            time.sleep(0.02)
            connection.sendall(data[at : at + 200])
        return reply_on(connection), 200, logs[number]

    def gone(number):
        service.upload(len(replay()), replay()[:100]).close()
        return posted(b""), 422, b"empty"

    good = [log, blob, slow]
    bad = [
        gone,
        lambda number: (posted(replay(number)[:300], "/?blob"), 422, b"cut short"),
        lambda number: (posted(damaged()), 422, b"CWorld"),
        lambda number: (posted(b"<html>Not Found</html>"), 422, b"web page"),
        lambda number: (posted(other_game, "/?blob"), 422, b"parsed into a match\n"),
        lambda number: (reply_on(service.upload(MEBIBYTE + 1)), 413, b"limit"),
        lambda number: (posted(iter([bytes(MEBIBYTE), b"0"])), 413, b"limit"),
    ]
    random.Random(1).shuffle(requests := (13 * good + 23 * bad))

    def ask(at):
        if at == 50:
            service.workers()[0].kill()
        return requests[at](at % 8)

    def resources():
        wait_until(lambda: not service.file_sizes() and len(service.workers()) == 2)
        own = psutil.Process(service.process.pid)
        return own.memory_info().rss, max(one.memory_info().rss for one in service.workers())

    for kind in [log, blob, *bad]:  # the workers take turns, so this warms up both
        kind(0), kind(0)
    before = resources()
    with ThreadPoolExecutor(8) as clients:
        results = list(clients.map(ask, range(200)))
    wrong = [got for got, status, text in results if got[0] != status or text not in got[1]]
    assert wrong in ([], [(500, b"the worker died: signal 9, Killed, as when memory runs out\n")])
    growth = [now - then for now, then in zip(resources(), before, strict=True)]
    assert max(growth) < 16 * MEBIBYTE, growth
