"""Building what was parsed gives the game's own bits, and its own path operations."""

from collections import Counter
from contextlib import closing

import pytest

from grammar.field_paths import START
from grammar.text import to_text
from grammar.vocabulary.stream import BitReader, BitWriter
from runtime._core.input.source import Source
from runtime._core.records.reader import ReplayReader
from runtime._core.reference.engine import ReferenceEngine
from runtime._core.spec.layers import Layers
from runtime._core.spec.sections import RecordRole
from runtime._core.state.tree import Tree
from tests.encoder.support import recordings
from tests.support.shared import recording


def rebuilt(layout, parsed, **context):
    layout.build_stream(parsed, stream := BitWriter(), **context)
    return stream.to_int(), stream.position


def bits_since(reader, start):
    count, reader.position = reader.position - start, start
    return reader.read(count), count


class Codecs:
    """Notes the codecs that parsing used, and gives them again to building."""

    def __init__(self, tree):
        self.tree, self.used = tree, {}

    def codec_at(self, path):
        if path not in self.used:
            self.used[path] = self.tree.codec_at(path)
        return self.used[path]

    def write(self, path, value):
        if self.tree is not None:
            self.tree.write(path, value)


class Checker(ReferenceEngine):
    """Checks each block as the reference engine meets it."""

    def __init__(self, opened):
        super().__init__(opened)
        self.checked, self._seen, self._kind = Counter(), set(), "blocks"
        self._baseline_values = set()

    def _read_block(self, tree, reader):
        start, reader.raw = reader.position, True
        block = self.grammar.field_block.parse_stream(reader, fields=(codecs := Codecs(tree)))
        reader.raw, codecs.tree = False, None
        bits = bits_since(reader, start)
        if (key := (bits, *codecs.used.values())) not in self._seen:
            self._seen.add(key)
            assert rebuilt(self.grammar.field_block, block, fields=codecs) == bits
            at = START
            for move in block.paths:
                assert self.grammar.field_paths.move(at, move.path) == move
                at = move.path
        self.checked[self._kind] += 1
        self.checked["operations"] += len(block.paths)
        return [move.path for move in block.paths], []  # nothing is watched

    def _read_baseline(self, tree, data):
        """Counted at the end, where the unused ones are checked too."""
        counts = self.checked.copy()
        laid, self.checked = super()._read_baseline(tree, data), counts
        return laid

    def _fill_table(self, table_id, data, count):
        layout = self.grammar.table_entry(self._tables[table_id].format)[count]
        entries = layout.parse_stream(reader := BitReader(data, raw=True))
        assert reader.remaining < 8
        assert rebuilt(layout, entries) == bits_since(reader, 0)
        self.checked["blobs"] += 1
        super()._fill_table(table_id, data, count)
        if self._tables[table_id] is self.baselines.table:
            self._tables_changed()

    def _tables_changed(self):
        table = self.baselines.table
        self._baseline_values |= {(row.key, table.value(i)) for i, row in table.rows.items()}

    def check_all(self):
        for record in self.replay_reader.records():
            role = self.game_spec.record_roles.get(record.kind)
            if role is RecordRole.FULL_PACKET:  # which decoding passes over
                list(self.run(until_offset=record.offset))
                self._apply_packet(self._open_full_packet(record))
            elif role is RecordRole.STOP:
                break
        list(self.run())
        self._kind = "baselines"
        for key, data in self._baseline_values:
            struct = self.class_struct(int(to_text(key).partition(":")[0]))
            self._read_block(Tree(struct, 1 << 16), BitReader(data))
        assert self.warnings == []
        return self.checked


# String-table blobs, baselines, entity blocks, and the path operations in those two.
COUNTS = {
    "cs2_14011": (15, 44, 7879, 71797),
    "cs2_14132": (14, 32, 2988, 21250),
    "cs2_14160": (14, 31, 3619, 28592),
    "deadlock_10423": (15, 61, 3307, 36748),
    "deadlock_2024_midgame": (241, 113, 46698, 306990),
    "dota_2022_hero_selection": (54, 24, 21055, 14489),
    "dota_2024_pregame": (83, 114, 15337, 65810),
}


@pytest.mark.parametrize("name", recordings("cs2_14160", "deadlock_10423"))
def test_real_recordings_build_to_the_same_bits(name):
    with closing(Source(recording(name))) as source:
        checked = Checker(ReplayReader(source, Layers())).check_all()
    counts = tuple(checked[kind] for kind in ("blobs", "baselines", "blocks", "operations"))
    assert counts == COUNTS[name]
