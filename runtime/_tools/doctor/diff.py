"""What a patch changed: the classes, fields, types and encoders that differ between two replays."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from grammar.errors import BadLayout
from grammar.vocabulary.field_codecs import Codecs, Parameters
from runtime._core.schema.nodes import Struct, Vector
from runtime._core.schema.rules import Declaration, Rules, split_type
from runtime._tools.doctor.outline import Declared, Key, Outline

FORMAT = 1
_ALIKE, _NEARLY_EQUAL = 0.55, 0.95  # of names, as difflib counts
Change = dict[str, Any]
"""`change` is added, removed, changed or renamed. A rename is a guess from what stayed alike."""


def diff(old: Outline, new: Outline) -> dict[str, Any]:
    renamed = _renamed_classes(old, new)
    shared = {name: name for name in sorted({*old.classes} & {*new.classes})}
    return {
        "format": FORMAT,
        "a": _side(old),
        "b": _side(new),
        "classes": list(_changes(dict.fromkeys(old.classes), dict.fromkeys(new.classes), renamed)),
        "fields": _field_changes(old, new, shared | renamed),
        "types": _name_changes(_types(old), _types(new)),
        "encoders": _name_changes(_encoders(old, "encoder"), _encoders(new, "encoder")),
        "var_serializers": _name_changes(
            _encoders(old, "var_serializer"), _encoders(new, "var_serializer")
        ),
        "constants": list(_changes(old.constants, new.constants, {})),
    }


def _side(outline: Outline) -> dict[str, Any]:
    replay_reader = outline.replay_reader
    header = replay_reader.header(None)
    return {"game": header.game, "build": header.build, "build_num": header.build_num}


def _changes(
    old: Mapping[str, Any], new: Mapping[str, Any], renamed: Mapping[str, str]
) -> Iterator[Change]:
    arrived = set(renamed.values())
    for name in sorted({*old, *new} - arrived):
        sides = {"a": old.get(name), "b": new.get(name)}
        stated = {side: value for side, value in sides.items() if value is not None}
        if name in renamed:
            yield {"change": "renamed", "name": name, "new_name": renamed[name], **stated}
        elif name not in old or name not in new:
            yield {"change": "added" if name in new else "removed", "name": name, **stated}
        elif old[name] != new[name]:
            yield {"change": "changed", "name": name, **stated}


def _renamed_classes(old: Outline, new: Outline) -> dict[str, str]:
    """Guess renamed classes. The more classes share their fields, the closer names must be."""
    gone, come = _by_fields(old, new), _by_fields(new, old)
    renamed = {}
    for fields, names in gone.items():
        others = come.get(fields, [])
        cutoff = _ALIKE if len(names) == len(others) == 1 else _NEARLY_EQUAL
        for name in names if len(names) * len(others) < 10_000 else ():
            if near := get_close_matches(name, others, n=1, cutoff=cutoff):
                renamed[name] = near[0]
                others.remove(near[0])
    return renamed


def _by_fields(outline: Outline, other: Outline) -> dict[tuple[str, ...], list[str]]:
    """Group the classes that the other replay lacks by their fields."""
    groups = defaultdict(list)
    for name in sorted({*outline.classes} - {*other.classes}):
        groups[tuple(outline.fields((name, 0)))].append(name)
    return groups


def _field_changes(old: Outline, new: Outline, classes: Mapping[str, str]) -> list[Change]:
    """List each change of a field once, with all the classes that share the field."""
    waiting: list[tuple[Key, Key]] = [((a, 0), (b, 0)) for a, b in classes.items()]
    seen, found = set(waiting), dict[str, tuple[Change, set[str]]]()
    while waiting:
        first, second = waiting.pop()
        before, after = old.fields(first), new.fields(second)
        renamed = _renamed_fields(before, after)
        facts = ({name: field.facts for name, field in one.items()} for one in (before, after))
        for change in _changes(next(facts), next(facts), renamed):
            found.setdefault(repr(change), (change, set()))[1].add(second[0])
        for name, field in before.items():
            if field.holds and (other := after.get(renamed.get(name, name))) and other.holds:
                same = [(a, b) for a in field.holds[1:] for b in other.holds[1:] if a[0] == b[0]]
                pairs = {(field.holds[0], other.holds[0]), *same} - seen
                waiting += pairs
                seen |= pairs
    listed = [{**change, "serializers": sorted(owners)} for change, owners in found.values()]
    return sorted(listed, key=lambda change: (change["name"], change["serializers"]))


def _renamed_fields(old: Mapping[str, Declared], new: Mapping[str, Declared]) -> dict[str, str]:
    """Guess renames: a field removed and one added, alike and between the same neighbours."""

    def lone_changes(own: Mapping[str, Declared], other: Mapping[str, Declared]) -> dict[str, str]:
        runs: dict[str, list[str]] = defaultdict(list)
        kept = ""
        for name in own:
            if name in other:
                kept = name
            else:
                runs[kept].append(name)
        return {kept: names[0] for kept, names in runs.items() if len(names) == 1}

    gone, come = lone_changes(old, new), lone_changes(new, old)
    pairs = ((name, come[kept]) for kept, name in gone.items() if kept in come)
    return {
        name: new_name
        for name, new_name in pairs
        if old[name].facts == new[new_name].facts
        and get_close_matches(name, [new_name], cutoff=_ALIKE)
    }


Uses = dict[str, tuple[set[str], bool]]
"""For each name, the fields that use it, and whether the specs know how to read them all."""


def _types(outline: Outline) -> Uses:
    rules, uses = Rules(Codecs(outline.replay_reader.game_spec.spec)), Uses()
    for field in outline.declared:
        guessed = _guessed_type(rules, field)
        for base in field.bases:
            fields, is_known = uses.get(base, (set(), True))
            fields.add(field.name)
            uses[base] = fields, is_known and base != guessed
    return uses


def _guessed_type(rules: Rules, field: Declared) -> str | None:
    facts, base = field.facts, split_type(field.facts["type"]).base
    parameters = Parameters(base, facts.get("encoder", ""))
    held = [Struct(*key) for key in field.holds]
    declared = Declaration(
        field.name, facts["type"], parameters, facts.get("var_serializer", ""), held
    )
    try:
        node = rules.apply("", declared)[1]
    except BadLayout:  # a row knows it, and wants the field's bits or range
        return None
    if isinstance(node, Vector) and node.guessed:
        return base
    if not getattr(node.element if isinstance(node, Vector) else node, "guessed", False):
        return None
    return field.bases[-1] if isinstance(node, Vector) and node.codec else base


def _encoders(outline: Outline, fact: str) -> Uses:
    known, uses = {*outline.replay_reader.game_spec.spec[f"{fact}s"], *outline.constants}, Uses()
    for field in outline.declared:
        if name := field.facts.get(fact):
            uses.setdefault(name, (set(), name in known))[0].add(field.name)
    return uses


def _name_changes(old: Uses, new: Uses) -> list[Change]:
    changes = []
    for name in sorted(old.keys() ^ new.keys()):
        fields, is_known = new.get(name) or old[name]
        change = "added" if name in new else "removed"
        changes.append(
            {"change": change, "name": name, "known": is_known, "fields": sorted(fields)}
        )
    return changes
