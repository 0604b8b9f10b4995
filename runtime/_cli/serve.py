"""The command that runs the HTTP service."""

from importlib.util import find_spec
from typing import Annotated

import typer

from runtime._cli import options
from runtime._cli.open_replay import Exit, layers_of
from runtime._cli.output import say

commands = typer.Typer()
_MEBIBYTE = 1 << 20
# The specs' own limits are for files that one trusts. `--limit` overrides this.
_LOWER_LIMITS = [f"unpacked_bytes={2 << 30}"]


def _seconds(text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="SECONDS", callback=options.above_zero, help=text)


def _mebibytes(text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="MIB", min=1, help=text)


@commands.command()
def serve(
    *,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Listen here. 0.0.0.0 is every interface.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 5600,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST[:PORT]", help="Let replay_url name this, beside Valve's. Repeatable."
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="By default, one for each core, up to 8.")
    ] = None,
    queue: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many more requests may wait. Then 503.")
    ] = 16,
    max_body: Annotated[int, _mebibytes("The largest upload or download. Then 413.")] = 512,
    max_memory: Annotated[int, _mebibytes("What one worker may allocate, on Linux.")] = 4096,
    timeout: Annotated[float, _seconds("For parsing one replay. Its worker is then killed.")] = 120,
    transfer_timeout: Annotated[float, _seconds("For one upload, download or reply.")] = 300,
    specs: options.Specs = None,
    limits: options.Limits = None,
) -> None:
    """Answer HTTP requests as OpenDota's parser does.

    Example: demogram serve --port 5600
    """
    if not (find_spec("starlette") and find_spec("uvicorn")):
        say("the service needs Starlette and Uvicorn: pip install 'demogram[serve]'")
        raise typer.Exit(Exit.UNREADABLE)
    from runtime._core.input.threads import thread_count
    from runtime._tools.serve import server
    from runtime._tools.serve.hosts import HostRule
    from runtime._tools.serve.tasks import Settings

    if not host:  # as from an unset variable, which a socket would take for every interface
        raise typer.BadParameter("--host is empty")
    try:
        hosts = HostRule(allow_host or ())
    except ValueError as error:
        raise typer.BadParameter(f"--allow-host: {error}") from None
    settings = Settings(
        workers=workers or thread_count(),
        queue=queue,
        body_bytes=max_body * _MEBIBYTE,
        worker_bytes=max_memory * _MEBIBYTE,
        timeout=timeout,
        transfer_timeout=transfer_timeout,
        hosts=hosts,
        specs=layers_of(specs, [*_LOWER_LIMITS, *(limits or ())]),
    )
    server.serve(host, port, settings)
