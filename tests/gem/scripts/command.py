import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from gem.cli import main


def run(line):
    out, status = io.StringIO(), 0
    with (
        patch.object(sys, "argv", ["gem", *line.split()]),
        redirect_stdout(out),
        redirect_stderr(io.StringIO()),
    ):
        try:
            main()
        except SystemExit as ending:
            status = ending.code
    print(line.split()[:3], status)
    return out.getvalue()


with TemporaryDirectory() as out:
    print(json.loads(run("replays/a.dem --format json -q"))["chat"])
    run(f"parse replays/a.dem --format json --analysis --output {out}/a.json --no-banner --timings")
    print(list(json.loads(Path(out, "a.json").read_text())["analysis"]))
    run("replays/a.dem --format parquet")
    run(f"batch replays --workers 1 --output {out}/all --include opendota --quiet")
    print(sorted(str(path.relative_to(out)) for path in Path(out).rglob("*.*")))
