"""The demogram command, run in this process or in one of its own."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest
import typer

from runtime._cli.main import main
from runtime._cli.program import program
from tests.support.shared import ROOT


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]


def demogram(*arguments):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return Done(stopped.value.code, out.buffer.getvalue().decode(), err.getvalue())


def commands():
    """Each command, by its name."""
    return typer.main.get_command(program()).commands


def started(*arguments, python=("-m", "runtime"), environment=(), **options):
    """The command as a process of its own, for what only that shows. Its streams are pipes."""
    variables = {**os.environ, "PYTHONPATH": str(ROOT), **dict(environment)}
    return subprocess.Popen(
        [sys.executable, *python, *map(str, arguments)],
        env=variables,
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options,
    )


def finished(process):
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    return Done(process.returncode, (out or b"").decode(), (err or b"").decode())
