"""The lines of `demogram explain` for entity data."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase

from grammar.errors import GrammarError
from grammar.field_paths import START, PathOperation
from grammar.vocabulary.codec import Tracer
from runtime._core.engine.watchlist import Watch
from runtime._core.schema.nodes import Leaf, Pointer
from runtime._tools.doctor.blocks import Block, BlockReader, ValueSpan, wording
from runtime._tools.doctor.lines import Line, heading, problem_line, span, traced
from runtime._tools.doctor.packets import EntityData, Entry
from runtime._tools.doctor.spec_keys import Choices, type_of


@dataclass(frozen=True)
class SpanFilter:
    """Which spans to show. Classes, fields and messages are globs."""

    entities: tuple[int, ...] = ()
    classes: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    messages: tuple[str, ...] = ()
    with_baselines: bool = False

    @property
    def picks_entities(self) -> bool:
        return bool(self.entities or self.classes or self.fields)

    @property
    def is_set(self) -> bool:
        return self.picks_entities or bool(self.messages)

    def shows_message(self, name: str, holds_entities: bool) -> bool:
        if not self.is_set or (holds_entities and self.picks_entities):
            return True
        return any(fnmatchcase(name, glob) for glob in self.messages)

    def shows_entity(self, index: int, class_name: str) -> bool:
        is_of_class = any(fnmatchcase(class_name, glob) for glob in self.classes or ("*",))
        return is_of_class and index in (self.entities or (index,))


class EntityLines:
    def __init__(self, data: EntityData, reader: BlockReader, span_filter: SpanFilter) -> None:
        self._data, self._reader, self._span_filter = data, reader, span_filter
        self._tracer = Tracer(data.message.entity_data)
        paths = reader.grammar.field_paths
        self._operation = PathOperation(paths.operations, paths.depth_limit)
        self._field_pattern = Watch(fields=span_filter.fields or ("*",)).field_pattern

    def lines(self) -> Iterator[Line]:
        """Yield the lines, going on after an entity that fails if its length is stated."""
        data, start, entities_left = self._data, 0, self._data.message.updated_entries
        try:
            for entry in data.entries():
                start, entities_left = data.bits.position, entities_left - 1
                lines, end, problem = self._entity(entry)
                yield from lines
                if entry.block is not None and entry.block.length is not None:
                    end = entry.block.start + entry.block.length
                elif problem and entry.block is not None:
                    if not lines:
                        yield problem_line(
                            2, f"entity {entry.entity}, which is not shown: {problem}"
                        )
                    return
                data.bits.position = start = start if end is None else end
            if (deletions := data.walker.deletions_span) and not self._span_filter.picks_entities:
                gaps = tuple(data.walker.deletion_gaps)
                yield span(2, "deleted", data.bits, *deletions, "trailing_deletions", gaps)
        except GrammarError as error:
            yield from self._header(start) if entities_left else ()
            yield problem_line(2, f"at bit {start} of the entity data: {wording(error)}")

    def _entity(self, entry: Entry) -> tuple[list[Line], int | None, str | None]:
        """Return an entry's lines, the end of its block, and what is wrong with that block."""
        block, span_filter = entry.block, self._span_filter
        is_shown = span_filter.shows_entity(entry.entity, entry.class_name)
        if not is_shown:
            if block is None or block.length is not None:
                return [], None, None
            result = self._reader.read(block, Choices())
            return [], result.end, result.problem
        title = f"entity {entry.entity}: {entry.command} {entry.class_name}".rstrip()
        head = [heading(2, f"{title} (bits of entity_data)")]
        head += () if span_filter.fields else self._header(entry.start)
        if block is None:
            return ([] if span_filter.fields else head), None, None
        lines: list[Line] = []
        if block.baseline and (
            span_filter.with_baselines or self._reader.read(block.baseline, Choices()).problem
        ):
            lines += self._block(block.baseline, 4)[0]
            lines[:0] = [heading(3, "its baseline (bits of that)")] if lines else []
        own, end, problem = self._block(block, 3)
        return (head + lines + own if lines or own or not span_filter.fields else []), end, problem

    def _header(self, start: int) -> Iterator[Line]:
        self._tracer.spans.clear()
        self._tracer.position = min(start, self._tracer.length)
        with suppress(GrammarError):
            self._data.walker.header.parse_stream(self._tracer)
        return traced(3, self._tracer, self._reader.grammar.spec, "entity")

    def _block(self, block: Block, depth: int) -> tuple[list[Line], int, str | None]:
        value_spans: list[ValueSpan] = []
        lines = [] if self._span_filter.fields else list(self._paths(block, depth))
        result = self._reader.read(block, Choices(), value_spans)
        for value_span in value_spans:
            if self._field_pattern.match(value_span.slot.name):
                name, rule = value_span.slot.name, self._rule(value_span)
                lines.append(
                    span(
                        depth,
                        name,
                        block.bits,
                        value_span.start,
                        value_span.end,
                        rule,
                        value_span.value,
                    )
                )
        if result.problem:
            lines.append(problem_line(depth, result.problem))
        return lines, result.end, result.problem

    def _paths(self, block: Block, depth: int) -> Iterator[Line]:
        bits, context, start = block.bits, {"_path": START}, block.start
        with suppress(GrammarError):  # reading the values reports it
            while True:
                bits.position = start
                move = self._operation._parse(bits, context, "")
                rule, end = f"field_path.{move.operation.name}", bits.position
                name = "end of paths" if move.operation.ends else "path"
                path = None if move.operation.ends else move.path
                line = span(depth, name, bits, start, end, rule, path)
                yield line._replace(valve_name=move.operation.row.get("valve_name"))
                if move.operation.ends:
                    return
                start = end

    def _rule(self, value_span: ValueSpan) -> str:
        slot, layouts = value_span.slot, self._reader.layouts
        if value_span.codec is None or slot.field is None:
            return f"no value of {slot.field.declared_type}" if slot.field else "no such field"
        if not isinstance(slot.node, Leaf):
            what = "pointer" if isinstance(slot.node, Pointer) else "length"
            return f"{what}: {value_span.codec.text}"
        if slot.node.guessed:
            return f"a guess for {type_of(slot.field)}: {value_span.codec.text}"
        if encoders := [row.name for row in slot.new if row.section == "encoders"]:
            return f"a guess for encoder {encoders[0]}: {value_span.codec.text}"
        row = slot.rows[-1]
        written = layouts.spec[row.section].get(row.name)
        codec = layouts.field_codec(slot.field, written["wire"]) if written else None
        is_its_own = codec is not None and codec.text == value_span.codec.text
        return f"{row if is_its_own else type_of(slot.field)}: {value_span.codec.text}"
