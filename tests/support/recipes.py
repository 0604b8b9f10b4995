"""Tiny replays put together straight from the grammars.

Unlike the encoder, a recipe keeps no rules: it writes what it is told, so it can spell the odd and
the wrong. Paths are tuples, and a block is a dict from path to value.
"""

from grammar import snappy
from grammar.records import FileHeader, SendTablesData
from grammar.string_tables import TableFormat, to_entries
from grammar.vocabulary.stream import BitWriter, build
from runtime._core.schema.send_tables import Schema
from runtime._core.spec.game_spec import PAYLOADS, game_spec_for
from runtime._core.spec.layers import Layers
from runtime._core.state.tree import Tree

_SYMBOL_KEYS = {
    "name": "var_name_sym",
    "type": "var_type_sym",
    "encoder": "var_encoder_sym",
    "serializer": "field_serializer_name_sym",
    "send_node": "send_node_sym",
    "var_serializer": "var_serializer_sym",
}


def game_spec(specs=(), game="dota", build=None):
    return game_spec_for(Layers.load(specs), game, build)


def field(name, declared_type, **more):
    return {"name": name, "type": declared_type, **more}


def send_tables(serializers, **more):
    """A CSVCMsg_FlattenedSerializer from {serializer name: [field(...), ...]}."""
    symbols, fields, made = {}, [], []

    def symbol(text):
        return symbols.setdefault(text, len(symbols))

    for name, members in serializers.items():
        indices = range(len(fields), len(fields) + len(members))
        made.append({"serializer_name_sym": symbol(name), "fields_index": indices})
        for member in members:
            given = {k: v for k, v in member.items() if k not in (*_SYMBOL_KEYS, "variants")}
            given |= {to: symbol(member[key]) for key, to in _SYMBOL_KEYS.items() if key in member}
            given["polymorphic_types"] = [
                {"polymorphic_field_serializer_name_sym": symbol(variant)}
                for variant in member.get("variants", ())
            ]
            fields.append(given)
    message = game_spec().protos.message_class("CSVCMsg_FlattenedSerializer")
    return message(serializers=made, fields=fields, symbols=list(symbols), **more)


