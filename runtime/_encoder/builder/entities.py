"""The entities of a script, and what of them is yet to be sent."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from grammar.entities import Command
from grammar.errors import DoesNotFit
from grammar.field_paths import Path
from grammar.pointers import pointer_size
from runtime._core.schema.naming import naming_for
from runtime._core.schema.nodes import Leaf, Pointer, Vector
from runtime._core.state.entity import Entity
from runtime._core.state.tree import Tree
from runtime._encoder.builder.bit_encoder import EncodedBits, EntityEntry
from runtime._encoder.builder.classes import Classes
from runtime._encoder.builder.errors import EncodeError
from runtime._encoder.builder.names import Target, locate, own_value, parts
from runtime._support.public import public


@public("runtime.encode")
class ScriptedEntity(Entity):
    """An entity that a script can assign to. It reads like a decoded one, floats rounded."""

    _world: "ScriptedWorld"

    def __init__(self, world: "ScriptedWorld", index: int, serial: int, tree: Tree) -> None:
        super().__init__(index, serial, tree.struct, tree, world)
        self._tree = tree
        self._is_deleted = False
        self._is_known = False
        """Whether its create has been sent. Until then its writes go into that create."""
        self._writes: dict[Path, EncodedBits] = {}
        self._grown: set[Path] = set()
        """The paths in `_writes` that only grow a container."""
        self._leaves: dict[str, Target] = {}
        self._creation: tuple[bytes, EntityEntry | None] | None = None

    @property
    def handle(self) -> int:
        """The value that a handle field holds to point to this entity."""
        return self._world.naming.handle(self.index, self.serial)

    def __setitem__(self, name: str, value: Any) -> None:
        """Set a field. Any write wakes a dormant entity.

        A vector takes a list or a length. A pointer takes None, True, a mapping of its fields, or
        the name of one of its serializers.
        """
        self._require_alive()
        try:
            self._assign(name, value)
        except DoesNotFit as error:
            raise EncodeError(str(error), class_name=self.class_name, field=name) from None

    def update(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """Set several fields, in order. With none, an empty update is still sent."""
        self._require_alive()
        for name, value in {**(values or {}), **more}.items():
            self[name] = value
        self._touch()

    def leave(self) -> None:
        """Make the entity dormant: it keeps its state, and is inactive until the next write."""
        self._require_alive()
        self._world.end(self, Command.LEAVE)
        self._tree.active = False

    def delete(self) -> None:
        """Delete the entity, and free its index."""
        self._require_alive()
        self._world.end(self, Command.DELETE)
        self._is_deleted = True

    def _require_alive(self) -> None:
        if self._is_deleted:
            raise EncodeError("it is deleted", entity=self.index, class_name=self.class_name)

    def _assign(self, name: str, value: Any) -> None:
        limit = self._world.classes.length_limit
        target = self._leaves.get(name) or self._located(name, limit)
        if isinstance(target.node, Leaf):
            self._write(target, value)
            if name not in self._leaves:
                self._leaves[name] = target._replace(too_small=())
            return
        if (own := own_value(target, value, limit)) is not None:
            size = pointer_size(own) if isinstance(target.node, Pointer) else own
            keeps_all = size == target.size or (type(target.node) is Vector and size > target.size)
            if self._would_reorder(target.path, keeps_all):
                self._world.flush()
            self._write(target, own)
            if keeps_all:
                self._grown.add(target.path)
            else:
                self._grown.discard(target.path)
                self._leaves.clear()
        for inner, part in parts(name, target.node, value):
            self[inner] = part

    def _located(self, name: str, limit: int) -> Target:
        """Find a field by its own name, or else by an alias."""
        try:
            return locate(self._tree, name, limit)
        except DoesNotFit:
            for alias in self._world.naming.field_spellings(name)[1:]:
                with suppress(DoesNotFit):
                    return locate(self._tree, alias, limit)
            raise

    def _would_reorder(self, path: Path, keeps_all: bool) -> bool:
        """Return whether this resize needs a new packet.

        A block sends a container's size once, before its contents, so it cannot undo its own
        writes.
        """
        if keeps_all:
            return path in self._writes and path not in self._grown
        return any(written[: len(path)] == path for written in self._writes)

    def _write(self, target: Target, value: Any) -> None:
        encode = self._world.classes.message_encoder.bit_encoder.value
        bits, value = encode(target.node.codec, value)  # type: ignore[union-attr,arg-type]
        self._touch()
        self._tree.write(target.path, value)
        if not self._is_known:
            return
        self._writes[target.path] = bits
        for (
            path,
            container,
            needed,
        ) in target.too_small:  # as the game does, though readers need not
            if container.codec and (path not in self._writes or path in self._grown):
                self._writes[path] = encode(container.codec, needed)[0]
                self._grown.add(path)

    def _touch(self) -> None:
        if self._is_known:
            self._world.touch(self)
        self._tree.active, self._creation = True, None


class ScriptedWorld:
    """A script's entities, and their changes that are not sent yet.

    A packet has one entry for each index. When a second is needed, `flush` starts another packet.
    """

    def __init__(
        self, classes: Classes, flush: Callable[[], None], key_at: Callable[[str, int], str | None]
    ) -> None:
        self.classes, self.flush, self.key_at = classes, flush, key_at
        self.naming = naming_for(classes.message_encoder.game_spec)
        self.alive: dict[int, ScriptedEntity] = {}
        self.unsent: dict[int, Command] = {}
        self._serials: dict[int, int] = {}
        self._lowest_free = 0

    def entity(self, index: int) -> ScriptedEntity | None:
        return self.alive.get(index)

    def draft_entity(self, tree: Tree, values: Mapping[str, Any]) -> ScriptedEntity:
        """Return an entity with these values that is in no replay yet."""
        entity = ScriptedEntity(self, -1, 0, tree)
        entity.update(values)
        return entity

    def add(self, entity: ScriptedEntity, index: int | None, serial: int | None) -> None:
        while self._lowest_free in self.alive:
            self._lowest_free += 1
        index = self._lowest_free if index is None else index
        message_encoder = self.classes.message_encoder
        if index in self.alive or not 0 <= index < message_encoder.game_spec.limits["entities"]:
            raise EncodeError("that index is in use or out of range", entity=index)
        serials = message_encoder.grammar.codecs.integer("entity", "serial")
        if serial is None:
            serial = (self._serials.get(index, 0) + 1) % (serials.bounds[1] + 1)
        try:
            serials.from_value(serial)
        except DoesNotFit as error:
            raise EncodeError(f"the serial does not fit: {error}", entity=index) from None
        if index in self.unsent:
            self.flush()
        entity.index, entity.serial = index, serial
        self.alive[index], self.unsent[index], self._serials[index] = entity, Command.CREATE, serial

    def touch(self, entity: ScriptedEntity) -> None:
        if self.unsent.get(entity.index) is Command.LEAVE:
            self.flush()
        self.unsent[entity.index] = Command.UPDATE

    def end(self, entity: ScriptedEntity, command: Command) -> None:
        if entity.index in self.unsent:
            self.flush()
        self.unsent[entity.index] = command
        if command is Command.DELETE:
            del self.alive[entity.index]
            self._lowest_free = min(self._lowest_free, entity.index)

    def creation(self, entity: Any) -> EntityEntry | None:
        """Return an entity's create, which is cached: most do not change between full packets."""
        baseline = self.classes.baseline_data(entity.class_name)
        if entity._creation is None or entity._creation[0] != baseline:
            entity._creation = baseline, self.classes.creation(entity)
        return entity._creation[1]

    def entries(self) -> list[EntityEntry]:
        block = self.classes.message_encoder.bit_encoder.block
        entries = []
        for index, command in sorted(self.unsent.items()):
            entry: EntityEntry | None = EntityEntry(index, command)
            if command is Command.CREATE:
                entry = self.creation(self.alive[index])
            elif command is Command.UPDATE:
                writes = sorted(self.alive[index]._writes.items())
                entry = EntityEntry(index, command, block(writes))
            assert entry is not None, "a baseline changed under a create that was not yet sent"
            entries.append(entry)
        return entries

    def mark_sent(self) -> None:
        for index in self.unsent.keys() & self.alive.keys():
            entity = self.alive[index]
            entity._is_known, entity._writes, entity._grown = True, {}, set()
        self.unsent.clear()
