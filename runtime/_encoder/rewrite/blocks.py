"""The editing of values in field blocks, which leaves all other bits as they are."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

from grammar.entities import Command
from grammar.errors import DoesNotFit, GrammarError, Malformed
from grammar.field_paths import Path
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.stream import BitReader, BitWriter, parse
from runtime._core.engine.engine import Engine
from runtime._core.reference.entity_walker import EntityWalker, Span
from runtime._core.schema.nodes import Leaf, Struct
from runtime._core.schema.reach import is_polymorphic
from runtime._core.state.entity import path_name
from runtime._core.state.tree import Tree
from runtime._encoder.builder.bit_encoder import EncodedBits, encoded, exact_key, joined
from runtime._encoder.builder.errors import EncodeError
from runtime._encoder.builder.message_encoder import MessageEncoder
from runtime._encoder.builder.trees import tree_of, writes_for
from runtime._encoder.rewrite.changes import Changes, may_hold


class _Value(NamedTuple):
    path: Path
    codec: Codec
    value: Any
    start: int
    end: int


class _ValueRecorder:
    """The grammar's `Fields`, which also records where each value lies."""

    def __init__(self, tree: Tree, reader: BitReader) -> None:
        self.values: list[_Value] = []
        self._tree, self._reader = tree, reader

    def codec_at(self, path: Path) -> Codec:
        self._codec, self._start = self._tree.codec_at(path), self._reader.position
        return self._codec

    def write(self, path: Path, value: Any) -> None:
        self._tree.write(path, value)
        self.values.append(_Value(path, self._codec, value, self._start, self._reader.position))


def _between(reader: BitReader, start: int, end: int) -> EncodedBits:
    reader.position = start
    return EncodedBits(reader.read(end - start), end - start)


def _spliced(
    reader: BitReader, whole: Span, replacements: list[tuple[Span, EncodedBits]]
) -> EncodedBits:
    """Return the bits of `whole`, with some spans replaced. The reader is left at its end."""
    pieces, position = [], whole.start
    for span, bits in sorted(replacements):
        pieces += [_between(reader, position, span.start), bits]
        position = span.end
    return joined([*pieces, _between(reader, position, whole.end)])


