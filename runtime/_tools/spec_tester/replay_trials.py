"""Trials of the fixed structures: records, entity headers, string tables and broadcasts."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from hypothesis import strategies as st

from grammar import broadcast
from grammar.records import SendTablesData
from grammar.string_tables import TableFormat
from grammar.text import from_text
from grammar.vocabulary.codec import plain
from grammar.vocabulary.stream import build, parse
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._encoder.builder.builder import ReplayBuilder
from runtime._encoder.builder.file import ReplayFile
from runtime._encoder.builder.message_encoder import Message, message_encoder_for
from runtime._query.session import session_of
from runtime._query.state import State
from runtime._tools.spec_tester.strategies import payloads, table_formats, table_rows, values
from runtime._tools.spec_tester.target import Target
from runtime._tools.spec_tester.trial import Trial, expect

_CLASS, _TABLE = "Tested", "tested"


class Life(NamedTuple):
    """An entity that is created at the first tick, updated at the next, and may then end."""

    slot: int
    serial: int
    end: str


class Scene(NamedTuple):
    """A tiny replay with something of each kind: entities, a table, and a few ticks."""

    entities: list[Life]
    table_value: bytes
    ticks_apart: int


class PlainRecord(NamedTuple):
    kind: int
    tick: int
    payload: bytes


Edit = Callable[[list[PlainRecord]], Iterable[PlainRecord]]


def _scenes(target: Target) -> st.SearchStrategy[Scene]:
    serial = target.game_spec.grammar.codecs.integer("entity", "serial")
    lives = st.builds(
        Life,
        st.integers(0, 12) | st.integers(0, target.game_spec.limits["entities"] - 1),
        values(serial).map(plain).filter(lambda number: 0 <= number < 2**31),
        st.sampled_from(["stays", "leaves", "is deleted"]),
    )
    entities = st.lists(lives, min_size=1, max_size=5, unique_by=lambda life: life.slot)
    return st.builds(Scene, entities, payloads.filter(len), st.integers(1, 9) | st.just(1000))


def _scripted(target: Target, scene: Scene) -> ReplayBuilder:
    """Script a scene. Its fields are pointers, so that it depends on no row of `[types]`."""
    builder = target.builder()
    builder.declare_struct("Inner", {})
    builder.declare_class(_CLASS, {"first": "Inner*", "second": "Inner*"}, {"first": True})
    table = builder.declare_table(_TABLE, packed=True)
    table.add("early", scene.table_value)
    made = [builder.create(_CLASS, index=one.slot, serial=one.serial) for one in scene.entities]
    builder.at(scene.ticks_apart)
    table.add("late", scene.table_value)
    for entity in made:
        entity["second"] = True
    builder.at(2 * scene.ticks_apart)
    for entity, life in zip(made, scene.entities, strict=True):
        if life.end == "leaves":
            entity.leave()
        elif life.end == "is deleted":
            entity.delete()
    return builder


def _check(engine: str, state: State, scene: Scene) -> None:
    read = {
        index: (one.serial, one.active, [field.value for field in one._typed_fields(shape=True)])
        for index, one in state.entities.items()
    }
    kept = (life for life in scene.entities if life.end != "is deleted")
    expect(engine, read, {one.slot: (one.serial, one.end == "stays", [1, 1]) for one in kept})
    rows = {0: (b"early", scene.table_value), 1: (b"late", scene.table_value)}
    expect(engine, _table_rows(state), rows)
    expect(engine, state.tick, 2 * scene.ticks_apart)


def _table_rows(state: State) -> dict[int, tuple[bytes, bytes]] | None:
    if (table := state.string_tables.get_by_name(_TABLE)) is None:
        return None
    return {index: (from_text(key), data) for index, (key, data) in table.items.items()}


def whole_replays(target: Target, writer: Target | None = None, edit: Edit | None = None) -> Trial:
    """Scenes, read from the start and by seeking. `writer` and `edit` change how they are sent."""

    def run(scene: Scene) -> None:
        data = _scripted(writer or target, scene).to_bytes()
        for engine, replay in target.in_both_engines(_edited(target, data, edit) if edit else data):
            _check(engine, replay.state(), scene)
            _check(engine, replay.state(last := 2 * scene.ticks_apart), scene)
            header = replay.header
            expect(engine, (header.game, header.build), (target.game, target.build))
            expect(engine, header.ticks, last)

    return Trial("whole replays", _scenes(target), run)


def _records(target: Target, data: bytes) -> list[PlainRecord]:
    limit, roles, found = target.game_spec.limits["record_bytes"], target.game_spec.record_roles, []
    with target.open(data) as replay:
        for record in session_of(replay).reader.records():
            found.append(PlainRecord(record.kind, record.tick, record.payload(limit)))
            if roles.get(record.kind) is RecordRole.SUMMARY:
                break
    return found


def _edited(target: Target, data: bytes, edit: Edit) -> bytes:
    encoder, file = message_encoder_for(target.game_spec), ReplayFile(buffer := io.BytesIO())
    for record in edit(_records(target, data)):
        if target.game_spec.record_roles.get(record.kind) is RecordRole.SUMMARY:
            file.summary_is_next()
        file.write(encoder.record(*record))
    file.finish()
    return buffer.getvalue()


def _before_sync(target: Target, added: PlainRecord, records: list[PlainRecord]) -> Iterator[Any]:
    for record in records:
        if target.game_spec.record_roles.get(record.kind) is RecordRole.SYNC:
            yield added
        yield record


def unread_record(target: Target, kind: int) -> Trial:
    """A record of a kind that has no role must keep its bytes, and disturb nothing."""

    def run(case: tuple[Scene, bytes]) -> None:
        scene, added = case[0], PlainRecord(kind, -1, case[1])
        edit = partial(_before_sync, target, added)
        data = _edited(target, _scripted(target, scene).to_bytes(), edit)
        for engine, replay in target.in_both_engines(data):
            _check(engine, replay.state(), scene)
        expect("each", added in _records(target, data), True)

    return Trial(f"records of the kind {kind}", st.tuples(_scenes(target), payloads), run)


def table_snapshots(target: Target, kind: int) -> Trial:
    """A record that lists whole string tables, which scripts never write."""

    def run(rows: list[tuple[bytes, bytes]]) -> None:
        builder = target.builder()
        builder.declare_table(_TABLE)
        tables = [{"table_name": _TABLE, "items": [{"str": k, "data": v} for k, v in rows]}]
        listed = message_encoder_for(target.game_spec).new(RecordRole.STRING_TABLES, tables=tables)
        edit = partial(_before_sync, target, PlainRecord(kind, -1, listed.SerializeToString()))
        for engine, replay in target.in_both_engines(_edited(target, builder.to_bytes(), edit)):
            expect(engine, _table_rows(replay.state()), dict(enumerate(rows)))

    rows = st.lists(st.tuples(st.sampled_from([b"a", b"key"]), payloads), min_size=1, max_size=4)
    return Trial("snapshots of string tables", rows, run)


def serializers_as_a_message(target: Target, message_id: int) -> Trial:
    """Scenes whose send tables come in a message, where scripts write a record."""
    game_spec, encoder = target.game_spec, message_encoder_for(target.game_spec)

    def edit(records: list[PlainRecord]) -> Iterator[PlainRecord]:
        for record in records:
            if (role := game_spec.record_roles.get(record.kind)) is RecordRole.SEND_TABLES:
                tables = parse(SendTablesData, game_spec.parse(role, record.payload).data)
                data = encoder.packet_data([Message(message_id, tables)])
                packet = encoder.new(RecordRole.SIGNON_PACKET, data=data).SerializeToString()
                record = PlainRecord(encoder.ids[RecordRole.SIGNON_PACKET], record.tick, packet)
            yield record

    return whole_replays(target, edit=edit)


def deletion_lists(target: Target) -> Trial:
    """The list of deletions that ends older builds' entity data, which scripts never write."""
    encoder = message_encoder_for(target.game_spec)

    def run(indices: list[int]) -> None:
        builder = target.builder()
        builder.declare_class(_CLASS, {})
        for index in range(count := indices[-1] + 2):
            builder.create(_CLASS, index=index)
        gaps = [index - before for before, index in zip([-1, *indices], indices, strict=False)]
        data = build(target.game_spec.grammar.trailing_deletions, gaps)
        deletions = encoder.message(MessageRole.ENTITIES, legacy_is_delta=True, entity_data=data)
        builder.at(1).message(*deletions)
        for engine, replay in target.in_both_engines(builder.to_bytes()):
            expect(engine, sorted({*range(count)} - replay.state().entities.keys()), indices)

    return Trial("lists of deletions", st.sets(st.integers(0, 20), min_size=1).map(sorted), run)


