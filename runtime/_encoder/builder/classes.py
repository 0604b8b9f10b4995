"""A replay's classes and their baselines, and whole entities as creates."""

from collections.abc import Mapping

from grammar.entities import Command
from grammar.errors import GrammarError, suggestion
from grammar.vocabulary.stream import parse
from runtime._core.schema.naming import naming_for
from runtime._core.schema.nodes import Struct
from runtime._core.schema.send_tables import Schema
from runtime._core.state.entity import Entity
from runtime._core.state.tables import baseline_key
from runtime._core.state.tree import Tree
from runtime._encoder.builder.bit_encoder import EntityEntry
from runtime._encoder.builder.errors import EncodeError, within_limits
from runtime._encoder.builder.message_encoder import MessageEncoder
from runtime._encoder.builder.tables import EditableTable
from runtime._encoder.builder.trees import writes_for


class Classes:
    def __init__(
        self,
        message_encoder: MessageEncoder,
        schema: Schema,
        names: Mapping[int, str],
        count: int,
        baselines: EditableTable,
    ) -> None:
        self.message_encoder, self.count, self.baselines = message_encoder, count, baselines
        self.length_limit = message_encoder.game_spec.limits["vector_length"]
        self._schema = schema
        self._ids = {name: class_id for class_id, name in names.items()}
        self._spellings = naming_for(message_encoder.game_spec).class_spellings
        self._parsed: dict[str, tuple[bytes, Tree]] = {}

    def _declared(self, name: str) -> str:
        """Return the name, or its alias, under which the replay declares a class."""
        for spelling in self._spellings(name):
            if spelling in self._ids:
                return spelling
        raise EncodeError(f"there is no class {name!r}.{suggestion(name, self._ids)}")

    def id_of(self, name: str) -> int:
        return self._ids[self._declared(name)]

    def struct(self, name: str) -> Struct:
        with within_limits():
            return self._schema.struct(self._declared(name))

    def empty(self, name: str) -> Tree:
        return Tree(self.struct(name), self.length_limit)

    def baseline_data(self, name: str) -> bytes:
        row = self.baselines.get(baseline_key(self.id_of(name)))
        return row.value if row else b""

    def baseline(self, name: str) -> Tree:
        """Return a class's baseline. It is shared, so copy it before writing to it."""
        data = self.baseline_data(name)
        if name not in self._parsed or self._parsed[name][0] != data:
            tree = self.empty(name)
            try:
                if data:
                    parse(self.message_encoder.grammar.field_block, data, fields=tree)
            except GrammarError as error:
                raise EncodeError(f"a baseline is damaged: {error}", class_name=name) from None
            self._parsed[name] = data, tree
        return self._parsed[name][1]

    def store_baseline(self, name: str, data: bytes) -> None:
        if (key := baseline_key(self.id_of(name))) in self.baselines:
            self.baselines.replace(key, data)
        else:
            self.baselines.add(key, data)

    def set_baseline(self, tree: Tree) -> None:
        bit_encoder, name = self.message_encoder.bit_encoder, tree.struct.name
        writes = writes_for(bit_encoder, tree.struct, tree, self.empty(name))
        self.store_baseline(name, data := bit_encoder.block(writes or ()).to_bytes())
        self._parsed[name] = data, tree

    def creation(self, entity: Entity) -> EntityEntry | None:
        """Return an entity's create, or None if its baseline sets a field that it lacks."""
        bit_encoder, name = self.message_encoder.bit_encoder, entity.class_name
        writes = writes_for(bit_encoder, entity._struct, entity._store, self.baseline(name))
        if writes is None:
            return None
        block = bit_encoder.block(writes)
        return EntityEntry(entity.index, Command.CREATE, block, self.id_of(name), entity.serial)
