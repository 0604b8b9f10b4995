"""Fresh installs of the last commit, in each way that users install it, for timing a first run."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import CLONE, environment, environment_folder, pip
from benchmarks.timing import demogram, run_once

WAYS = ("a wheel", "a git URL", "a clone")


def fresh_install(way: str) -> Path:
    """Give the Python of an install that has never been run."""
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=CLONE, text=True).strip()

    def install(python: Path) -> None:
        url, folder = f"git+{CLONE.as_uri()}@{commit}", python.parents[1]
        if way == "a wheel":
            pip(python, "wheel", "--no-deps", url)
            pip(python, "install", *folder.glob("*.whl"))
        elif way == "a git URL":
            pip(python, "install", url)
        else:
            subprocess.run(["git", "clone", "--quiet", CLONE, folder / "clone"], check=True)
            pip(python, "install", "--editable", folder / "clone")

    return environment(_name(way), install, version=commit, with_our_libraries=True)


def first_run_wait(way: str, replay: Path) -> float:
    """Measure by how many seconds an install's first run is slower than its second."""
    command = demogram("parse", replay, python=fresh_install(way))
    (environment_folder(_name(way)) / "ready").unlink()
    with TemporaryDirectory() as cache:
        first, second = (run_once(command, DEMOGRAM_CACHE=cache) for _ in range(2))
    return first.process_seconds - second.process_seconds


def _name(way: str) -> str:
    return f"demogram from {way}".replace(" ", "-")