@st.composite
def _table_messages(draw: st.DrawFn) -> tuple[TableFormat, list[Any], list[Any]]:
    table = draw(table_formats)
    return table, draw(table_rows(table)), draw(table_rows(table))


def string_tables(target: Target) -> Trial:
    """A table of any format, with the rows of its creation and then those of an update."""

    def run(case: tuple[TableFormat, Sequence[Any], Sequence[Any]]) -> None:
        builder, (table_format, *messages), written = target.builder(), case, {}
        table = builder.declare_table(
            _TABLE,
            value_bits=table_format.size_bits if table_format.fixed_size else None,
            packed=bool(table_format.flags % 2),
            varint_lengths=table_format.varint_lengths,
        )
        for tick, rows in enumerate(messages, 1):
            for index, key, value in rows:
                if index not in written:
                    written[index] = key + b"%d" % index if key else b"", value or b""
                    table.add(*written[index], index=index)
                elif value:
                    written[index] = written[index][0], value
                    table.replace(index, value)
            builder.at(tick)
        for engine, replay in target.in_both_engines(builder.to_bytes()):
            expect(engine, _table_rows(replay.state()), written)

    return Trial("string tables", _table_messages(), run)


def broadcasts(target: Target) -> Trial:
    """Scenes, sent as the fragments of a broadcast."""
    game_spec = target.game_spec
    frame = broadcast.frame(game_spec.grammar.codecs)
    packets = (RecordRole.SIGNON_PACKET, RecordRole.PACKET)

    def framed(kind: int, tick: int, payload: bytes | None) -> bytes:
        command, unused = {"number": kind, "flag": False}, frame.unused.subcon.bounds[0]
        members = {"command": command, "tick": max(tick, 0), "unused": unused, "payload": payload}
        return build(frame, members)

    def run(scene: Scene) -> None:
        fragments = {"start": b"", "full": b""}
        for kind, tick, payload in _records(target, _scripted(target, scene).to_bytes()):
            role = game_spec.record_roles.get(kind)
            if role in (*packets, RecordRole.SEND_TABLES, RecordRole.CLASS_INFO):
                data = game_spec.parse(role, payload).data if role in packets else payload
                fragments["start" if tick < 0 else "full"] += framed(kind, tick, data)
        fragments["delta"] = framed(game_spec.setting("broadcast", "end_command"), 0, None)
        with TemporaryDirectory() as folder:
            Path(folder, "sync").write_text('{"signup_fragment": 0, "fragment": 0}')
            Path(folder, "0").mkdir()
            for name, data in fragments.items():
                Path(folder, "0", name).write_bytes(data)
            for engine, replay in target.in_both_engines(Path(folder)):
                _check(engine, replay.state(), scene)

    return Trial("broadcasts", _scenes(target), run)
