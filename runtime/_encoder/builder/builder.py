"""A replay written from a script."""

import io
from collections.abc import Mapping
from contextlib import closing
from typing import Any, Self

from grammar.errors import suggestion
from grammar.string_tables import TableFormat
from grammar.text import from_text
from runtime._core.engine.engine import Engine
from runtime._core.input.source import Input, Source
from runtime._core.records.reader import ReplayReader
from runtime._core.schema.send_tables import Schema
from runtime._core.spec.game_spec import GameSpec, game_spec_for, spec_errors
from runtime._core.spec.layers import Layers, SpecPaths
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._encoder.builder import sign_on
from runtime._encoder.builder.classes import Classes
from runtime._encoder.builder.declarations import Declarations, Fields
from runtime._encoder.builder.entities import ScriptedEntity, ScriptedWorld
from runtime._encoder.builder.errors import EncodeError, within_limits
from runtime._encoder.builder.file import Output, ReplayFile, deliver
from runtime._encoder.builder.game_events import GameEvents
from runtime._encoder.builder.message_encoder import Message, message_encoder_for
from runtime._encoder.builder.protobuf import fill
from runtime._encoder.builder.replay_state import ReplayState, first_entities_tick
from runtime._encoder.builder.tables import EditableTable
from runtime._encoder.builder.timeline import Timeline
from runtime._encoder.builder.trees import tree_of
from runtime._query.engines import engine_name, load_engine
from runtime._support.public import public
from runtime._support.warn import warn

Values = Mapping[str, Any]


