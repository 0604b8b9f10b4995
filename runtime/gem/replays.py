"""Fetching replays and OpenDota's figures, and parsing many replays.

Requests go through `decode.fetch`'s client, with its retries, limits and environment variables.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from runtime import analysis, decode
from runtime._games.dota.fetch import download, retries
from runtime._games.dota.fetch.opendota import OpenDota
from runtime._query.session import session_of
from runtime._support.atomic_files import whole_files
from runtime._support.warn import warn
from runtime.gem._batch import (
    ParseResult,
    parse_many,
    parse_many_to_dataframe,
    parse_many_to_parquet,
    read_parquet_table,
)
from runtime.gem._match_records import ParsedMatch, ParsedPlayer
from runtime.gem._matches import our_match

__all__ = [
    "ParseResult",
    "apply_api_rates",
    "download_and_decompress",
    "enrich_with_api_rates",
    "fetch_opendota_match",
    "fetch_replay",
    "fetch_replay_url",
    "parse_many",
    "parse_many_to_dataframe",
    "parse_many_to_parquet",
    "read_parquet_table",
]

_SILENT_SECONDS = 30


@contextmanager
def _opendota() -> Iterator[OpenDota]:
    with retries.new_client(_SILENT_SECONDS) as client:
        yield OpenDota(client, None, None)


def fetch_opendota_match(match_id: int) -> dict[str, Any]:
    """Give what OpenDota's API has on a match."""
    with _opendota() as opendota:
        return opendota.match(download.checked_id(match_id))


def fetch_replay_url(match_id: int) -> str:
    """Ask OpenDota for the address of a match's replay."""
    with _opendota() as opendota:
        return str(opendota.replay_url(download.checked_id(match_id), None))


def fetch_replay(match_id: int, out_dir: Path | str = ".") -> Path:
    """Download a match's replay as `MATCH_ID.dem`, unpacked, and give its path."""
    return download_and_decompress(match_id, fetch_replay_url(match_id), out_dir)


def download_and_decompress(match_id: int, replay_url: str, out_dir: Path | str = ".") -> Path:
    """Download a replay from an address as `MATCH_ID.dem`, unpacked, and give its path."""
    if (url := retries.web_address(replay_url)) is None:
        raise ValueError(f"{replay_url!r} is no web address")
    path = Path(out_dir, f"{download.checked_id(match_id)}.dem")
    with whole_files(out_dir) as whole_file, TemporaryDirectory(dir=out_dir) as folder:
        packed = Path(folder, "download")
        with retries.new_client(_SILENT_SECONDS) as client, packed.open("wb") as file:
            if not download.receive(client, url, match_id, file):
                warn(f"{path} is all that {url.host} has, and it is cut short")
        with decode.open(packed, partial=True) as replay, whole_file(path) as file:
            stream = session_of(replay).reader.unpacked.stream(0)
            while piece := stream.read(1):
                file.write(piece)
            file.write(bytes(stream.zero_tail))
    return path


def apply_api_rates(match: ParsedMatch, opendota_match: dict[str, Any]) -> ParsedMatch:
    """Overwrite the players' rates, totals, damage, healing and buffs with OpenDota's, in place."""
    before = our_match(match)
    after = analysis.apply_api_rates(
        replace(before, players=[copy(player) for player in before.players]), opendota_match
    )
    for player, old, new in zip(match.players, before.players, after.players, strict=True):
        for name, field in ParsedPlayer._fields.items():
            if field.hint is int and getattr(new, name) != getattr(old, name):
                setattr(player, name, getattr(new, name))
    return match


def enrich_with_api_rates(match: ParsedMatch, match_id: int) -> ParsedMatch:
    """Fetch OpenDota's figures for a match, and apply them."""
    return apply_api_rates(match, fetch_opendota_match(match_id))
