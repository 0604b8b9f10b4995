"""All the layouts of a replay, made once for a spec."""

from functools import lru_cache

from grammar import entities, records, string_tables
from grammar.codecs import Codecs
from grammar.field_paths import FieldPaths
from grammar.spec import Spec
from grammar.structures import UntilPadding


class Grammar:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.codecs = codecs = Codecs(spec)

        self.record = records.record(codecs)
        self.message = records.message(codecs)
        self.packet = UntilPadding(self.message)
        self.table_entry = lru_cache(maxsize=64)(
            lambda table: string_tables.table_entry(codecs, table)
        )
        self.entity_header = lru_cache(maxsize=64)(
            lambda *shape: entities.entity_header(codecs, *shape)
        )
        self.field_paths = FieldPaths(codecs)
        self.field_block = entities.field_block(self.field_paths)
        self.trailing_deletions = entities.trailing_deletions(codecs)
        self.block_length = codecs.integer("entity", "block_length")
        self.block_lengths = UntilPadding(self.block_length)

        # A last byte's padding must not pass for a list, so only look where one deletion has room.
        count, gap = (codecs.integer("entity", f"deletion_{part}") for part in ("count", "gap"))
        self.least_deletion_bits = count.bit_count(count.fit(1)) + gap.bit_count(gap.fit(1))
