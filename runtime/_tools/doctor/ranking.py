"""Which of the answers that fit the bits is likeliest, by the values that each gives."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from grammar.errors import GrammarError
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.stream import BitReader, BitWriter
from runtime._core.schema.nodes import Field, Leaf
from runtime._tools.doctor.blocks import Block, BlockReader, Mark
from runtime._tools.doctor.candidates import WEIGHTS, Candidates
from runtime._tools.doctor.packets import Exhibit, read
from runtime._tools.doctor.plausibility import surprise
from runtime._tools.doctor.spec_keys import KEEP, KINDS, Answers, Question, leaf_of
from runtime._tools.doctor.trials import Sample

_BITS_WEIGHED = 30_000


@dataclass
class Option:
    answer: str
    rarity: float
    """The surprise before any value is read."""
    surprise: float
    values: list[tuple[str, Any]]
    """With their fields. Where two options take the same bits, these are of the same places."""
    bits: int
    """How many its values take in the exhibits that were weighed."""


class Judge:
    """Of one question, with the other answers as they stand."""

    def __init__(
        self,
        reader: BlockReader,
        question: Question,
        fields: Mapping[str, Field],
        answers: Answers,
        exhibits: Sequence[Exhibit],
    ) -> None:
        self._reader, self._question, self._fields = reader, question, fields
        self._answers = Answers(answers)
        self.exhibits = sorted(filter(self._is_touched, exhibits), key=lambda one: one.size)
        """Those that the question bears on."""

    def options(self, candidates: Candidates) -> list[Option]:
        """All that fit the exhibits, the likeliest first."""
        weighed, total = [], 0
        for exhibit in self.exhibits:
            if total and total + exhibit.size > _BITS_WEIGHED:
                break
            weighed.append(exhibit)
            total += exhibit.size
        options = []
        for answer, before in candidates.surprise.items():
            tried = Answers({**self._answers, self._question: answer})
            if candidates.take_same_bits(answer, self._answers[self._question]) or not any(
                read(self._reader, one, tried).problem for one in self.exhibits
            ):
                marks: list[Mark] = []
                for exhibit in weighed:
                    read(self._reader, exhibit, tried, marks)
                options.append(self._option(answer, before, marks))
        return ranked(options)

    def with_samples(self, options: list[Option], samples: Sequence[Sample]) -> list[Option]:
        """Those that also read the very bits of values from all over the file."""
        spelled = [(one.field, bits) for one in samples if (bits := self.spelled(one)) is not None]
        kept = []
        for option in options:
            values = [(name, self.reread(name, bits, option.answer)) for name, bits in spelled]
            if all(value is not None for _, value in values):
                total = option.rarity + sum(surprise(value) for _, value in values)
                shown = [(name.rpartition(".")[2], value) for name, value in values]
                kept.append(replace(option, surprise=total, values=shown))
        return ranked(kept) if spelled else options

    def spelled(self, sample: Sample) -> BitReader | None:
        codec = self._codec(sample.field, self._answers[self._question])
        with suppress(GrammarError):
            if codec is not None:
                codec.write(codec.from_value(sample.value), stream := BitWriter())
                return BitReader(stream.to_bytes(), stream.position)
        return None

    def reread(self, name: str, bits: BitReader, answer: str) -> Any:
        """None unless that takes just these bits."""
        codec, bits.position = self._codec(name, answer), 0
        with suppress(GrammarError):
            if codec is not None:
                value = codec.to_value(codec.read(bits))
                return None if bits.remaining else value
        return None

    def _codec(self, name: str, answer: str) -> Codec | None:
        if answer != KEEP:
            return self._reader.layouts.field_codec(self._fields[name], answer)
        return leaf.codec if (leaf := leaf_of(self._fields[name])) else None

    def _option(self, answer: str, before: float, marks: list[Mark]) -> Option:
        # A default that every class repeats is one piece of evidence, not a hundred.
        distinct = {(mark.slot.field and mark.slot.field.name, mark.value) for mark in marks}
        own = [mark for mark in marks if self._is_own(mark)]
        return Option(
            answer,
            before,
            before + sum(surprise(value) for _, value in distinct),
            [(mark.slot.name, mark.value) for mark in own],
            sum((mark.end or 0) - mark.start for mark in own),
        )

    def _is_own(self, mark: Mark) -> bool:
        if self._question.section == KINDS:
            return self._question in mark.slot.kinds
        return isinstance(mark.slot.node, Leaf) and self._question in mark.slot.rows

    def _is_touched(self, exhibit: Exhibit) -> bool:
        read(self._reader, exhibit, self._answers)
        blocks = [exhibit] if isinstance(exhibit, Block) else exhibit.latest
        return any(block.bears_on(self._question) for block in blocks)


def ranked(options: list[Option]) -> list[Option]:
    return sorted(options, key=lambda option: option.surprise)


def close_calls(options: list[Option]) -> list[Option]:
    """The likeliest, and those not far behind it. The runner-up is always among them."""
    bound = options[0].surprise + WEIGHTS["close_call"] if options else 0
    return [one for rank, one in enumerate(options) if rank < 2 or one.surprise <= bound]
