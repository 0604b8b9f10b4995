"""A folder of broadcast fragments, read as the replay file that they amount to."""

import json
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from grammar import broadcast, snappy
from grammar.errors import GrammarError, OutOfBits, OverLimit
from grammar.records import FileHeader
from grammar.vocabulary.stream import BitReader, build, parse
from runtime._core.input.source import POLL_SECONDS
from runtime._core.spec.game_spec import PAYLOADS, GameSpec
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._errors import NotAReplayError, data_error
from runtime._support.deadline import Deadline

_PACKETS = (RecordRole.PACKET, RecordRole.SIGNON_PACKET)
_COPIED = (RecordRole.SEND_TABLES, RecordRole.CLASS_INFO)


class Broadcast:
    """The fragments of an HTTP broadcast, saved in a folder.

    `sync` says where to begin: `N/start`, then `M/full`, then `M/delta` and each later delta. The
    files may have the endings .json and .bin.
    """

    def __init__(
        self, folder: Path, game_spec: GameSpec, follow_seconds: float, deadline: Deadline
    ) -> None:
        self._deadline = deadline
        self._folder, self._game_spec, self._follow_seconds = folder, game_spec, follow_seconds
        self._frame = broadcast.frame(game_spec.grammar.codecs)
        self._kinds = {role: kind for kind, role in game_spec.record_roles.items()}
        if (sync := self._read("sync", ".json")) is None:
            raise NotAReplayError(
                f"{folder} is a folder, and has no broadcast's sync.json",
                advice="Name a replay in it, or give the directory to `demogram batch`.",
            )
        try:
            told = json.loads(sync)
            self._start, self._first = int(told.get("signup_fragment", 0)), int(told["fragment"])
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            raise NotAReplayError(f"the sync file in {folder} names no fragment") from None

    def as_replay(self) -> Iterator[bytes]:
        """Yield the bytes of a replay file. If a fragment never comes, it reads as cut short."""
        name = f"{self._start}/start"
        try:
            if not (sign_on := list(self._frames(name))):
                raise NotAReplayError(f"the broadcast in {self._folder} lacks its fragment {name}")
            yield build(FileHeader, {"summary_offset": 0, "spawn_groups_offset": 0})
            yield self._record(RecordRole.HEADER, 0, self._header(sign_on))
            yield from map(self._converted, sign_on)
            yield self._record(RecordRole.SYNC, 0, b"")
            tick = 0
            for number in count(self._first - 1):
                name = f"{self._first}/full" if number < self._first else f"{number}/delta"
                if not (frames := list(self._frames(name))):
                    return
                for frame in frames:
                    tick = max(tick, frame.tick)
                    if frame.payload is None:
                        yield self._record(RecordRole.STOP, tick, b"")
                        return
                    yield self._converted(frame)
        except GrammarError as error:
            failure = data_error(error)
            failure.cause = f"the fragment {name} is damaged: {error}"
            failure._is_damage = True
            raise failure from None

    def _read(self, name: str, ending: str = ".bin") -> bytes | None:
        paths = (self._folder / f"{name}{ending}", self._folder / name)
        try:
            if (path := next(filter(Path.is_file, paths), None)) is None:
                return None
            limit, size = self._game_spec.limits["record_bytes"], path.stat().st_size
            OverLimit.check(size, limit, "record_bytes", f"{path.name} has {{}} bytes")
            return path.read_bytes()
        except OSError as error:
            cause = f"cannot read {error.filename}: {error.strerror}"
            raise NotAReplayError(cause, advice="Make it readable, or open a copy.") from None
        except OverLimit as error:
            raise data_error(error) from None

    def _frames(self, name: str) -> Iterator[Any]:
        """Read a fragment's frames. While following, wait until it is whole and stops growing."""
        given_up_at, data = time.monotonic() + self._follow_seconds, self._read(name)
        while time.monotonic() < given_up_at:
            self._deadline.check()
            time.sleep(POLL_SECONDS)
            data, earlier = self._read(name), data
            if data and data == earlier and self._parsed(data) is not None:
                break
        if (frames := self._parsed(data or b"")) is None:
            raise GrammarError("it ends in the middle of a frame")
        return iter(frames)

    def _parsed(self, data: bytes) -> list[Any] | None:
        reader, frames = BitReader(data), []
        try:
            while reader.remaining:
                self._deadline.check()
                frames.append(self._frame.parse_stream(reader))
        except OutOfBits:
            return None
        limit, size = self._game_spec.limits["record_bytes"], 0
        for frame in frames:
            if frame.command.flag and frame.payload:
                frame.payload = snappy.unpack(frame.payload, limit)
                size += len(frame.payload)
                OverLimit.check(size, limit, "record_bytes", "it unpacks to {} bytes or more")
        return frames

    def _header(self, sign_on: list[Any]) -> bytes:
        """Make a file header from the server info, which alone says what game this is."""
        game_spec, fields = self._game_spec, {}
        for frame in sign_on:
            if game_spec.record_roles.get(frame.command.number) in _PACKETS:
                for message in parse(game_spec.grammar.packet, frame.payload):
                    if game_spec.message_roles.get(message.id) is MessageRole.SERVER_INFO:
                        info = game_spec.parse(MessageRole.SERVER_INFO, message.payload)
                        fields = {"game_directory": info.game_dir, "server_name": info.host_name}
        return self._message(RecordRole.HEADER, **fields)

    def _converted(self, frame: Any) -> bytes:
        """Turn a frame into a record, or drop one that decoding does not need."""
        role = self._game_spec.record_roles.get(frame.command.number)
        if role in _PACKETS:
            return self._record(role, frame.tick, self._message(role, data=frame.payload))
        return self._record(role, frame.tick, frame.payload) if role in _COPIED else b""

    def _message(self, role: RecordRole, **fields: Any) -> bytes:
        return self._game_spec.protos.message_class(PAYLOADS[role])(**fields).SerializeToString()

    def _record(self, role: RecordRole, tick: int, payload: bytes) -> bytes:
        command = {"number": self._kinds[role], "flag": False}
        return build(
            self._game_spec.grammar.record, {"command": command, "tick": tick, "payload": payload}
        )
