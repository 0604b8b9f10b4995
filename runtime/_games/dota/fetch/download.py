"""Downloads one match's replay, and checks that it is one."""

import logging
import math
import operator
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import httpx

from grammar.vocabulary.stream import BitReader
from runtime._core.input import bzip2
from runtime._core.records.framing import Record, read_record
from runtime._core.records.reader import FAULTS, ReplayReader
from runtime._core.spec.game_spec import game_spec_for
from runtime._core.spec.layers import Layers
from runtime._core.spec.sections import RecordRole
from runtime._errors import ReplayError, TruncatedReplayError
from runtime._games.dota.fetch import retries
from runtime._games.dota.fetch.errors import CutAtItsHost, FetchError
from runtime._games.dota.fetch.opendota import OpenDota
from runtime._games.dota.fetch.retries import TryAgain, status_of
from runtime._query.session import Session
from runtime._support.atomic_files import whole_files

_log = logging.getLogger("demogram")
_OnProgress = Callable[[int, int | None], object]

_EXPIRY = "Valve keeps a replay for some weeks or months"
_LONGEST_SUMMARY = 2048  # a longer one is found the slow way


def fetch(
    match_id: int,
    out: str | os.PathLike[str] = ".",
    *,
    request: bool = True,
    wait: float = 120,
    api_key: str | None = None,
    base_url: str | None = None,
    timeout: float = 30,
    on_progress: _OnProgress | None = None,
) -> Path:
    """Download a Dota 2 match's replay, which OpenDota helps to find, and give its path.

    `out` is a file, or a folder: one that exists, or a name that ends in a slash. In a folder the
    replay is `MATCH_ID.dem.bz2`, and is not downloaded again if it is there.

    OpenDota does not have the address of most public matches. It is then asked to look the match
    up, and given `wait` seconds for that, unless `request` is false.

    `api_key` and `base_url` are by default DEMOGRAM_OPENDOTA_KEY and DEMOGRAM_OPENDOTA_URL.
    `timeout` is how many seconds a server may stay silent. `on_progress` gets the bytes so far, and
    the total or None. Raises `FetchError`. A replay that is cut short at its host is kept, with a
    `ReplayWarning`.
    """
    match_id, longest_wait, path = checked_id(match_id), checked_wait(request, wait), Path(out)
    with retries.new_client(timeout) as client:
        opendota = OpenDota(client, base_url, api_key)
        if path.is_dir() or os.fspath(out).endswith(("/", os.sep)):
            path = replay_in(path, match_id)
            if is_whole_replay(path):
                _log.info("%s is there already", path)
                return path
        if cut := download(client, opendota, match_id, path, longest_wait, on_progress):
            warnings.warn(cut, stacklevel=2)
    return path


def download(
    client: httpx.Client,
    opendota: OpenDota,
    match_id: int,
    path: Path,
    wait: float | None,
    on_progress: _OnProgress | None = None,
) -> CutAtItsHost | None:
    """Save a match's replay as `path`. If it is cut short, give the warning that says so."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a file, and a download needs one to be checked in")
    with whole_files(path.parent) as whole_file, whole_file(path) as file:
        url = opendota.replay_url(match_id, wait)
        if receive(client, url, match_id, file, on_progress):
            return None
    return CutAtItsHost(f"{path} is all that {url.host} has, and it is cut short")


def receive(
    client: httpx.Client,
    url: httpx.URL,
    match_id: int,
    file: IO[bytes],
    on_progress: _OnProgress | None = None,
) -> bool:
    """Download a replay into a file on disk, and say whether it is whole."""
    save = partial(_save, match_id, file, on_progress)
    return retries.retry(lambda: retries.send(client, "GET", url, save))


def checked_id(given: int, kind: str = "match") -> int:
    if not 0 < (number := operator.index(given)) < 2**64:
        raise ValueError(f"a {kind} id is a number above 0, of up to 64 bits, and not {number}")
    return number


def checked_wait(request: bool, wait: float) -> float | None:
    """Give the seconds to wait for a requested match, or None if none is to be requested."""
    if not 0 <= wait < math.inf:
        raise ValueError(f"wait must be a number of seconds from 0 up, not {wait!r}")
    return wait if request else None


def replay_in(folder: Path, match_id: int) -> Path:
    return folder / f"{match_id}.dem.bz2"


def _save(
    match_id: int, file: IO[bytes], on_progress: _OnProgress | None, reply: httpx.Response
) -> bool:
    """Write the reply to `file`, and say whether the replay in it is whole."""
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
    status = reply.status_code
    answered = f"{reply.url.host} answered {status_of(status)}"
    if status in (403, 404, 410):
        text = f"the replay of match {match_id} has expired ({answered}). {_EXPIRY}."
        raise FetchError(text, "expired")
    if status == 429 or reply.is_server_error:
        text = f"{answered}. Try later, unless the replay has expired: {_EXPIRY}."
        error = FetchError(text, "rate_limit" if status == 429 else "unavailable")
        raise TryAgain(answered, error, reply)
    if status != 200:
        raise FetchError(f"{answered}, and not with the replay of match {match_id}")


def is_whole_replay(path: Path) -> bool:
    try:
        return path.is_file() and _cut_in(path) is None
    except ReplayError:
        return False


def _cut_in(path: Path) -> TruncatedReplayError | None:
    """Give the error of a replay that is cut short. Raise if the file is no replay at all."""
    with Session(path, {}, partial=True) as session:
        is_finished = _ends_in_a_summary(path, session.reader) or session.header.ticks is not None
        error = None if is_finished else session.error()
    # One that merely does not decode may be of a new build, and is worth keeping.
    return error if isinstance(error, TruncatedReplayError) else None


def _ends_in_a_summary(path: Path, reader: ReplayReader) -> bool:
    """Look for the summary in a bzip2 file's last block. To unpack all up to it takes seconds."""
    spec = reader.game_spec
    tail = bzip2.last_block(path)[-_LONGEST_SUMMARY:] if reader.unpacked.archive == "bzip2" else b""
    for start in reversed(range(len(tail))):
        with suppress(*FAULTS):
            record = read_record(bits := BitReader(tail[start:]), spec.grammar, start)
            is_last = bits.position == 8 * (len(tail) - start)
            if isinstance(record, Record) and is_last:
                is_summary = spec.record_roles.get(record.kind) is RecordRole.SUMMARY
                if is_summary and reader.parse(RecordRole.SUMMARY, record).playback_ticks:
                    return True
    return False
