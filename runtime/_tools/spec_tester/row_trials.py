"""Which trials test a row, by its section."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from grammar.vocabulary.field_codecs import Parameters
from grammar.vocabulary.integers import Constant
from grammar.vocabulary.spec import Row
from runtime._core.schema.rules import CODEC_SECTIONS
from runtime._core.spec.game_spec import PAYLOADS
from runtime._core.spec.layers import Layers
from runtime._core.spec.sections import SECTIONS, MessageRole, RecordRole
from runtime._tools.spec_tester import message_trials, path_trials, replay_trials
from runtime._tools.spec_tester.declarations import names_used
from runtime._tools.spec_tester.field_trials import (
    PLAIN_TYPE,
    FieldTrials,
    Probe,
    expression_trials,
    field_trials,
    holders,
    probes,
)
from runtime._tools.spec_tester.target import Target
from runtime._tools.spec_tester.trial import Trial

_STRUCTURES = ("record", "message", "broadcast", "entity", "entity_commands", "table_entry")
_CONTAINER_CODECS = ("length", "pointer", "polymorphic_pointer")
# These settings say where something is found in a replay.
_LOCATORS = ("about.build_prefix", "about.build_is_patch", "tables.baselines")


@dataclass
class Plan:
    """The trials of one row. With none, `note` says why."""

    trials: list[Trial] = field(default_factory=list)
    note: str | None = None
    has_bits: bool = True

    def add(self, found: FieldTrials) -> None:
        self.trials += found.trials
        self.note = self.note or found.refused


def plan_for(target: Target, section: str, name: str, given: Row) -> Plan:
    """Return the trials of a row. Those of a removal read what the row read, under what is left."""
    is_removed, plan = "remove" in given, Plan()
    row = given if is_removed else target.spec[section].get(name, given)
    removed = Layers().merged(target.game, target.build)[section].get(name) if is_removed else None
    if section in (*CODEC_SECTIONS, "containers"):
        plan.add(field_trials(target, probes(target, section, name, row)))
    elif section == "quirks":
        quirk = removed if is_removed else row
        plan.add(field_trials(target, probes(target, section, name, quirk) if quirk else ()))
        if not plan.trials:
            plan.note = "no declaration that was tried meets its condition, in these builds"
    elif section in ("codecs", "constants"):
        _add_users(plan, target, section, name, is_removed)
    elif section == "field_path":
        _add_operation(plan, target, name)
    elif section in _STRUCTURES or row.label in _LOCATORS:
        if "wire" in row:
            plan.add(expression_trials(target, row["wire"]))
        plan.trials += _structure_trials(target, section)
    elif section in ("records", "messages"):
        plan.trials += _id_trials(target, section, name, removed if is_removed else row)
    elif section == "proto_fields":
        plan.trials.append(message_trials.proto_field(target, name, is_removed))
        if name.startswith(tuple(f"{message}." for message in PAYLOADS.values())):
            plan.trials.append(replay_trials.whole_replays(target))
    elif section == "enum_values":
        if trial := message_trials.enum_value(target, name, is_removed):
            plan.trials.append(trial)
        else:
            plan.note = "no protobuf field has this enum"
    elif section == "event_keys" and not is_removed:
        plan.trials.append(message_trials.event_keys(target, name))
    else:
        return Plan(note=_what_it_is(section), has_bits=False)
    return plan


def _what_it_is(section: str) -> str:
    if section == "limits":
        return "a limit"
    return "a setting" if SECTIONS[section].closed or SECTIONS[section].fixed else "a name"


def _structure_trials(target: Target, section: str) -> Iterator[Trial]:
    if section == "broadcast":
        yield replay_trials.broadcasts(target)
    elif section == "table_entry":
        yield replay_trials.string_tables(target)
    else:
        yield replay_trials.whole_replays(target)
    if section == "message":
        yield message_trials.plain_messages(target)
    if section == "entity":
        yield replay_trials.deletion_lists(target)


def _add_users(plan: Plan, target: Target, section: str, name: str, is_removed: bool) -> None:
    """Test a codec or a constant through the rows that use it, and a codec on its own too."""
    spec = target.spec

    def users(section: str) -> dict[str, Row]:
        return {n: row for n, row in spec[section].items() if name in names_used(spec, [row])}

    codecs = [*users("codecs"), *([name] if section == "codecs" and not is_removed else [])]
    by_wire = {(s, row["wire"]): (s, n, row) for s in CODEC_SECTIONS for n, row in users(s).items()}
    found = [probes(target, *user) for user in by_wire.values()]
    if "default" in codecs:
        found.append(probes(target, "types", "Unknown_t", spec["codecs"]["default"]))
    if any(codec in _CONTAINER_CODECS for codec in codecs):
        found.append(holders("CUtlVector", Probe(Parameters())))
    if section == "constants" or is_removed:  # either may be an array's size
        found.append(iter([Probe(Parameters(PLAIN_TYPE), holder=f"{{}}[{name}]")]))
    for codec in [name] if name in codecs else codecs:
        plan.add(expression_trials(target, codec))
    plan.add(field_trials(target, chain(*found)))
    if users("field_path"):
        plan.trials.append(path_trials.rising_paths(target))
    for structure in filter(users, _STRUCTURES):
        plan.trials += _structure_trials(target, structure)


def _add_operation(plan: Plan, target: Target, name: str) -> None:
    """Any row's weight can change every code, so all operations are tried beside this one."""
    for operation in target.game_spec.grammar.field_paths.operations:
        if operation.name == name and not operation.ends:
            plan.trials.append(path_trials.forced_operation(target, operation))
            operands = (step.operand for step in operation.steps)
            for text in dict.fromkeys(o.text for o in operands if not isinstance(o, Constant)):
                plan.add(expression_trials(target, text))
    plan.trials += [path_trials.rising_paths(target), replay_trials.whole_replays(target)]


def _id_trials(target: Target, section: str, name: str, row: Row | None) -> Iterator[Trial]:
    taken = {one["id"] for one in target.spec[section].values()}
    if row is None or (name not in target.spec[section] and row["id"] in taken):
        yield replay_trials.whole_replays(target)  # its id is another row's now
    elif name not in target.spec[section] and section == "messages":
        yield message_trials.plain_messages(target, row["id"])
    elif section == "records" and (name not in target.spec[section] or "role" not in row):
        yield replay_trials.unread_record(target, row["id"])
    elif "role" not in row:
        yield message_trials.named_messages(target, name)
    elif row["role"] == RecordRole.STRING_TABLES:
        yield replay_trials.table_snapshots(target, row["id"])
    elif row["role"] == MessageRole.SERIALIZERS:
        yield replay_trials.serializers_as_a_message(target, row["id"])
    else:
        # Of the rows that share a role, the encoder takes the one that was given last.
        yield replay_trials.whole_replays(target, target.with_row(section, name, row["id"]))
