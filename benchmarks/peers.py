"""Other parsers, each in an environment of its own. They are run as black boxes.

`python benchmarks/peers.py NAME` sets one up and prints the path of its Python.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

from platformdirs import user_cache_path

REQUIREMENTS = {
    "gem": "gem-dota==0.14.0",
    "manta": "python-manta==1.4.7.6",
    "boon": "boon-deadlock==0.19.0",
    "demoparser2": "demoparser2==0.42.0",
}


def python_with(peer: str) -> Path:
    requirement = REQUIREMENTS[peer]
    folder = user_cache_path("demogram") / "peers" / requirement.replace("==", "-")
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / "ready").exists():
        print(f"installing {requirement} in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        install = [str(python), "-m", "pip", "install", "--quiet", requirement]
        subprocess.run(install, check=True, stdout=sys.stderr)
        (folder / "ready").touch()
    return python


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in REQUIREMENTS:
        sys.exit(f"usage: peers.py {'|'.join(REQUIREMENTS)}")
    print(python_with(sys.argv[1]))
