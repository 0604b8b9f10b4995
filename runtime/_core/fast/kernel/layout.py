"""The layout of the kernel's memory, which Python and the kernel share."""

from enum import IntEnum

import numpy as np

from runtime._core.engine.batch import EVENT, MESSAGE, PACKET, TABLE_WRITE, WRITE, integers


class Task(IntEnum):
    """What Python asks the kernel to do."""

    FRAME = 0  # find the records in m.data
    RUN = 1  # apply them
    TABLE = 2  # log the entries of one table message
    SAMPLE = 3  # take the samples that are due by m.until_tick
    SCAN = 4  # read the protobuf messages at m.spans into columns


class Status(IntEnum):
    """Why the kernel has returned. Most are requests that Python answers before it calls again."""

    OK = 0
    FAILED = 1  # see m.problem
    FULL = 2  # a buffer's `wanted` is over its size
    PAUSED = 3  # the next record is past m.until_tick or m.until_offset
    RECORD = 4  # Python must apply the next record
    MESSAGE = 5  # Python must apply the message before m.next_message
    TABLE = 6  # an eager table has new entries, or any has too many, from m.subject on
    NEED_HEADER = 7  # the entity stream is not lowered yet
    NEED_CLASS = 8  # the class m.subject is not lowered yet
    NEED_BASELINE = 9  # for the class m.subject, or for the alternate at position ~m.subject
    NEED_WATCH_NODES = 10  # see m.missing_children
    WRONG_LENGTH = 11  # the last block took m.subject bits, and the file says m.detail
    GAP = 12  # a delta refers to a tick that was never applied
    YIELD = 13  # between two records: the batch is full, or has something that pauses
    RELEASE = 14  # the pinned region of the entity m.subject is about to be reused
    BUSY = 15  # call again: this is Python's turn to see a signal or a deadline
    NEED_SAMPLE_ROOM = 16  # the sampler m.subject lacks a row or a column
    WAKE = 17  # between two records: a scheduler wants to see the latest packet


class Role(IntEnum):
    """What the kernel does with a record or a message."""

    SKIP = 0
    PYTHON = 1
    SIGNON_PACKET = 2
    PACKET = 3
    FULL_PACKET = 4
    TICK = 5
    UPDATE_TABLE = 6
    ENTITIES = 7


class Operand(IntEnum):
    """How a row reads its operand."""

    BITS = 0
    VARINT = 1
    ZIGZAG = 2
    INVALID = 3


class Action(IntEnum):
    """What to do with the number that a run of rows has added up."""

    MORE = 0  # go on adding
    # In values and structures. A structure's row names the register in its `argument`.
    WORD = 1
    SCALE = 2  # by m.scales[argument]
    UNIT_Z = 3  # the number is its sign
    STRING = 4
    BYTES = 5  # the number is the length
    BITS = 6
    SPLIT_FLAG = 7  # the number is a mask: move that bit of the register to the next register
    # In field paths, as `grammar.field_paths.Verb`. Repeated operands have a step in `argument`.
    ADD = 8  # after going up to the depth in `argument`, if it is deeper
    ADD_TO_PARENT = 9
    ADD_TO_EACH = 10
    PUSH = 11  # after adding `argument` to what was the last component
    COUNT = 12
    PUSH_COUNTED = 13
    POP = 14
    KEEP = 15
    END = 16


class Lone(IntEnum):
    """Marks a row that is a whole number by itself: its step has no other, and it adds nothing."""

    NO = 0
    BITS = 1
    SCALED_BITS = 2
    VARINT = 3
    ZIGZAG = 4


# A step is `first row << 8 | mask`: the next bits under the mask pick one of its rows. The row
# skips `skip` bits, reads an operand, and adds `operand * factor + addend` to the number.
ROW = np.dtype(
    [
        ("factor", np.int64),
        ("addend", np.int64),
        ("mask", np.uint32),
        ("next", np.int32),
        ("argument", np.int32),
        ("skip", np.int8),
        ("length", np.int8),  # for BITS, all the bits that the row takes; else the varint's width
        ("operand", np.int8),
        ("action", np.int8),
        ("lone", np.int64),
    ]
)
PEEK_BITS = 8
DONE = 0  # as a step
COMMAND_BITS = 3  # an entity header's first number has its `Op` in these low bits, under its gap
SCALE = np.dtype([(name, np.float32) for name in ("step", "span", "low")])


class Shape(IntEnum):
    """The kind of a schema node."""

    NUMBER = 0
    NUMBERS = 1  # `count` words
    TEXT = 2
    STRUCT = 3  # its `count` fields are the nodes from `first`
    VECTOR = 4  # its element is the node `first`, of `stride` words
    POINTER = 5  # its `count` variants are the nodes from `first`, of `stride` words together


# `offset` is in words from the start of the parent, and `step` reads the node's own path.
NODE = np.dtype([(n, np.int32) for n in ("shape", "offset", "step", "first", "count", "stride")])

# Texts, vectors and pointers take three words. What they hold lies further on in the region.
LENGTH, CAPACITY, START, CONTAINER_WORDS = 0, 1, 2, 3


