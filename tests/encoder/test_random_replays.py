"""Random scripts against a model made of plain dictionaries."""

from copy import deepcopy

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from numpy import float32

import runtime.decode as decode
from grammar.text import to_text
from runtime.encode import Field, ReplayBuilder
from tests.encoder.support import from_last_full_packet, rewritten, states, summed_up
from tests.support.views import ENGINES, exactly

TEXT = st.one_of(
    st.sampled_from([b"npc_dota_hero_axe", b"npc_dota_hero_\xff", b"npc_dota_\xd0", b""]),
    st.binary(max_size=6).map(lambda data: data.replace(b"\0", b"\xfe")),
)
FLOATS = st.floats(width=32, allow_nan=False)
COORDS = st.integers(-(2**19), 2**19).map(lambda steps: steps / 32)
# Worked out in 32 bits, as the game does: step 100 is a hair below 100 / 128.
QUANTIZED = st.integers(0, 1023).map(
    lambda n: float(float32(1023 / 128) * (float32(n) * float32(1 / 1023)))
)
LEAVES = {
    Field("int32"): st.integers(-(2**31), 2**31 - 1),
    Field("uint64"): st.integers(0, 2**64 - 1),
    Field("uint64", encoder="fixed64"): st.integers(0, 2**64 - 1),
    Field("bool"): st.booleans(),
    Field("float32"): FLOATS,
    Field("float32", bits=10, low=0, high=5, flags=8): QUANTIZED,
    Field("Vector", encoder="coord"): st.tuples(COORDS, COORDS, COORDS),
    Field("CUtlString"): TEXT.map(to_text),
    Field("CUtlBinaryBlock"): st.binary(max_size=4),
}
LEVELS = 5  # a vector of the next at each: 9 components in all
POSITIONS = st.sampled_from([0, 0, 1, 1, 2, 5, 40])
TABLES = {"Plain": {}, "Packed": {"packed": True}, "Old": {"varint_lengths": False}}


@st.composite
def schemas(draw):
    """By struct and field: (how it holds, what it holds)."""
    schema = {}
    leaves = st.sampled_from(list(LEAVES))
    for level in range(LEVELS):
        for name in (f"A{level}", f"B{level}"):
            kinds = [st.tuples(st.sampled_from(["value", "values", "array"]), leaves)]
            spine = ("value", draw(leaves))
            if level + 1 < LEVELS:
                inner = f"A{level + 1}", f"B{level + 1}"
                kinds.append(st.sampled_from([("pointer", inner), ("pointer", inner[1:])]))
                spine = ("structs", inner[0])
            fields = draw(st.lists(st.one_of(kinds), max_size=3))
            fields.insert(draw(st.integers(0, len(fields))), spine)
            schema[name] = {f"f{i}": field for i, field in enumerate(fields)}
    return schema


def declared(how, what):
    if how == "pointer":
        return Field(f"{what[0]}*", variants=what[1:])
    if how == "structs":
        return Field(f"CUtlVector< {what} >")
    form = {"value": "{}", "values": "CUtlVector< {} >", "array": "{}[64]"}[how]
    return Field(**{**vars(what), "type": form.format(what.type)})


class Model:
    def __init__(self, class_name):
        self.class_name, self.active, self.serial = class_name, True, None
        self.values, self.pointers = {}, {}

    def discard(self, is_gone):
        for held in (self.values, self.pointers):
            for name in list(filter(is_gone, held)):
                del held[name]

    def change(self, data, schema):
        """Walk down at random, and make one change. Returns the assignment that means it."""
        struct, prefix, goes_deep = self.class_name, "", data.draw(st.booleans())
        while True:
            fields = schema[struct]
            spine = [name for name, (how, _) in fields.items() if how == "structs"]
            own = data.draw(st.sampled_from(spine if goes_deep and spine else list(fields)))
            (how, what), name = fields[own], prefix + own
            stops = not goes_deep and data.draw(st.booleans())
            if how == "pointer":
                if stops:
                    return name, self._point(name, data.draw(st.sampled_from([None, *what])))
                struct, prefix = self.pointers.setdefault(name, what[0]), f"{name}."
                continue
            if how in ("values", "structs") and stops:
                return name, self._resize(name, data.draw(POSITIONS))
            if how != "value":
                name = f"{name}.{data.draw(POSITIONS):04d}"
            if how != "structs":
                self.values[name] = data.draw(LEAVES[what])
                return name, self.values[name]
            struct, prefix = what, f"{name}."

    def _point(self, name, variant):
        if self.pointers.get(name) != variant:
            self.discard(lambda other: f"{other}.".startswith(f"{name}."))
        if variant:
            self.pointers[name] = variant
        return variant

    def _resize(self, name, length):
        start = len(name) + 1
        self.discard(lambda n: n.startswith(f"{name}.") and int(n[start : start + 4]) >= length)
        return length

    def summed_up(self):
        values = {name: exactly(value) for name, value in self.values.items()}
        return self.class_name, self.serial, self.active, values