class BlockEditor:
    def __init__(self, message_encoder: MessageEncoder, changes: Changes) -> None:
        self._message_encoder, self._grammar, self._changes = (
            message_encoder,
            message_encoder.grammar,
            changes,
        )
        self._length_limit = message_encoder.game_spec.limits["vector_length"]
        self._is_polymorphic = cache(is_polymorphic)
        self.concerns = cache(lambda struct: changes.reencodes or may_hold(struct, changes.watches))
        self._names: dict[tuple[Struct, Path], str | None] = {}

    def baseline(self, struct: Struct, data: bytes) -> bytes:
        tree, layout = Tree(struct, self._length_limit), self._grammar.field_block
        if not self._changes.reencodes:
            block = self._block(tree, BitReader(data))
            return data if block is None else block.to_bytes()
        # These bytes are a table's value too, so they are built from the raw form, padding and all.
        parsed = layout.parse_stream(reader := BitReader(data, raw=True), fields=tree.copy())
        layout.build_stream(parsed, stream := BitWriter(), fields=tree)
        stream.write(*_between(reader, reader.position, reader.length))
        return stream.to_bytes()

    def edit(
        self, message: Any, after: Engine, indices: Collection[int] | None, trusts_lengths: bool
    ) -> bool:
        """Change a CSVCMsg_PacketEntities in place, and return whether anything changed.

        `after` has applied the message. `indices` are the entities to look into, by default all
        that may be concerned.
        """
        if trusts_lengths and message.serialized_entities:
            try:
                lengths = parse(self._grammar.block_lengths, message.serialized_entities)
                return self._edit(message, after, indices, iter(lengths))
            except GrammarError:
                pass  # No engine has checked the lengths in a full packet: do without them.
        return self._edit(message, after, indices, None)

    def _edit(
        self,
        message: Any,
        after: Engine,
        indices: Collection[int] | None,
        stated: Iterator[int] | None,
    ) -> bool:
        walker = EntityWalker(self._grammar, message, after.class_count)
        reader, reencodes = walker.reader, self._changes.reencodes
        replacements: list[tuple[Span, EncodedBits]] = []
        lengths = []
        for index, command, header, header_span, has_block in walker.entries():
            if reencodes:
                replacements.append((header_span, encoded(walker.header, header)))
            if not has_block:
                continue
            is_create, start = command is Command.CREATE, reader.position
            struct = after.class_struct(header.class_id) if is_create else None
            is_wanted = indices is None or index in indices
            is_wanted &= indices is not None or struct is None or self.concerns(struct)
            end, block = None if stated is None else start + next(stated, -1), None
            if is_wanted or end is None:
                block = self._block(self._tree(after, index, struct), reader)
                if end not in (None, parsed_end := reader.position):
                    raise Malformed("an entity is not as long as the replay states")
                end = parsed_end
                if is_wanted and is_create and self._changes.restates_creates:
                    block = self._restated(after, index)
            if not start <= end <= reader.length:
                raise Malformed("the entity lengths do not match the data")
            reader.position = end
            lengths.append(block.length if block else end - start)
            if block:
                replacements.append((Span(start, end), block))
        if not (replacements or reencodes):
            return False
        end = self._end_of_data(walker, message)
        if reencodes and walker.deletions_span:
            deletions = encoded(self._grammar.trailing_deletions, walker.deletion_gaps)
            replacements.append((walker.deletions_span, deletions))
        message.entity_data = _spliced(reader, Span(0, end), replacements).to_bytes()
        if message.serialized_entities:
            message.serialized_entities = self._message_encoder.block_lengths(lengths)
        return True

    def _end_of_data(self, walker: EntityWalker, message: Any) -> int:
        """Return where the padding starts. What could be an empty list of deletions is kept."""
        reader, end = walker.reader, walker.reader.position
        empty = encoded(self._grammar.trailing_deletions, [])
        has_room = message.legacy_is_delta and reader.remaining >= empty.length
        if has_room and not walker.deletions_span and reader.read(empty.length) == empty.number:
            return end + empty.length
        return end

    def _tree(self, after: Engine, index: int, struct: Struct | None) -> Tree:
        """Return a tree that gives an entity's block its codecs.

        They depend on the class and on its pointers' variants. A block that changes a variant does
        so first, so the state after the block serves as well as that before.
        """
        if struct is not None and not self._is_polymorphic(struct):
            return Tree(struct, self._length_limit)
        entity = after.entity(index)
        if entity is None or struct not in (None, entity._struct):
            if struct is None:
                raise Malformed(f"entity {index} is updated and deleted in one packet")
            return Tree(struct, self._length_limit)
        if self._is_polymorphic(entity._struct):
            return tree_of(entity, self._length_limit)
        return Tree(entity._struct, self._length_limit)

    def _restated(self, after: Engine, index: int) -> EncodedBits | None:
        bit_encoder, entity = self._message_encoder.bit_encoder, after.entity(index)
        if entity is None:
            return None
        return bit_encoder.block(writes_for(bit_encoder, entity._struct, entity._store, None) or ())

    def _block(self, tree: Tree, reader: BitReader) -> EncodedBits | None:
        """Read a block, and return the bits that replace it, or None to keep it."""
        bit_encoder, start = self._message_encoder.bit_encoder, reader.position
        self._grammar.field_block.parse_stream(
            reader, fields=(recorder := _ValueRecorder(tree, reader))
        )
        if self._changes.reencodes:
            return bit_encoder.block(
                (v.path, bit_encoder.value(v.codec, v.value)[0]) for v in recorder.values
            )
        replacements = [
            (Span(found.start, found.end), bits)
            for found in (recorder.values if self.concerns(tree.struct) else ())
            if (bits := self._replacement(tree, found)) is not None
        ]
        return (
            _spliced(reader, Span(start, reader.position), replacements) if replacements else None
        )

    def _replacement(self, tree: Tree, found: _Value) -> EncodedBits | None:
        if (name := self._watched_name(tree, found.path)) is None:
            return None
        value = self._changes.field(tree.struct.name, name, found.value)
        if exact_key(value) == exact_key(found.value):
            return None
        try:
            return self._message_encoder.bit_encoder.value(found.codec, value)[0]
        except DoesNotFit as error:
            raise EncodeError(str(error), class_name=tree.struct.name, field=name) from None

    def _watched_name(self, tree: Tree, path: Path) -> str | None:
        if (key := (tree.struct, path)) not in self._names or self._is_polymorphic(tree.struct):
            name = path_name(tree, tree.struct, path)
            is_watched = isinstance(tree._reach(path)[0], Leaf) and any(
                watch.class_pattern.match(tree.struct.name) and watch.field_pattern.match(name)
                for watch in self._changes.watches
            )
            self._names[key] = name if is_watched else None
        return self._names[key]
