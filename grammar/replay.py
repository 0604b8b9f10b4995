"""All the layouts of a replay, made once for a spec."""

from functools import cached_property, lru_cache, partial

from construct import Struct

from grammar import entities, records, string_tables
from grammar.errors import OverLimit
from grammar.field_paths import FieldPaths
from grammar.vocabulary.field_codecs import Codecs
from grammar.vocabulary.spec import Spec
from grammar.vocabulary.structures import UntilPadding


class Grammar:
    """The layouts of a replay, with the widths and codecs of one spec."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.codecs = codecs = Codecs(spec)
        self.limits: dict[str, int] = {name: row["value"] for name, row in spec["limits"].items()}

        self.record = records.record(codecs)
        self.message = records.message(codecs)
        self.packet = UntilPadding(
            self.message,
            partial(
                OverLimit.check,
                limit=self.limits["packet_messages"],
                row="packet_messages",
                claim="a packet has {} messages or more",
            ),
        )
        self.table_entry = lru_cache(maxsize=64)(
            lambda table: string_tables.table_entry(codecs, table)
        )
        self.entity_header = lru_cache(maxsize=64)(
            lambda *shape: entities.entity_header(codecs, *shape)
        )
        self.trailing_deletions = entities.trailing_deletions(codecs)
        self.block_length = codecs.integer("entity", "block_length")
        self.block_lengths = UntilPadding(self.block_length)
        self.entity_stream = lru_cache(maxsize=64)(self._entity_stream)

    def _entity_stream(self, class_count: int, has_visibility: bool) -> Struct:
        header = self.entity_header(class_count, has_visibility)
        return entities.entity_stream(header, self.field_block, self.trailing_deletions)

    @cached_property
    def field_paths(self) -> FieldPaths:
        """The layout of field paths. It is slow to make, and reading a header does not need it."""
        return FieldPaths(self.codecs)

    @cached_property
    def field_block(self) -> Struct:
        return entities.field_block(self.field_paths)