class Mark(IntEnum):
    """The state of a heap word. `m.marks` has one for each."""

    UNSET = 0
    SET = 1
    STORAGE = 2  # a CAPACITY or START, which outlives the values, so that nothing leaks


class SlotState(IntEnum):
    """Whether an entity slot is in use."""

    EMPTY = 0
    ACTIVE = 1
    DORMANT = 2


# An entity slot, or a baseline. It owns a region of the heap.
# All offsets within it are relative, so that it can be copied and moved.
ENTITY_SLOT = np.dtype(
    [
        *((name, np.int64) for name in ("used", "room", "serial")),
        ("baseline_version", np.int64),  # tells copies of one per-entity baseline apart from others
        ("listed", np.int64),  # the latest message that named it
        ("alternate", np.int64),  # its alternate baseline,
        ("alternate_in", np.int64),  # and for which message
        ("pinned", np.int64),  # Python has a live view of it
        # The rest is all that a plain update reads, and fills one line of the processor's cache.
        *((name, np.int64) for name in ("start", "root", "watch_node", "state")),
        # The path cache: the paths' bits, how many bits (0 for an empty cache), and how many paths.
        *((name, np.int64) for name in ("cached_bits", "cached_mask")),
        *((name, np.int32) for name in ("cached_length", "cached_count")),
        ("skippable", np.int64),  # none of its fields is watched
    ]
)
# Each entity has this many `cached_fields`: each value's cell and step, up to a step of DONE.
CACHED_FIELD, MAX_CACHED_FIELDS = np.dtype([("cell", np.uint32), ("step", np.int32)]), 16
MAX_PLAIN_FIELDS = 256  # so many more come first, for the update at hand
# Plain updates look their header up by so many bits. An entry of `shortcuts` is what the steps gave
# for those bits, as `gap << 4 | bits taken`, or 0.
HEADER_BITS = 12
# `slots` has the entities, two sets of per-entity baselines, and then the classes' baselines.
ENTITY_SETS = 3

WATCH_NODE = integers("mask", "first", "count")  # its children are `watch_children` from `first`
MISSING_CHILD = integers("watch_node", "position")
RECORD = integers("offset", "kind", "role", "compressed", "tick", "start", "size")
QUEUED = integers("id", "role", "wanted", "start", "size")
MESSAGE_KIND = integers("role", "wanted", "pauses", "cue", "cue_size")  # see `Watch.cues`; in bits
BUFFER = integers("address", "size", "used", "wanted")
SAMPLE = integers("tick", "sampler")
# A sampled watch's columns: a value is at `cells[column * capacity + row]`.
SAMPLER = np.dtype(
    [(name, np.int64) for name in ("mask", "last_tick", "rows", "capacity", "width")]
    + [("cells", BUFFER), ("is_set", BUFFER)]
)
# A cell that a sample reads. `number` is its column, or for a guard the word that it must hold.
PROBE = integers("cell", "shape", "count", "number")
NOT_SAMPLED = -(1 << 62)  # as a `last_tick`
TABLE = integers("step", "eager", "logged_as")  # a step of DONE to ignore it; -1 for not logged
TABLE_ENTRY = integers(
    *("table", "message", "index"),
    *("key_start", "key_size", "slot", "shared"),  # -1 as the size for none, as the slot likewise
    *("data_start", "data_size", "packed"),
)

# What layouts and protobuf fields are read into, by their own names. A string, a blob and a
# protobuf `bytes` have a position, with their size in bits in the next register.
REGISTERS = integers(
    "ignored",
    "ignored_size",
    *("command", "compressed", "tick", "id", "payload", "payload_size"),
    *("gap", "class_id", "serial", "no_block", "active"),
    *("has_key", "from_history", "slot", "shared", "suffix", "suffix_size"),
    *("has_value", "packed", "data", "data_size"),
    *("table_id", "num_changed_entries", "string_data", "string_data_size"),
    *("updated_entries", "legacy_is_delta", "update_baseline", "baseline", "delta_from"),
    *("entity_data", "entity_data_size", "serialized_entities", "serialized_entities_size"),
    *("has_pvs_vis_bits_deprecated", "alternate_baselines", "alternate_baselines_size"),
    *("entity_index", "baseline_index"),
)
REGISTER = {name: number for number, name in enumerate(REGISTERS.names or ())}
# Which registers a protobuf message fills: `tags[first + tag]`, all within `low` to `high`.
PROTO_FIELDS = integers("first", "count", "low", "high")
NESTED, PACKED = -1, -2  # in the place of a register: the field is unused, but must be valid


class Scan(IntEnum):
    """What a scan does with a protobuf field. Its columns are of 32 bits."""

    SKIP = 0
    LEAVE = 1  # the whole message, for the protobuf library
    FLAG = 2
    NUMBER = 3
    WIDE_NUMBER = 4  # two columns: the low half and the high half
    INNER = 5  # two columns: the start and the size of a message, in bytes
    ELEMENT = 6  # of a list, which goes to m.writes


