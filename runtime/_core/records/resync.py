"""Finding records again after damage, when the sizes that lead from one to the next are lost."""

import re
from collections.abc import Iterator
from contextlib import suppress

from construct import Struct

from grammar import snappy
from grammar.errors import GrammarError, Malformed
from grammar.replay import Grammar
from grammar.vocabulary.stream import BitReader, build, parse
from runtime._core.input.pieces import Reader
from runtime._core.input.unpacked_stream import UnpackedStream
from runtime._core.records.framing import Record
from runtime._core.records.reader import ReplayReader
from runtime._core.spec.game_spec import PAYLOADS
from runtime._core.spec.sections import MessageRole, RecordRole

_LENGTH_DELIMITED = 2
_LONGEST_HEAD = 32
_TAG_WITHIN = 10  # bytes of a snappy payload: its length and the first literal's come before
_TRIES_A_BYTE = 16


class _Window:
    """The bytes from `start`, as far as they have been needed, up to the end or a fault."""

    def __init__(self, stream: Reader) -> None:
        self.start, self.data, self.has_fault = stream.offset, bytearray(), False
        self._stream = stream

    def reaches(self, size: int) -> bool:
        try:
            while len(self.data) < size and (more := self._stream.read(1)):
                self.data += more
        except Malformed:
            self.has_fault = True
        return len(self.data) >= size

    def drop(self, count: int) -> None:
        del self.data[:count]
        self.start += count


def next_full_packet(replay_reader: ReplayReader, offset: int, tick: int) -> Record | None:
    """Find the first full packet from `offset` and `tick` on whose messages can be framed."""
    game_spec, role = replay_reader.game_spec, RecordRole.FULL_PACKET
    fields = game_spec.protos.message_class(PAYLOADS[role]).DESCRIPTOR.fields
    tags = bytes(field.number << 3 & 0xFF | _LENGTH_DELIMITED for field in fields)
    ticks = range(max(tick, 0), game_spec.setting("record", "no_tick"))
    for kind in (kind for kind, known in game_spec.record_roles.items() if known is role):
        for record in _candidates(
            replay_reader.unpacked, game_spec.grammar, offset, kind, tags, ticks
        ):
            with suppress(GrammarError):
                data = game_spec.parse(role, record.stored).packet.data
                ids = (message.id for message in parse(game_spec.grammar.packet, data))
                if MessageRole.ENTITIES in map(game_spec.message_roles.get, ids):
                    return record
    return None


def _candidates(
    unpacked: UnpackedStream, grammar: Grammar, offset: int, kind: int, tags: bytes, ticks: range
) -> Iterator[Record]:
    """Yield what looks like a record of this kind, at any byte from `offset` on.

    Its payload is unpacked. `tags` are the bytes that a payload can begin with.
    """
    limit, layout = unpacked.limits["record_bytes"], grammar.record
    head = Struct(*layout.subcons[:-1], "size" / grammar.codecs.integer("record", "size"))
    commands = [build(layout.command, {"number": kind, "flag": flag}) for flag in (False, True)]
    tag = b"[%s]" % re.escape(tags)
    either = b"|".join(map(re.escape, commands))
    before = b"" if layout.subcons[0].name == "command" else b".{0,%d}" % _LONGEST_HEAD
    pattern = re.compile(b"(?s)%s(?:%s)(?=.{0,%d}%s)" % (before, either, _LONGEST_HEAD, tag))
    window, tried = _Window(unpacked.stream(offset)), 0
    while True:
        has_more = window.reaches(4 * _LONGEST_HEAD)
        if not (found := pattern.search(window.data)):
            if has_more:
                window.drop(len(window.data) - 3 * _LONGEST_HEAD)
            elif window.has_fault:
                window = _Window(unpacked.stream(window.start + len(window.data) + 1))
            else:
                return
            continue
        unpacked.check_deadline()
        window.drop(found.start())
        window.reaches(_LONGEST_HEAD + _TAG_WITHIN)
        with suppress(GrammarError):
            parsed = head.parse_stream(reader := BitReader(bytes(window.data[:_LONGEST_HEAD])))
            start, is_packed = reader.position // 8, parsed.command.flag
            if (
                parsed.command.number == kind
                and parsed.tick in ticks
                and parsed.size <= limit
                and re.search(tag, window.data[start : start + (_TAG_WITHIN if is_packed else 1)])
                and window.reaches(start + parsed.size)
                # Overlapping claims must not make the search quadratic.
                and tried + parsed.size <= 2 * limit + _TRIES_A_BYTE * (window.start - offset)
            ):
                tried += parsed.size
                payload = bytes(window.data[start : start + parsed.size])
                if is_packed:
                    payload = snappy.unpack(payload, min(limit, _LONGEST_HEAD * parsed.size))
                yield Record(window.start, kind, False, parsed.tick, payload)
        window.drop(1)
