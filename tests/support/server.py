"""A web server on this machine, which answers from a script and remembers what it was asked."""

import json
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple


class Reply(NamedTuple):
    status: int = 200
    body: bytes | dict = b""
    headers: dict = {}  # noqa: RUF012
    """A header set to None is left out."""
    then_stall: bool = False


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, dict(self.headers)))
        script = self.server.replies[self.path] or [Reply(404)]
        reply = script.pop(0) if len(script) > 1 else script[0]
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(body), **reply.headers}.items():
            if value is not None:
                self.send_header(name, str(value))
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)
        if reply.then_stall:
            self.server.is_over.wait()

    def do_POST(self):
        self.path = f"POST {self.path}"
        self.do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Set `server.replies[path]` to a list of replies. The last one is given again and again.
    The path of a POST is "POST /path"."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.replies, server.asked, server.is_over = defaultdict(list), [], Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.is_over.set()
            server.shutdown()


def as_opendota(server, monkeypatch):
    """Whatever fetches from now on asks this server, directly and with no key."""
    monkeypatch.setenv("DEMOGRAM_OPENDOTA_URL", server.url)
    monkeypatch.delenv("DEMOGRAM_OPENDOTA_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "*")


def offer(server, match_id, *replies, host=None):
    """`server` knows the match, and `host` gives these replies for its replay."""
    host, path = host or server, f"/570/{match_id}_1.dem.bz2"
    server.replies[f"/api/matches/{match_id}"] = [Reply(body={"replay_url": host.url + path})]
    host.replies[path] = list(replies)
