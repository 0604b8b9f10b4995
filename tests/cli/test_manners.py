"""Help, the version, completion, the log, progress bars, and what a quick command loads."""

import errno
import json
import os
import pty
import re
import select
import shlex
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest
import typer

from runtime import __version__
from runtime._cli import output, progress, runner
from runtime._cli.program import program
from tests.support.command import commands, demogram, finished, started
from tests.support.recipes import skirmish


@pytest.mark.parametrize("name", commands())
def test_help_has_an_example_that_parses(name, tmp_path, monkeypatch):
    command = commands()[name]
    examples = re.findall(r"Example: (demogram .*)", command.help)
    assert examples
    shown = demogram(name, "--help")
    assert shown.status == 0
    monkeypatch.chdir(tmp_path)
    for example in examples:
        assert "".join(example.split()) in "".join(shown.out.split())
        _, typed, *arguments = shlex.split(example)
        assert typed == name
        command.make_context(name, arguments)


def test_a_named_command_is_made_without_most_of_the_others():
    every = commands().keys()
    for name in every:
        made = typer.main.get_command(program(name)).commands
        assert name in made and len(made) < len(every) / 2
    assert typer.main.get_command(program("prase")).commands.keys() == every


def test_version():
    assert demogram("--version") == (0, f"demogram {__version__}\n", "")


@pytest.mark.parametrize(
    "typed, offered", [("demogram com", "combat-log"), ("demogram decode --res", "--resume")]
)
def test_completion(monkeypatch, typed, offered):
    monkeypatch.setenv("_DEMOGRAM_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", typed)
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
    assert demogram() == (0, offered + "\n", "")


def test_verbose_shows_the_log(match):
    verbose, plain = demogram("--verbose", "state", match), demogram("state", match)
    assert "match.dem" in verbose.err
    assert plain == (0, verbose.out, "")


def test_the_library_logs_and_prints_nothing(match):
    program = """
import logging, sys
import runtime.decode as decode

log, heard = logging.getLogger("demogram"), []
log.setLevel(logging.DEBUG)
log.addFilter(lambda record: not heard.append(record))
decode.open(sys.argv[1]).state()
assert heard
log.error("even this")
"""
    assert finished(started(match, python=["-c", program])) == (0, "", "")


@pytest.mark.parametrize(
    "arguments, needed, unwanted",
    [
        (["--help"], "rich", "numpy construct google httpx jinja2"),
        (["info", "match.dem"], "construct", "numpy rich httpx jinja2"),
        (["decode", "match.dem", "--json"], "llvmlite", "rich httpx jinja2"),
    ],
)
def test_what_is_imported(match, arguments, needed, unwanted):
    python = ["-X", "importtime", "-m", "runtime"]
    done = finished(started(*arguments, python=python, cwd=match.parent))
    imported = set(re.findall(r"\| +([a-z]\w*)", done.err))
    assert (done.status, needed in imported) == (0, True)
    assert not imported & {"numba", "polars", *unwanted.split()}


@pytest.mark.parametrize("name", ["parse", "batch", "rewrite"])
def test_a_missing_argument_is_wrong_usage(name):
    done = demogram(name)
    assert (done.status, "Missing argument" in done.err) == (2, True)


def test_on_windows_a_glob_for_fields_is_not_taken_for_files(match, monkeypatch, capfd):
    arguments = ["changes", match.name, "--field", "*", "--format", "csv"]
    monkeypatch.chdir(match.parent)
    expected = demogram(*arguments).out
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["demogram", *arguments])
    with pytest.raises(SystemExit, match="0"):
        runner.run(None)
    assert capfd.readouterr().out == expected and "health" in expected


@pytest.mark.parametrize("filename, status", [(None, 141), ("a?b.csv", 1)])
def test_on_windows_a_closed_pipe_is_an_invalid_argument(match, monkeypatch, filename, status):
    def refuse(*_):
        raise OSError(errno.EINVAL, "Invalid argument", filename)

    monkeypatch.setattr(runner, "sys", SimpleNamespace(**vars(sys) | {"platform": "win32"}))
    monkeypatch.setattr(output, "destination", refuse)
    done = demogram("info", match)
    assert (done.status, bool(done.err)) == (status, bool(filename))


def test_a_bar_shows_on_a_terminal_and_is_erased():
    data, (screen, terminal) = skirmish().finish(), pty.openpty()
    process = started("decode", "-", "--json", stderr=terminal, environment={"TERM": "xterm"})
    os.close(terminal)
    process.stdin.write(data[: len(skirmish().unfinished())])  # and now it has to wait
    process.stdin.flush()
    shown = b""
    while b"reading" not in shown and select.select([screen], [], [], 60)[0]:
        shown += os.read(screen, 4096)
    process.stdin.write(data[len(skirmish().unfinished()) :])
    done = finished(process)
    with suppress(OSError), open(screen, "rb", buffering=0) as rest:
        while piece := rest.read(4096):
            shown += piece
    assert (done.status, json.loads(done.out)["complete"]) == (0, True)
    after = shown.rpartition(b"reading")[2]
    assert (b"reading" in shown, b"\x1b[?25h" in after, after.endswith(b"\x1b[2K")) == (True,) * 3


def test_no_bar_elsewhere_even_where_colour_is_forced(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setattr(progress.Bar, "_draw_until_over", lambda _: print("bar", file=sys.stderr))
    for is_terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda answer=is_terminal: answer)
        with progress.progress("reading"):
            pass
        assert capsys.readouterr().err == "bar\n" * is_terminal
