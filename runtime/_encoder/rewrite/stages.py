"""A rewrite, as a row of stages each of which turns one replay file into the next."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from numbers import Integral
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from runtime._core.input.archives import ARCHIVE_SUFFIXES
from runtime._core.input.source import Input, Source
from runtime._core.records.reader import ReplayReader
from runtime._core.schema.naming import naming_for
from runtime._core.spec.game_spec import spec_errors
from runtime._core.spec.layers import Layers, SpecPaths
from runtime._encoder.builder.file import Output, ReplayFile, deliver
from runtime._encoder.rewrite.aliases import Aliases
from runtime._encoder.rewrite.anonymizer import Anonymizer
from runtime._encoder.rewrite.changes import Changes
from runtime._encoder.rewrite.clip import Clip
from runtime._encoder.rewrite.edit_files import load_edit
from runtime._encoder.rewrite.edit_merge import CombinedEdits
from runtime._encoder.rewrite.edits import Edit
from runtime._encoder.rewrite.index import RecordIndex
from runtime._encoder.rewrite.patcher import Patcher, Reencoding
from runtime._errors import ReplayDataError, ReplayError, TruncatedReplayError
from runtime._query.engines import EngineName, engine_name, load_engine
from runtime._support.deadline import Deadline
from runtime._support.public import public
from runtime._support.warn import warn

EditLike = Edit | str | os.PathLike[str]


@public("runtime.encode")
@dataclass(frozen=True)
class Rewritten:
    """What `rewrite` left out of its output."""

    dropped: Mapping[str, int]
    """How often each kind of record, message or field was left out."""
    error: ReplayError | None
    """With `partial`, why the output is as incomplete as the input."""


def rewrite(
    source: Input,
    output: Output,
    *,
    edits: EditLike | Iterable[EditLike] = (),
    anonymize: bool = False,
    from_tick: int | None = None,
    to_tick: int | None = None,
    reencode: bool = False,
    specs: SpecPaths = (),
    engine: str = "fast",
    partial: bool = False,
    limits: Mapping[str, int] | None = None,
    timeout: float | None = None,
) -> Rewritten:
    """Write a copy of a replay: clipped, then edited, then anonymised, then encoded anew.

    What nothing touches is copied. `edits` are `Edit`s or the paths of edit files. `output` is a
    path, which appears whole or not at all, or a binary file. A replay that is cut short or
    damaged is an error, unless `partial` asks for a copy that is cut short there. `limits` and
    `timeout` are as for `decode.open`.
    """
    check_request(source, output, from_tick, to_tick)
    listed = [edits] if isinstance(edits, Edit | str | os.PathLike) else edits
    loaded = [edit if isinstance(edit, Edit) else load_edit(edit) for edit in listed]

    def attempt(run: _Run) -> IO[bytes]:
        is_clipped = from_tick is not None or to_tick is not None
        # A clip or an edit can take away where a name is declared, and leave where it is mentioned.
        aliases = run.learn_names() if anonymize and (is_clipped or loaded) else None
        if is_clipped:
            run.clip(from_tick, to_tick)
        if loaded:
            run.change(
                lambda replay_reader: CombinedEdits(loaded, naming_for(replay_reader.game_spec))
            )
        if anonymize:
            run.change(
                lambda replay_reader: Anonymizer(replay_reader.game_spec, run.dropped, aliases)
            )
        if reencode:
            run.change(Reencoding)
        return run.result or run.change(None)

    with ExitStack() as files, spec_errors():
        layers, deadline = Layers.load(specs, limits), Deadline(timeout)
        opened = files.enter_context(closing(Source(source, deadline=deadline)))
        run = _Run(files, layers, engine_name(engine), partial, opened)
        try:
            result = attempt(run)
        except ReplayDataError:
            if not (partial and run.start_again_before_damage()):
                raise
            result = attempt(run)
        deliver(result, output)
    for text in run.warnings:
        warn(text)
    return Rewritten(dict(sorted(run.dropped.items())), run.error)


def check_request(
    source: Input, output: Output, from_tick: int | None, to_tick: int | None
) -> None:
    """Raise `ValueError` for arguments that are wrong whatever the replay holds."""
    if not all(isinstance(tick, Integral | None) for tick in (from_tick, to_tick)):
        raise ValueError("a clip's ticks must be whole numbers")
    name = os.fspath(output) if isinstance(output, str | os.PathLike) else "a file"
    if name == "-" or name.endswith(("/", os.sep, *ARCHIVE_SUFFIXES)):
        raise ValueError(f"the output is one plain replay file, so {name!r} is no name for it")
    if min(from_tick or 0, to_tick or 0) < 0:
        raise ValueError("a clip's ticks cannot be negative")
    if to_tick is not None and (from_tick or 0) > to_tick:
        raise ValueError(f"a clip cannot start at tick {from_tick} and end at {to_tick}")
    first, second = _file_status(source), _file_status(output)
    if source is output or (first and second and os.path.samestat(first, second)):
        raise ValueError("the output would replace the input: give it another name")


def _file_status(given: Any) -> os.stat_result | None:
    try:
        return os.stat(given if isinstance(given, str | os.PathLike) else given.fileno())
    except (OSError, AttributeError):
        return None


class _Run:
    def __init__(
        self, files: ExitStack, layers: Layers, engine: EngineName, partial: bool, source: Source
    ) -> None:
        self.result: IO[bytes] | None = None
        self.error: ReplayError | None = None
        self.dropped: Counter[str] = Counter()
        self.warnings: dict[str, None] = {}
        self._files, self._layers, self._engine, self._partial = files, layers, engine, partial
        self._original = self._opened(source)
        with source.deadline.paused():  # for the kernel's one compilation
            self._engine_class = load_engine(engine)

    def start_again_before_damage(self) -> bool:
        """Find the damage in the original, since each stage counts offsets in its own input.

        Return False if the error does not come from there.
        """
        engine = self._engine_class(self._original)
        with suppress(ReplayDataError, TruncatedReplayError):
            deque(engine.run(), maxlen=0)
        if not isinstance(engine.error, ReplayDataError):
            return False
        self.result = self.error = None
        self.dropped.clear()
        self.change(None, engine.error)
        return True

    def learn_names(self) -> Aliases:
        """Learn the names in the original. A later stage reports any damage that it meets."""
        replay_reader = self._original
        aliases = Aliases(replay_reader.game_spec)
        with suppress(ReplayDataError):
            Patcher(
                replay_reader,
                self._engine_class,
                Anonymizer(replay_reader.game_spec, Counter(), aliases),
            )
        return aliases

    def clip(self, from_tick: int | None, to_tick: int | None) -> None:
        replay_reader, index, file = self._next_stage()
        clip = Clip(replay_reader, index, from_tick, to_tick)
        self._allow(clip.error)
        clip.write(file, self._engine_class)
        self.warnings |= dict.fromkeys(clip.warnings)
        file.finish()
        if clip.error is None and not (self.error and self.error._spoils_all):
            self.error = None

    def change(
        self, make: Callable[[ReplayReader], Changes] | None, damage: ReplayError | None = None
    ) -> IO[bytes]:
        """Apply changes, up to `damage`. With no changes, nothing is decoded."""
        replay_reader, index, file = self._next_stage(damage)
        self._allow(index.error)
        if make is None:
            index.copy(file, 0, index.count, np.zeros(len(index.kinds), bool), lambda _: None)
        else:
            patcher = Patcher(replay_reader, self._engine_class, changes := make(replay_reader))
            index.copy(file, 0, index.count, patcher.wanted(index), patcher.visit)
            changes.finish()
            self.warnings |= dict.fromkeys(patcher.warnings)
        if index.error is None and (left := index.bytes_left()):
            self.dropped["bytes after the last record"] += left
        file.finish()
        assert self.result is not None
        return self.result

    def _next_stage(
        self, damage: ReplayError | None = None
    ) -> tuple[ReplayReader, RecordIndex, ReplayFile]:
        replay_reader = self._original
        if self.result:
            replay_reader = self._opened(
                Source(self.result, deadline=replay_reader.source.deadline)
            )
        self.result = self._files.enter_context(TemporaryFile())  # noqa: SIM115
        return (
            replay_reader,
            RecordIndex(replay_reader, self._engine, damage),
            ReplayFile(self.result),
        )

    def _opened(self, source: Source) -> ReplayReader:
        replay_reader = self._files.enter_context(closing(ReplayReader(source, self._layers)))
        replay_reader.keep_unpacked()
        return replay_reader

    def _allow(self, error: ReplayError | None) -> None:
        if error is not None and not self._partial:
            raise error
        self.error = self.error or error
