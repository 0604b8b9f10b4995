"""Writes data to standard output or a file, and messages to standard error."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import typer

from runtime._cli.interruptions import let_ctrl_c_end_waits
from runtime._cli.options import Format
from runtime._cli.progress import bar_erased, end_bar
from runtime._support.atomic_files import whole_file, write_errors
from runtime._support.escapes import printable

if TYPE_CHECKING:
    import polars as pl

    from runtime._replay import Replay

_ROWS_SHOWN = 60
_CELL_WIDTH = 64
_COLUMNS_SHOWN_EMPTY = 12


def say(message: object) -> None:
    """Print a message on standard error."""
    with bar_erased():
        print(f"demogram: {printable(str(message))}", file=sys.stderr)


def print_facts(facts: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        lines = [json_line(facts)]
    else:
        width = max(map(len, facts))
        lines = [
            f"{name:<{width}}  {'-' if value in (None, [], {}) else value}"
            for name, value in facts.items()
        ]
    print_lines(lines)


def print_lines(lines: Iterable[str]) -> None:
    with destination(None) as file:
        file.writelines(f"{printable(line)}\n".encode() for line in lines)


def json_line(value: Any) -> str:
    """Give one line of JSON, with values written as `text_formats` writes those of frames."""
    return json.dumps(_exact_in_json(value))


def _exact_in_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _exact_in_json(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_exact_in_json(inner) for inner in value]
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float) and (text := json.dumps(value)) in ("Infinity", "-Infinity", "NaN"):
        return text
    return str(value) if isinstance(value, int) and abs(value) > 2**53 else value


@contextmanager
def destination(out: Path | None) -> Iterator[IO[bytes]]:
    """Open `out`, which appears whole or not at all, or standard output if it is None."""
    let_ctrl_c_end_waits()
    with _standard_output() if out is None else whole_file(out) as file:
        yield file


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    file: IO[bytes] = sys.stdout.buffer
    if not file.seekable() or file.isatty():  # what goes down a pipe often ends on the terminal
        end_bar()
    if isinstance(file, io.RawIOBase):  # under PYTHONUNBUFFERED, where a write can stop short
        file = open(file.fileno(), "wb", closefd=False)  # noqa: SIM115
    with write_errors("standard output"):
        yield file
        file.flush()


def write_frames(
    frames: Iterable[pl.DataFrame],
    form: Format,
    out: Path | None,
    replay: Replay | None = None,
    *,
    one_value: bool = False,
) -> None:
    """Write frames as one table. There must be at least one, if only an empty one. Text formats
    are written as the frames come. Parquet's metadata says if `replay` was partial."""
    if form is Format.PARQUET and out is None and sys.stdout.isatty():
        raise typer.BadParameter("Parquet is not text: give --out, or redirect the output")
    pieces = _pieces(frames, form, replay, one_value)
    first = next(pieces)  # while the bar still shows
    with destination(out) as file:
        for piece in chain([first], pieces):
            file.write(piece)
            file.flush()


def _pieces(
    frames: Iterable[pl.DataFrame], form: Format, replay: Replay | None, one_value: bool
) -> Iterator[bytes]:
    import polars as pl

    from runtime._query.frames import text_formats
    from runtime._query.frames.batch_frames import PARQUET_METADATA
    from runtime._query.session import session_of

    if form is Format.TABLE:
        yield _table(frames).encode()
    elif form is Format.PARQUET:
        whole, packed = pl.concat(frames), io.BytesIO()
        error = replay and session_of(replay).error_so_far
        partial = {"demogram.partial": str(error)} if error else {}
        whole.write_parquet(packed, metadata=PARQUET_METADATA | partial)
        yield packed.getvalue()
    elif form is Format.JSONL:
        for frame in frames:
            yield text_formats.json_lines(frame, one_value=one_value)
    else:
        for number, frame in enumerate(frames):
            yield text_formats.csv_lines(frame, header=number == 0, one_value=one_value)


def _table(frames: Iterable[pl.DataFrame]) -> str:
    import polars as pl
    from rich.cells import cell_len, set_cell_size

    from runtime._query.frames.text_formats import as_text, rendered

    heads, total = [], 0
    for frame in frames:
        heads.append(frame.head(max(_ROWS_SHOWN - total, 0)))
        total += len(frame)
    shown = rendered(pl.concat(heads), as_text, one_value=True)
    if len(shown) and shown.width > _COLUMNS_SHOWN_EMPTY:
        shown = shown[[c.name for c in shown if c.null_count() < len(c) and (c != "").any()]]
    rows = [
        [*map(printable, shown.columns)],
        *([_cell(text) for text in row] for row in shown.rows()),
    ]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    if total > len(shown):
        say(f"showing {len(shown)} of {total:,} rows: --format jsonl, csv or parquet gives all")
    return "".join("  ".join(map(set_cell_size, row, widths)).rstrip() + "\n" for row in rows)


def _cell(text: str | None) -> str:
    shown = printable(text or "")
    return shown if len(shown) <= _CELL_WIDTH else shown[: _CELL_WIDTH - 3] + "..."
