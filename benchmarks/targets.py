"""Every target for speed and memory, beside its peer: python -m benchmarks.targets RECORDINGS"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from benchmarks import calls, inputs, installs
from benchmarks.peers import python_with
from benchmarks.timing import Command, Timing, demogram, medians, run_once

_EMPTY_PROGRAM = "import typer; typer.run(lambda: None)"
_RELEASE, _FIRST_CALL = "the release", "a process's first call"
_FEW_HOURS, _MANY_HOURS, _BATCH_OF_SHORT_MATCHES = 3, 12, 32


class Group(StrEnum):
    """Rows that are chosen together. Each is a method of `Bench`."""

    PARSE = "parse"
    TABLES = "tables"
    COMMAND = "command"
    BATCH = "batch"
    JSON = "json"
    ANALYZE = "analyze"
    MEMORY = "memory"
    DECODE = "decode"
    QUERIES = "queries"
    CALLBACKS = "callbacks"
    INSTALL = "install"
    MANTA = "manta"
    BZIP2 = "bzip2"
    START = "start"
    GROWTH = "growth"
    CORES = "cores"
    GEM = "gem"


class Row(NamedTuple):
    work: str
    ours: str
    beside: str
    ratio: str
    target: str = ""
    is_met: bool | None = None

    def __str__(self) -> str:
        met = {True: "yes", False: "**no**", None: ""}[self.is_met]
        return f"| {' | '.join(self[:-1])} | {met} |"


def _figure(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:.3g}"


def _faster(work: str, ours: float, peer: str, theirs: float, times: float | None) -> Row:
    ratio = theirs / ours
    row = Row(work, f"{_figure(ours)} s", f"{peer}: {_figure(theirs)} s", _figure(ratio))
    return row if times is None else row._replace(target=f"≥ {times:g}", is_met=ratio >= times)


def _within(work: str, ours: float, unit: str, other: str, theirs: float, times: float) -> Row:
    ratio, beside = ours / theirs, f"{other}: {_figure(theirs)} {unit}"
    figures = f"{_figure(ours)} {unit}", beside, _figure(ratio)
    return Row(work, *figures, f"≤ {times:g}", ratio <= times)


def _at_most(work: str, ours: float, most: float, unit: str) -> Row:
    return Row(work, f"{_figure(ours)} {unit}", "", "", f"≤ {most:g} {unit}", ours <= most)


def _held_to(cores: int, command: Command) -> Command:
    """Hold a command to so many cores. It needs Linux."""
    if len(allowed := sorted(os.sched_getaffinity(0))) < cores:
        sys.exit(f"these rows need {cores} cores")
    return ["taskset", "--cpu-list", ",".join(map(str, allowed[:cores])), *command]


class Bench:
    """Makes each group's rows. With no runs, a group only makes its inputs and sets up peers."""

    def __init__(
        self, recordings: Path, minutes: int, runs: int, slow_runs: int, gem_runs: int
    ) -> None:
        self._recordings, self._runs, self._gem_runs = recordings, runs, gem_runs
        self._slow_runs = slow_runs if runs else 0
        self._pregame = recordings / "dota_2024_pregame.dem"
        self._hour = inputs.hour_of_play(self._pregame, minutes)
        self._release = python_with("release")
        for python in (sys.executable, self._release):
            run_once(demogram("parse", self._pregame, python=python))  # the kernel and the bytecode
            command = demogram("decode", self._hour, "--json", python=python)
            found = json.loads(subprocess.check_output(command, cwd=self._hour.parent))
            if found["gaps"] or found["warnings"] or not found["complete"]:
                sys.exit(f"{python} does not read the hour of play whole: {found}")

    def parse(self) -> Iterator[Row]:
        yield self._call("`decode.parse()`, warm", calls.MATCH, self._hour, 2.5)

    def tables(self) -> Iterator[Row]:
        work = "`parse()`, then `to_dataframes()`"
        yield self._call(f"{work}, warm", calls.TABLES, self._hour, 2)
        yield self._call(f"the same, {_FIRST_CALL}", calls.TABLES, self._hour, None, warm_runs=0)
        yield self._call(f"{work}, scripted, warm", calls.TABLES, inputs.scripted(40), 2)

    def command(self) -> Iterator[Row]:
        ours, theirs = self._commands("parse", self._hour)
        whole = ours.process_seconds, _RELEASE, theirs.process_seconds
        yield _faster("`demogram parse`, the whole process", *whole, 2)
        yield _at_most("peak memory of `demogram parse`", ours.mebibytes, 300, "MiB")

    def batch(self) -> Iterator[Row]:
        # Starting weighs on a small batch, so a larger one shows what a core gets through.
        for count, runs, times in ((_FEW_HOURS, None, 2), (_MANY_HOURS, self._slow_runs, None)):
            folder = inputs.copies(self._hour, count)
            batch = "batch", folder, "--out", "dataset", "--workers", "1"
            ours, theirs = self._timed(
                runs,
                ours=_held_to(1, demogram(*batch)),
                release=_held_to(1, demogram(*batch, python=self._release)),
            )
            whole = ours.process_seconds, _RELEASE, theirs.process_seconds
            yield _faster(f"a batch of {count}, on one core", *whole, times)

    def json(self) -> Iterator[Row]:
        yield self._call("`to_json`", calls.TO_JSON, self._hour, 3, warm_runs=0)
        yield self._call("`load_json`", calls.LOAD_JSON, self._hour, 2, warm_runs=0)

    def analyze(self) -> Iterator[Row]:
        if not Path(f"{self._hour}.gem.pickle").exists():
            run_once(calls.GEM_ANALYZE.on(self._hour))
        ours, gem = self._timed(
            ours=calls.ANALYZE.on(self._hour), gem=calls.GEM_ANALYZE.on(self._hour)
        )
        yield _faster("`match.analyze()`", ours.seconds, "gem", gem.seconds, 1)

    def memory(self) -> Iterator[Row]:
        long, as_json = inputs.scripted(120), ("--format", "json", "--out", "match.json")
        hour, plain, written = self._timed(
            hour=demogram("parse", self._hour, *as_json),
            plain=demogram("parse", long),
            written=demogram("parse", long, *as_json),
        )
        work = "peak memory of `demogram parse`"
        yield _at_most(f"{work}, with `--format json`", hour.mebibytes, 300, "MiB")
        yield _at_most(f"{work}, two scripted hours", plain.mebibytes, 450, "MiB")
        yield _at_most("the same with `--format json`", written.mebibytes, 450, "MiB")

    def decode(self) -> Iterator[Row]:
        ours, theirs = self._commands("decode", self._hour, "--json")
        yield _faster("every field", ours.seconds, _RELEASE, theirs.seconds, 1.7)
        yield _at_most("peak memory of `demogram decode`", ours.mebibytes, 300, "MiB")
        yield self._call("every field of Deadlock, warm", calls.DECODE, self._dense(), 1.5, 15)

    def queries(self) -> Iterator[Row]:
        def beside(work: str, path: Path, ours: calls.Call, other: calls.Call) -> Row:
            mine, theirs = self._timed(ours=ours.on(path, 15), other=other.on(path, 15))
            return _faster(work, mine.seconds, str(other.peer), theirs.seconds, 1)

        yield self._call("heroes every 30 ticks, warm", calls.HEROES, self._hour, 1.8, 2)
        yield self._call(f"the same, {_FIRST_CALL}", calls.HEROES, self._hour, None, warm_runs=0)
        troopers = calls.TROOPERS, calls.BOON_TROOPERS
        yield beside("Deadlock's troopers at every tick, warm", self._dense(), *troopers)
        for name in ("cs2_14132", "cs2_14160"):
            players = calls.PLAYERS, calls.DEMOPARSER2_PLAYERS
            yield beside(f"players of `{name}`, warm", self._recordings / f"{name}.dem", *players)

    def callbacks(self) -> Iterator[Row]:
        for work, call, times in (
            ("an empty callback for every entity", calls.EMPTY_CALLBACK, 5),
            ("a callback that reads three fields of heroes", calls.HERO_CALLBACK, 7),
            ("a callback that reads four attributes of log entries", calls.LOG_CALLBACK, 4),
        ):
            yield self._call(work, call, self._hour, times, warm_runs=0, runs=self._slow_runs)

    def install(self) -> Iterator[Row]:
        for way in installs.WAYS:
            installs.fresh_install(way)
            wait = installs.first_run_wait(way, self._pregame) if self._runs else 0
            yield _at_most(f"the first run from {way}, beyond the second", wait, 1, "s")

    def manta(self) -> Iterator[Row]:
        path = inputs.stretched(self._pregame)
        ours, manta = self._timed(ours=_decoding(path), manta=calls.PEERS_DECODE["manta"].on(path))
        whole = ours.process_seconds, "python-manta", manta.process_seconds
        yield _faster("`demogram decode`, the whole process, stretched", *whole, 4)

    def bzip2(self) -> Iterator[Row]:
        packed = inputs.as_bzip2(inputs.stretched(self._pregame))
        ours, plain = self._timed(
            ours=calls.DECODE.on(packed), plain=calls.UNPACK_THEN_DECODE.on(packed)
        )
        beside = "`bz2`, then our decode", plain.seconds
        yield _faster("a `.dem.bz2`, stretched", ours.seconds, *beside, 1.6)

    def start(self) -> Iterator[Row]:
        empty, *ours = self._timed(
            3 * self._runs,
            empty=[sys.executable, "-c", _EMPTY_PROGRAM, "--help"],
            info=demogram("info", self._hour),
            help=demogram("--help"),
        )
        for name, one in zip(("info", "--help"), ours, strict=True):
            beside = "an empty Typer program", empty.process_seconds
            yield _within(f"`demogram {name}`", one.process_seconds, "s", *beside, 2)

    def growth(self) -> Iterator[Row]:
        paths = (inputs.stretched(self._pregame, loops) for loops in (100, 1000))
        one, ten = self._timed(**{path.name: _decoding(path) for path in paths})
        work = "stretched 1,000 times"
        yield _within(f"{work}: time", ten.seconds, "s", "100 times", one.seconds, 11)
        yield _within(f"{work}: memory", ten.mebibytes, "MiB", "100 times", one.mebibytes, 1.2)

    def cores(self) -> Iterator[Row]:
        folder = inputs.copies(inputs.scripted(18), _BATCH_OF_SHORT_MATCHES)
        batch = "batch", folder, "--out", "dataset", "--workers"
        one, two = self._timed(
            self._slow_runs,
            one=_held_to(1, demogram(*batch, "1")),
            two=_held_to(2, demogram(*batch, "2")),
        )
        work = f"a batch of {_BATCH_OF_SHORT_MATCHES} short scripted matches, on two cores"
        yield _faster(work, two.process_seconds, "on one", one.process_seconds, 1.7)

    def gem(self) -> Iterator[Row]:
        if not self._gem_runs:
            return
        match, gem_match, fields, gem_fields = self._timed(
            self._gem_runs if self._runs else 0,
            match=calls.MATCH.on(self._hour, 1),
            gem_match=calls.GEM_MATCH.on(self._hour),
            fields=_decoding(self._hour),
            gem_fields=calls.PEERS_DECODE["gem"].on(self._hour),
        )
        yield _faster("`decode.parse()`, warm", match.seconds, "gem", gem_match.seconds, None)
        yield _faster("every field", fields.seconds, "gem", gem_fields.seconds, None)

    def _dense(self) -> Path:
        return inputs.with_build_num(self._recordings / "deadlock_2024_midgame.dem")

    def _call(
        self,
        work: str,
        call: calls.Call,
        path: Path,
        times: float | None,
        warm_runs: int = 1,
        runs: int | None = None,
    ) -> Row:
        """Time a call beside the same call in the release."""
        released = call._replace(peer="release").on(path, warm_runs)
        ours, theirs = self._timed(runs, ours=call.on(path, warm_runs), release=released)
        return _faster(work, ours.seconds, _RELEASE, theirs.seconds, times)

    def _commands(self, *arguments: str | Path) -> list[Timing]:
        """Time a command, and the same command in the release."""
        released = demogram(*arguments, python=self._release)
        return self._timed(ours=demogram(*arguments), release=released)

    def _timed(self, runs: int | None = None, /, **commands: Command) -> list[Timing]:
        if not (runs := self._runs if runs is None else runs):
            return [Timing(*[float("nan")] * 3)] * len(commands)
        timings = medians(commands, runs)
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
    runs: Annotated[
        int, typer.Option(min=0, help="With 0, only make the inputs and set up the peers.")
    ] = 3,
    slow_runs: Annotated[
        int, typer.Option(min=1, help="For `callbacks`, `cores` and the larger batch.")
    ] = 1,
    gem_runs: Annotated[int, typer.Option(min=0, help="Each takes minutes.")] = 1,
    only: Annotated[list[Group] | None, typer.Option(help="Only these rows. Repeatable.")] = None,
    minutes: Annotated[
        int, typer.Option(min=2, help="A shorter hour of play, for a quick trial.")
    ] = 60,
) -> None:
    """Set up the peers and the inputs, time each job beside its peer, and print the table."""
    bench = Bench(recordings, minutes, runs, slow_runs, gem_runs)
    if runs:
        print("| work | demogram | beside | ratio | target | met |\n|---|---|---|---|---|---|")
    for group in only or Group:
        start = time.perf_counter()
        for row in getattr(bench, group)():
            if runs:
                print(row, flush=True)
        print(f"{group} took {time.perf_counter() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    typer.run(targets)
