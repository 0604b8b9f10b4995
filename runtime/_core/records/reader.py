"""An open replay: its bytes, and the game and build that say how to read them."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import Any

from grammar.errors import GrammarError, Malformed
from grammar.vocabulary.stream import parse
from runtime._core.input.archives import is_checked_last
from runtime._core.input.pieces import Damage, Reader
from runtime._core.input.source import Source
from runtime._core.input.unpacked_stream import UnpackedStream
from runtime._core.input.wrong_files import AGAIN
from runtime._core.records.framing import Record, damaged, read_records
from runtime._core.spec.builds import stated_build
from runtime._core.spec.game_spec import GameSpec, game_spec_for, opening_spec
from runtime._core.spec.layers import Layers
from runtime._core.spec.protobuf import present
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._errors import (
    ReplayDataError,
    ReplayError,
    SpecError,
    TruncatedReplayError,
    data_error,
)
from runtime._support.public import public

NEAR_AN_END = 1024
"""The most records from the header to the server info, or from the stop record to the summary."""
FAULTS = (TruncatedReplayError, ReplayDataError, GrammarError)
"""The errors that a replay's own bytes can cause. A timeout is not among them."""


@public("runtime.decode")
@dataclass(frozen=True)
class Header:
    """What a replay says of itself. A fact that it does not hold is None."""

    game: str
    """The game's short name, as the replay gives it."""
    build: int | None
    """The number that `builds` in specs refers to: the server's build, or for some games the
    patch number."""
    build_num: int | None
    """The file header's own counter, which is a different one."""
    map: str | None
    server_name: str | None
    client_name: str | None
    tick_interval: float | None
    """Seconds per tick."""
    ticks: int | None
    """The last tick. This and the rest come from the summary at the end of a finished file."""
    duration: float | None
    """Seconds."""
    match_id: int | None


class ReplayReader:
    """Reads a replay's opening to choose its game spec, and then its records from any offset."""

    def __init__(self, source: Source, layers: Layers) -> None:
        self.source, self.layers = source, layers
        self.game_spec: GameSpec = game_spec_for(layers, None, None)
        self.unpacked = UnpackedStream(source, self.game_spec.limits)
        self.file_header: Any = None
        self.server_info: Any = None
        with ExitStack() as on_failure:
            on_failure.callback(self.unpacked.close)
            self._read_opening()
            about = layers.merged(self.game, None)["about"]
            self.build = stated_build(about, self.file_header, self.server_info)
            self.game_spec = game_spec_for(layers, self.game, self.build)
            on_failure.pop_all()
        self.unpacked.limits.update(self.game_spec.limits)

    def stream(self, offset: int | None = None) -> Reader:
        return self.unpacked.stream(offset)

    def records(self, offset: int | None = None) -> Iterator[Record]:
        return read_records(self.stream(offset), self.game_spec.grammar)

    def keep_unpacked(self) -> None:
        self.unpacked.keep_unpacked()

    def close(self) -> None:
        self.unpacked.close()
        self.source.close()

    def header(self, summary: Any) -> Header:
        return Header(
            game=self.game,
            build=self.build,
            build_num=present(self.file_header, "build_num"),
            map=present(self.file_header, "map_name") or present(self.server_info, "map_name"),
            server_name=present(self.file_header, "server_name"),
            client_name=present(self.file_header, "client_name"),
            tick_interval=present(self.server_info, "tick_interval"),
            ticks=present(summary, "playback_ticks"),
            duration=present(summary, "playback_time"),
            match_id=self._match_id(summary),
        )

    def _match_id(self, summary: Any) -> int | None:
        if summary is None or not (path := self.game_spec.setting("about", "match_id_field")):
            return None
        try:
            return attrgetter(path)(summary) or None
        except AttributeError:
            raise SpecError(f"about.match_id_field: the summary has no field {path}") from None

    def summary(self) -> Any:
        """Read the CDemoFileInfo that the file header points to. Unfinished files give None."""
        offset = self.unpacked.header.summary_offset
        if offset >= self.unpacked.first_record and not self.source.follow_seconds:
            with suppress(*FAULTS):
                record = next(self.records(offset))
                if self.game_spec.record_roles.get(record.kind) is RecordRole.SUMMARY:
                    return self.parse(RecordRole.SUMMARY, record)
        return None

    def cut_or_damage(self, cut: ReplayError, reached: int) -> ReplayError:
        """Tell a cut from a damaged size that runs past the end, which leaves the summary there."""
        if (cut.offset or 0) < self.unpacked.header.summary_offset < reached and self.summary():
            return damaged("a record runs past its end", cut.offset)
        return cut

    def blame_archive(self, error: ReplayError, stream: Reader) -> None:
        """Add to an error that the archive fails its checksum, if it does: that is the cause."""
        if is_checked_last(self.unpacked.archive) and isinstance(error, ReplayDataError):
            try:
                stream.read_to_the_end()
            except Malformed as fault:
                if isinstance(fault, Damage) and not error._spoils_all:
                    error.cause, error.advice = f"{error.cause}; {fault}", None
                    error._is_damage, error._spoils_all = True, fault.spoils_all

    def parse(self, role: RecordRole, record: Record) -> Any:
        """Return a record's payload as the protobuf message of its role."""
        return self.game_spec.parse(role, record.payload(self.game_spec.limits["record_bytes"]))

    def _read_opening(self) -> None:
        """Read the header, and then sign-on as far as the server info."""
        stream, roles = self.stream(), self.game_spec.record_roles
        records = read_records(stream, self.game_spec.grammar)
        try:
            first = next(records)
            if roles.get(first.kind) is not RecordRole.HEADER:
                raise GrammarError("the first record is not a file header")
            self.file_header = self.parse(RecordRole.HEADER, first)
        except GrammarError as error:
            self.blame_archive(fault := data_error(error, offset=first.offset, tick=-1), stream)
            raise fault from None
        except TruncatedReplayError as error:
            error.cause = f"{self.source.name} is cut short: it ends before it names its game"
            error.advice = AGAIN
            raise
        directory = present(self.file_header, "game_directory") or ""
        last_folder = re.split(r"[/\\]", directory.rstrip("/\\"))[-1]
        self.game: str = present(self.file_header, "game") or last_folder
        # A row for this game may be what says where its server info is.
        self.game_spec = opening_spec(self.layers, self.game)
        roles = self.game_spec.record_roles
        # Any fault from here on is met again, and reported, by the first pass.
        with suppress(*FAULTS):
            for record in islice(records, NEAR_AN_END):
                if (role := roles.get(record.kind)) is RecordRole.SIGNON_PACKET:
                    self._find_server_info(self.parse(role, record).data)
                if self.server_info or role in (
                    RecordRole.SYNC,
                    RecordRole.PACKET,
                    RecordRole.STOP,
                ):
                    break

    def _find_server_info(self, packet: bytes) -> None:
        for message in parse(self.game_spec.grammar.packet, packet):
            if self.game_spec.message_roles.get(message.id) is MessageRole.SERVER_INFO:
                self.server_info = self.game_spec.parse(MessageRole.SERVER_INFO, message.payload)
