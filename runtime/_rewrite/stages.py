"""A rewrite, as a row of stages each of which turns one replay file into the next."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from runtime._errors import ReplayError, ReplayWarning, TruncatedReplayError
from runtime._messages.dialect import spec_errors
from runtime._messages.recording import Recording
from runtime._query.engines import EngineName, engine_name, load_engine
from runtime._rewrite.anonymizing import Anonymizer
from runtime._rewrite.changes import Changes
from runtime._rewrite.clipping import Clip
from runtime._rewrite.combining import CombinedEdits
from runtime._rewrite.edit_files import load_edit
from runtime._rewrite.edits import Edit
from runtime._rewrite.index import RecordIndex
from runtime._rewrite.patching import Patcher, Reencoding
from runtime._spec.layers import Layers, SpecPaths
from runtime._stream.source import Input, Source
from runtime._write.file import Output, ReplayFile, deliver

EditLike = Edit | str | os.PathLike[str]


@dataclass(frozen=True)
class Rewritten:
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
) -> Rewritten:
    """Write a copy of a replay: clipped, then edited, then anonymised, then encoded anew.

    What nothing touches is copied. `edits` are `Edit`s or the paths of edit files. `output` is a
    path, which appears whole or not at all, or a binary file. A replay that is cut short is an
    error, unless `partial` asks for a copy that is cut short too.
    """
    check_request(source, output, from_tick, to_tick)
    listed = [edits] if isinstance(edits, Edit | str | os.PathLike) else edits
    loaded = [edit if isinstance(edit, Edit) else load_edit(edit) for edit in listed]
    with ExitStack() as files, spec_errors():
        run = _Run(files, Layers.load(specs), engine_name(engine), partial, source)
        if from_tick is not None or to_tick is not None:
            run.clip(from_tick, to_tick)
        if loaded:
            run.change(lambda _: CombinedEdits(loaded))
        if anonymize:
            run.change(lambda recording: Anonymizer(recording.dialect, run.dropped))
        if reencode:
            run.change(Reencoding)
        deliver(run.result or run.change(None), output)
    for text in run.warnings:
        warnings.warn(text, ReplayWarning, stacklevel=2)
    return Rewritten(dict(sorted(run.dropped.items())), run.error)


def check_request(
    source: Input, output: Output, from_tick: int | None, to_tick: int | None
) -> None:
    """Raises `ValueError` for what is wrong whatever the replay holds."""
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
        self, files: ExitStack, layers: Layers, engine: EngineName, partial: bool, source: Input
    ) -> None:
        self.result: IO[bytes] | None = None
        self.error: ReplayError | None = None
        self.dropped: Counter[str] = Counter()
        self.warnings: dict[str, None] = {}
        self._files, self._layers, self._engine, self._partial = files, layers, engine, partial
        self._source = source

    def clip(self, from_tick: int | None, to_tick: int | None) -> None:
        recording, index, file = self._next_stage()
        clip = Clip(recording, index, from_tick, to_tick)
        self._allow(clip.error)
        clip.write(file, load_engine(self._engine))
        self.warnings |= dict.fromkeys(clip.warnings)
        file.finish()

    def change(self, make: Callable[[Recording], Changes] | None) -> IO[bytes]:
        """With no changes, nothing is decoded."""
        recording, index, file = self._next_stage()
        self._allow(index.error)
        if make is None:
            index.copy(file, 0, index.count, np.zeros(len(index.kinds), bool), lambda _: None)
        else:
            patcher = Patcher(recording, load_engine(self._engine), changes := make(recording))
            index.copy(file, 0, index.count, patcher.wanted(index), patcher.visit)
            changes.finish()
            self.warnings |= dict.fromkeys(patcher.warnings)
        if index.error is None and (left := index.bytes_left()):
            self.dropped["bytes after the last record"] += left
        file.finish()
        assert self.result is not None
        return self.result

    def _next_stage(self) -> tuple[Recording, RecordIndex, ReplayFile]:
        source = self._files.enter_context(closing(Source(self.result or self._source)))
        recording = Recording(source, self._layers)
        self.result = self._files.enter_context(TemporaryFile())  # noqa: SIM115
        return recording, RecordIndex(recording, self._engine), ReplayFile(self.result)

    def _allow(self, error: ReplayError | None) -> None:
        if error is not None and not (self._partial and isinstance(error, TruncatedReplayError)):
            raise error
        self.error = self.error or error
