"""A real `demogram serve` on loopback, and small replays for it."""

import re
import socket
from contextlib import contextmanager, suppress
from functools import cache
from itertools import takewhile
from threading import Thread

import httpx
import psutil

from tests.support.command import started
from tests.support.scene import Scene


@cache
def replay(number=0):
    """Each number gives another match, so that an answer shows whose it is."""
    scene = Scene().run_to(3)
    said = {"source_player_id": 0, "channel_type": 11, "message_text": f"match {number}"}
    scene.builder.message("DOTA_UM_ChatMessage", **said)
    return scene.builder.to_bytes()


class Service:
    def __init__(self, process, temporary):
        self.process, self.temporary = process, temporary
        line = process.stderr.readline().decode()
        found = re.fullmatch(r"demogram: listening on (\S+):(\d+)\n", line)
        assert found, line
        self.url, self.port, self.said = f"{found[1]}:{found[2]}", int(found[2]), []
        self.reader = Thread(target=self.said.extend, args=[process.stderr], daemon=True)
        self.reader.start()
        self.client = httpx.Client(base_url=self.url, trust_env=False, timeout=120)

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def file_sizes(self):
        sizes = []
        for path in self.temporary.glob("demogram-serve-*/*"):
            with suppress(FileNotFoundError):
                sizes.append(path.stat().st_size)
        return sizes

    def upload(self, length, start=b"", path="/"):
        """Begin a request, and return its socket."""
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=120)
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
        connection.sendall(head.encode() + start)
        return connection


def reply_on(connection):
    """Read a reply's status and body, and close the connection."""
    with connection, connection.makefile("rb") as file:
        head = b"".join(takewhile(bytes.strip, file))
        length = re.search(rb"content-length: (\d+)", head)[1]
        return int(head.split()[1]), file.read(int(length))


@contextmanager
def running(temporary, *options, **environment):
    environment = {"TMPDIR": str(temporary), **environment}
    with started("serve", "--port", 0, *options, environment=environment) as process:
        try:
            service = Service(process, temporary)
            with service.client:
                yield service
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()
        service.reader.join()
        assert b"Traceback" not in b"".join(service.said)
