"""From a replay to a diagnosis.

The fast engine finds a record that fails. The search finds answers under which that record, all
that failed before and the baselines decode. Then the engine tries the whole file again.
"""

import logging
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from grammar.errors import GrammarError, OverLimit
from runtime._doctor.blocks import BlockReader, OutOfEffort
from runtime._doctor.candidates import Candidates
from runtime._doctor.evidence import Evidence, Scene, plain_failure
from runtime._doctor.findings import Diagnosis, Finding, Fit, Verdict
from runtime._doctor.judging import Judge, Option, close_calls
from runtime._doctor.layouts import Layouts
from runtime._doctor.needs import lacks
from runtime._doctor.packets import Exhibit, read
from runtime._doctor.questions import KEEP, KINDS, Answers, Question, leaf_of
from runtime._doctor.search import Search
from runtime._doctor.trials import Sampler, Trial
from runtime._errors import ReplayDataError, ReplayError, SpecError
from runtime._messages.recording import Recording
from runtime._schema.nodes import Field
from runtime._schema.rules import split_type

_log = logging.getLogger("demogram")
_MOST_ROUNDS = 24
_EFFORT = 4_000_000  # values that one search may read: some seconds' worth
_LIMIT_FACTOR = 16
_SAMPLES_SHOWN = 5


def examine(recording: Recording) -> Diagnosis:
    recording.keep_unpacked()
    return _Examination(recording).diagnosis()


def unopened(error: ReplayDataError) -> Diagnosis:
    """Of a replay that fails before it has said which game it is of."""
    return Diagnosis("", None, False, Verdict.DAMAGED, plain_failure(error))


