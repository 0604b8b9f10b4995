"""The framing of a replay: the file header, the outer records and the messages in a packet."""

from construct import Const, Construct, Struct

from grammar.vocabulary.composites import Blob
from grammar.vocabulary.field_codecs import Codecs
from grammar.vocabulary.integers import Constant, UInt, Varint
from grammar.vocabulary.structures import Flagged

MAGIC = b"PBDEMS2\0"

FileHeader = Struct(
    "magic" / Const(MAGIC, Blob(Constant(len(MAGIC)))),
    "summary_offset" / UInt(32),  # of DEM_FileInfo; 0 or out of range in an unfinished file
    "spawn_groups_offset" / UInt(32),  # of DEM_SpawnGroups
)

# The `data` of CDemoSendTables: a CSVCMsg_FlattenedSerializer behind its size.
SendTablesData = Blob(Varint(32))


def record(codecs: Codecs) -> Construct:
    """Return the layout of a record. Records fill the file. A flagged payload is snappy."""
    flag = codecs.spec["record"]["compressed_flag"]
    with flag.blamed():
        command = Flagged(codecs.integer("record", "command"), flag["value"])
    return Struct(
        "command" / command,
        "tick" / codecs.integer("record", "tick"),
        "payload" / Blob(codecs.integer("record", "size")),
    )


def message(codecs: Codecs) -> Construct:
    """Return the layout of a message in a packet.

    Ids do not fill a byte, so payloads are unaligned.
    """
    return Struct(
        "id" / codecs.integer("message", "id"),
        "payload" / Blob(codecs.integer("message", "size")),
    )
