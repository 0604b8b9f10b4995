"""A recording as it stands after one tick: all that a file needs to start there."""

from grammar.errors import GrammarError
from grammar.stream import parse
from grammar.string_tables import TableFormat
from runtime._errors import ReplayDataError
from runtime._messages.recording import Recording
from runtime._spec.sections import MessageRole, RecordRole
from runtime._state.engine import Engine
from runtime._state.watching import Watchlist
from runtime._write import sign_on
from runtime._write.classes import Classes
from runtime._write.composer import Message, composer_for
from runtime._write.tables import EditableTable


def first_entities_tick(recording: Recording) -> int:
    """Or the last tick, if it has none."""
    dialect = recording.dialect
    for record in recording.records():
        role = dialect.record_roles.get(record.kind)
        if role in (RecordRole.FULL_PACKET, RecordRole.STOP):
            break
        if role is RecordRole.PACKET:
            with sign_on.reading(record):
                packet = dialect.parse(role, record.payload(dialect.limits["record_bytes"]))
                ids = [message.id for message in parse(dialect.grammar.packet, packet.data)]
            if MessageRole.ENTITIES in map(dialect.message_roles.get, ids):
                break
    return record.tick


class Moment:
    def __init__(
        self,
        recording: Recording,
        engine_class: type[Engine],
        tick: int,
        directory: bytes | None = None,
    ) -> None:
        self._dialect = dialect = recording.dialect
        self._composer = composer = composer_for(dialect)
        self.sign_on, self.sign_on_end = sign_on.taken_from(composer, recording, directory)
        self.lasting: list[Message] = []
        """The messages since sign-on that later ones rely on."""
        self.net_tick = 0
        self.has_entities = False
        self.has_entity_baselines = False
        """Whether later creates may start from a state that the recording client had kept."""

        lasting = {composer.message_row(name)["id"] for name in composer.setting("lasting")}
        watchlist = Watchlist((), {*lasting, composer.ids[MessageRole.ENTITIES]})
        engine = engine_class(recording, watchlist)
        try:
            for batch in engine.run(until_tick=tick):
                for offset, _, self.net_tick, kind, start, size in batch.messages.tolist():
                    if offset >= self.sign_on_end:
                        self._note(Message(kind, batch.payloads[start : start + size]))
            self.tables = [EditableTable._copy_of(dialect, table) for table in engine.tables]
            self.classes = Classes(
                composer, engine.schema, engine.class_names, engine.class_count, self._baselines()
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
        return [self._composer.packet(RecordRole.SIGNON_PACKET, -1, self.lasting)]

    def _note(self, message: Message) -> None:
        if message.id != self._composer.ids[MessageRole.ENTITIES]:
            self.lasting.append(message)
        elif not self.has_entity_baselines:
            entities = self._dialect.parse(MessageRole.ENTITIES, message.payload)
            self.has_entities, self.has_entity_baselines = True, entities.update_baseline

    def _baselines(self) -> EditableTable:
        name = self._dialect.setting("tables", "baselines")
        found = next((table for table in self.tables if table.name == name), None)
        return EditableTable(self._dialect, name, TableFormat()) if found is None else found
