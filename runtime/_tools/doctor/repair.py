"""The search for codecs and kinds under which a whole file decodes.

The fast engine finds a record that fails. The search finds answers under which that record, all
that failed before and the baselines decode. Then the engine tries the whole file again.
"""

import logging
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from runtime._core.schema.nodes import Field
from runtime._errors import SpecError
from runtime._tools.doctor.blocks import BlockReader, OutOfEffort
from runtime._tools.doctor.candidates import Candidates
from runtime._tools.doctor.evidence import Evidence, Scene
from runtime._tools.doctor.layouts import Layouts
from runtime._tools.doctor.packets import Exhibit, read
from runtime._tools.doctor.ranking import Judge, Option
from runtime._tools.doctor.search import Search
from runtime._tools.doctor.spec_keys import KEEP, KINDS, Answers, Question, leaf_of
from runtime._tools.doctor.trials import Sampler, Trial

_log = logging.getLogger("demogram")
_MOST_ROUNDS = 24
_EFFORT = 4_000_000  # values that one search may read: some seconds' worth


class Mending:
    """Of a replay with a schema. `trial` is the latest, and was run under `answers`."""

    def __init__(self, unaided: Trial) -> None:
        self.unaided = self.trial = unaided
        self.answers, self.sampler = Answers(), Sampler({})
        self.reader = BlockReader(Layouts(unaided.engine), is_strict=True)
        self._evidence = Evidence(self.reader)
        self.scenes = self._evidence.scenes
        self._exhibits: list[Exhibit] = []
        self._candidates: dict[Question, Candidates] = {}
        self._classes: dict[str, None] = {}
        self._is_thorough = False

    def run(self) -> None:
        self._meet(self.unaided)
        if self.unaided.fault is None:
            self._take_what_decodes()
        with suppress(SpecError):  # a name from the replay that no row may have
            self._search_until_it_decodes()
        if self.trial.fault is not None and self.unaided.decodes:
            # Lengths alone refuse no file, and neither do the doctor's preferences.
            self.trial, self.answers, self.sampler = self.unaided, Answers(), Sampler({})
            self.scenes.clear()
            self._take_what_decodes()

    def tried(self, answers: Answers, sampler: Sampler | None = None) -> Trial:
        return Trial(self.unaided.engine.replay_reader, answers.changes, sampler)

    def fails(self, exhibit: Exhibit, answers: Answers) -> bool:
        return read(self.reader, exhibit, answers).problem is not None

    def questions(self) -> dict[Question, dict[str, Field]]:
        """With their fields. Kinds come first: they decide which type a field's values have."""
        changes = Answers(self.answers.changes)
        users = self.reader.layouts.users(self._classes, changes)
        doubtful = [item for item in users.items() if item[0] in changes or _is_guess(item[1])]
        return dict(sorted(doubtful, key=lambda item: item[0].section != KINDS))

    def candidates(self, question: Question, answers: Answers) -> Candidates:
        if question not in self._candidates:
            layouts, asked = self.reader.layouts, Answers({**answers.changes, question: KEEP})
            # Without lengths, a lost reader can stray into a class that the replay does not use.
            fields = layouts.users(self._classes, asked).get(question)
            fields = fields or layouts.users(list(layouts.asked_for), asked).get(question, {})
            self._candidates[question] = Candidates(layouts, question, fields.values())
        return self._candidates[question]

    def judged(self, question: Question, fields: Mapping[str, Field]) -> tuple[Judge, list[Option]]:
        judge = Judge(self.reader, question, fields, self.answers, self._exhibits)
        return judge, judge.options(self.candidates(question, self.answers))

    def _take_what_decodes(self) -> None:
        exhibits = self._evidence.few(self.questions())
        self._exhibits = [one for one in exhibits if not self.fails(one, Answers())]

    def _meet(self, trial: Trial) -> None:
        self._evidence.baselines.take(trial.engine)
        self._classes |= dict.fromkeys([*self._evidence.baselines.by_class, *trial.classes])

    def _search_until_it_decodes(self) -> None:
        for _ in range(_MOST_ROUNDS):
            if (fault := self.trial.fault) is not None:
                if any(scene.fault.offset == fault.offset for scene in self.scenes):
                    if self._is_thorough:
                        return
                    self._is_thorough = True
                _log.debug("searching from byte %s: %s", fault.offset, fault.cause)
                self.scenes.append(Scene(self._evidence, self.trial, self.answers))
                if self.scenes[-1].failing is None or not self._search():
                    return
            if self._try_likeliest():
                return

    def _search(self) -> bool:
        self._meet(self.trial)
        for step, exhibits in self._attempts():
            self.reader.effort_left = _EFFORT
            try:
                answers = step()
            except OutOfEffort:
                answers = None
            finally:
                self.reader.effort_left = math.inf
            if answers is not None and answers.changes:
                self.answers, self._exhibits = answers, exhibits
                return True
        return False

    def _attempts(self) -> Iterator[tuple[Callable[[], Answers | None], list[Exhibit]]]:
        """With a little evidence, then with all, then without what an engine can do without."""
        if not self._is_thorough:
            exhibits = self._evidence.few(self.questions())
            yield Search(self.reader, self.candidates, exhibits).among_new_names, exhibits
            self._is_thorough = True
        tried: list[set[Exhibit]] = []
        for all_baselines, trusts_lengths in ((True, True), (False, True), (False, False)):
            exhibits = self._evidence.exhibits(
                all_baselines=all_baselines, trusts_lengths=trusts_lengths
            )
            if set(exhibits) not in tried:
                tried.append(set(exhibits))
                search = Search(self.reader, self.candidates, exhibits)
                yield search.among_new_names, exhibits
                if len(tried) == 1:
                    yield search.among_known_names, exhibits

    def _try_likeliest(self) -> bool:
        """The search stops at the first answers that fit. Others may fit better."""
        for question, fields in self.questions().items():
            judge, options = self.judged(question, fields)
            # A few baselines can fit other bits by chance: what decodes as it is keeps its bits.
            kept = next((option.bits for option in options if option.answer == KEEP), None)
            options = [option for option in options if kept in (None, option.bits)]
            if judge.exhibits and options:
                self.answers[question] = options[0].answer
        questions = self.questions()
        self.answers = Answers({q: a for q, a in self.answers.changes.items() if q in questions})
        self.sampler = Sampler({q: fields for q, fields in questions.items() if q.section != KINDS})
        if questions:
            self.trial = self.tried(self.answers, self.sampler)
        if self.trial.fault is not None:
            return False
        self._meet(self.trial)
        # It may have reached classes with further new names.
        return self.questions().keys() == questions.keys() or self._try_likeliest()


def _is_guess(fields: Mapping[str, Field]) -> bool:
    """An array of structs goes by its element's name, which is no news."""
    return any(leaf_of(f) or getattr(f.node, "guessed", False) for f in fields.values())
