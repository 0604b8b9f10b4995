"""The text and JSON that `specs` and `diff` print."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

from runtime._core.spec.merge import Merged
from runtime._core.spec.spec_files import FORMAT
from runtime._core.spec.toml_text import toml_key, toml_value
from runtime._tools.doctor.spec_listing import Listed, Status
from runtime._tools.spec_tester.results import RowOutcome, RowResult, SpecReport

_SIGNS = {"added": "+", "removed": "-", "changed": "~", "renamed": ">"}
_PARTS = ("classes", "fields", "types", "encoders", "var_serializers", "constants")
_NAMES_SHOWN = 3


def listing_as_json(spec: Merged, rows: Sequence[Listed]) -> str:
    keys = ("section", "name", "row", "origin", "status", "replaces")
    listed = [{key: getattr(one, key) for key in keys} for one in rows]
    document = {"format": FORMAT, "game": spec.game, "build": spec.build, "rows": listed}
    return json.dumps(document, default=str)


def listing_lines(spec: Merged, rows: Sequence[Listed]) -> Iterator[str]:
    """Yield the rows as TOML, so that one can be copied into an overlay."""
    build = "an unknown build" if spec.build is None else f"build {spec.build}"
    yield f"# The specs for {spec.game}, in {build}."
    yield f"format = {FORMAT}"
    for section, within in groupby(rows, lambda one: one.section):
        yield ""
        yield f"[{section}]"
        for one in within:
            replaces = f", in place of {one.replaces}" if one.replaces else ""
            line = f"{toml_key(one.name)} = {toml_value(one.row)}  # {one.origin}{replaces}"
            if one.status in (Status.ACTIVE, Status.REMOVED):
                yield line
            else:
                where = build if one.status is Status.OTHER_BUILDS else spec.game
                yield f"# {line}: not for {where}"


def result_lines(result: RowResult, previous: RowResult | None) -> Iterator[str]:
    """Word one row's test, under a heading if its game or builds differ from those before."""
    if previous is None or (previous.game, previous.builds) != (result.game, result.builds):
        if previous is not None:
            yield ""
        yield f"{result.game or 'any game'}{_builds_text(result.builds)}:"
    outcome = "FAILED" if result.outcome is RowOutcome.FAILED else _outcome_text(result.outcome)
    yield f"  {outcome:<8}  [{result.section}.{result.name}]  {result.detail}"
    if result.smallest is not None:
        yield f"{'':12}smallest failing value: {result.smallest}"
    if result.outcome is RowOutcome.FAILED:
        yield f"{'':12}the row is in {result.origin}"


def _outcome_text(outcome: RowOutcome) -> str:
    return outcome.replace("_", " ")


def _builds_text(builds: tuple[int, int | None] | None) -> str:
    if builds is None:
        return ""
    first, last = builds
    if last is None:
        return f", builds from {first}"
    return f", build {first}" if first == last else f", builds {first} to {last}"


def report_summary(report: SpecReport) -> str:
    """Count the results by their outcome."""
    counts = Counter(row.outcome for row in report.rows)
    outcomes = ", ".join(f"{_outcome_text(one)} {counts[one]}" for one in RowOutcome if counts[one])
    replays = sum(row.examples for row in report.rows)
    return f"Results: {outcomes or 'no rows to test'} ({replays} replays, seed {report.seed})."


def report_as_json(report: SpecReport) -> str:
    return json.dumps({"format": FORMAT, "ok": report.ok, **asdict(report)})


def diff_lines(found: Mapping[str, Any], first: str, second: str) -> Iterator[str]:
    for label, file in (("a", first), ("b", second)):
        facts = (f"{name} {value}" for name, value in found[label].items() if value is not None)
        yield f"{label.upper()}: {file} ({', '.join(facts)})"
    if not any(found[part] for part in _PARTS):
        yield "They declare the same classes, fields, types and encoders."
    for part in (part for part in _PARTS if found[part]):
        kinds = [change["change"] for change in found[part]]
        counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in _SIGNS if kind in kinds)
        yield ""
        yield f"{part}: {counts.replace('renamed', 'likely renamed')}"
        for change in found[part]:
            yield f"  {_SIGNS[change['change']]} {_change(change)}"


def _change(change: Mapping[str, Any]) -> str:
    text, old, new = change["name"], change.get("a"), change.get("b")
    if "new_name" in change:
        text += f" is likely now {change['new_name']}"
    elif isinstance(old, dict) and isinstance(new, dict):
        keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
        text += ": " + ", ".join(f"{k} {old.get(k, 'none')} -> {new.get(k, 'none')}" for k in keys)
    elif stated := [side for side in (old, new) if side is not None]:
        text += ": " + " -> ".join(map(_facts, stated))
    if change.get("known") is False:
        text += ", which no spec knows"
    if users := change.get("serializers") or change.get("fields"):
        more = f" and {len(users) - _NAMES_SHOWN} more" if len(users) > _NAMES_SHOWN else ""
        text += f"  (in {', '.join(users[:_NAMES_SHOWN])}{more})"
    return str(text)


def _facts(facts: Any) -> str:
    if not isinstance(facts, dict):
        return str(facts)
    return ", ".join(value if key == "type" else f"{key} {value}" for key, value in facts.items())
