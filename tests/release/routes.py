"""The surface of `demogram serve`: its routes, and what each kind of request gets."""

import asyncio
import json

import httpx

from runtime._core.spec.layers import Layers
from runtime._tools.serve.app import new_app
from runtime._tools.serve.hosts import HostRule
from runtime._tools.serve.tasks import Settings
from runtime._tools.serve.worker import answer
from tests.release.tables import keys_of
from tests.support.server import Reply, serving

_NO_REPLAY = b"this is not a replay"


class _InProcessPool:
    """Does a worker's job in this process, since starting one takes seconds."""

    def __init__(self, settings):
        self._settings = settings

    async def run(self, task):
        return answer(self._settings, task)


def describe(clip, folder):
    replay = clip.read_bytes()
    with serving() as host:
        host.replies["/good"], host.replies["/bad"] = [Reply(body=replay)], [Reply(body=_NO_REPLAY)]
        settings = Settings(
            workers=1,
            queue=0,
            body_bytes=len(replay),
            worker_bytes=0,
            timeout=120,
            transfer_timeout=120,
            hosts=HostRule([f"127.0.0.1:{host.server_port}"]),
            specs=Layers(),
        )
        app = new_app(settings, _InProcessPool(settings), folder)
        requests = {
            "GET /healthz": ("/healthz", b""),
            "POST /": ("/", replay),
            "POST /?blob": ("/?blob", replay),
            "POST / with no replay": ("/", _NO_REPLAY),
            "POST / with too much": ("/", replay * 2),
            "GET /blob?replay_url": (f"/blob?replay_url={host.url}/good", b""),
            "GET /blob?replay_url of no replay": (f"/blob?replay_url={host.url}/bad", b""),
            "GET /blob?replay_url of nothing": (f"/blob?replay_url={host.url}/absent", b""),
            "GET /blob": ("/blob", b""),
        }
        replies = asyncio.run(_replies(app, requests))
    found = {"routes": sorted(f"{verb} {one.path}" for one in app.routes for verb in one.methods)}
    for name, reply in replies.items():
        found |= _facts(f"request {name}", reply)
    return found


async def _replies(app, requests):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
        return {
            name: await client.request(name.split()[0], f"http://localhost{path}", content=body)
            for name, (path, body) in requests.items()
        }


def _facts(item, reply):
    kind = reply.headers.get("Content-Type", "nothing").partition(";")[0]
    found = {item: [f"status {reply.status_code}", f"a body of {kind}"]}
    if kind == "application/json":
        found |= keys_of(reply.json(), f"{item} reply")
    elif kind == "application/x-ndjson":
        for line in map(json.loads, reply.content.splitlines()):
            place = f"{item} line {line['type']}"
            found[place] = sorted({*found.get(place, ()), *line})
    elif reply.is_success and reply.text:
        found[item].append(f"the text {reply.text}")
    return found
