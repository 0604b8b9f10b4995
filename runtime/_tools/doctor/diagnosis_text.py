"""A diagnosis in words."""

from collections.abc import Iterator
from typing import Any

from runtime._core.spec.toml_text import toml_value
from runtime._tools.doctor.findings import Diagnosis, Failure, Finding, Verdict

_FIELDS_SHOWN = 3
_LACKS_SHOWN = 8
_VALUE_WIDTH = 40
_VERDICTS = {
    Verdict.SOUND: "Sound: the whole file decodes.",
    Verdict.MENDED: "Mended: the format has changed, and the whole file decodes with these rows.",
    Verdict.CUT_SHORT: "Cut short: all that there is decodes, and no spec can bring back the rest.",
    Verdict.DAMAGED: "Damaged: this does not look like a change of format, so no spec is offered. "
    "Fetch the file again, or read around the damage with --resume.",
    Verdict.CHANGED: "Not mended: the format seems to have changed, and no known codec or kind "
    "makes the whole file decode. `demogram diff` against an older replay shows what is new.",
}


def report(diagnosis: Diagnosis, file_name: str) -> Iterator[str]:
    yield _VERDICTS[diagnosis.verdict]
    if any(lack.likely_renames for lack in diagnosis.missing):
        yield "Names that `parse` reads seem to have changed: see the extractors' needs below."
    if diagnosis.failure:
        yield from _failure("First failure", diagnosis.failure, file_name)
    if diagnosis.rows:
        yield ""
        yield "Rows:" if diagnosis.has_spec else "Rows that get past it, but not to the end:"
        yield from _findings(diagnosis.rows)
    if diagnosis.remaining_failure:
        yield from _failure("With those rows", diagnosis.remaining_failure, None)
    if diagnosis.guesses:
        yield from ("", "Guesses, for names that no spec knows:")
        yield from _findings(diagnosis.guesses)
    for what, ids in (
        ("record kinds", diagnosis.unknown_records),
        ("message ids", diagnosis.unknown_messages),
    ):
        if ids:
            yield from ("", f"Unknown {what}, which are passed over: {', '.join(map(str, ids))}")
    if diagnosis.missing:
        yield from ("", "Needed by the extractors, and not in this replay:")
    renamed = [lack for lack in diagnosis.missing if lack.likely_renames]
    gone = [lack for lack in diagnosis.missing if not lack.likely_renames]
    for lack in (*renamed, *gone[:_LACKS_SHOWN]):
        renames = " or ".join(lack.likely_renames)
        yield f"  {lack.name} ({lack.row})" + (f": perhaps now {renames}" if renames else "")
    if len(gone) > _LACKS_SHOWN:
        yield f"  and {len(gone) - _LACKS_SHOWN} more, which --json lists"
    if diagnosis.warnings:
        yield from ("", "Warnings:", *(f"  {warning}" for warning in diagnosis.warnings))


def _failure(title: str, failure: Failure, file_name: str | None) -> Iterator[str]:
    yield from ("", f"{title}: {failure.cause}")
    facts = _facts(failure)
    yield from (f"  {name:<{max(map(len, facts))}}  {value}" for name, value in facts.items())
    if file_name and failure.bit is not None:
        entity = "" if failure.entity is None else f" --entity {failure.entity}"
        yield f"  To see the bits: demogram explain {file_name} --tick {failure.tick}{entity}"


def _facts(failure: Failure) -> dict[str, Any]:
    within = "its class's baseline" if failure.in_baseline else "the entity data"
    facts = {
        "tick": failure.tick,
        "record": None if failure.offset is None else f"at byte {failure.offset}",
        "entity": failure.entity,
        "class": failure.class_name,
        "field": failure.field,
        "type": failure.declared_type,
        "bit": None if failure.bit is None else f"{failure.bit} of {within}",
    }
    return {name: value for name, value in facts.items() if value is not None}


def place(failure: Failure) -> str:
    return ", ".join(f"{name} {value}" for name, value in _facts(failure).items())


def _findings(findings: list[Finding]) -> Iterator[str]:
    for finding in findings:
        answer = toml_value(finding.answer) if isinstance(finding.answer, dict) else finding.answer
        yield f"  [{finding.section}] {finding.name}" + (f" = {answer}" if answer else "")
        yield from (f"    {line}" for line in evidence(finding))


def evidence(finding: Finding) -> Iterator[str]:
    """Yield the evidence for a row, and what else fits."""
    if finding.section == "limits":
        yield "The replay asks for more than the limit allowed."
    if finding.section == "records":
        yield "Records of this kind decode as packets, and hold entities."
    if finding.fields:
        more = len(finding.fields) - _FIELDS_SHOWN
        shown = ", ".join(finding.fields[:_FIELDS_SHOWN]) + (
            f" and {more} more" if more > 0 else ""
        )
        yield f"{finding.name} is used by {shown}."
    if finding.affects_older:
        yield "Older replays may not decode with this row, unless you give it `builds`."
    if finding.replaces:
        yield f"It replaces the row in {finding.replaces}. Take that one out, or the two conflict."
    if finding.given and not finding.answer:
        yield f"Its row, {finding.given}, fits. It is a guess until you take out guess = true."
    elif not finding.is_needed:
        yield f"A guess: the bits decode without a row for {finding.name}."
    if finding.is_seen_once:
        yield "Only one record, or only baselines, showed the need. Damage could look the same."
    # Codecs that give the same values are one reading.
    readings: dict[str, list[str]] = {}
    for fit in finding.fits:
        readings.setdefault(", ".join(map(as_text, fit.samples)), []).append(fit.answer)
    if len(finding.fits) > 1:
        yield "Ambiguous: several fit the bits, and the first is likeliest. Check its values."
    if finding.fits:
        yield f"Samples, from {', '.join(dict.fromkeys(finding.sampled))}:"
    names = [" or ".join(answers) for answers in readings.values()]
    for name, samples in zip(names, readings, strict=True):
        yield f"  {name:<{max(map(len, names))}}  {samples}"


def as_text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(as_text, value))})"
    if isinstance(value, float):
        return f"{value:.7g}.0" if value.is_integer() and abs(value) < 1e7 else f"{value:.7g}"
    if isinstance(value, bytes):
        text = f"{len(value)} bytes {value[:_VALUE_WIDTH].hex()}".rstrip()
    else:
        text = repr(str(value)) if isinstance(value, str) else str(value).lower()
    return text if len(text) <= _VALUE_WIDTH else text[: _VALUE_WIDTH - 3] + "..."


def rename_rows(diagnosis: Diagnosis) -> Iterator[tuple[str, str, str, str]]:
    """Yield (section, the row in need, old name, new name) for each alias that might serve."""
    seen = set()
    for lack in diagnosis.missing:
        for new in lack.likely_renames:
            pairs = zip(lack.name.split("."), new.split("."), strict=False)
            old, new = next((pair for pair in pairs if pair[0] != pair[1]), (lack.name, new))
            if (old, new) not in seen:
                seen.add((old, new))
                yield "class_aliases" if lack.is_class else "field_aliases", lack.row, old, new