SCANNED_TAG, SPAN = integers("kind", "column", "occurs"), integers("start", "size")

WORD = np.dtype(np.int64)
BYTE = np.dtype(np.uint8)
BUFFERS: dict[str, np.dtype] = {
    "data": BYTE,
    "register_words": WORD,
    # The lowered grammars and schema.
    "rows": ROW,
    "scales": SCALE,
    "nodes": NODE,
    "tags": WORD,
    "record_roles": WORD,  # the last entry of this and the next serves all higher ids
    "message_kinds": MESSAGE_KIND,
    "tables": TABLE,
    "watch_nodes": WATCH_NODE,
    "watch_children": WORD,  # a child's node, or minus the distance to the next wanted child
    "watch_columns": WORD,  # for each watch node and sampler, as `WatchNode.columns`
    "samples": SAMPLE,  # a stack, with the next on top
    # State.
    "slots": ENTITY_SLOT,
    "entity_masks": WORD,  # their watch masks, side by side so that a sample scans little
    "cached_fields": CACHED_FIELD,
    "heap": WORD,
    "marks": BYTE,
    "records": RECORD,
    "queue": QUEUED,
    "shortcuts": np.dtype(np.uint16),
    "probes": PROBE,
    "guards": PROBE,
    "paths": WORD,  # each its depth, then its components
    # Output.
    "missing_children": MISSING_CHILD,  # as many as fit, since each request repeats a step
    "events": EVENT,
    "writes": WRITE,
    "extra": WORD,  # the values that do not fit a write's one word
    "samplers": SAMPLER,
    "messages": MESSAGE,
    "table_writes": TABLE_WRITE,
    "payloads": WORD,
    "packets": PACKET,
    "table_entries": TABLE_ENTRY,
    "table_text": WORD,
    # A scan. A field is at `column * spans.used + message`. Column 0 marks what is left.
    "scanned_tags": SCANNED_TAG,
    "spans": SPAN,
    "scanned_cells": np.dtype(np.uint32),
    "scanned_marks": BYTE,
}
ELEMENTS = BUFFERS | {"cells": WORD, "is_set": BYTE}
DATA_PADDING = 64  # a read may start at the end, and finds out only after it

LIMITS = (
    *("record_bytes", "packet_messages", "table_rows", "string_bytes", "entities", "entity_bytes"),
    *("vector_length", "path_depth", "block_fields"),
)
_SCALARS = (
    *("task", "status", "problem", "subject", "detail", "start", "end"),
    *("until_tick", "until_offset", "tick", "tick_before", "net_tick", "offset"),
    # Steps.
    *("record_step", "message_step", "path_step", "header_step", "visibility_header_step"),
    *("shortcut_step", "length_step", "deletion_count_step", "deletion_gap_step"),
    # From the spec.
    *("no_tick", "history_size", "least_deletion_bits"),
    "class_ids",  # how many classes `slots` has room for
    *LIMITS,
    "work_per_byte",
    # The words of work that are left: before the limit is passed, and before Python gets a turn.
    *("work_budget", "work_until_yield"),
    "table_budget",  # bytes by which the tables may grow before Python has to measure them
    *("backup_of", "backup_in"),  # the entity that `backup` is a copy of, and in which message
    # From the watchlist.
    *("on_update", "on_every_update", "on_create", "on_lifecycle", "on_trigger", "pausing"),
    *("logs_packets", "batch_rows", "pause_due"),
    *("waking", "wake_at", "wake_period", "wake_sampler", "spared_wakes"),
    *("wake_due", "is_written", "is_cued"),
    *("sample_index", "sampled_words", "probed_class", "index_bound"),
    *("may_skip", "agreed_lengths", "is_skipping", "has_entities"),
    *("unpack_start", "unpack_room"),  # the bytes of `data` that the packet at hand is unpacked to
    *("supplied_baseline", "baseline_start", "baseline_end"),
    # Where to resume after a request to Python.
    *("next_record", "in_packet", "round", "next_message", "in_entities"),
    *("entities_left", "entity_at", "last_index", "length_at", "has_alternates"),
    *("path_count", "pushes", "table_messages", "entity_messages"),
    *("entities_tick", "entities_record_tick", "entities_offset"),
    *("baseline_versions", "check_lengths"),
    # Where a failure was: -1 for nowhere.
    *("index", "class_id", "slot", "root", "path"),
    *("created", "recreated", "updated", "left", "deleted", "fields_written"),
)
PROTO_MESSAGES = (
    "packet_fields",
    "tick_fields",
    "update_fields",
    "entities_fields",
    "alternate_fields",
)
MACHINE = np.dtype(
    [(name, np.int64) for name in _SCALARS]
    + [("registers", REGISTERS), ("backup", ENTITY_SLOT)]
    + [(name, PROTO_FIELDS) for name in PROTO_MESSAGES]
    + [(name, BUFFER) for name in BUFFERS]
)
NO_BASELINE = 1 << 62
ANY_DEPTH = (1 << 31) - 1
