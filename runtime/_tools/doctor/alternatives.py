"""The findings of a repair: each row's likeliest value over the whole file, and what else fits."""

from collections.abc import Mapping
from typing import Any

from runtime._core.schema.nodes import Field
from runtime._tools.doctor.findings import Finding, Fit
from runtime._tools.doctor.ranking import Option, Ranker, close_calls
from runtime._tools.doctor.repair import Repair
from runtime._tools.doctor.spec_keys import KEEP, KINDS, Choices, SpecKey, leaf_of

_SAMPLES_SHOWN = 5
_MOST_TRIALS = 3


def findings_of(repair: Repair) -> list[Finding] | None:
    """Return the findings, and update the repair to match.

    Return None if a row only hides damage.
    """
    choices, findings = Choices(repair.choices), []
    for spec_key, fields in repair.spec_keys().items():
        ranker, options = repair.ranked_options(spec_key, fields)
        is_changed = repair.choices[spec_key] != KEEP and spec_key.section != KINDS
        is_seen_once = is_changed and not _recurs(repair, spec_key, ranker)
        if is_seen_once and not repair.reader.layouts.is_new(spec_key):
            return None
        options = _fitting(repair, spec_key, ranker, options)
        if (finding := _finding(repair, spec_key, fields, options)) is not None:
            finding.is_seen_once = is_seen_once and finding.is_needed
            findings.append(finding)
            choices[spec_key] = str(finding.answer or KEEP)
    if choices.changes != repair.choices.changes:
        if not (trial := repair.tried(choices)).decodes:
            return None
        repair.trial, repair.choices = trial, choices
    return findings


def _recurs(repair: Repair, spec_key: SpecKey, ranker: Ranker) -> bool:
    """Return whether a row is needed in two places. A flipped bit can look like a codec in one."""
    without = Choices({**repair.choices, spec_key: KEEP})
    places = {one.offset for one in ranker.test_cases if repair.fails(one, without)}
    for sample in repair.sampler.samples(spec_key):
        if len(places) > 1:
            break
        bits = ranker.encoded(sample) if sample.update_offset else None
        if bits is not None and ranker.reread(sample.field, bits, KEEP) is None:
            places.add(sample.update_offset)
    return len(places) > 1


def _fitting(
    repair: Repair, spec_key: SpecKey, ranker: Ranker, options: list[Option]
) -> list[Option]:
    """Return the options that fit the whole file.

    Samples cannot test a kind, nor a codec that takes other bits, so those get a trial of their
    own.
    """
    current, candidates = repair.choices[spec_key], repair.candidates(spec_key, repair.choices)

    def decodes(option: Option) -> bool:
        if candidates.take_same_bits(option.choice, current):
            return True
        return repair.tried(Choices({**repair.choices, spec_key: option.choice})).fault is None

    if spec_key.section == KINDS:
        return [one for one in options if one.choice != KEEP or decodes(one)]
    bits = next((option.bits for option in options if option.choice == current), None)
    if not (samples := repair.sampler.samples(spec_key)):
        return [one for one in options if (one.bits == bits if bits else one.choice == current)]
    alike = ranker.with_samples([one for one in options if one.bits == bits], samples)
    others = [one for one in close_calls(options) if one.bits != bits][:_MOST_TRIALS]
    return [*alike, *filter(decodes, others)]


def _finding(
    repair: Repair, spec_key: SpecKey, fields: Mapping[str, Field], options: list[Option]
) -> Finding | None:
    choice = repair.choices[spec_key]
    if spec_key.section != KINDS and options:
        choice = options[0].choice
    elif spec_key.section == KINDS and choice == KEEP and any(map(leaf_of, fields.values())):
        return None  # the same name is a guess under [types]
    is_needed = choice != KEEP and all(option.choice != KEEP for option in options)
    finding = Finding(
        *spec_key, choice or None, is_needed and bool(repair.failed_records), sorted(fields)
    )
    row = repair.reader.layouts.spec[spec_key.section].get(spec_key.name)
    if row is not None and row.get("guess"):
        finding.given = row.get("wire")
    shown = sorted(close_calls(options), key=lambda option: option.choice != choice)
    if shown and shown[0].values:
        places = _informative_places(shown)
        finding.sampled = [shown[0].values[place][0] for place in places]
        for option in shown:
            samples = [option.values[at][1] for at in places if at < len(option.values)]
            finding.fits.append(Fit(option.choice or finding.given or "default", samples))
    return finding


def _informative_places(options: list[Option]) -> list[int]:
    """Return the positions of a few values, preferring those on which the options differ."""
    rows: dict[Any, int] = {}
    for place in range(len(options[0].values)):
        values = tuple(repr(one.values[place][1]) for one in options if place < len(one.values))
        rows.setdefault(values, place)
    differing = [place for values, place in rows.items() if len(set(values)) > 1]
    places = differing if len(differing) >= _SAMPLES_SHOWN else list(rows.values())
    return places[:: max(len(places) // _SAMPLES_SHOWN, 1)][:_SAMPLES_SHOWN]
