"""What a real service does when workers, clients or hosts stall or vanish, and how it ends."""

import signal
import socket

import pytest

from runtime._cli import serve
from tests.support.cluster import wait_until
from tests.support.command import demogram
from tests.support.server import Reply, serving
from tests.tools.batch.support import has_ended
from tests.tools.serve.support import replay, reply_on, running


def stuck(service):
    """Freeze the one worker, and give it a request. Returns both."""
    assert service.client.post("/", content=b"").status_code == 422  # so it is warm
    [worker] = service.workers()
    worker.suspend()
    connection = service.upload(len(replay()), replay())
    wait_until(lambda: len(replay()) in service.file_sizes())
    for _ in range(5):  # each takes a turn of the event loop, as does handing the request over
        service.client.get("/healthz")
    return worker, connection


def is_listening(service):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", service.port)) == 0


def test_a_full_queue_a_dead_worker_a_lost_client_and_sigterm(tmp_path):
    with running(tmp_path, "--workers", 1, "--queue", 1) as service:
        worker, doomed = stuck(service)
        waiting = service.upload(4, b"text")
        wait_until(lambda: 4 in service.file_sizes())
        busy = service.client.post("/", content=replay())
        assert (busy.status_code, busy.headers["Retry-After"]) == (503, "5")
        worker.kill()
        status, text = reply_on(doomed)
        assert status == 500 and b"the worker died: signal 9" in text
        assert reply_on(waiting)[0] == 422

        worker, abandoned = stuck(service)
        abandoned.close()
        wait_until(lambda: not worker.is_running() and not service.file_sizes())

        worker, parsing = stuck(service)
        sending = service.upload(len(replay()), replay()[:100])
        wait_until(lambda: len(service.file_sizes()) == 4)
        service.process.terminate()
        worker.terminate()
        wait_until(lambda: not is_listening(service))
        worker.resume()
        sending.sendall(replay()[100:])
        for connection in (parsing, sending):
            status, log = reply_on(connection)
            assert status == 200 and b'"type":"epilogue"' in log.splitlines()[-1]
        assert service.process.wait(60) == 0
        assert has_ended(worker.pid) and not [*tmp_path.iterdir()]


def test_timeouts_and_a_killed_service(tmp_path):
    options = "--timeout", 1, "--transfer-timeout", 1, "--allow-host", "127.0.0.1"
    with running(tmp_path, "--workers", 1, *options) as service, serving() as host:
        [worker] = service.workers()
        worker.suspend()
        hung, silent = service.upload(4, b"text"), service.upload(100, b"a start")
        mute, wordy = (socket.create_connection(("127.0.0.1", service.port), 60) for _ in range(2))
        wordy.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        said = b""
        while not said.endswith(b"\r\nok"):
            said += wordy.recv(1) or pytest.fail(said.decode())
        wordy.sendall(b"GET /healthz HTTP/1.1\r\nHo")
        host.replies["/"] = [Reply(headers={"Content-Length": 100}, then_stall=True)]
        stalled = service.client.get("/blob", params={"replay_url": host.url})
        assert (stalled.status_code, stalled.text) == (500, "the download has not arrived in 1 s\n")
        assert reply_on(silent) == (408, b"the body has not arrived in 1 s\n")
        assert reply_on(hung) == (500, b"the timeout of 1 s has passed\n")
        with mute, wordy:
            assert mute.recv(1) == wordy.recv(1) == b""
        wait_until(lambda: not worker.is_running() and not service.file_sizes())
        assert service.client.post("/", content=b"text").status_code == 422

        [worker] = service.workers()
        service.process.send_signal(signal.SIGKILL)
        wait_until(lambda: has_ended(worker.pid))
        assert not [*tmp_path.iterdir()]


def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = demogram("serve", "--port", taken.getsockname()[1])
    assert done.status == 1 and "in use" in done.err


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(serve, "find_spec", lambda name: None)
    done = demogram("serve")
    assert done.status == 1 and "demogram[serve]" in done.err


@pytest.mark.parametrize("option", ["--host=", "--timeout=0", "--workers=0", "--limit=nothing=1"])
def test_wrong_usage(option):
    assert demogram("serve", option).status == 2
