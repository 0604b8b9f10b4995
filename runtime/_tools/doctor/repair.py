"""The search for codecs and kinds under which a whole file decodes.

The fast engine finds a record that fails. The search finds choices under which that record, all
that failed before and the baselines decode. Then the engine tries the whole file again.
"""

import logging
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from runtime._core.schema.nodes import Field
from runtime._errors import SpecError
from runtime._tools.doctor.blocks import BlockReader, OutOfBudget
from runtime._tools.doctor.candidates import Candidates
from runtime._tools.doctor.evidence import Evidence, FailedRecord
from runtime._tools.doctor.layouts import Layouts
from runtime._tools.doctor.packets import TestCase, read
from runtime._tools.doctor.ranking import Option, Ranker
from runtime._tools.doctor.search import Search
from runtime._tools.doctor.spec_keys import KEEP, KINDS, Choices, SpecKey, leaf_of
from runtime._tools.doctor.trials import Sampler, Trial

_log = logging.getLogger("demogram")
_MOST_ROUNDS = 24
_SEARCH_BUDGET = 4_000_000  # values that one search may read: some seconds' worth


class Repair:
    """The state of the search for one replay. `trial` is the latest, and ran under `choices`."""

    def __init__(self, first_trial: Trial) -> None:
        self.first_trial = self.trial = first_trial
        self.choices, self.sampler = Choices(), Sampler({})
        self.reader = BlockReader(Layouts(first_trial.engine), is_strict=True)
        self._evidence = Evidence(self.reader)
        self.failed_records = self._evidence.failed_records
        self._test_cases: list[TestCase] = []
        self._candidates: dict[SpecKey, Candidates] = {}
        self._classes: dict[str, None] = {}
        self._is_thorough = False

    def run(self) -> None:
        self._note_classes(self.first_trial)
        if self.first_trial.fault is None:
            self._take_what_decodes()
        with suppress(SpecError):  # a name from the replay that no row may have
            self._search_until_it_decodes()
        if self.trial.fault is not None and self.first_trial.decodes:
            # Lengths alone refuse no file, and neither do the doctor's preferences.
            self.trial, self.choices, self.sampler = self.first_trial, Choices(), Sampler({})
            self.failed_records.clear()
            self._take_what_decodes()

    def tried(self, choices: Choices, sampler: Sampler | None = None) -> Trial:
        return Trial(self.first_trial.engine.replay_reader, choices.changes, sampler)

    def fails(self, test_case: TestCase, choices: Choices) -> bool:
        return read(self.reader, test_case, choices).problem is not None

    def spec_keys(self) -> dict[SpecKey, dict[str, Field]]:
        """Return the rows in doubt, with their fields. Kinds come first, as they decide types."""
        changes = Choices(self.choices.changes)
        users = self.reader.layouts.users(self._classes, changes)
        doubtful = [item for item in users.items() if item[0] in changes or _is_guess(item[1])]
        return dict(sorted(doubtful, key=lambda item: item[0].section != KINDS))

    def candidates(self, spec_key: SpecKey, choices: Choices) -> Candidates:
        if spec_key not in self._candidates:
            layouts, asked = self.reader.layouts, Choices({**choices.changes, spec_key: KEEP})
            # Without lengths, a lost reader can stray into a class that the replay does not use.
            fields = layouts.users(self._classes, asked).get(spec_key)
            fields = fields or layouts.users(list(layouts.asked_for), asked).get(spec_key, {})
            self._candidates[spec_key] = Candidates(layouts, spec_key, fields.values())
        return self._candidates[spec_key]

    def ranked_options(
        self, spec_key: SpecKey, fields: Mapping[str, Field]
    ) -> tuple[Ranker, list[Option]]:
        ranker = Ranker(self.reader, spec_key, fields, self.choices, self._test_cases)
        return ranker, ranker.options(self.candidates(spec_key, self.choices))

    def _take_what_decodes(self) -> None:
        test_cases = self._evidence.few_test_cases(self.spec_keys())
        self._test_cases = [one for one in test_cases if not self.fails(one, Choices())]

    def _note_classes(self, trial: Trial) -> None:
        self._evidence.baselines.take(trial.engine)
        self._classes |= dict.fromkeys([*self._evidence.baselines.by_class, *trial.classes])

    def _search_until_it_decodes(self) -> None:
        for _ in range(_MOST_ROUNDS):
            if (fault := self.trial.fault) is not None:
                if any(
                    failed_record.fault.offset == fault.offset
                    for failed_record in self.failed_records
                ):
                    if self._is_thorough:
                        return
                    self._is_thorough = True
                _log.debug("searching from byte %s: %s", fault.offset, fault.cause)
                self.failed_records.append(FailedRecord(self._evidence, self.trial, self.choices))
                if self.failed_records[-1].failing is None or not self._search():
                    return
            if self._try_likeliest():
                return

    def _search(self) -> bool:
        self._note_classes(self.trial)
        for step, test_cases in self._attempts():
            self.reader.budget_left = _SEARCH_BUDGET
            try:
                choices = step()
            except OutOfBudget:
                choices = None
            finally:
                self.reader.budget_left = math.inf
            if choices is not None and choices.changes:
                self.choices, self._test_cases = choices, test_cases
                return True
        return False

    def _attempts(self) -> Iterator[tuple[Callable[[], Choices | None], list[TestCase]]]:
        """Yield searches over a few test cases, then all, then only what an engine needs."""
        if not self._is_thorough:
            test_cases = self._evidence.few_test_cases(self.spec_keys())
            yield Search(self.reader, self.candidates, test_cases).among_new_names, test_cases
            self._is_thorough = True
        tried: list[set[TestCase]] = []
        for all_baselines, trusts_lengths in ((True, True), (False, True), (False, False)):
            test_cases = self._evidence.test_cases(
                all_baselines=all_baselines, trusts_lengths=trusts_lengths
            )
            if set(test_cases) not in tried:
                tried.append(set(test_cases))
                search = Search(self.reader, self.candidates, test_cases)
                yield search.among_new_names, test_cases
                if len(tried) == 1:
                    yield search.among_known_names, test_cases

    def _try_likeliest(self) -> bool:
        """Try the file with the likeliest choices. The search stops at the first that fit."""
        for spec_key, fields in self.spec_keys().items():
            ranker, options = self.ranked_options(spec_key, fields)
            # A few baselines can fit other bits by chance: what already decodes keeps its bits.
            kept = next((option.bits for option in options if option.choice == KEEP), None)
            options = [option for option in options if kept in (None, option.bits)]
            if ranker.test_cases and options:
                self.choices[spec_key] = options[0].choice
        spec_keys = self.spec_keys()
        self.choices = Choices({q: a for q, a in self.choices.changes.items() if q in spec_keys})
        self.sampler = Sampler({q: fields for q, fields in spec_keys.items() if q.section != KINDS})
        if spec_keys:
            self.trial = self.tried(self.choices, self.sampler)
        if self.trial.fault is not None:
            return False
        self._note_classes(self.trial)
        # It may have reached classes with further new names.
        return self.spec_keys().keys() == spec_keys.keys() or self._try_likeliest()


def _is_guess(fields: Mapping[str, Field]) -> bool:
    """Return whether any of the fields is guessed. An array named for its struct is not."""
    return any(leaf_of(f) or getattr(f.node, "guessed", False) for f in fields.values())
