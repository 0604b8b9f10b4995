"""The routes, and the way of a request: admitted, received, parsed and answered."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from tempfile import mkstemp
from typing import TypeVar

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from runtime._tools.serve.download import allowed_address, downloading
from runtime._tools.serve.pool import Pool
from runtime._tools.serve.tasks import Settings, Task, Verdict

_log = logging.getLogger("demogram")
_Result = TypeVar("_Result")

_CORRUPT_UPLOAD, _CORRUPT_DOWNLOAD, _TRY_AGAIN = 422, 204, 500
_PIECE_BYTES = 1 << 18


def new_app(settings: Settings, pool: Pool, folder: Path) -> Starlette:
    replays = _Replays(settings, pool, folder)
    routes = [
        Route("/healthz", _health),
        Route("/", replays, methods=["POST"]),
        Route("/blob", replays, methods=["GET"]),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: _refusal, OSError: _refusal})


async def _health(request: Request) -> Response:
    return PlainTextResponse("ok")


async def _refusal(request: Request, error: Exception) -> Response:
    if not isinstance(error, HTTPException):  # such as a full disk
        error = HTTPException(_TRY_AGAIN, f"the service failed: {getattr(error, 'strerror', '')}")
    status = error.status_code
    _log.info("%s %s: %d, %s", request.method, request.scope["path"], status, error.detail)
    if status == _CORRUPT_DOWNLOAD:
        return Response(status_code=status)
    headers = {**(error.headers or {}), "X-Content-Type-Options": "nosniff"}
    return PlainTextResponse(f"{error.detail}\n", status, headers)


class _Replays:
    """Answers the requests for a replay. Each holds its place and files until its reply is sent."""

    def __init__(self, settings: Settings, pool: Pool, folder: Path) -> None:
        self._settings, self._pool, self._folder = settings, pool, folder
        self._admitted = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        is_upload = request.method == "POST"
        with suppress(ClientDisconnect), self._place(), self._file() as out, self._file() as replay:
            task = Task(replay, out, wants_blob=not is_upload or "blob" in request.query_params)
            if is_upload:
                await self._parse_upload(request, task)
            else:
                await _while_connected(request, self._parse_download(request, task))
            replay.unlink()
            try:
                async with asyncio.timeout(seconds := self._settings.transfer_timeout):
                    await _reply(task)(scope, receive, send)
            except TimeoutError:
                _log.info("a client has not read its reply in %g s, and is cut off", seconds)

    async def _parse_upload(self, request: Request, task: Task) -> None:
        async with self._in_time("the body", 408):
            await self._save(request.headers, request.stream(), task.replay)
        if verdict := await _while_connected(request, self._pool.run(task)):
            raise _refused(verdict, _CORRUPT_UPLOAD)

    async def _parse_download(self, request: Request, task: Task) -> None:
        rule = self._settings.hosts
        url = allowed_address(request.query_params.get("replay_url", ""), rule)
        async with self._in_time("the download", _TRY_AGAIN), downloading(url, rule) as reply:
            await self._save(reply.headers, reply.aiter_raw(), task.replay)
        if verdict := await self._pool.run(task):
            # Where nothing marks a reply's end, a connection that broke looks like a cut replay.
            is_marked = "Content-Length" in reply.headers or "Transfer-Encoding" in reply.headers
            is_corrupt = is_marked or not verdict.is_cut
            raise _refused(verdict, _CORRUPT_DOWNLOAD if is_corrupt else _TRY_AGAIN)

    async def _save(
        self, headers: Mapping[str, str], pieces: AsyncIterator[bytes], path: Path
    ) -> None:
        self._require_room(int(headers.get("Content-Length", 0)))
        with path.open("wb") as file:
            async for piece in pieces:
                self._require_room(file.tell() + len(piece))
                file.write(piece)

    def _require_room(self, size: int) -> None:
        if size > (most := self._settings.body_bytes):
            raise HTTPException(413, f"the replay is over the limit of {most:,} bytes")

    @asynccontextmanager
    async def _in_time(self, what: str, status: int) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(seconds := self._settings.transfer_timeout):
                yield
        except TimeoutError:
            text = f"{what} has not arrived in {seconds:g} s"
            raise HTTPException(status, text, {"Connection": "close"}) from None

    @contextmanager
    def _place(self) -> Iterator[None]:
        if self._admitted >= self._settings.workers + self._settings.queue:
            raise HTTPException(503, "too many requests are waiting", {"Retry-After": "5"})
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    @contextmanager
    def _file(self) -> Iterator[Path]:
        descriptor, name = mkstemp(dir=self._folder)
        os.close(descriptor)
        try:
            yield Path(name)
        finally:
            with suppress(OSError):  # on Windows, a worker that is being killed still holds it
                os.unlink(name)


def _refused(verdict: Verdict, status_if_corrupt: int) -> HTTPException:
    return HTTPException(status_if_corrupt if verdict.blames_replay else _TRY_AGAIN, verdict.reason)


async def _while_connected(request: Request, work: Awaitable[_Result]) -> _Result:
    """Wait for some work, and cancel it if the client goes away first."""

    async def wait_for_disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.ensure_future(work), asyncio.create_task(wait_for_disconnect())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        watching.cancel()
        await asyncio.wait([working, watching])
    if working.cancelled():
        raise ClientDisconnect
    return working.result()


def _reply(task: Task) -> Response:
    async def pieces() -> AsyncIterator[bytes]:
        with task.answer.open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                yield piece

    kind = "application/json" if task.wants_blob else "application/x-ndjson"
    return StreamingResponse(
        pieces(), headers={"Content-Length": str(task.answer.stat().st_size)}, media_type=kind
    )
