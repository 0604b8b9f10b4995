"""The replays that the benchmarks make for themselves. Each is kept until its recipe changes."""

import bz2
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import IO

from platformdirs import user_cache_path

from benchmarks import loops
from benchmarks.timing import ROOT, demogram
from runtime._support.atomic_files import whole_file

_LOOPING = [ROOT / "benchmarks/loops.py"]
_PLAYING = [*_LOOPING, ROOT / "benchmarks/traffic.py"]


def hour_of_play(pregame: Path, minutes: int = 60) -> Path:
    """Make a replay with a real match's load, from the recording of a pre-game."""
    return _written(f"play_{minutes}.dem", _PLAYING, partial(loops.write_play, pregame, minutes))


def stretched(pregame: Path, times: int = 390) -> Path:
    """Make a replay of the recording's own packets, repeated, which every peer can read."""
    write = partial(loops.write_stretched, pregame, times)
    return _written(f"stretched_{times}.dem", _LOOPING, write)


def with_build_num(deadlock: Path) -> Path:
    write = partial(loops.write_with_build, deadlock)
    return _written(f"{deadlock.stem}_with_build.dem", _LOOPING, write)


def as_bzip2(replay: Path) -> Path:
    packed = replay.with_name(f"{replay.name}.bz2")
    if not packed.exists():
        with whole_file(packed) as file:
            file.write(bz2.compress(replay.read_bytes()))
    return packed


def copies(replay: Path, count: int) -> Path:
    """Make a folder in which a replay has so many names."""
    folder = replay.with_name(f"{count} copies")
    folder.mkdir(exist_ok=True)
    for number in range(count):
        if not (copy := folder / f"{number}.dem").exists():
            os.link(replay, copy)
    return folder


def scripted(minutes: int) -> Path:
    script = (ROOT / "runtime/_games/dota/example").glob("*.py")
    if not (path := _place(f"scripted_{minutes}.dem", script)).exists():
        subprocess.run(demogram("example", path, "--minutes", str(minutes)), cwd=ROOT, check=True)
    return path


def _written(name: str, recipe: Iterable[Path], write: Callable[[IO[bytes]], None]) -> Path:
    if not (path := _place(name, recipe)).exists():
        print(f"making {name}", file=sys.stderr)
        with whole_file(path) as file:
            write(file)
    return path


def _place(name: str, recipe: Iterable[Path]) -> Path:
    """Give an input's path, in a folder of its own. What an earlier recipe made is deleted."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(recipe))).hexdigest()
    versions = user_cache_path("demogram") / "benchmark inputs" / Path(name).stem
    if not (folder := versions / digest[:12]).exists():
        shutil.rmtree(versions, ignore_errors=True)
        folder.mkdir(parents=True)
    return folder / name
