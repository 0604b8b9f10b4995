"""Messages that are read many at once come out as the protobuf library reads each alone."""

import random

import numpy as np
import pytest
from google.protobuf import descriptor_pb2, text_format
from hypothesis import given
from hypothesis import strategies as st

import runtime.decode as decode
from grammar.errors import Malformed
from runtime._core.spec.protobuf import Protos
from runtime._query.frames.protobuf_frames import as_row, schema_of, sparse_frame
from runtime._query.frames.protobuf_scan import scan
from runtime.encode import ReplayBuilder

_SINGLE = "BOOL INT32 UINT32 INT64 UINT64 FLOAT DOUBLE SINT32 FIXED32 BYTES".split()  # noqa: SIM905
_FIELDS = [
    *(f"type: TYPE_{kind}" for kind in _SINGLE),
    "type: TYPE_INT32 label: LABEL_REPEATED",
    "type: TYPE_FLOAT label: LABEL_REPEATED",
    "type_name: 'Closed'",
    "type_name: 'Inner'",
    "type: TYPE_INT32 oneof_index: 0",
    "type: TYPE_INT32 oneof_index: 0",
]
_INNER, _FAR, _UNKNOWN = 14, 5000, 99
_FILE = f"""file {{ name: "all.proto"
    enum_type {{ name: "Closed" value {{ name: "A" number: 0 }} value {{ name: "B" number: 1 }} }}
    message_type {{ name: "Inner"
        field {{ name: "a" number: 1 type: TYPE_INT32 }}
        field {{ name: "b" number: 6 type: TYPE_FLOAT }} }}
    message_type {{ name: "All" oneof_decl {{ name: "either" }}
        {" ".join(f'field {{ name: "f{n}" number: {n} {x} }}' for n, x in enumerate(_FIELDS, 1))}
        field {{ name: "far" number: {_FAR} type: TYPE_INT32 }} }} }}"""
PROTOS = Protos(text_format.Parse(_FILE, descriptor_pb2.FileDescriptorSet()))
ALL = PROTOS.message_class("All").DESCRIPTOR


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, wire_type, body):
    return varint(number << 3 | wire_type) + (varint(len(body)) * (wire_type == 2)) + body


def plain_field(dice, numbers=(1, 2, 3, 4, 5, 6, 11, 12, _UNKNOWN)):
    if (number := dice.choice(numbers)) in (6, 12):
        return field(number, 5, dice.randbytes(4))
    return field(number, 0, varint(dice.getrandbits(dice.choice([1, 7, 8, 32, 33, 64]))))


def plain(dice):
    fields = [plain_field(dice) for _ in range(5)]
    inner = b"".join(plain_field(dice, (1, 6)) for _ in range(dice.randrange(2)))
    fields.append(dice.choice([field(_INNER, 2, inner), field(_UNKNOWN, 2, inner)]))
    return b"".join(dice.sample(fields, len(fields)))


def odd(dice):
    number, wire_type = dice.choice([*range(18), _FAR, 2**29]), dice.choice([0, 0, 2, *range(8)])
    bodies = [varint(dice.randrange(4)), dice.randbytes(4), dice.randbytes(8), plain_field(dice)]
    whole = plain(dice)
    at = dice.randrange(len(whole))
    return dice.choice(
        [
            field(number, wire_type, dice.choice(bodies)) + whole,
            field(15, 0, b"\1") + field(16, 0, b"\2"),
            field(_INNER, 2, plain_field(dice, (1, 6))) + whole,
            field(2, 0, b"\xff" * dice.randrange(8, 12) + dice.randbytes(1)),
            whole[:at] + dice.randbytes(1) + whole[at + 1 :],
            whole[:at],
        ]
    )


def by_library(payload):
    try:
        return [as_row(PROTOS.parse("All", payload))]
    except Malformed:
        return []


def compare(payloads):
    """Returns how many were left for the library."""
    sizes = np.array([*map(len, payloads)], np.int64)
    scanned = scan(ALL, b"".join(payloads), np.cumsum(sizes) - sizes, sizes)
    frame, positions = scanned.frame(lambda at: by_library(payloads[at]), schema_of(ALL))
    rows = {at: row for at, payload in enumerate(payloads) for row in by_library(payload)}
    wanted = sparse_frame([*rows.values()], schema_of(ALL))
    assert positions.tolist() == [*rows]
    assert frame.schema == wanted.schema
    assert repr(frame.rows()) == repr(wanted.rows())
    return scanned.is_left.sum()


def test_plain_messages_need_no_library():
    dice = random.Random(1)
    assert compare([b"", *(plain(dice) for _ in range(500))]) == 0


def test_a_scan_without_memory_is_a_limit_error(monkeypatch):
    def refuse(*_, **__):
        raise OSError("no memory")

    monkeypatch.setattr("mmap.mmap", refuse)
    with pytest.raises(decode.LimitError, match="no memory to read 9000 messages"):
        compare([b""] * 9000)


@given(st.integers(), st.sampled_from([0, 5, 40, 300]))
def test_odd_and_malformed_messages_among_plain_ones(seed, count):
    dice = random.Random(seed)
    compare([dice.choice([plain, odd])(dice) for _ in range(count)])


def test_a_long_mixed_log_is_the_same_as_columns_and_as_callbacks():
    builder, dice = ReplayBuilder("dota"), random.Random(2)
    for tick in range(200):
        builder.at(tick)
        sent = {"type": dice.choice([0, 8, 11, 99]), "value": dice.choice([0, 1, 900, 2**32 - 5])}
        builder.combat_log(**sent, target_name=f"unit_{tick % 3}", assist_players=[3] * (tick % 3))
        if tick % 20 == 0:
            builder.message("DOTA_UM_CombatLogBulkData", combat_entries=[sent, {}])
            builder.message("svc_UserMessage", msg_type=554, msg_data=b"\x08\x0b\x68\x01")
            for payload in (b"", b"\xc2\x02\x02\x01\x02", b"\x68"):  # bare, packed, cut
                builder.message("DOTA_UM_CombatLogDataHLTV", payload)
    entries, data = [], builder.to_bytes()
    (parser := decode.ReplayParser(data)).on_combat_log_entry(entries.append)
    with pytest.warns(decode.ReplayWarning, match="left unread"):
        parser.parse()
    with pytest.warns(decode.ReplayWarning, match="left unread"):
        log, gold = decode.open(data).query(decode.CombatLog(), decode.CombatLog("GOLD"))
    assert len(entries) == 250
    assert [*map(decode.CombatLogEntry.from_row, log.to_dicts())] == entries
    assert gold.equals(log.filter(log_type="GOLD"))
