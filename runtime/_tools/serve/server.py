"""Runs the service until it is told to stop."""

import asyncio
import logging
import signal
import socket
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

import uvicorn

from runtime._tools.serve.app import new_app
from runtime._tools.serve.connections import TimedConnection
from runtime._tools.serve.pool import Pool
from runtime._tools.serve.tasks import Settings

_log = logging.getLogger("demogram")


def serve(host: str, port: int, settings: Settings) -> None:
    """Answer requests until SIGTERM or Ctrl-C, and then finish those that have begun."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with (
        socket.create_server((host, port), family=family) as listener,
        TemporaryDirectory(prefix="demogram-serve-", ignore_cleanup_errors=True) as folder,
    ):
        asyncio.run(_serve(listener, Path(folder), settings))


async def _serve(listener: socket.socket, folder: Path, settings: Settings) -> None:
    with Pool(settings, folder) as pool:
        await pool.start()
        config = uvicorn.Config(
            new_app(settings, pool, folder),
            lifespan="off",
            http=cast(type[asyncio.Protocol], partial(TimedConnection, settings.transfer_timeout)),
            ws="none",
            log_level="error",
            proxy_headers=False,
            server_header=False,
            # By then each request is over. What is left is a client that does not read.
            timeout_graceful_shutdown=_longest_request(settings),
        )
        server = uvicorn.Server(config)
        # Uvicorn raises the signal again when it is done, and a stop on request is no failure.
        signal.signal(signal.SIGTERM, server.handle_exit)
        host, port = listener.getsockname()[:2]
        _log.info("listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        await server.serve([listener])


def _longest_request(settings: Settings) -> int:
    turns = 2 + settings.queue // settings.workers
    return round(2 * settings.transfer_timeout + turns * settings.timeout) + 1
