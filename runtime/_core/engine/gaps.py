"""Getting past damage."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from grammar.errors import GrammarError
from grammar.vocabulary.stream import parse
from runtime._core.records.framing import Record
from runtime._core.records.reader import ReplayReader
from runtime._core.records.resync import candidates
from runtime._core.spec.game_spec import PAYLOADS
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.state.tables import Table
from runtime._errors import ReplayError

_LENGTH_DELIMITED = 2


@dataclass(frozen=True)
class Gap:
    """A part of a damaged replay that `resume=True` passed over."""

    last_good_tick: int
    resume_tick: int
    """Of the full packet where decoding went on."""
    offset: int
    """Of the damaged record, in the unpacked file."""
    resume_offset: int
    cause: str

    def __str__(self) -> str:
        return (
            f"there is a gap between ticks {self.last_good_tick} and {self.resume_tick} "
            f"(bytes {self.offset} to {self.resume_offset}): {self.cause}"
        )


def next_full_packet(replay_reader: ReplayReader, offset: int, tick: int) -> Record | None:
    """The first from `offset` that is sound as far as its messages, and not before `tick`."""
    game_spec, role = replay_reader.game_spec, RecordRole.FULL_PACKET
    fields = game_spec.protos.message_class(PAYLOADS[role]).DESCRIPTOR.fields
    tags = bytes(field.number << 3 & 0xFF | _LENGTH_DELIMITED for field in fields)
    ticks = range(max(tick, 0), game_spec.setting("record", "no_tick"))
    for kind in (kind for kind, known in game_spec.record_roles.items() if known is role):
        for record in candidates(
            replay_reader.unpacked, game_spec.grammar, offset, kind, tags, ticks
        ):
            with suppress(GrammarError):
                data = game_spec.parse(role, record.stored).packet.data
                ids = (message.id for message in parse(game_spec.grammar.packet, data))
                if MessageRole.ENTITIES in map(game_spec.message_roles.get, ids):
                    return record
    return None


class Checkpoint(NamedTuple):
    """A place from which decoding needs no entities: the end of sign-on, or of a gap."""

    offset: int
    tables: list[Table]
    sign_on: tuple[Any, Any, dict[int, str]]
    ticks: tuple[int, int]
    sampled: int | None
    after: ReplayError | None