@public("runtime.encode")
class ReplayBuilder:
    """Declare classes, then go through the ticks with `at`, saying what happens at each.

    `game`, `build` and `tick_interval` default to what the specs say. `server_tick` is the
    server's own tick at the recording's tick 0. `header` holds more fields of CDemoFileHeader.
    """

    def __init__(
        self,
        game: str | None = None,
        *,
        build: int | None = None,
        map: str = "",
        tick_interval: float | None = None,
        server_tick: int = 0,
        header: Values | None = None,
        specs: SpecPaths = (),
    ) -> None:
        with spec_errors():
            layers = Layers.load(specs)
            game = game or layers.merged(None, None)["writing"]["game"]["value"]
            if build is None:
                build = layers.merged(game, None)["writing"]["build"]["value"] or None
        self._start(game_spec_for(layers, game, build), tick_interval)
        self._timeline.server_lead = server_tick
        message_encoder, stated = self._message_encoder, sign_on.build_fields(self._game_spec)
        named = {"game": game, "map_name": map, **stated.header, **(header or {})}
        filled = fill(message_encoder.new(RecordRole.HEADER), named)
        self._header = {field.name: value for field, value in filled.ListFields()}
        self._server_info = message_encoder.new(
            MessageRole.SERVER_INFO,
            is_hltv=True,
            tick_interval=self.tick_interval,
            map_name=map,
            **stated.server_info,
        )
        self.declare_table(self._game_spec.setting("tables", "baselines"), packed=True)

    def _start(self, game_spec: GameSpec, tick_interval: float | None) -> None:
        self._game_spec, self._message_encoder = game_spec, message_encoder_for(game_spec)
        self.tick_interval: float = tick_interval or 1 / self._message_encoder.setting(
            "ticks_a_second"
        )
        self._declarations = Declarations(game_spec.spec)
        self._timeline = Timeline(self._message_encoder, self._world)
        self._events = GameEvents(self._message_encoder)
        self._summary = self._message_encoder.new(RecordRole.SUMMARY)
        self._made_world: ScriptedWorld | None = None
        self._sign_on = sign_on.SignOn()

    @classmethod
    def from_replay(
        cls,
        source: Input,
        *,
        tick: int | None = None,
        build: int | None = None,
        specs: SpecPaths = (),
        engine: str = "fast",
    ) -> Self:
        """Start from a replay's schema, and its entities and tables after `tick`: by default, the
        first tick that has entities. `build` gives a build number to a replay that has none."""
        builder = cls.__new__(cls)
        with closing(Source(source)) as opened, spec_errors():
            replay_reader = ReplayReader(opened, Layers.load(specs))
            stated = None
            if build is not None:
                replay_reader.game_spec = game_spec_for(
                    replay_reader.layers, replay_reader.game, build
                )
                stated = sign_on.build_fields(replay_reader.game_spec)
            engine_class: type[Engine] = load_engine(engine_name(engine))
            tick = first_entities_tick(replay_reader) if tick is None else tick
            state = ReplayState(replay_reader, engine_class, tick, stated)
        for text in state.warnings:
            warn(text)
        info = state.server_info
        builder._start(replay_reader.game_spec, info and info.tick_interval)
        builder._continue(state, max(tick, 0))
        return builder

    def _continue(self, state: ReplayState, tick: int) -> None:
        self._sign_on, timeline = state.sign_on, self._timeline
        for message in state.sign_on.messages + state.lasting:
            if message.id == self._events.list_id:
                self._events.take_list(message.payload)
        self._sign_on.tail += state.lasting_records()
        timeline.tables += state.tables
        timeline.tick, timeline.server_lead = tick, state.net_tick - max(state.tick, 0)
        world = self._open_world(state.classes)
        for entity in state.entities:
            copy = world.draft_entity(tree_of(entity, state.classes.length_limit), {})
            world.add(copy, entity.index, entity.serial)
            copy._tree.active = entity.active
        timeline.flush()

    def declare_struct(self, name: str, fields: Fields) -> None:
        """Declare a struct for a pointer or a vector to hold.

        A field is a type such as "int32", or a `Field`.
        """
        if self._made_world is not None:
            raise EncodeError(f"{name} comes too late: declare all before the first tick or entity")
        self._declarations.add(name, fields)

    def declare_class(self, name: str, fields: Fields, baseline: Values | None = None) -> None:
        """Declare an entity class. `baseline` holds the values that its entities start with."""
        self.declare_struct(name, fields)
        self._declarations.baselines[name] = baseline or {}

    def declare_table(
        self,
        name: str,
        *,
        value_bits: int | None = None,
        packed: bool = False,
        varint_lengths: bool = True,
    ) -> EditableTable:
        """Declare a string table.

        Its values are all `value_bits` long, if that is given. With `packed`, they may be
        compressed.
        """
        if any(table.name == name for table in self._timeline.tables):
            raise EncodeError(f"the table {name} is declared already")
        flags = self._game_spec.setting("table_entry", "packed_flag") if packed else 0
        table_format = TableFormat(value_bits is not None, value_bits or 0, flags, varint_lengths)
        self._timeline.add_table(table := EditableTable(self._game_spec, name, table_format))
        return table

    def declare_event(self, name: str, keys: Mapping[str, str]) -> None:
        """Declare a game event, with the name and type of each key.

        A type is string, float, long, short, byte, bool, uint64, handle or player.
        """
        self._events.declare(name, keys)

    @property
    def tick(self) -> int:
        """The tick that is being written."""
        return self._timeline.tick

    @property
    def server_tick(self) -> int:
        """The server's tick at that moment, which entity fields count in."""
        return self._timeline.tick + self._timeline.server_lead

    @property
    def entities(self) -> dict[int, ScriptedEntity]:
        """The entities that exist now, by index."""
        return dict(sorted(self._world().alive.items()))

    def at(self, tick: int) -> Self:
        """Move on to this tick, which gets a packet. The calls that follow happen at it."""
        self._timeline.move_to(tick)
        return self

    def create(
        self,
        class_name: str,
        values: Values | None = None,
        *,
        index: int | None = None,
        serial: int | None = None,
    ) -> ScriptedEntity:
        """Create an entity, by default at the lowest free index and with its next serial."""
        world = self._world()
        entity = world.draft_entity(world.classes.baseline(class_name).copy(), values or {})
        if not world.classes.baseline_data(class_name):
            self.set_baseline(class_name, {})
        world.add(entity, index, serial)
        return entity

    def set_baseline(self, class_name: str, values: Values) -> None:
        """Replace the values that later entities of this class start with."""
        world = self._world()
        world.classes.set_baseline(
            world.draft_entity(world.classes.empty(class_name), values)._tree
        )

    def table(self, name: str) -> EditableTable:
        """Return the string table of this name, declaring it if it is missing."""
        found = next((table for table in self._timeline.tables if table.name == name), None)
        return self.declare_table(name) if found is None else found

    def message(self, kind: str | int, payload: bytes | None = None, /, **fields: Any) -> None:
        """Send a message, given by its name and fields, or by its name or id and its bytes."""
        row = {"id": kind} if isinstance(kind, int) else self._message_encoder.message_row(kind)
        if fields and (payload is not None or "message" not in row):
            raise EncodeError(f"give the message {kind} as bytes alone")
        if fields:
            new = self._game_spec.protos.message_class(row["message"])()
            payload = fill(new, fields).SerializeToString()
        self._timeline.messages.append(Message(row["id"], payload or b""))

    def event(self, name: str, /, **keys: Any) -> None:
        """Send a declared game event. A key that is not given is zero or empty."""
        self._timeline.messages.append(self._events.message(name, keys))

    def combat_log(self, **fields: Any) -> None:
        """Send a combat log entry.

        Text in a number's place, such as `attacker_name`, is added to the table of names and sent
        as its index. `timestamp` defaults to the server's time.
        """
        if not (settings := self._message_encoder.setting("combat_log")):
            raise EncodeError("this game has no combat log")
        proto = self._message_encoder.message_row(settings["message"])["message"]
        known = self._game_spec.protos.message_class(proto).DESCRIPTOR.fields_by_name
        for name, value in fields.items():
            if name not in known:
                raise EncodeError(f"{proto} has no field {name!r}.{suggestion(name, known)}")
            if isinstance(value, str) and not known[name].enum_type:
                fields[name] = self._name_index(settings, value)
        fields.setdefault(settings["time"], self.server_tick * self.tick_interval)
        self.message(settings["message"], **fields)

    def _name_index(self, settings: Values, name: str) -> int:
        names = self.table(self._game_spec.setting("combat_log", "names"))
        if not len(names):
            names.add(settings["no_name"])
        index = names._index_of_key.get(from_text(name))
        return names.add(name) if index is None else index

    def summary(self, **fields: Any) -> None:
        """Set fields of the CDemoFileInfo at the end. Its lengths are worked out."""
        fill(self._summary, fields)

    def to_bytes(self) -> bytes:
        """Return the replay, ended at the current tick. The script can go on afterwards."""
        message_encoder, timeline, tick = self._message_encoder, self._timeline, self.tick
        timeline.close_tick(tick + 1)
        summary = message_encoder.new(
            RecordRole.SUMMARY,
            playback_time=tick * self.tick_interval,
            playback_ticks=tick,
            playback_frames=timeline.packet_count,
        )
        summary.MergeFrom(self._summary)
        events = [self._events.list_message()] if self._events.has_declared else []
        file = ReplayFile(buffer := io.BytesIO())
        buffer.writelines(self._sign_on.records(message_encoder, timeline.creations or (), events))
        buffer.writelines(timeline.records)
        file.write(message_encoder.record_of(RecordRole.STOP, tick))
        file.spawn_groups_are_next()
        spawn_groups = self._game_spec.spec["records"][message_encoder.setting("spawn_groups")]
        file.write(message_encoder.record(spawn_groups["id"], tick, b""))
        file.summary_is_next()
        file.write(
            message_encoder.record(
                message_encoder.ids[RecordRole.SUMMARY], tick, summary.SerializeToString()
            )
        )
        file.finish()
        return buffer.getvalue()

    def save(self, output: Output) -> None:
        """Write the replay to a binary file, or to a path, which appears whole or not at all."""
        deliver(io.BytesIO(self.to_bytes()), output)

    def _world(self) -> ScriptedWorld:
        """Return the entities.

        The first call ends the declarations: headers need the class count.
        """
        if self._made_world is not None:
            return self._made_world
        message_encoder, names = self._message_encoder, list(self._declarations.baselines)
        serializers = self._declarations.describe(message_encoder.new(MessageRole.SERIALIZERS))
        self._server_info.max_classes = len(names)
        self._sign_on = sign_on.from_script(
            message_encoder, self._header, self._server_info, serializers, names
        )
        baselines = self.table(self._game_spec.setting("tables", "baselines"))
        with spec_errors(), within_limits():
            schema = Schema(self._game_spec.spec, serializers)
        classes = Classes(message_encoder, schema, dict(enumerate(names)), len(names), baselines)
        draft = ScriptedWorld(classes, lambda: None, self._key_at)
        for name, values in self._declarations.baselines.items():
            classes.set_baseline(draft.draft_entity(classes.empty(name), values)._tree)
        return self._open_world(classes)

    def _key_at(self, table: str, index: int) -> str | None:
        rows = (one.get(index) for one in self._timeline.tables if one.name == table)
        return next((row.key for row in rows if row), None)

    def _open_world(self, classes: Classes) -> ScriptedWorld:
        self._made_world = ScriptedWorld(classes, self._timeline.flush, self._key_at)
        classes.baselines._before_change = self._timeline.send_creates
        return self._made_world
