"""Finding answers under which every exhibit reads to its end.

It reads until a value's codec is in question, and tries each candidate. A failure names the
questions that led to it, so the search goes straight back to the latest of those.
"""

from collections.abc import Callable, Iterator, Sequence

from runtime._core.schema.nodes import Field, Leaf
from runtime._core.schema.rules import CODEC_SECTIONS
from runtime._tools.doctor.blocks import Block, BlockReader
from runtime._tools.doctor.candidates import Candidates
from runtime._tools.doctor.packets import BLOCKS_IN_DOUBT, Exhibit, read
from runtime._tools.doctor.spec_keys import KEEP, Answers, OpenAnswers, Question, Undecided

_WIDTHS = (2, 4, None)
_MOST_REVISIONS = 4
_SECTIONS_BY_REACH = CODEC_SECTIONS[::-1]
CandidatesOf = Callable[[Question, Answers], Candidates]


class Search:
    def __init__(
        self, reader: BlockReader, candidates: CandidatesOf, exhibits: Sequence[Exhibit]
    ) -> None:
        self._reader, self._candidates = reader, candidates
        # Short ones leave few ways to go wrong, and a run of blocks without lengths leaves most.
        self._exhibits = sorted(exhibits, key=lambda one: (not isinstance(one, Block), one.size))
        self._width: int | None = None
        self._furthest, self.best = -1, Answers()
        """The answers that came furthest."""

    def among_new_names(self, given: Answers | None = None) -> Answers | None:
        """First with each question's likeliest few, since one bad choice has many below it."""
        self._furthest = -1
        for width in _WIDTHS:
            answers, self._width = OpenAnswers(given or {}), width
            if self._from(0, answers) is None:
                return Answers(answers)
        return None

    def among_known_names(self) -> Answers | None:
        """After `among_new_names` has failed: revise, one by one, the rows that help most."""
        revised = Answers()
        for _ in range(_MOST_REVISIONS):
            if (revision := self._best_revision(self.best)) is None:
                break
            revised[revision[0]] = revision[1]
            if (answers := self.among_new_names(revised)) is not None:
                return answers
        return None

    def failing(self, answers: Answers) -> list[Exhibit]:
        return [one for one in self._exhibits if read(self._reader, one, answers).problem]

    def _from(self, first: int, answers: OpenAnswers) -> set[Question] | None:
        """None if it has completed the answers, else the questions to blame."""
        for number in range(first, len(self._exhibits)):
            try:
                reading = read(self._reader, self._exhibits[number], answers)
            except Undecided as undecided:
                question = undecided.question
            else:
                if reading.problem is None:
                    continue
                if number > self._furthest:
                    self._furthest, self.best = number, Answers(answers)
                return set(reading.blamed)
            return self._each_answer(question, number, answers)
        return None

    def _each_answer(
        self, question: Question, first: int, answers: OpenAnswers
    ) -> set[Question] | None:
        blamed: set[Question] = set()
        for answer in self._candidates(question, answers).distinct[: self._width]:
            answers[question] = answer
            if (cause := self._from(first, answers)) is None:
                return None
            if question not in cause:
                blamed = cause
                break
            blamed |= cause
        del answers[question]
        return blamed - {question}

    def _best_revision(self, answers: Answers) -> tuple[Question, str] | None:
        failing = self.failing(answers)
        passing = [one for one in self._exhibits if one not in failing]
        best, most = None, 0
        for question, answer in self._revisions(failing[0], answers) if failing else ():
            tried = Answers({**answers, question: answer})
            if read(self._reader, failing[0], tried).problem:
                continue
            if any(read(self._reader, one, tried).problem for one in passing):
                continue
            mended = sum(not read(self._reader, one, tried).problem for one in failing)
            if mended > most:
                best, most = (question, answer), mended
            if mended == len(failing):
                break
        return best

    def _revisions(self, exhibit: Exhibit, answers: Answers) -> Iterator[tuple[Question, str]]:
        """The rows that reach most fields come first: they explain most with least."""
        read(self._reader, exhibit, answers)
        blocks = [exhibit] if isinstance(exhibit, Block) else exhibit.latest[-BLOCKS_IN_DOUBT:]
        fields: dict[Question, dict[str, Field]] = {}
        for slot in (slot for block in blocks[::-1] for slot in self._reader.slots(block)):
            if isinstance(slot.node, Leaf) and slot.field is not None:
                for question in slot.rows:
                    fields.setdefault(question, {})[slot.field.name] = slot.field
        layouts = self._reader.layouts
        for question in sorted(fields, key=lambda q: (_SECTIONS_BY_REACH.index(q[0]), "." in q[1])):
            if not layouts.is_new(question):
                candidates = Candidates(layouts, question, fields[question].values())
                for answer in candidates.distinct:
                    if not candidates.take_same_bits(answer, KEEP):
                        yield question, answer
