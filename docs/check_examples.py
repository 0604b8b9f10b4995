"""Run mypy on the Python examples of the README and the docs.

The blocks of a page are one program, and a block that starts with a file's name is a module.
"""

import re
import sys
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

from mypy import api

ROOT = Path(__file__).resolve().parents[1]
_OPTIONS = ("--config-file=", "--check-untyped-defs", "--ignore-missing-imports")


def programs(page: Path) -> dict[str, str]:
    """Return the modules that a page's examples make, by name."""
    found: dict[str, str] = defaultdict(str)
    for _, block in re.findall(r"^( *)```python\n(.*?)^\1```", page.read_text(), re.M | re.S):
        if not (text := textwrap.dedent(block)).startswith("# From "):
            named = re.match(r"# (\w+)\.py\n", text)
            found[named[1] if named else f"page_{page.stem.replace('-', '_')}"] += text
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
            for name, text in programs(page).items():
                Path(folder, f"{name}.py").write_text(text)
        cache = str(ROOT / ".mypy_cache/examples")
        out, errors, status = api.run(
            [*_OPTIONS, "--follow-imports=silent", "--cache-dir", cache, folder]
        )
        print(out.replace(f"{folder}/", ""), errors, sep="", end="")
    sys.exit(status)


if __name__ == "__main__":
    main()
