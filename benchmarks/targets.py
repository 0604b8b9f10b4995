"""Every target for speed and memory, beside its peer: python -m benchmarks.targets RECORDINGS"""

import sys
from collections.abc import Callable, Iterator
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import typer

from benchmarks import calls, inputs
from benchmarks.timing import Command, Timing, demogram, medians, run_once

_EMPTY_PROGRAM = "import typer; typer.run(lambda: None)"
_QUICK_RUNS = 5
"""What takes under a second is run so many times as often."""


class Group(StrEnum):
    DECODE = "decode"
    MATCH = "match"
    QUERIES = "queries"
    BZIP2 = "bzip2"
    START = "start"
    GROWTH = "growth"


class Row(NamedTuple):
    work: str
    ours: str
    beside: str
    ratio: str
    target: str
    is_met: bool


def _faster(work: str, ours: float, peer: str, theirs: float, times: float) -> Row:
    ratio, beside = theirs / ours, f"{peer}: {theirs:.3g} s"
    return Row(work, f"{ours:.3g} s", beside, f"{ratio:.3g}", f"≥ {times:g}", ratio >= times)


def _within(work: str, ours: float, unit: str, other: str, theirs: float, times: float) -> Row:
    ratio, beside = ours / theirs, f"{other}: {theirs:.3g} {unit}"
    return Row(work, f"{ours:.3g} {unit}", beside, f"{ratio:.3g}", f"≤ {times:g}", ratio <= times)


def _at_most(work: str, ours: float, most: float, unit: str) -> Row:
    return Row(work, f"{ours:.3g} {unit}", "", "", f"≤ {most:g} {unit}", ours <= most)


class Bench:
    def __init__(self, recordings: Path, runs: int) -> None:
        self._recordings, self._runs = recordings, runs
        self._pregame = recordings / "dota_2024_pregame.dem"
        self._stretched = inputs.stretched(self._pregame)
        run_once(demogram("parse", self._stretched))  # for the kernel, the bytecode and the file

    def decode(self) -> Iterator[Row]:
        peers = {name: call.on(self._stretched) for name, call in calls.PEERS_DECODE.items()}
        ours, gem, manta = self._timed(ours=_decoding(self._stretched), **peers)
        yield _faster("every field decoded and stored", ours.seconds, "gem", gem.seconds, 120)
        whole = ours.process_seconds, "python-manta", manta.process_seconds
        yield _faster("`demogram decode`, the whole process", *whole, 4)
        yield _at_most("peak memory of `demogram decode`", ours.mebibytes, 300, "MiB")

    def match(self) -> Iterator[Row]:
        for name, path in (("stretched", self._stretched), ("scripted", inputs.scripted(40))):
            ours, gem = self._timed(ours=calls.MATCH.on(path), gem=calls.GEM_MATCH.on(path))
            yield _faster(f"`decode.parse()`, {name}", ours.seconds, "gem", gem.seconds, 60)
            yield _at_most(f"peak memory of `decode.parse()`, {name}", ours.mebibytes, 500, "MiB")

    def queries(self) -> Iterator[Row]:
        def warm(work: str, path: Path, ours: calls.Call, other: calls.Call, times: float) -> Row:
            runs = _QUICK_RUNS if path == self._stretched else _QUICK_RUNS**2
            mine, theirs = self._timed(ours=ours.on(path, runs), other=other.on(path, runs))
            return _faster(work, mine.seconds, other.peer or "our decode", theirs.seconds, times)

        yield warm("heroes every 30 ticks", self._stretched, calls.HEROES, calls.DECODE, 1.25)
        dense = inputs.with_build_num(self._recordings / "deadlock_2024_midgame.dem")
        yield warm("Deadlock's troopers", dense, calls.TROOPERS, calls.BOON_TROOPERS, 1)
        for name in ("cs2_14132", "cs2_14160"):
            path = self._recordings / f"{name}.dem"
            yield warm(f"players of `{name}`", path, calls.PLAYERS, calls.DEMOPARSER2_PLAYERS, 1)

    def bzip2(self) -> Iterator[Row]:
        packed = inputs.as_bzip2(self._stretched)
        ours, plain = self._timed(
            ours=calls.DECODE.on(packed), plain=calls.UNPACK_THEN_DECODE.on(packed)
        )
        yield _faster("a `.dem.bz2`", ours.seconds, "`bz2`, then our decode", plain.seconds, 1.6)

    def start(self) -> Iterator[Row]:
        empty, *ours = self._timed(
            _QUICK_RUNS,
            empty=[sys.executable, "-c", _EMPTY_PROGRAM, "--help"],
            info=demogram("info", self._stretched),
            help=demogram("--help"),
        )
        for name, one in zip(("info", "--help"), ours, strict=True):
            beside = "an empty Typer program", empty.process_seconds
            yield _within(f"`demogram {name}`", one.process_seconds, "s", *beside, 2)
        with TemporaryDirectory() as cache:
            first, second = (run_once(_decoding(self._pregame), DEMOGRAM_CACHE=cache) for _ in "12")
        wait = first.process_seconds - second.process_seconds
        yield _at_most("the first run after installing, beyond the second", wait, 1, "s")

    def growth(self) -> Iterator[Row]:
        tenfold = inputs.stretched(self._pregame, 10 * inputs.MATCH_LOOPS)
        one, ten = self._timed(one=_decoding(self._stretched), ten=_decoding(tenfold))
        yield _within("ten times the size: time", ten.seconds, "s", "once", one.seconds, 11)
        memory = ten.mebibytes, "MiB", "once", one.mebibytes
        yield _within("ten times the size: memory", *memory, 1.2)

    def _timed(self, times_as_often: int = 1, /, **commands: Command) -> list[Timing]:
        timings = medians(commands, self._runs * times_as_often)
        if failed := commands.keys() - timings.keys():
            sys.exit(f"there is no figure for {', '.join(failed)}")
        return [*timings.values()]


def _decoding(path: Path) -> Command:
    return demogram("decode", path, "--json")


def targets(
    recordings: Annotated[
        Path,
        typer.Argument(
            exists=True,
            file_okay=False,
            resolve_path=True,
            help="The folder of real recordings that docs/development.md lists.",
        ),
    ],
    runs: Annotated[int, typer.Option(min=1)] = 3,
    only: Annotated[list[Group] | None, typer.Option(help="Repeatable.")] = None,
) -> None:
    """Set up the peers and the inputs, time each job beside its peer, and print the table."""
    bench = Bench(recordings, runs)
    groups: list[Callable[[], Iterator[Row]]] = [getattr(bench, name) for name in only or Group]
    rows = [row for group in groups for row in group()]
    print("| work | demogram | beside | ratio | target | met |\n|---|---|---|---|---|---|")
    for *cells, is_met in rows:
        print(f"| {' | '.join(cells)} | {'yes' if is_met else '**no**'} |")


if __name__ == "__main__":
    typer.run(targets)
