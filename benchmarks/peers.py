"""Other parsers, each in an environment of its own. They are run as black boxes.

`python benchmarks/peers.py NAME` sets one up and prints the path of its Python.
"""

import subprocess
import sys
import venv
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path

from platformdirs import user_cache_path

CLONE = Path(__file__).resolve().parents[1]
RELEASE = "764b1fb"
REQUIREMENTS = {
    "release": f"git+{CLONE.as_uri()}@{RELEASE}",
    "gem": "gem-dota==0.14.0",
    "manta": "python-manta==1.4.7.6",
    "boon": "boon-deadlock==0.19.0",
    "demoparser2": "demoparser2==0.42.0",
}


def python_with(peer: str) -> Path:
    """Give the Python that has a peer, which is installed if need be."""
    requirement, is_release = REQUIREMENTS[peer], peer == "release"
    return environment(
        f"demogram-{RELEASE}" if is_release else requirement.replace("==", "-"),
        lambda python: pip(python, "install", requirement),
        with_our_libraries=is_release,
    )


def environment(
    name: str, install: Callable[[Path], None], *, version: str = "", with_our_libraries: bool
) -> Path:
    """Give an environment's Python. It is made anew unless its file `ready` holds `version`.

    With our libraries, two versions of demogram differ in nothing but their own code.
    """
    folder = environment_folder(name)
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not (ready := folder / "ready").exists() or ready.read_text() != version:
        print(f"installing {name} in {folder.parent}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        if with_our_libraries:
            own = next(folder.rglob("site-packages"))
            (own / "libraries.pth").write_text(str(distribution("numpy").locate_file("")))
        install(python)
        ready.write_text(version)
    return python


def environment_folder(name: str) -> Path:
    return user_cache_path("demogram") / "peers" / name


def pip(python: Path, *arguments: str | Path) -> None:
    command = [python, "-m", "pip", "--quiet", *arguments]
    subprocess.run(command, check=True, stdout=sys.stderr, cwd=python.parents[1])


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in REQUIREMENTS:
        sys.exit(f"usage: peers.py {'|'.join(REQUIREMENTS)}")
    print(python_with(sys.argv[1]))