class _Examination:
    def __init__(self, recording: Recording) -> None:
        is_known_game = bool(recording.dialect.setting("about", "title"))
        self._recording = recording
        self._result = Diagnosis(recording.game, recording.build, is_known_game)
        self._first = self._trial = Trial(recording, {})
        self._answers = Answers()
        self._exhibits: list[Exhibit] = []
        self._candidates: dict[Question, Candidates] = {}
        self._classes: dict[str, None] = {}
        self._is_thorough = False
        self._sampler = Sampler({})

    def diagnosis(self) -> Diagnosis:
        result, first = self._result, self._first
        self._raise_limits()
        if first.error is not None and (damage := self._archive_damage()) is not None:
            result.verdict, result.failure = Verdict.DAMAGED, plain_failure(first.error)
            result.failure.cause = damage
        elif not self._has_schema():
            self._conclude()
        else:
            self._reader = BlockReader(Layouts(self._trial.engine))
            self._reader.is_strict = True
            self._evidence = Evidence(self._reader)
            self._mend()
            result.missing = lacks(self._trial.engine)
        engine = self._trial.engine
        result.unknown_records = sorted(engine.unknown_records)
        result.unknown_messages = sorted(engine.unknown_messages)
        result.warnings = list(engine.warnings)
        return result

    def _has_schema(self) -> bool:
        with suppress(GrammarError, ReplayError):
            engine = self._trial.engine
            return engine.has_schema and engine.schema is not None and engine.class_count > 0
        return False

    def _archive_damage(self) -> str | None:
        """A damaged archive can unpack to anything, long before its checksum says so."""
        try:
            if self._recording.container.archive:
                self._recording.stream().read_to_the_end()
        except OverLimit:
            pass
        except GrammarError as error:
            return str(error)
        return None

    def _raise_limits(self) -> None:
        """Garbage passes limits too, so a higher one only counts if the whole file then decodes."""
        rows: dict[Question, int] = {}
        trial = self._trial
        while trial.error and (named := re.search(r"limits\.(\w+)", trial.error.cause)):
            if (question := Question("limits", named[1])) in rows or trial.wrong_length:
                return
            rows[question] = _LIMIT_FACTOR * self._recording.dialect.limits[question.name]
            trial = Trial(self._recording, rows)
        if rows and trial.fault is None:
            self._trial, self._recording = trial, trial.engine.recording
            self._result.rows = [Finding(*row, str(value), True) for row, value in rows.items()]

    def _mend(self) -> None:
        unaided, scenes = self._trial, self._evidence.scenes
        self._meet(unaided)
        if unaided.fault is None:
            self._exhibits = self._evidence.few(self._users())
            self._exhibits = [one for one in self._exhibits if not self._fails(one, Answers())]
        with suppress(SpecError):  # a name from the replay that no row may have
            self._search_until_it_decodes()
        if self._trial.fault is not None and unaided.decodes:
            # Lengths alone refuse no file, and neither do the doctor's preferences.
            self._trial, self._answers = unaided, Answers()
            scenes.clear()
            self._exhibits = [one for one in self._exhibits if not self._fails(one, Answers())]
            self._sampler = Sampler({})
        if self._trial.decodes and self._take_findings():
            self._conclude()
        else:
            self._give_up(unaided)

    def _search_until_it_decodes(self) -> None:
        scenes = self._evidence.scenes
        for _ in range(_MOST_ROUNDS):
            if (fault := self._trial.fault) is not None:
                if any(scene.fault.offset == fault.offset for scene in scenes):
                    if self._is_thorough:
                        return
                    self._is_thorough = True
                _log.debug("searching from: %s", fault.cause)
                scenes.append(Scene(self._evidence, self._trial, self._answers))
                if scenes[-1].failing() is None or not self._search():
                    return
            if self._try_likeliest():
                return

    def _meet(self, trial: Trial) -> None:
        self._evidence.baselines.take(trial.engine)
        self._classes |= dict.fromkeys([*self._evidence.baselines.by_class, *trial.classes])

    def _users(self) -> dict[Question, dict[str, Field]]:
        """Kinds come first, since they decide which type a field's values have."""
        changes = Answers(self._answers.changes)
        users = self._reader.layouts.users(self._classes, changes)
        doubtful = [item for item in users.items() if item[0] in changes or _is_guess(item[1])]
        return dict(sorted(doubtful, key=lambda item: item[0].section != KINDS))

    def _candidates_of(self, question: Question, answers: Answers) -> Candidates:
        if question not in self._candidates:
            layouts = self._reader.layouts
            asked = Answers({**answers.changes, question: KEEP})
            # Without lengths, a lost reader can stray into a class that the replay does not use.
            fields = layouts.users(self._classes, asked).get(question)
            fields = fields or layouts.users(layouts.asked_for, asked).get(question, {})
            self._candidates[question] = Candidates(layouts, question, fields.values())
        return self._candidates[question]

    def _fails(self, exhibit: Exhibit, answers: Answers) -> bool:
        return read(self._reader, exhibit, answers).problem is not None

    def _search(self) -> bool:
        self._meet(self._trial)
        for step, exhibits in self._attempts():
            self._reader.effort_left = _EFFORT
            try:
                answers = step()
            except OutOfEffort:
                answers = None
            self._reader.effort_left = math.inf
            if answers is not None and answers.changes:
                self._answers, self._exhibits = answers, exhibits
                return True
        return False

    def _attempts(self) -> Iterator[tuple[Callable[[], Answers | None], list[Exhibit]]]:
        """With a little evidence, then with all, then without what an engine can do without."""
        if not self._is_thorough:
            exhibits = self._evidence.few(self._users())
            yield Search(self._reader, self._candidates_of, exhibits).among_new_names, exhibits
            self._is_thorough = True
        tried: list[set[Exhibit]] = []
        for all_baselines, trusts_lengths in ((True, True), (False, True), (False, False)):
            exhibits = self._evidence.exhibits(
                all_baselines=all_baselines, trusts_lengths=trusts_lengths
            )
            if set(exhibits) not in tried:
                tried.append(set(exhibits))
                search = Search(self._reader, self._candidates_of, exhibits)
                yield search.among_new_names, exhibits
                if len(tried) == 1:
                    yield search.among_known_names, exhibits

    def _judge(self, question: Question, fields: Mapping[str, Field]) -> tuple[Judge, list[Option]]:
        judge = Judge(self._reader, question, fields, self._answers, self._exhibits)
        return judge, judge.options(self._candidates_of(question, self._answers))

    def _try_likeliest(self) -> bool:
        for question, fields in self._users().items():
            judge, options = self._judge(question, fields)
            if judge.exhibits and options:
                self._answers[question] = options[0].answer
        users = self._users()
        self._answers = Answers({q: a for q, a in self._answers.changes.items() if q in users})
        self._sampler = Sampler({q: fields for q, fields in users.items() if q.section != KINDS})
        if self._answers or any(question.section != KINDS for question in users):
            self._trial = Trial(self._recording, self._answers, self._sampler)
        if self._trial.fault is not None:
            return False
        self._meet(self._trial)
        if self._users().keys() != users.keys():  # of classes that only now were reached
            return self._try_likeliest()
        return True

    def _take_findings(self) -> bool:
        """Weigh each question by values from the whole file. False if a row only hides damage."""
        tried, findings = Answers(self._answers), []
        for question, fields in self._users().items():
            judge, options = self._judge(question, fields)
            if not self._reader.layouts.is_new(question) and not self._recurs(question, judge):
                return False
            fitting = judge.with_samples(options, self._sampler.samples(question)) or options
            fitting = self._verified(question, fitting, options)
            if (finding := self._finding(question, fields, fitting)) is not None:
                findings.append(finding)
                tried[question] = finding.answer or KEEP
        if tried.changes != self._answers.changes:
            if (trial := Trial(self._recording, tried.changes)).fault and not self._trial.fault:
                return False
            self._trial, self._answers = trial, tried
        self._result.rows += [finding for finding in findings if finding.is_needed]
        self._result.guesses = [finding for finding in findings if not finding.is_needed]
        return True

    def _recurs(self, question: Question, judge: Judge) -> bool:
        """A flipped bit can look like another codec, but not in two places."""
        without = Answers({**self._answers, question: KEEP})
        places = {one.offset for one in judge.exhibits if self._fails(one, without)}
        for sample in self._sampler.samples(question):
            bits = judge.spelled(sample) if sample.update_offset else None
            if bits is not None and judge.reread(sample.field, bits, KEEP) is None:
                places.add(sample.update_offset)
        return len(places) > 1

    def _verified(
        self, question: Question, fitting: list[Option], options: list[Option]
    ) -> list[Option]:
        """Samples cannot judge a kind, nor a codec that takes other bits in the exhibits."""
        current, candidates = self._answers[question], self._candidates_of(question, self._answers)
        bits = next((option.bits for option in options if option.answer == current), None)
        has_samples = bool(self._sampler.samples(question))

        def decodes(option: Option) -> bool:
            if candidates.take_same_bits(option.answer, current):
                return True
            answers = Answers({**self._answers, question: option.answer})
            return Trial(self._recording, answers.changes).fault is None

        if question.section == KINDS:
            return [one for one in fitting if one.answer != KEEP or decodes(one)]
        if not has_samples:
            return fitting if bits else [one for one in fitting if one.answer == current]
        others = [one for one in close_calls(options) if one.bits != bits][:_SAMPLES_SHOWN]
        return [*(one for one in fitting if one.bits == bits), *filter(decodes, others)]

    def _finding(
        self, question: Question, fields: Mapping[str, Field], options: list[Option]
    ) -> Finding | None:
        answer = self._answers[question]
        if question.section != KINDS and options:
            answer = options[0].answer
        elif answer == KEEP and any(map(leaf_of, fields.values())):
            return None  # the same name is a guess under [types]
        finding = Finding(*question, answer or None, False, sorted(fields))
        is_needed = answer != KEEP and all(option.answer != KEEP for option in options)
        finding.is_needed = is_needed and self._first.fault is not None
        shown = sorted(close_calls(options), key=lambda option: option.answer != answer)
        if shown and shown[0].values:
            places = _telling(shown)
            finding.sampled = [shown[0].values[place][0] for place in places]
            for option in shown:
                samples = [option.values[at][1] for at in places if at < len(option.values)]
                finding.fits.append(Fit(option.answer or "default", samples))
        return finding

    def _conclude(self) -> None:
        result, trial, first = self._result, self._trial, self._first
        if not trial.decodes:
            result.verdict = Verdict.DAMAGED
        elif trial.is_cut:
            result.verdict = Verdict.CUT_SHORT
        elif result.rows:
            result.verdict = Verdict.MENDED
        scenes = self._evidence.scenes if self._has_schema() else []
        if scenes and first.fault:
            result.failure = scenes[0].failure(self._answers)
        elif first.error is not None:
            result.failure = plain_failure(first.error)
        if trial.error is not None and result.rows:
            result.remaining_failure = plain_failure(trial.error)

    def _give_up(self, unaided: Trial) -> None:
        result, scenes = self._result, self._evidence.scenes
        is_a_change = bool(scenes) and scenes[0].is_a_change()
        result.verdict = Verdict.CHANGED if is_a_change else Verdict.DAMAGED
        if is_a_change and len(scenes) > 1:
            # The rows got past the first failure. What stops them may be of another sort.
            answers, self._trial = scenes[-1].answers, scenes[-1].trial
            result.failure = scenes[0].failure(answers)
            result.remaining_failure = scenes[-1].failure()
            result.rows += [Finding(*row, answer, True) for row, answer in answers.changes.items()]
            result.verdict = Verdict.CHANGED if scenes[-1].is_a_change() else Verdict.DAMAGED
        else:
            answers, self._trial = Answers(), unaided
            result.failure = scenes[0].failure() if scenes else None
        for name, fields in self._trial.engine.guesses.items():
            result.guesses.append(Finding("types", name, None, False, fields))


def _is_guess(fields: Mapping[str, Field]) -> bool:
    """A table goes by any name, such as its element's, so only an unknown template is news."""
    return any(leaf_of(f) or split_type(f.declared_type).inner for f in fields.values())


def _telling(options: list[Option]) -> list[int]:
    """The places of a few values, first those on which the options differ."""
    rows: dict[Any, int] = {}
    for place in range(len(options[0].values)):
        values = tuple(repr(one.values[place][1]) for one in options if place < len(one.values))
        rows.setdefault(values, place)
    differing = [place for values, place in rows.items() if len(set(values)) > 1]
    places = differing if len(differing) >= _SAMPLES_SHOWN else list(rows.values())
    return places[:: max(len(places) // _SAMPLES_SHOWN, 1)][:_SAMPLES_SHOWN]
