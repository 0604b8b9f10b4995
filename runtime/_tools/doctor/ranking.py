"""The ranking of the choices that fit the bits, by how plausible their values are."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from grammar.errors import GrammarError
from grammar.vocabulary.codec import Codec
from grammar.vocabulary.stream import BitReader, BitWriter
from runtime._core.schema.nodes import Field, Leaf
from runtime._tools.doctor.blocks import Block, BlockReader, ValueSpan
from runtime._tools.doctor.candidates import WEIGHTS, Candidates
from runtime._tools.doctor.packets import TestCase, read
from runtime._tools.doctor.plausibility import surprise
from runtime._tools.doctor.spec_keys import KEEP, KINDS, Choices, SpecKey, leaf_of
from runtime._tools.doctor.trials import Sample

_BITS_WEIGHED = 30_000


@dataclass
class Option:
    """A choice that fits, and the values that it gives."""

    choice: str
    rarity: float
    """The surprise before any value is read."""
    surprise: float
    values: list[tuple[str, Any]]
    """The values, with their fields. Options that take the same bits list the same places."""
    bits: int
    """How many bits its values take in the test cases that were weighed."""


class Ranker:
    """Ranks the choices for one spec key, with all other choices as they stand."""

    def __init__(
        self,
        reader: BlockReader,
        spec_key: SpecKey,
        fields: Mapping[str, Field],
        choices: Choices,
        test_cases: Sequence[TestCase],
    ) -> None:
        self._reader, self._spec_key, self._fields = reader, spec_key, fields
        self._choices = Choices(choices)
        self.test_cases = sorted(filter(self._is_touched, test_cases), key=lambda one: one.size)
        """The test cases that the spec key affects."""

    def options(self, candidates: Candidates) -> list[Option]:
        """Return all choices that fit the test cases, the likeliest first."""
        weighed, total = [], 0
        for test_case in self.test_cases:
            if total and total + test_case.size > _BITS_WEIGHED:
                break
            weighed.append(test_case)
            total += test_case.size
        options = []
        for choice, before in candidates.surprise.items():
            tried = Choices({**self._choices, self._spec_key: choice})
            if candidates.take_same_bits(choice, self._choices[self._spec_key]) or not any(
                read(self._reader, one, tried).problem for one in self.test_cases
            ):
                value_spans: list[ValueSpan] = []
                for test_case in weighed:
                    read(self._reader, test_case, tried, value_spans)
                options.append(self._option(choice, before, value_spans))
        return ranked(options)

    def with_samples(self, options: list[Option], samples: Sequence[Sample]) -> list[Option]:
        """Return the options that also read the exact bits of values from all over the file."""
        encoded = [(one.field, bits) for one in samples if (bits := self.encoded(one)) is not None]
        kept = []
        for option in options:
            values = [(name, self.reread(name, bits, option.choice)) for name, bits in encoded]
            if all(value is not None for _, value in values):
                total = option.rarity + sum(surprise(value) for _, value in values)
                shown = [(name.rpartition(".")[2], value) for name, value in values]
                kept.append(replace(option, surprise=total, values=shown))
        return ranked(kept) if encoded else options

    def encoded(self, sample: Sample) -> BitReader | None:
        codec = self._codec(sample.field, self._choices[self._spec_key])
        with suppress(GrammarError):
            if codec is not None:
                codec.write(codec.from_value(sample.value), stream := BitWriter())
                return BitReader(stream.to_bytes(), stream.position)
        return None

    def reread(self, name: str, bits: BitReader, choice: str) -> Any:
        """Read a sample's bits under a choice. Return None unless that takes exactly those bits."""
        codec, bits.position = self._codec(name, choice), 0
        with suppress(GrammarError):
            if codec is not None:
                value = codec.to_value(codec.read(bits))
                return None if bits.remaining else value
        return None

    def _codec(self, name: str, choice: str) -> Codec | None:
        if choice != KEEP:
            return self._reader.layouts.field_codec(self._fields[name], choice)
        return leaf.codec if (leaf := leaf_of(self._fields[name])) else None

    def _option(self, choice: str, before: float, value_spans: list[ValueSpan]) -> Option:
        # A default that every class repeats is one piece of evidence, not a hundred.
        distinct = {
            (value_span.slot.field and value_span.slot.field.name, value_span.value)
            for value_span in value_spans
        }
        own = [value_span for value_span in value_spans if self._is_own(value_span)]
        return Option(
            choice,
            before,
            before + sum(surprise(value) for _, value in distinct),
            [(value_span.slot.name, value_span.value) for value_span in own],
            sum((value_span.end or 0) - value_span.start for value_span in own),
        )

    def _is_own(self, value_span: ValueSpan) -> bool:
        if self._spec_key.section == KINDS:
            return self._spec_key in value_span.slot.kinds
        return isinstance(value_span.slot.node, Leaf) and self._spec_key in value_span.slot.rows

    def _is_touched(self, test_case: TestCase) -> bool:
        read(self._reader, test_case, self._choices)
        blocks = [test_case] if isinstance(test_case, Block) else test_case.latest
        return any(block.depends_on(self._spec_key) for block in blocks)


def ranked(options: list[Option]) -> list[Option]:
    return sorted(options, key=lambda option: option.surprise)


def close_calls(options: list[Option]) -> list[Option]:
    """Return the likeliest option and those not far behind it, always with the runner-up."""
    bound = options[0].surprise + WEIGHTS["close_call"] if options else 0
    return [one for rank, one in enumerate(options) if rank < 2 or one.surprise <= bound]
