"""A match id in, a replay on the disk out."""

import logging
import math
import operator
import os
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

import httpx

from runtime._core.spec.game_spec import game_spec_for
from runtime._core.spec.layers import Layers
from runtime._errors import ReplayError, TruncatedReplayError
from runtime._games.dota.fetch import retries
from runtime._games.dota.fetch.errors import CutAtItsHost, FetchError
from runtime._games.dota.fetch.opendota import OpenDota
from runtime._games.dota.fetch.retries import TryAgain, status_of
from runtime._query.session import Session
from runtime._support.atomic_files import whole_files

_log = logging.getLogger("demogram")
_OnProgress = Callable[[int, int | None], object]

_EXPIRY = "Valve keeps most replays for about two weeks"


def fetch(
    match_id: int,
    out: str | os.PathLike[str] = ".",
    *,
    api_key: str | None = None,
    base_url: str | None = None,
    timeout: float = 30,
    on_progress: _OnProgress | None = None,
) -> Path:
    """Download a Dota 2 match's replay, which OpenDota helps to find, and give its path.

    `out` is a file, or a folder: one that exists, or a name that ends in a slash. In a folder the
    replay is `MATCH_ID.dem.bz2`, and is not downloaded again if it is there. `api_key` and
    `base_url` are by default DEMOGRAM_OPENDOTA_KEY and DEMOGRAM_OPENDOTA_URL. `timeout` is how many
    seconds a server may stay silent. `on_progress` gets the bytes so far, and the total or None.
    Raises `FetchError`. A replay that is cut short at its host is kept, with a `ReplayWarning`.
    """
    if not 0 < (match_id := operator.index(match_id)) < 2**64:
        raise ValueError(f"a match id is a number such as 7490235544, not {match_id}")
    if not 0 < timeout < math.inf:
        raise ValueError(f"timeout must be a number of seconds above 0, not {timeout!r}")
    opendota, path = OpenDota(base_url, api_key), Path(out)
    if path.is_dir() or os.fspath(out).endswith(("/", os.sep)):
        path /= f"{match_id}.dem.bz2"
        if _is_whole_replay(path):
            _log.info("%s is there already", path)
            return path
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a file, and a download needs one to be checked in")
    with (
        whole_files(path.parent) as whole_file,
        whole_file(path) as file,
        retries.new_client(timeout) as client,
    ):
        url = opendota.replay_url(client, match_id)
        is_whole = retries.get(client, url, partial(_receive, match_id, file, on_progress))
    if not is_whole:
        text = f"{path} is all that {url.host} has, and it is cut short"
        warnings.warn(text, CutAtItsHost, stacklevel=2)
    return path


def _receive(
    match_id: int, file: IO[bytes], on_progress: _OnProgress | None, reply: httpx.Response
) -> bool:
    """Whether the replay is whole."""
    _require_success(match_id, reply)
    host, length = reply.url.host, reply.headers.get("Content-Length", "")
    largest = game_spec_for(Layers.load(), None, None).limits["unpacked_bytes"]
    file.seek(0)
    file.truncate()
    for piece in reply.iter_bytes():
        file.write(piece)
        if file.tell() > largest:
            raise FetchError(f"{host} sends more than the limit unpacked_bytes, {largest:,}")
        if on_progress is not None:
            on_progress(reply.num_bytes_downloaded, int(length) if length.isdecimal() else None)
    file.flush()
    try:
        fault: ReplayError | None = _cut_in(Path(file.name))
    except ReplayError as refusal:
        fault = refusal
    else:
        # With no length given, a connection that broke looks like one that finished.
        if fault is None or length:
            return fault is None
    # Its first sentence: the advice that follows is for a file that the user has.
    cause = str(fault).replace(file.name, "the download").partition(". ")[0]
    error = FetchError(f"{host} sent no usable replay of match {match_id}: {cause}")
    is_cut = isinstance(fault, TruncatedReplayError)
    raise TryAgain("the download is cut short", error) if is_cut else error


def _require_success(match_id: int, reply: httpx.Response) -> None:
    status, answered = reply.status_code, f"{reply.url.host} answered {status_of(reply)}"
    if status in (403, 404, 410):
        text = f"the replay of match {match_id} has expired ({answered}). {_EXPIRY}."
        raise FetchError(text, "expired")
    if status == 429 or reply.is_server_error:
        text = f"{answered}. Try later, unless the replay has expired: {_EXPIRY}."
        error = FetchError(text, "rate_limit" if status == 429 else "unavailable")
        raise TryAgain(answered, error, reply)
    if status != 200:
        raise FetchError(f"{answered}, and not with the replay of match {match_id}")


def _is_whole_replay(path: Path) -> bool:
    try:
        return path.is_file() and _cut_in(path) is None
    except ReplayError:
        return False


def _cut_in(path: Path) -> TruncatedReplayError | None:
    """Raises if it does not open as a replay."""
    with Session(path, {}, partial=True) as session:
        error = session.error() if session.header.ticks is None else None
    # One that merely does not decode may be of a new build, and is worth keeping.
    return error if isinstance(error, TruncatedReplayError) else None