class Recipe:
    """Sign-on is written at once. `baselines` are by class name, as blocks or as bytes."""

    def __init__(self, schema, classes=None, baselines=None, specs=(), version=None, **server_info):
        self.game_spec = game_spec(specs, build=version)
        self.grammar = self.game_spec.grammar
        self.classes = list(classes or schema)
        tables = send_tables(schema) if isinstance(schema, dict) else schema
        info = self._message("server_info", max_classes=len(self.classes), **server_info)
        aliases = info.game_session_config.quantized_float_encoder_aliases
        self.schema = Schema(self.game_spec.spec, tables, aliases)
        info.game_dir = b"dota_v%d/dota" % version if version else b"dota"
        self.records, self.tick, self.trees, self._formats = [], -1, {}, []

        self.record("header", self._message("header", game="dota", map_name="tiny"))
        given = dict.fromkeys(self.classes, b"") | (baselines or {})
        rows = [
            (number, b"%d" % number, self.baseline(name, given[name]))
            for number, name in enumerate(self.classes)
        ]
        baseline_table = self.create_table("instancebaseline", rows)
        self.packet(-1, ("server_info", info), baseline_table, role="signon_packet")
        data = build(SendTablesData, tables.SerializeToString())
        self.record("send_tables", self._message("send_tables", data=data))
        listed = [{"class_id": i, "network_name": name} for i, name in enumerate(self.classes)]
        self.record("class_info", self._message("class_info", classes=listed))
        self.record("sync", b"")

    def _message(self, role, **fields):
        return self.game_spec.protos.message_class(PAYLOADS[role])(**fields)

    def record(self, role, payload, compressed=False):
        kinds = {name: kind for kind, name in self.game_spec.record_roles.items()}
        data = _serialized(payload)
        record = {
            "command": {"number": kinds.get(role, role), "flag": compressed},
            "tick": self.game_spec.setting("record", "no_tick") if self.tick < 0 else self.tick,
            "payload": snappy.pack(data) if compressed else data,
        }
        self.records.append(build(self.grammar.record, record))

    def packet(self, tick, *messages, role="packet", tables=(), compressed=False):
        """Each message is (role or id, payload)."""
        ids = {name: number for number, name in self.game_spec.message_roles.items()}
        framed = [{"id": ids.get(key, key), "payload": _serialized(m)} for key, m in messages]
        payload = self._message("packet", data=build(self.grammar.packet, framed))
        if role == "full_packet":
            payload = self._message(role, packet=payload, string_table={"tables": tables})
        self.tick = tick
        self.record(role, payload, compressed)
        return self

    def net_tick(self, tick):
        return "tick", self._message("tick", tick=tick)

    def create_table(self, name, rows, table=TableFormat(varint_lengths=True), pack=None):  # noqa: B008
        self._formats.append(table)
        data = self._entries(table, rows)
        return "create_table", self._message(
            "create_table",
            name=name,
            num_entries=len(rows),
            string_data=pack(data) if pack else data,
            data_compressed=bool(pack),
            user_data_fixed_size=table.fixed_size,
            user_data_size_bits=table.size_bits,
            flags=table.flags,
            using_varint_bitcounts=table.varint_lengths,
        )

    def update_table(self, table_id, rows, known_key=lambda _: None):
        data = self._entries(self._formats[table_id], rows, known_key)
        message = self._message(
            "update_table", table_id=table_id, num_changed_entries=len(rows), string_data=data
        )
        return "update_table", message

    def _entries(self, table, rows, known_key=lambda _: None):
        stream = BitWriter()
        for entry in to_entries(self.grammar.codecs, table, rows, known_key):
            self.grammar.table_entry(table).build_stream(entry, stream)
        return stream.to_bytes()

    def new_tree(self, class_name):
        return Tree(self.schema.struct(class_name), self.game_spec.limits["vector_length"])

    def baseline(self, class_name, block):
        if isinstance(block, bytes):
            return block
        return build(self.grammar.field_block, _block(block), fields=self.new_tree(class_name))

    def entities(self, *entries, delta=True, deletions=None, lengths=True, **more):
        """Each entry is from `create`, `update`, `leave` or `delete`."""
        stream, sizes, last = BitWriter(), [], -1
        has_visibility = bool(more.get("has_pvs_vis_bits_deprecated"))
        header = self.grammar.entity_header(len(self.classes), has_visibility)
        for index, command, details, block in entries:
            if command == "create":
                self.trees[index] = self.new_tree(details["class"])
                details = {**details, "class_id": self.classes.index(details["class"])}
            header.build_stream(
                {"gap": index - last, "command": command, "details": details}, stream
            )
            last, start = index, stream.position
            if block is not None:
                self.grammar.field_block.build_stream(
                    _block(block), stream, fields=self.trees[index]
                )
                sizes.append(stream.position - start)
        if deletions is not None:
            self.grammar.trailing_deletions.build_stream(deletions, stream)
        stated = sizes if lengths is True else lengths or []
        return "entities", self._message(
            "entities",
            updated_entries=len(entries),
            legacy_is_delta=delta,
            entity_data=stream.to_bytes(),
            serialized_entities=build(self.grammar.block_lengths, stated),
            **more,
        )

    def finish(self, **summary):
        self.tick = max(self.tick, 0)
        self.record("stop", b"")
        offset = self.offset
        self.record("summary", self._message("summary", playback_ticks=self.tick, **summary))
        return self.unfinished(offset)

    def unfinished(self, summary_offset=0):
        header = {"summary_offset": summary_offset, "spawn_groups_offset": 0}
        return build(FileHeader, header) + b"".join(self.records)

    @property
    def offset(self):
        """Of the next record."""
        return len(self.unfinished())


def create(index, class_name, block=(), serial=1):
    return index, "create", {"class": class_name, "serial": serial, "spawn_group": 0}, dict(block)


def update(index, block=(), active=False):
    """With no block at all, the form that only newer CS2 builds have."""
    details = {"no_block": block is None, "active": active}
    return index, "update", details, None if block is None else dict(block)


def leave(index):
    return index, "leave", None, None


def delete(index):
    return index, "delete", None, None


def _block(block):
    return {"paths": list(block), "writes": list(block.values())}


def _serialized(payload):
    return payload if isinstance(payload, bytes) else payload.SerializeToString()


UNITS = {
    "Unit": [
        field("health", "int32"),
        field("mana", "float32", bit_count=20, low_value=0, high_value=65536),
        field("name", "char[32]"),
        field("items", "CHandle< Item >[4]"),
        field("buffs", "CUtlVector< Buff >", serializer="Buff"),
        field("body", "CBodyComponent", serializer="Body"),
        field("steam_id", "uint64", encoder="fixed64"),
    ],
    "Item": [field("charges", "uint8")],
    "Buff": [field("stacks", "uint16"), field("label", "CUtlString")],
    "Body": [field("position", "Vector"), field("visible", "bool")],
}
HEALTH, MANA, NAME, ITEMS, BUFFS, BODY, STEAM_ID = range(7)


def units(**options):
    return Recipe(UNITS, ["Unit", "Item"], **options)


def skirmish(ticks=6, **options):
    """An item, and a unit that loses a point of health a tick, from 100 at tick 0."""
    recipe = units(**options)
    first = {(HEALTH,): 100, (NAME,): "first", (BODY, 0): (1, 2, 3), (STEAM_ID,): 76561197960265729}
    recipe.packet(
        0, recipe.entities(create(1, "Unit", first), create(2, "Item", {(0,): 3}), delta=False)
    )
    for tick in range(1, ticks + 1):
        recipe.packet(
            tick, recipe.entities(update(1, {(HEALTH,): 100 - tick})), compressed=tick % 2 == 0
        )
    return recipe
