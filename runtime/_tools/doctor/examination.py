"""The doctor's entry point, which turns a replay into a diagnosis."""

from collections.abc import Iterable
from contextlib import suppress

from grammar.errors import GrammarError, OverLimit
from runtime._core.records.reader import ReplayReader
from runtime._core.schema.send_tables import GUESSED_ENCODER
from runtime._errors import ReplayDataError, SpecError
from runtime._model.needs import lacks
from runtime._tools.doctor.alternatives import findings_of
from runtime._tools.doctor.amendments import (
    Amendment,
    higher_limit,
    new_packet_kinds,
    other_ids,
    other_widths,
)
from runtime._tools.doctor.earlier_rows import note_earlier_rows
from runtime._tools.doctor.evidence import plain_failure
from runtime._tools.doctor.findings import Diagnosis, Finding, Verdict
from runtime._tools.doctor.repair import Repair
from runtime._tools.doctor.trials import Trial, has_sound_schema

_MOST_AMENDMENTS = 3


def examine(replay_reader: ReplayReader) -> Diagnosis:
    replay_reader.keep_unpacked()
    trial = Trial(replay_reader, {})
    if trial.error is not None and (damage := _archive_damage(replay_reader)) is not None:
        diagnosis = _without_search(trial)
        diagnosis.verdict, diagnosis.failure = Verdict.DAMAGED, plain_failure(trial.error)
        diagnosis.failure.cause = damage
        return diagnosis
    diagnosis = _examined(trial, _MOST_AMENDMENTS)
    note_earlier_rows(diagnosis, replay_reader)
    return diagnosis


def unopened(error: ReplayDataError) -> Diagnosis:
    """Return the diagnosis of a replay that fails before it names its game."""
    return Diagnosis("", None, False, Verdict.DAMAGED, plain_failure(error))


def _archive_damage(replay_reader: ReplayReader) -> str | None:
    """Return what is wrong with the archive. A damaged one can unpack to anything."""
    try:
        if replay_reader.unpacked.archive:
            replay_reader.stream().read_to_the_end()
    except OverLimit:
        pass
    except GrammarError as error:
        return str(error)
    return None


def _examined(trial: Trial, depth: int) -> Diagnosis:
    amendments = [*higher_limit(trial), *new_packet_kinds(trial), *other_ids(trial)]
    if amended := _amended(trial, amendments, depth):
        return amended
    diagnosis = _searched(trial) if has_sound_schema(trial.engine) else _without_search(trial)
    if diagnosis.has_spec:
        return diagnosis
    return _amended(trial, other_widths(trial), depth) or diagnosis


def _amended(trial: Trial, amendments: Iterable[Amendment], depth: int) -> Diagnosis | None:
    """Return the diagnosis under the first amendment that gets further and can be completed."""
    for spec_key, choice in amendments if depth else ():
        with suppress(SpecError):
            further = Trial(trial.engine.replay_reader, {spec_key: choice})
            if (
                further.reach > trial.reach
                and (diagnosis := _examined(further, depth - 1)).has_spec
            ):
                if all((row.section, row.name) != spec_key for row in diagnosis.rows):
                    diagnosis.rows.insert(0, Finding(*spec_key, choice, True))
                if diagnosis.verdict is Verdict.SOUND:
                    diagnosis.verdict = Verdict.MENDED
                diagnosis.failure = plain_failure(trial.fault) if trial.fault else None
                return diagnosis
    return None


def _without_search(trial: Trial) -> Diagnosis:
    engine, replay_reader = trial.engine, trial.engine.replay_reader
    verdict = Verdict.CUT_SHORT if trial.is_cut else Verdict.SOUND
    return Diagnosis(
        replay_reader.game,
        replay_reader.build,
        bool(engine.game_spec.setting("about", "title")),
        verdict if trial.decodes else Verdict.DAMAGED,
        failure=plain_failure(trial.error) if trial.error else None,
        guesses=[_guess(name, fields) for name, fields in engine.guesses.items()],
        unknown_records=sorted(engine.unknown_records),
        unknown_messages=sorted(engine.unknown_messages),
        missing=lacks(engine) if has_sound_schema(trial.engine) else [],
        warnings=[text for text in engine.warnings if "no spec knows" not in text],
    )


def _guess(name: str, fields: list[str]) -> Finding:
    section = "encoders" if name.startswith(GUESSED_ENCODER) else "types"
    return Finding(section, name.removeprefix(GUESSED_ENCODER), None, False, fields)


def _searched(first_trial: Trial) -> Diagnosis:
    (repair := Repair(first_trial)).run()
    if not repair.trial.decodes or (findings := findings_of(repair)) is None:
        return _unmended(repair)
    diagnosis = _without_search(repair.trial)
    diagnosis.rows = [finding for finding in findings if finding.is_needed]
    diagnosis.guesses = [finding for finding in findings if not finding.is_needed]
    if repair.failed_records and first_trial.fault:
        diagnosis.remaining_failure = diagnosis.failure
        diagnosis.failure = repair.failed_records[0].failure(repair.choices)
    if diagnosis.rows and diagnosis.verdict is Verdict.SOUND:
        diagnosis.verdict = Verdict.MENDED
    return diagnosis


def _unmended(repair: Repair) -> Diagnosis:
    if not repair.failed_records:
        return _without_search(repair.first_trial)
    first, last = repair.failed_records[0], repair.failed_records[-1]
    if not first.is_a_change() or first.fault.offset == last.fault.offset:
        last = first
    diagnosis = _without_search(last.trial)
    diagnosis.verdict = Verdict.CHANGED if last.is_a_change() else Verdict.DAMAGED
    diagnosis.failure = first.failure(last.choices)
    if last is not first:
        # The rows got past the first failure. What stops them may be of another sort.
        diagnosis.remaining_failure = last.failure()
        diagnosis.rows = [Finding(*row, codec, True) for row, codec in last.choices.changes.items()]
    return diagnosis
