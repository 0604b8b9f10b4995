"""Trials of the rows that give an entity's field its codec, or say how it holds other fields."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from textwrap import shorten
from typing import Any, NamedTuple

from hypothesis import strategies as st

from grammar.errors import BadLayout
from grammar.vocabulary.codec import plain
from grammar.vocabulary.expressions import evaluate
from grammar.vocabulary.field_codecs import Parameters
from grammar.vocabulary.spec import Row
from runtime._core.schema.nodes import Leaf, Pointer, Struct, Vector
from runtime._core.schema.rules import Declaration, Rules, split_type
from runtime._encoder.builder.declarations import Field
from runtime._tools.spec_tester.declarations import declarations
from runtime._tools.spec_tester.strategies import values
from runtime._tools.spec_tester.target import Target
from runtime._tools.spec_tester.trial import Trial, expect

PLAIN_TYPE = "uint32"
_STRUCTS = {"Inner": "first", "OtherInner": "second"}  # each has one field, of this name
_FEWEST_LAYOUTS, _MOST_LAYOUTS, _LARGEST_INDEX = 8, 48, 300
_LAYOUT_SHOWN = 44

Assignments = Mapping[str, Any]


class Probe(NamedTuple):
    """A field that a trial declares, so that a row applies to it."""

    parameters: Parameters
    holder: str = "{}"
    """The declared type, with {} for `parameters.type`."""
    structs: tuple[str, ...] = ()
    """Its serializer, then any polymorphic ones."""
    var_serializer: str = ""
    class_name: str = "Tested"
    name: str = "value"

    @property
    def declared(self) -> Field:
        one = self.parameters
        return Field(
            self.holder.format(one.type),
            bits=one.bits,
            low=one.low,
            high=one.high,
            flags=one.flags,
            encoder=one.encoder or None,
            serializer=next(iter(self.structs), None),
            variants=self.structs[1:],
            var_serializer=self.var_serializer or None,
            signed_enum=one.signed_enum,
        )

    def __str__(self) -> str:
        facts = {**self.parameters._asdict(), "var_serializer": self.var_serializer}
        usual = {**Parameters._field_defaults, "var_serializer": "", "type": self.parameters.type}
        stated = [f"{name} {value}" for name, value in facts.items() if value != usual[name]]
        name = self.declared.type if self.name == "value" else self.name
        name = "a value" if name == PLAIN_TYPE else name
        return f"{name} ({', '.join(stated)})" if stated else name

    def named(self, key: str) -> "Probe":
        """Return a copy under a name such as `m_name` or `Serializer.m_name`."""
        owner, dot, name = key.partition(".")
        return self._replace(class_name=owner, name=name) if dot else self._replace(name=key)


def probes(target: Target, section: str, name: str, row: Row) -> Iterator[Probe]:
    """Yield fields to which a row applies, with every declaration that may matter to it."""
    plain_field = Probe(Parameters())
    match section:
        case "types":
            yield from _varied(target, Probe(Parameters(name)), row)
            yield from _held(Probe(Parameters(name)))
        case "encoders":
            yield from _varied(target, Probe(Parameters(encoder=name)), row)
        case "var_serializers":
            yield from _varied(target, plain_field._replace(var_serializer=name), row)
        case "fields":
            yield from _varied(target, plain_field.named(name), row)
            if "kind" in row or "type" in row:
                yield from holders(PLAIN_TYPE, plain_field.named(name))
        case "containers":
            yield from holders(name.replace("*", "Any"), plain_field)
        case "quirks":
            for key in row["fields"]:
                for probe in _varied(target, plain_field.named(key), row):
                    if evaluate(row.get("when", "True"), probe.parameters._asdict()):
                        yield probe


def holders(base: str, probe: Probe) -> Iterator[Probe]:
    """Yield each way in which a type of this base can be declared to hold values or structs."""
    probe, structs = probe._replace(parameters=Parameters(base)), tuple(_STRUCTS)
    yield probe._replace(holder=f"{{}}< {PLAIN_TYPE} >")
    yield probe._replace(holder="{}[8]")
    for holder, held in product(("{}", "{}*"), (structs[:1], structs)):
        yield probe._replace(holder=holder, structs=held)


def _held(probe: Probe) -> Iterator[Probe]:
    yield probe._replace(holder="{}[8]")
    yield probe._replace(holder="CUtlVector< {} >")


def _varied(target: Target, probe: Probe, row: Row) -> Iterator[Probe]:
    """A row with no codec of its own is tried on a type of each codec."""
    spec, codecs = target.spec, target.game_spec.grammar.codecs
    changes = {**row, **row.get("set", {})}
    if "wire" in row or probe.parameters.type:
        bases = {probe.parameters.type: row if "wire" in row else spec["codecs"]["default"]}
    elif "type" in changes:
        declared = split_type(changes["type"])
        base = split_type(declared.inner).base if declared.inner else declared.base
        bases = {"": spec["types"].get(base, spec["codecs"]["default"])}
    else:
        by_codec = {one["wire"]: name for name, one in reversed([*spec["types"].items()])}
        bases = {name: spec["types"][name] for name in reversed(by_codec.values())}
        # A condition may ask for a type by name, which is tried only while the type is left open.
        bases[""] = spec["codecs"]["default"]
    for base, codec_row in bases.items():
        rows = [row, codec_row, *filter(None, [spec["encoders"].get(changes.get("encoder", ""))])]
        for one in declarations(codecs, rows, probe.parameters._replace(type=base)):
            yield probe._replace(parameters=one._replace(type=one.type or PLAIN_TYPE))


class FieldTrials(NamedTuple):
    """The trials for some probes, and the first probe that had no codec, with the reason."""

    trials: list[Trial]
    refused: str | None


def field_trials(target: Target, candidates: Iterable[Probe]) -> FieldTrials:
    """Make a trial for each distinct shape of layout, and for some that differ only in numbers."""
    rules, refused = Rules(target.game_spec.grammar.codecs), None
    layouts: dict[str, tuple[Probe, Leaf | Vector | Pointer]] = {}
    names: dict[tuple[str, str], tuple[Probe, Leaf | Vector | Pointer]] = {}
    for probe in candidates:
        try:
            node = _node(rules, probe)
        except BadLayout as error:
            refused = refused or f"{probe}, which gets no codec: {error}"
        else:
            layouts.setdefault(_layout(node), (probe, node))
            names[probe.class_name, probe.name] = probe, node
    shapes: dict[str, str] = {}
    for layout in layouts:
        shapes.setdefault(re.sub(r"-?\d[\d.e+-]*", "", layout), layout)
    count = min(max(len(shapes), _FEWEST_LAYOUTS), _MOST_LAYOUTS)
    chosen = dict(layouts[one] for one in [*dict.fromkeys([*shapes.values(), *layouts])][:count])
    covered = {(probe.class_name, probe.name) for probe in chosen}
    chosen.update(found for name, found in names.items() if name not in covered)
    return FieldTrials([_trial(target, rules, *one) for one in chosen.items()], refused)


def expression_trials(target: Target, expression: str) -> FieldTrials:
    """Try any layout as the codec of a field."""
    target = target.with_row("fields", "value", expression)
    return field_trials(target, probes(target, "fields", "value", target.spec["fields"]["value"]))


def _node(rules: Rules, probe: Probe) -> Leaf | Vector | Pointer:
    structs = [Struct(name, 0) for name in probe.structs]
    text = probe.declared.type
    parameters = probe.parameters._replace(type=split_type(text).base)
    declared = Declaration(probe.name, text, parameters, probe.var_serializer, structs)
    return rules.apply(probe.class_name, declared)[1]


def _layout(node: Leaf | Vector | Pointer | Struct) -> str:
    if isinstance(node, Vector):
        return f"{'an array' if node.codec is None else 'a vector'} of {_layout(node.element)}"
    if isinstance(node, Pointer):
        return "a polymorphic pointer" if len(node.variants) > 1 else "a pointer"
    return node.codec.text if isinstance(node, Leaf) else "structs"


def _trial(target: Target, rules: Rules, probe: Probe, node: Leaf | Vector | Pointer) -> Trial:
    inner = _node(rules, Probe(Parameters(PLAIN_TYPE), name=_STRUCTS["Inner"]))
    cases = st.lists(_assignments(probe.name, node, inner), min_size=1, max_size=8)
    layout = shorten(_layout(node), _LAYOUT_SHOWN, placeholder=" ...")
    run = partial(_round_trip, target, probe)
    return Trial(f"{probe} as {layout}", cases, run, may_refuse=False, show=_shown)


def _assignments(name: str, node: Any, inner: Any) -> st.SearchStrategy[Assignments]:
    """Each sets one value at or under `name`, as the last of its items."""
    if isinstance(node, Leaf):
        return st.fixed_dictionaries({name: values(node.codec)})
    if isinstance(node, Struct):
        return _assignments(f"{name}.{_STRUCTS[node.name]}", inner, inner)
    if isinstance(node, Pointer):
        return st.sampled_from(node.variants).flatmap(
            lambda one: _assignments(name, one, inner).map(lambda rest: {name: one.name, **rest})
        )
    last = _LARGEST_INDEX if node.codec is None else min(_LARGEST_INDEX, node.codec.bounds[1] - 1)
    last = max(last, 0)
    indices = st.integers(0, min(last, 3)) | st.integers(0, min(last, 20)) | st.integers(0, last)
    return indices.flatmap(lambda at: _assignments(f"{name}.{at:04d}", node.element, inner))


def _plain(assignments: Assignments) -> dict[str, Any]:
    return {name: plain(value) for name, value in assignments.items()}


def _shown(case: Sequence[Assignments]) -> str:
    pairs = (pair for assignments in case for pair in _plain(assignments).items())
    return ", ".join(f"{name} = {value!r}" for name, value in pairs)


def _round_trip(target: Target, probe: Probe, case: Sequence[Assignments]) -> None:
    """Write each value twice: by its value in a create, and in any spelling in an update."""
    builder = target.builder()
    for struct, field in _STRUCTS.items():
        builder.declare_struct(struct, {field: PLAIN_TYPE})
    builder.declare_class(probe.class_name, {probe.name: probe.declared})
    for assignments in case:
        builder.create(probe.class_name, _plain(assignments))
    blank = [builder.create(probe.class_name) for _ in case]
    builder.at(1)
    for entity, assignments in zip(blank, case, strict=True):
        entity.update(assignments)
    written = [[*_plain(assignments).items()][-1:] for assignments in case] * 2
    for engine, replay in target.in_both_engines(builder.to_bytes()):
        entities = replay.state().entities.values()
        expect(engine, len(entities), len(written))
        for read, fields in zip(entities, written, strict=True):
            expect(engine, {one.name: one.value for one in read.fields()}, dict(fields))
