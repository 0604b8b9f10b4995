"""A backtracking search for choices under which every test case reads to its end.

It reads until a value's codec is undecided, and tries each candidate. A failure names the spec keys
that led to it, so the search jumps straight back to the latest of those.
"""

from collections.abc import Callable, Iterator, Sequence

from runtime._core.schema.nodes import Field, Leaf
from runtime._core.schema.rules import CODEC_SECTIONS
from runtime._tools.doctor.blocks import Block, BlockReader
from runtime._tools.doctor.candidates import Candidates
from runtime._tools.doctor.packets import BLOCKS_IN_DOUBT, TestCase, read
from runtime._tools.doctor.spec_keys import KEEP, Choices, OpenChoices, SpecKey, Undecided

_WIDTHS = (2, 4, None)
_MOST_REVISIONS = 4
_SECTIONS_BY_REACH = CODEC_SECTIONS[::-1]
CandidatesOf = Callable[[SpecKey, Choices], Candidates]


class Search:
    def __init__(
        self, reader: BlockReader, candidates: CandidatesOf, test_cases: Sequence[TestCase]
    ) -> None:
        self._reader, self._candidates = reader, candidates
        # Short ones leave few ways to go wrong, and a run of blocks without lengths leaves most.
        self._test_cases = sorted(
            test_cases, key=lambda one: (not isinstance(one, Block), one.size)
        )
        self._width: int | None = None
        self._furthest, self.best = -1, Choices()
        """The choices that came furthest."""

    def among_new_names(self, given: Choices | None = None) -> Choices | None:
        """Search the rows of unknown names, at first with only their likeliest candidates."""
        self._furthest = -1
        for width in _WIDTHS:
            choices, self._width = OpenChoices(given or {}), width
            if self._from(0, choices) is None:
                return Choices(choices)
        return None

    def among_known_names(self) -> Choices | None:
        """Revise known rows one by one, best first, after `among_new_names` has failed."""
        revised = Choices()
        for _ in range(_MOST_REVISIONS):
            if (revision := self._best_revision(self.best)) is None:
                break
            revised[revision[0]] = revision[1]
            if (choices := self.among_new_names(revised)) is not None:
                return choices
        return None

    def failing(self, choices: Choices) -> list[TestCase]:
        return [one for one in self._test_cases if read(self._reader, one, choices).problem]

    def _from(self, first: int, choices: OpenChoices) -> set[SpecKey] | None:
        """Complete the choices from a test case on. Return None, or else the spec keys to blame."""
        for number in range(first, len(self._test_cases)):
            try:
                result = read(self._reader, self._test_cases[number], choices)
            except Undecided as undecided:
                spec_key = undecided.spec_key
            else:
                if result.problem is None:
                    continue
                if number > self._furthest:
                    self._furthest, self.best = number, Choices(choices)
                return set(result.blamed)
            return self._try_each_choice(spec_key, number, choices)
        return None

    def _try_each_choice(
        self, spec_key: SpecKey, first: int, choices: OpenChoices
    ) -> set[SpecKey] | None:
        blamed: set[SpecKey] = set()
        for choice in self._candidates(spec_key, choices).distinct[: self._width]:
            choices[spec_key] = choice
            if (cause := self._from(first, choices)) is None:
                return None
            if spec_key not in cause:
                blamed = cause
                break
            blamed |= cause
        del choices[spec_key]
        return blamed - {spec_key}

    def _best_revision(self, choices: Choices) -> tuple[SpecKey, str] | None:
        failing = self.failing(choices)
        passing = [one for one in self._test_cases if one not in failing]
        best, most = None, 0
        for spec_key, choice in self._revisions(failing[0], choices) if failing else ():
            tried = Choices({**choices, spec_key: choice})
            if read(self._reader, failing[0], tried).problem:
                continue
            if any(read(self._reader, one, tried).problem for one in passing):
                continue
            mended = sum(not read(self._reader, one, tried).problem for one in failing)
            if mended > most:
                best, most = (spec_key, choice), mended
            if mended == len(failing):
                break
        return best

    def _revisions(self, test_case: TestCase, choices: Choices) -> Iterator[tuple[SpecKey, str]]:
        """Yield revisions of known rows, starting with those that govern the most fields."""
        read(self._reader, test_case, choices)
        blocks = (
            [test_case] if isinstance(test_case, Block) else test_case.latest[-BLOCKS_IN_DOUBT:]
        )
        fields: dict[SpecKey, dict[str, Field]] = {}
        for slot in (slot for block in blocks[::-1] for slot in self._reader.slots(block)):
            if isinstance(slot.node, Leaf) and slot.field is not None:
                for spec_key in slot.rows:
                    fields.setdefault(spec_key, {})[slot.field.name] = slot.field
        layouts = self._reader.layouts
        for spec_key in sorted(fields, key=lambda q: (_SECTIONS_BY_REACH.index(q[0]), "." in q[1])):
            if not layouts.is_new(spec_key):
                candidates = Candidates(layouts, spec_key, fields[spec_key].values())
                for choice in candidates.distinct:
                    if not candidates.take_same_bits(choice, KEEP):
                        yield spec_key, choice
