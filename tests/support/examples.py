"""Runs the examples of a page of the docs, top to bottom, as a reader would.

python   The blocks of a page share one namespace.
sh       A line must exit with 0, or say otherwise in a comment: `# exit status 3`. A line that
         installs or tests the project is not run, but its paths and extras must exist.
toml     It must load, as a spec or as an edit file.
text     Output or a diagram.

A block whose first line is a comment with a file's name is saved under that name, and not run.
One that starts with `# From PATH` must be an excerpt of that file of the project.
"""

import os
import re
import shlex
import socket
import subprocess
import sys
import textwrap
import tomllib
from contextlib import ExitStack
from pathlib import Path

from runtime._core.spec.layers import Layers
from runtime._encoder.rewrite.edit_files import load_edit
from tests.support.command import demogram
from tests.support.shared import ROOT
from tests.tools.serve.support import running

_FOR_THE_CHECKOUT = re.compile(r"\.venv|\.ci/|benchmarks/|\b(pip|pytest|git) ")
_NEEDS_A_SHELL = re.compile(r"[|<>&;$*?`]")
_PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
_EDITS = {"replace", "add", "remove", "set"}
_SERVICE = "localhost:5600"
_SCHEDULER = "tcp://scheduler:8786"


def blocks(page):
    found = re.findall(r"^( *)```(\w*)\n(.*?)^\1```", page.read_text(), re.M | re.S)
    return [(language, textwrap.dedent(text)) for _, language, text in found]


class Reader(ExitStack):
    """Works in the current folder. `tools` is a folder for the programs that a shell must find."""

    def __init__(self, monkeypatch, tools):
        super().__init__()
        self._monkeypatch, self._namespace = monkeypatch, {"__name__": "__main__"}
        self._scheduler = self._service = None
        for name, module in {"python": "", "demogram": "-m runtime"}.items():
            (tools / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {module} "$@"\n')
            (tools / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
        monkeypatch.setenv("PYTHONPATH", f"{ROOT}{os.pathsep}{Path.cwd()}")
        monkeypatch.syspath_prepend(Path.cwd())

    def follow(self, language, text):
        assert language in ("python", "sh", "toml", "text"), f"name the language of:\n{text}"
        assert not re.search("base.url|OPENDOTA_URL", text), "only the test's server may be asked"
        if excerpt := re.match(r"# From (\S+)\n(.*)", text, re.S):
            assert excerpt[2] in (ROOT / excerpt[1]).read_text(), text
            return
        if named := re.match(r"# ([\w-]+\.(py|toml))\n", text):
            Path(named[1]).write_text(text)
        if language == "toml":
            (path := Path("example.toml")).write_text(text)
            load_edit(path) if _EDITS & tomllib.loads(text).keys() else Layers.load([path])
            path.unlink()
        elif language == "python":
            code = compile(self._with_local_scheduler(text), "<example>", "exec")
            exec(code, {"__name__": Path(named[1]).stem} if named else self._namespace)
        elif language == "sh":
            typed = text.replace("\\\n", " ").replace(".venv/bin/demogram", "demogram")
            for line in re.split("\n| && ", typed):
                if words := shlex.split(line, comments=True):
                    self._type(line, words)

    def _type(self, line, words):
        if _FOR_THE_CHECKOUT.search(line):
            for path in re.findall(r"(?<![\w/])(?:tests|benchmarks|protos|\.ci)/[\w/.]*", line):
                assert (ROOT / path).exists(), line
            for extras in re.findall(r"(?:\.|demogram)\[([\w,]+)\]", line):
                assert set(extras.split(",")) <= _PROJECT["optional-dependencies"].keys(), line
        elif words[0] == "export":
            self._monkeypatch.setenv(*words[1].split("=", 1))
        elif words == ["demogram", "serve", "&"]:
            self._service = self.enter_context(running(Path.cwd(), "--workers", 1))
        elif words[0] == "curl":
            assert _SERVICE in line and self._service, f"start the service at {_SERVICE} first"
            status, said = self._run(line.replace(_SERVICE, self._service.url))
            assert status == 0, f"{line}\n{said}"
        elif words[0] == "dask":
            self._start_dask([word for word in words[1:] if word != "&"])
        else:
            expected = re.search(r"# exit status (\d+)", line)
            status, said = self._run(self._with_local_scheduler(line))
            assert status == (int(expected[1]) if expected else 0), f"{line}\n{said}"

    def _run(self, line):
        program, *arguments = shlex.split(line, comments=True)
        if program == "demogram" and not _NEEDS_A_SHELL.search(re.sub(r"'[^']*'|#.*", "", line)):
            done = demogram(*arguments)  # much cheaper than a process
            return done.status, done.err
        shell = ["bash", "-o", "pipefail", "-c", line]
        done = subprocess.run(shell, capture_output=True, text=True, timeout=300)
        return 0 if done.returncode == 141 else done.returncode, done.stderr

    def _with_local_scheduler(self, text):
        if addresses := set(re.findall(r"tcp://[\w.:-]+", text)):
            assert addresses == {_SCHEDULER} and self._scheduler, f"start {_SCHEDULER} first"
            return text.replace(_SCHEDULER, self._scheduler)
        return text

    def _start_dask(self, arguments):
        if arguments[0] == "scheduler":
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            self._scheduler = f"tcp://127.0.0.1:{port}"
            arguments += ["--port", str(port)]
        else:  # fewer processes to start
            arguments += ["--no-nanny", "--nthreads", "1"]
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [
            sys.executable,
            "-m",
            "dask",
            *map(self._with_local_scheduler, arguments),
            *local,
        ]
        process = self.enter_context(subprocess.Popen(command))
        self.callback(process.terminate)
