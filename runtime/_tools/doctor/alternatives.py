"""Once a file decodes: each question's likeliest answer by the whole file, and what else fits."""

from collections.abc import Mapping
from typing import Any

from runtime._core.schema.nodes import Field
from runtime._tools.doctor.findings import Finding, Fit
from runtime._tools.doctor.ranking import Judge, Option, close_calls
from runtime._tools.doctor.repair import Mending
from runtime._tools.doctor.spec_keys import KEEP, KINDS, Answers, Question, leaf_of

_SAMPLES_SHOWN = 5
_MOST_TRIALS = 3


def findings_of(mending: Mending) -> list[Finding] | None:
    """None if a row only hides damage. The mending is left with the answers that they give."""
    answers, findings = Answers(mending.answers), []
    for question, fields in mending.questions().items():
        judge, options = mending.judged(question, fields)
        is_changed = mending.answers[question] != KEEP and question.section != KINDS
        is_seen_once = is_changed and not _recurs(mending, question, judge)
        if is_seen_once and not mending.reader.layouts.is_new(question):
            return None
        options = _fitting(mending, question, judge, options)
        if (finding := _finding(mending, question, fields, options)) is not None:
            finding.is_seen_once = is_seen_once and finding.is_needed
            findings.append(finding)
            answers[question] = str(finding.answer or KEEP)
    if answers.changes != mending.answers.changes:
        if not (trial := mending.tried(answers)).decodes:
            return None
        mending.trial, mending.answers = trial, answers
    return findings


def _recurs(mending: Mending, question: Question, judge: Judge) -> bool:
    """A flipped bit can look like another codec, but not in two places."""
    without = Answers({**mending.answers, question: KEEP})
    places = {one.offset for one in judge.exhibits if mending.fails(one, without)}
    for sample in mending.sampler.samples(question):
        if len(places) > 1:
            break
        bits = judge.spelled(sample) if sample.update_offset else None
        if bits is not None and judge.reread(sample.field, bits, KEEP) is None:
            places.add(sample.update_offset)
    return len(places) > 1


def _fitting(
    mending: Mending, question: Question, judge: Judge, options: list[Option]
) -> list[Option]:
    """Samples cannot judge a kind, nor a codec that takes other bits in the exhibits."""
    current, candidates = mending.answers[question], mending.candidates(question, mending.answers)

    def decodes(option: Option) -> bool:
        if candidates.take_same_bits(option.answer, current):
            return True
        return mending.tried(Answers({**mending.answers, question: option.answer})).fault is None

    if question.section == KINDS:
        return [one for one in options if one.answer != KEEP or decodes(one)]
    bits = next((option.bits for option in options if option.answer == current), None)
    if not (samples := mending.sampler.samples(question)):
        return [one for one in options if (one.bits == bits if bits else one.answer == current)]
    alike = judge.with_samples([one for one in options if one.bits == bits], samples)
    others = [one for one in close_calls(options) if one.bits != bits][:_MOST_TRIALS]
    return [*alike, *filter(decodes, others)]


def _finding(
    mending: Mending, question: Question, fields: Mapping[str, Field], options: list[Option]
) -> Finding | None:
    answer = mending.answers[question]
    if question.section != KINDS and options:
        answer = options[0].answer
    elif question.section == KINDS and answer == KEEP and any(map(leaf_of, fields.values())):
        return None  # the same name is a guess under [types]
    is_needed = answer != KEEP and all(option.answer != KEEP for option in options)
    finding = Finding(*question, answer or None, is_needed and bool(mending.scenes), sorted(fields))
    row = mending.reader.layouts.spec[question.section].get(question.name)
    if row is not None and row.get("guess"):
        finding.given = row.get("wire")
    shown = sorted(close_calls(options), key=lambda option: option.answer != answer)
    if shown and shown[0].values:
        places = _telling(shown)
        finding.sampled = [shown[0].values[place][0] for place in places]
        for option in shown:
            samples = [option.values[at][1] for at in places if at < len(option.values)]
            finding.fits.append(Fit(option.answer or finding.given or "default", samples))
    return finding


def _telling(options: list[Option]) -> list[int]:
    """The places of a few values, first those on which the options differ."""
    rows: dict[Any, int] = {}
    for place in range(len(options[0].values)):
        values = tuple(repr(one.values[place][1]) for one in options if place < len(one.values))
        rows.setdefault(values, place)
    differing = [place for values, place in rows.items() if len(set(values)) > 1]
    places = differing if len(differing) >= _SAMPLES_SHOWN else list(rows.values())
    return places[:: max(len(places) // _SAMPLES_SHOWN, 1)][:_SAMPLES_SHOWN]