class Script(RuleBasedStateMachine):
    builder = None

    @initialize(schema=schemas(), data=st.data())
    def declare(self, schema, data):
        self.schema, self.builder = schema, ReplayBuilder()
        self.models, self.entities, self.baselines, self.history = {}, {}, {}, {}
        for name, fields in schema.items():
            declare = self.builder.declare_class if "0" in name else self.builder.declare_struct
            declare(name, {own: declared(*field) for own, field in fields.items()})
        for name, options in TABLES.items():
            self.builder.declare_table(name, **options)
        self.tables = {name: {} for name in TABLES}
        for name in ("A0", "B0"):
            self.set_baseline(data, name)
        self.create(data, "A0", 0)

    @rule(data=st.data(), name=st.sampled_from(["A0", "B0"]))
    def set_baseline(self, data, name):
        model = self.baselines[name] = Model(name)
        for _ in range(data.draw(st.integers(0, 3))):
            model.change(data, self.schema)
        self.builder.set_baseline(name, {**model.pointers, **model.values})

    @rule(data=st.data(), name=st.sampled_from(["A0", "B0"]), index=st.sampled_from([0, 1, 16383]))
    def create(self, data, name, index):
        if index in self.entities:
            self.entities.pop(index).delete()
        model = self.models[index] = deepcopy(self.baselines[name])
        values = dict([model.change(data, self.schema)])
        self.entities[index] = self.builder.create(name, values, index=index)
        model.serial = self.entities[index].serial

    @precondition(lambda self: self.entities)
    @rule(data=st.data(), count=st.integers(1, 5))
    def change(self, data, count):
        index = data.draw(st.sampled_from(sorted(self.entities)))
        for _ in range(count):
            name, value = self.models[index].change(data, self.schema)
            self.entities[index][name], self.models[index].active = value, True

    @precondition(lambda self: self.entities)
    @rule(data=st.data(), for_good=st.booleans())
    def end(self, data, for_good):
        index = data.draw(st.sampled_from(sorted(self.entities)))
        if for_good:
            self.entities.pop(index).delete()
            del self.models[index]
        else:
            self.entities[index].leave()
            self.models[index].active = False

    @rule(
        name=st.sampled_from(list(TABLES)),
        edits=st.lists(st.tuples(st.sampled_from([0, 1, 2, 3, 70, 9000]), TEXT, TEXT), max_size=4),
    )
    def edit_table(self, name, edits):
        table, model = self.builder.table(name), self.tables[name]
        for index, key, value in edits:
            if index in model:
                table.replace(index, value * 9)
                model[index] = model[index][0], value * 9
            else:
                table.add(key + b"/%d" % index, value, index=index)
                model[index] = exactly(to_text(key + b"/%d" % index)), value

    @rule(ticks=st.sampled_from([1, 1, 2, 1799, 4000]))
    def wait(self, ticks):
        entities = {index: model.summed_up() for index, model in self.models.items()}
        self.history[self.builder.tick] = entities, deepcopy(self.tables)
        self.builder.at(self.builder.tick + ticks)

    def check(self, replay, ticks, engine="fast"):
        for tick, state in zip(ticks, states(replay, ticks, engine), strict=True):
            entities, tables = summed_up(state)
            del tables["instancebaseline"]
            assert (entities, tables) == self.history[tick], tick

    def teardown(self):
        if self.builder is None:
            return
        self.wait(0)
        replay, ticks = self.builder.to_bytes(), list(self.history)
        for engine in ENGINES:
            self.check(replay, ticks, engine)
        self.check(from_last_full_packet(replay), ticks[-1:])
        self.check(rewritten(replay, reencode=True), ticks)
        later = ticks[len(ticks) // 2 :]
        self.check(rewritten(replay, from_tick=later[0]), later)
        assert self.builder.entities == decode.open(replay).state().entities


TestScript = Script.TestCase
TestScript.settings = settings(max_examples=settings().max_examples // 3, stateful_step_count=30)
