"""A diagnosis as a spec file."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import tomli_w

from runtime._core.spec.sections import SECTIONS
from runtime._core.spec.spec_files import FORMAT
from runtime._core.spec.toml_text import toml_value
from runtime._support.escapes import printable
from runtime._tools.doctor.diagnosis_text import evidence, place, rename_rows
from runtime._tools.doctor.findings import Diagnosis, Finding
from runtime._tools.doctor.spec_keys import SpecKey

_WIDTH = 100
_AS_IT_IS = {"types": '"enum"', "encoders": "{}", "containers": '"vector"'}


def rows_as_toml(rows: Mapping[SpecKey, Any]) -> str:
    sections: dict[str, dict[str, Any]] = defaultdict(dict)
    for (section, name), choice in rows.items():
        sections[section][name] = choice
    return tomli_w.dumps(sections)


def overlay(diagnosis: Diagnosis, file_name: str) -> str:
    """Return a diagnosis as TOML. Rows that the doctor is not sure of are comments."""
    build = "" if diagnosis.build is None else f", build {diagnosis.build}"
    lines = [*_comment(f"Written by `demogram doctor` for {file_name}{build}.")]
    if diagnosis.rows and diagnosis.failure:
        lines += _comment(f"Without it, decoding goes wrong at {place(diagnosis.failure)}.")
    lines.append(_pair("format", FORMAT))
    if diagnosis.is_known_game:
        lines.append(_pair("game", diagnosis.game))
    sections: dict[str, list[str]] = defaultdict(list)
    for finding in (*diagnosis.rows, *diagnosis.guesses):
        sections[finding.section] += _row(finding)
    for section, ids in (
        ("records", diagnosis.unknown_records),
        ("messages", diagnosis.unknown_messages),
    ):
        if ids:
            sections[section] += _comment("Passed over. Name each once you know what it is.")
            sections[section] += [f"# Unknown_{number} = {number}" for number in ids]
    for section, row, old, new in rename_rows(diagnosis):
        sections[section] += _comment(f"Perhaps a rename: {row} needs {old}.")
        sections[section] += _comment(_pair(new, old))
    for section, rows in sections.items():
        lines += ["", f"[{section}]", *rows]
    return "\n".join(lines) + "\n"


def _row(finding: Finding) -> Iterator[str]:
    for line in evidence(finding):
        yield from _comment(line)
    key = _pair(finding.name, 0).removesuffix("0")
    if finding.answer is None:
        if not finding.given:
            yield from _comment(f"If that is right: {key}{_AS_IT_IS[finding.section]}")
    elif isinstance(finding.answer, dict):
        yield key + toml_value(finding.answer)
    elif finding.is_needed:
        yield _pair(finding.name, finding.answer)
    elif "guess" in SECTIONS[finding.section].keys:
        yield key + toml_value({"wire": finding.answer, "guess": True})
    else:
        yield from _comment(_pair(finding.name, finding.answer))


def _pair(key: str, value: Any) -> str:
    return tomli_w.dumps({key: value}).rstrip("\n")


def _comment(text: str) -> Iterator[str]:
    """Yield text as comment lines, escaped so that no name from a replay can start a row."""
    shown = printable(text)
    is_aligned = text.startswith(" ")
    lines = [shown] if is_aligned else textwrap.wrap(shown, _WIDTH - 2, break_long_words=False)
    return (f"# {line}" for line in lines)
