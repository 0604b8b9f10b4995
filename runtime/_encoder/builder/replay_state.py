"""A replay's state after one tick, with all that a new file needs to start there."""

from grammar.errors import GrammarError
from grammar.string_tables import TableFormat
from grammar.vocabulary.stream import parse
from runtime._core.engine.engine import Engine
from runtime._core.engine.watchlist import Watchlist
from runtime._core.records.reader import ReplayReader
from runtime._core.spec.builds import BuildFields
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._encoder.builder import sign_on
from runtime._encoder.builder.classes import Classes
from runtime._encoder.builder.message_encoder import Message, message_encoder_for
from runtime._encoder.builder.tables import EditableTable
from runtime._errors import ReplayDataError


def first_entities_tick(replay_reader: ReplayReader) -> int:
    """Return the first tick that has entities, or the last tick if none has."""
    game_spec = replay_reader.game_spec
    for record in replay_reader.records():
        role = game_spec.record_roles.get(record.kind)
        if role in (RecordRole.FULL_PACKET, RecordRole.STOP):
            break
        if role is RecordRole.PACKET:
            with sign_on.reading(record):
                packet = game_spec.parse(role, record.payload(game_spec.limits["record_bytes"]))
                ids = [message.id for message in parse(game_spec.grammar.packet, packet.data)]
            if MessageRole.ENTITIES in map(game_spec.message_roles.get, ids):
                break
    return record.tick


class ReplayState:
    def __init__(
        self,
        replay_reader: ReplayReader,
        engine_class: type[Engine],
        tick: int,
        stated: BuildFields | None = None,
    ) -> None:
        self._game_spec = game_spec = replay_reader.game_spec
        self._message_encoder = message_encoder = message_encoder_for(game_spec)
        self.sign_on, self.sign_on_end = sign_on.from_replay(message_encoder, replay_reader, stated)
        self.lasting: list[Message] = []
        """The messages since sign-on that later ones rely on."""
        self.net_tick = 0
        self.has_entities = False
        self.has_entity_baselines = False
        """Whether later creates may start from a state that the recording client had kept."""

        lasting = {
            message_encoder.message_row(name)["id"] for name in message_encoder.setting("lasting")
        }
        watchlist = Watchlist((), {*lasting, message_encoder.ids[MessageRole.ENTITIES]})
        engine = engine_class(replay_reader, watchlist)
        try:
            for batch in engine.run(until_tick=tick):
                for offset, _, self.net_tick, kind, start, size in batch.messages.tolist():
                    if offset >= self.sign_on_end:
                        self._note(Message(kind, batch.payloads[start : start + size]))
            self.tables = [EditableTable._copy_of(game_spec, table) for table in engine.tables]
            self.classes = Classes(
                message_encoder,
                engine.schema,
                engine.class_names,
                engine.class_count,
                self._baselines(),
            )
        except GrammarError as error:
            raise ReplayDataError(str(error), offset=engine.offset, tick=engine.tick) from None
        self.tick, self.server_info = engine.tick, engine.server_info
        self.warnings = engine.warnings
        self.entities = list(engine.entities().values())
        self.has_entities |= bool(self.entities)

    def lasting_records(self) -> list[bytes]:
        if not self.lasting:
            return []
        return [self._message_encoder.packet(RecordRole.SIGNON_PACKET, -1, self.lasting)]

    def _note(self, message: Message) -> None:
        if message.id != self._message_encoder.ids[MessageRole.ENTITIES]:
            self.lasting.append(message)
        elif not self.has_entity_baselines:
            entities = self._game_spec.parse(MessageRole.ENTITIES, message.payload)
            self.has_entities, self.has_entity_baselines = True, entities.update_baseline

    def _baselines(self) -> EditableTable:
        name = self._game_spec.setting("tables", "baselines")
        found = next((table for table in self.tables if table.name == name), None)
        return EditableTable(self._game_spec, name, TableFormat()) if found is None else found
