"""The packets of a script, written as its ticks go by."""

from collections.abc import Callable

from grammar.entities import Command
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._encoder.builder import table_messages
from runtime._encoder.builder.entities import ScriptedWorld
from runtime._encoder.builder.errors import EncodeError
from runtime._encoder.builder.full_state import full_state
from runtime._encoder.builder.message_encoder import Message, MessageEncoder
from runtime._encoder.builder.tables import EditableTable


class Timeline:
    def __init__(self, message_encoder: MessageEncoder, world: Callable[[], ScriptedWorld]) -> None:
        self.tick = 0
        self.server_lead = 0
        """How far the server's tick is ahead of the records'."""
        self.tables: list[EditableTable] = []
        self.creations: list[Message] | None = None
        """The messages that create the tables, once sign-on is over."""
        self.messages: list[Message] = []
        self.records: list[bytes] = []
        self.packet_count = 0
        self._message_encoder, self._world = message_encoder, world
        self._sent_tick: int | None = None
        self._delta_tick = -1
        """The tick that this tick's packets are deltas from."""
        self._full_packet_due = 0

    def add_table(self, table: EditableTable) -> None:
        self.tables.append(table)
        if self.creations is not None:
            self.creations.append(table_messages.creation(self._message_encoder, table))

    def move_to(self, tick: int) -> None:
        if not isinstance(tick, int) or tick < self.tick:
            raise EncodeError(f"the next tick must be {self.tick} or more, not {tick!r}")
        if tick >= self._message_encoder.game_spec.setting("record", "no_tick"):
            raise EncodeError(f"the tick {tick} is too large")
        is_untouched = self.creations is None and not (self.messages or self._world().unsent)
        if tick > self.tick and not is_untouched:
            self.close_tick(tick)
        self._end_sign_on()
        self.tick = tick

    def close_tick(self, following: int) -> None:
        """Write this tick's packet, and the full packets that are due before the following one."""
        has_changes = self.messages or self._world().unsent or any(t._changed for t in self.tables)
        if has_changes or self._sent_tick != self.tick:
            self.flush()
        while self._full_packet_due < following:
            self._write_full_state(self._full_packet_due, None)

    def flush(self) -> None:
        self._end_sign_on()
        world, message_encoder = self._world(), self._message_encoder
        if self._sent_tick is None:
            self._write_full_state(self.tick, self.messages)
            self._delta_tick = self.tick - 1
        else:
            # A second packet at one tick is a delta from the same tick as the first, as in a
            # client's recording. A server tick of its own would move the game clock.
            if self._sent_tick < self.tick:
                self._delta_tick = self._sent_tick
            now, since = (self.server_lead + tick for tick in (self.tick, self._delta_tick))
            messages = [
                message_encoder.message(MessageRole.TICK, tick=now),
                *table_messages.updates(message_encoder, self.tables),
                message_encoder.entities(world.entries(), world.classes.count, now, since),
                *self.messages,
            ]
            self.records.append(message_encoder.packet(RecordRole.PACKET, self.tick, messages))
            self.packet_count += 1
            world.mark_sent()
        self.messages, self._sent_tick = [], self.tick

    def send_creates(self) -> None:
        """Send pending creates before a baseline changes: a packet's tables apply first."""
        if Command.CREATE in self._world().unsent.values():
            self.flush()

    def _end_sign_on(self) -> None:
        if self.creations is None:
            self.creations = [
                table_messages.creation(self._message_encoder, t) for t in self.tables
            ]

    def _write_full_state(self, tick: int, opening: list[Message] | None) -> None:
        world = self._world()
        world.mark_sent()
        records = full_state(
            world.classes,
            self.tables,
            [entity for _, entity in sorted(world.alive.items())],
            tick,
            self.server_lead + tick,
            opening=opening,
            creation=world.creation,
        )
        self.records += records
        self.packet_count += len(records) - 1
        self._full_packet_due = tick + max(self._message_encoder.setting("full_packet_ticks"), 1)
