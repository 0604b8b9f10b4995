"""The surface of the commands: their flags, what they print for programs, and the specs' rows."""

import argparse
import json
import re
from enum import Enum
from typing import Literal, get_args, get_origin

from runtime.gem.cli import _argument_parser
from tests.release.python_names import is_subclass, literal
from tests.release.tables import keys_of
from tests.support.command import commands, demogram


def flags():
    return _demogram_flags() | _gem_flags()


def _demogram_flags():
    found = {"command demogram": sorted(_help_flags())}
    for name, command in sorted(commands().items()):
        facts, required, position = [], [], 0
        for one in command.params:
            if one.param_type_name == "argument":
                labels = [f"argument {(position := position + 1)}"]
                facts.append(f"{labels[0]} is {(one.metavar or one.name).strip('[].').upper()}")
            else:
                labels = [*one.opts, *one.secondary_opts]
                takes = "no value" if one.is_flag else "a value"
                facts += [f"{label} takes {takes}" for label in labels]
            label = next((label for label in labels if label.startswith("--")), labels[0])
            if one.multiple or one.nargs == -1:
                facts.append(f"{label} repeats")
            facts += [f"{label} may be {literal(choice)}" for choice in _choices(one)]
            if one.required:
                required.append(label)
            else:
                default = None if one.default in ((), []) else literal(one.default)
                facts.append(f"{label} defaults to {default!r}")
        found |= {f"command {name}": facts, f"command {name} requires": required}
    return found


def _choices(parameter):
    if hasattr(parameter, "type"):  # the versions of Typer that keep Click's types
        return getattr(parameter.type, "choices", ())
    hint = parameter.type_descriptor.annotation
    if get_origin(hint) is Literal:
        return get_args(hint)
    return [one for kind in (hint, *get_args(hint)) if is_subclass(kind, Enum) for one in kind]


def _help_flags():
    """The options that `demogram --help` lists, long and short."""
    text = re.sub(r"\x1b\[[\d;]*m", "", demogram("--help").out)
    rows = re.findall(r"^\W*?(--[a-z-]+)(?: +(-[a-z])\b)?", text, re.MULTILINE)
    return {flag for row in rows for flag in row if flag}


def _gem_flags():
    found = {}
    (group,) = (
        one for one in _argument_parser()._actions if isinstance(one, argparse._SubParsersAction)
    )
    for name, parser in group.choices.items():
        facts, required = [], []
        for one in parser._actions:
            labels = one.option_strings or [f"argument {one.dest}"]
            takes = {0: "no value", None: "a value"}.get(one.nargs, "values")
            facts += [f"{label} takes {takes}" for label in labels]
            facts += [f"{labels[0]} may be {choice}" for choice in one.choices or ()]
            if one.required:
                required.append(labels[0])
            elif one.default != argparse.SUPPRESS:
                facts.append(f"{labels[0]} defaults to {one.default!r}")
        found |= {f"gem command {name}": facts, f"gem command {name} requires": required}
    return found


def outputs(clip):
    """The keys of the JSON that commands print, where it is not a query's rows or a match."""
    runs = {
        "info": [clip, "--json"],
        "decode": [clip, "--json"],
        "doctor": [clip, "--json"],
        "diff": [clip, clip, "--json"],
        "parse": [clip, "--check", "--json"],
        "specs": ["--section", "limits", "--json"],
        "state": [clip, "--class", "CDOTAGamerulesProxy", "--format", "jsonl"],
        "tables": [clip, "EntityNames", "--format", "jsonl"],
    }
    found = {}
    for command, arguments in runs.items():
        done = demogram(command, *arguments)
        assert done.out, done.err
        first, _ = json.JSONDecoder().raw_decode(done.out)
        found |= keys_of(first, f"output {command}")
    return found


def spec_rows():
    """The names of the built-in rows, by which users' specs replace them."""
    found = {}
    for game in ("dota", "csgo", "citadel"):
        for row in json.loads(demogram("specs", "--game", game, "--json").out)["rows"]:
            found.setdefault(f"spec {game} {row['section']}", set()).add(row["name"])
    return {item: sorted(names) for item, names in found.items()}
