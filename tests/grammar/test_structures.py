"""Framing, string-table entries, LZSS and entity headers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammar import lzss, snappy
from grammar.errors import Malformed
from grammar.records import MAGIC, FileHeader, SendTablesData
from grammar.string_tables import TableFormat, to_entries
from grammar.vocabulary.stream import BitWriter, build, parse
from runtime._core.state.tables import Table, read_entries
from runtime._tools.spec_tester.strategies import table_formats, table_rows
from tests.support.bits import bits_of, pin, reader, text, u
from tests.support.recipes import BODY, BUFFS, HEALTH, NAME, game_spec, units

GRAMMAR = game_spec().grammar
UINT32 = st.integers(0, 2**32 - 1)


def test_known_file_header():
    header = {"magic": MAGIC, "summary_offset": 0x0102, "spawn_groups_offset": 3}
    pin(FileHeader, header, text(b"PBDEMS2\0\x02\x01\0\0\x03\0\0\0"))


@given(UINT32, UINT32)
def test_file_header_round_trips(summary, groups):
    header = {"magic": MAGIC, "summary_offset": summary, "spawn_groups_offset": groups}
    assert parse(FileHeader, build(FileHeader, header)) == header


@pytest.mark.parametrize(
    ("kind", "flag", "tick", "payload", "data"),
    [
        (7, True, 300, b"ab", "47 ac02 02 6162"),
        (3, False, 2**32 - 1, b"", "03 ffffffff0f 00"),
    ],
)
def test_known_records(kind, flag, tick, payload, data):
    record = {"command": {"number": kind, "flag": flag}, "tick": tick, "payload": payload}
    pin(GRAMMAR.record, record, text(bytes.fromhex(data)))


@given(UINT32.map(lambda n: n & ~64), st.booleans(), UINT32, st.binary(max_size=300))
def test_records_round_trip(kind, flag, tick, payload):
    record = {"command": {"number": kind, "flag": flag}, "tick": tick, "payload": payload}
    assert parse(GRAMMAR.record, build(GRAMMAR.record, record)) == record
    assert parse(SendTablesData, build(SendTablesData, payload)) == payload


def test_known_packet_with_padding_that_is_not_zero():
    bits = u(4, 6) + text(b"\x01\x08") + u(0x8AA, 14) + text(b"\x00")
    messages = [{"id": 4, "payload": b"\x08"}, {"id": 554, "payload": b""}]
    assert GRAMMAR.packet.parse_stream(reader(bits + "1111")) == messages
    assert bits_of(GRAMMAR.packet, messages) == bits


@given(st.lists(st.fixed_dictionaries({"id": UINT32, "payload": st.binary(max_size=200)})))
def test_packets_round_trip(messages):
    assert parse(GRAMMAR.packet, build(GRAMMAR.packet, messages)) == messages


def read_table(table_format, data, count):
    table = Table(GRAMMAR, "names", table_format)
    table.update(read_entries(GRAMMAR, table_format, data, count))
    return [(index, row.key, table.value(index)) for index, row in table.rows.items()]


def write_table(table_format, rows):
    stream = BitWriter()
    for entry in to_entries(GRAMMAR.codecs, table_format, rows):
        GRAMMAR.table_entry(table_format).build_stream(entry, stream)
    return stream


FORTY_AS = b"\x28\x00a\x9a\x01\x00"  # snappy: the size, one literal, and a copy of 39


@pytest.mark.parametrize(
    ("table_format", "rows", "bits"),
    [
        (TableFormat(), [(0, b"a", b"z")], "1 10" + text(b"a\0") + "1" + u(1, 17) + text(b"z")),
        (TableFormat(varint_lengths=True), [(0, None, b"z")], "1 0 1" + u(1, 6) + text(b"z")),
        (TableFormat(fixed_size=True, size_bits=2, flags=1), [(0, None, b"\x02")], "1 0 1 01"),
        (TableFormat(flags=1), [(0, None, b"z")], "1 0 1 0" + u(1, 17) + text(b"z")),
        (TableFormat(flags=1), [(0, None, b"a" * 40)], "1 0 1 1" + u(6, 17) + text(FORTY_AS)),
        # Jumps are relative: to 3, then on to 8.
        (TableFormat(), [(3, None, None), (8, None, None)], f"0{u(2, 8)} 00 0{u(3, 8)} 00"),
        # An entry without a key takes a slot of the history too, and prefixes count bytes.
        (
            TableFormat(),
            [(0, None, None), (1, "ééa".encode(), None), (2, "ééb".encode(), None)],
            "100 110" + text("ééa\0".encode()) + "0 111" + u(1, 5) + u(4, 5) + text(b"b\0") + "0",
        ),
    ],
)
def test_known_table_entries(table_format, rows, bits):
    stream = write_table(table_format, rows)
    assert u(stream.to_int(), stream.position) == bits.replace(" ", "")
    read = read_table(table_format, stream.to_bytes(), len(rows))
    assert read == [(index, key or b"", value) for index, key, value in rows]


def test_the_history_holds_the_last_32_keys():
    stream = write_table(TableFormat(), [(i, b"%02d" % i, None) for i in range(34)])
    last = "111" + u(0, 5) + u(2, 5) + text(b"!\0") + "0"
    stream.write(int(last[::-1], 2), len(last))
    assert read_table(TableFormat(), stream.to_bytes(), 35)[-1] == (34, b"02!", None)


@given(table_formats, st.data())
def test_table_entries_round_trip(table_format, data):
    rows = data.draw(table_rows(table_format))
    read = read_table(table_format, write_table(table_format, rows).to_bytes(), len(rows))
    assert read == [(index, key or b"", value) for index, key, value in rows]


ABABABAB = b"LZSS\x08\0\0\0" + bytes([0b1100]) + b"ab" + b"\x00\x15" + b"\0\0"


def test_known_lzss():
    assert lzss.unpack(ABABABAB + b"\0\0", 100) == b"abababab"
    assert lzss.pack(b"abababab") == ABABABAB


@given(st.lists(st.binary(max_size=20) | st.just(b"npc_dota_hero_" * 3)).map(b"".join))
def test_lzss_and_snappy_round_trip(data):
    assert lzss.unpack(lzss.pack(data), len(data)) == data
    assert snappy.unpack(snappy.pack(data), len(data)) == data


@pytest.mark.parametrize(
    ("data", "limit", "cause"),
    [
        (ABABABAB, 7, "over the limit"),
        (ABABABAB.replace(b"\x08", b"\x09"), 100, "declares 9"),
        (ABABABAB.replace(b"\x15", b"\x25"), 100, "before its start"),
    ],
)
def test_bad_lzss(data, limit, cause):
    with pytest.raises(Malformed, match=cause):
        lzss.unpack(data, limit)


def created(class_id, serial=9, spawn_group=1):
    return {"class_id": class_id, "serial": serial, "spawn_group": spawn_group}


@pytest.mark.parametrize(
    ("shape", "command", "details", "bits"),
    [
        ((255, False), "create", created(3), "01" + u(3, 8) + u(9, 17) + u(1, 8)),
        ((256, False), "create", created(3), "01" + u(3, 9) + u(9, 17) + u(1, 8)),
        ((9, False), "update", {"no_block": False, "active": False}, "00"),
        ((9, True), "update", {"no_block": True, "active": False}, "00 10"),
        ((9, False), "leave", None, "10"),
        ((9, False), "delete", None, "11"),
    ],
)
def test_known_entity_headers(shape, command, details, bits):
    header = {"gap": 5, "command": command, "details": details}
    pin(GRAMMAR.entity_header(*shape), header, u(4, 6) + bits)


@given(st.integers(1, 5000), st.integers(1, 16384), st.data())
def test_entity_headers_round_trip(classes, gap, data):
    details = {
        "create": st.builds(created, st.integers(0, classes), st.integers(0, 2**17 - 1), UINT32),
        "update": st.fixed_dictionaries({"no_block": st.booleans(), "active": st.booleans()}),
        "leave": st.none(),
        "delete": st.none(),
    }
    command = data.draw(st.sampled_from(list(details)))
    header = {"gap": gap, "command": command, "details": data.draw(details[command])}
    layout = GRAMMAR.entity_header(classes, True)
    assert parse(layout, build(layout, header)) == header


def test_known_deletions_and_lengths():
    pin(GRAMMAR.trailing_deletions, [3, 1], u(2, 6) + u(3, 6) + u(1, 6))
    assert parse(GRAMMAR.block_lengths, bytes.fromhex("02028f02df02")) == [2, 2, 271, 351]


@given(st.lists(UINT32, max_size=30))
def test_deletions_and_lengths_round_trip(numbers):
    for layout in (GRAMMAR.trailing_deletions, GRAMMAR.block_lengths):
        assert parse(layout, build(layout, numbers)) == numbers


def test_known_field_block():
    recipe = units()
    block = {"paths": [(HEALTH,), (NAME,), (BUFFS,), (BODY, 1)], "writes": [-2, "a", 3, True]}
    bits = "0 1110 1110 11000 110 10".replace(" ", "") + text(b"\x03a\0\x03") + "1"
    assert bits_of(GRAMMAR.field_block, block, fields=recipe.new_tree("Unit")) == bits
    assert GRAMMAR.field_block.parse_stream(reader(bits), fields=recipe.new_tree("Unit")) == block
