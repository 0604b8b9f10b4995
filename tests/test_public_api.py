"""What holds for every public name: its home, its type hints and its documentation."""

import dataclasses
import inspect
import pydoc
import subprocess
import sys
import typing
from importlib import import_module

import pytest

from docs.make_api import MODULES, PAGE, exported, members, page
from runtime import decode
from tests.support.pickles import modules_named_by
from tests.support.scripted import parsed

THINGS = [(home, *item) for home in MODULES for item in exported(import_module(home)).items()]
CLASSES = {name: thing for _, name, thing in THINGS if inspect.isclass(thing)}
FUNCTIONS = {name: thing for _, name, thing in THINGS if inspect.isfunction(thing)} | {
    f"{name}.{member}": function
    for name, cls in CLASSES.items()
    for member, function in members(cls).items()
}


def test_each_class_is_named_by_its_public_module():
    strays = [name for home, name, it in THINGS if name in CLASSES and it.__module__ != home]
    assert strays == []


def test_a_pickled_match_names_no_private_module():
    assert modules_named_by(parsed()) == {"runtime.decode", "runtime.records"}


def test_a_traceback_names_the_public_class():
    program = "import runtime.decode as decode; decode.open(b'not a replay')"
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert said.splitlines()[-1].startswith("runtime.decode.NotAReplayError: ")


def test_type_hints_resolve():
    constructors = [cls.__init__ for cls in CLASSES.values() if "__init__" in vars(cls)]
    for thing in [*CLASSES.values(), *FUNCTIONS.values(), *constructors]:
        typing.get_type_hints(thing)
    assert typing.get_type_hints(decode.parse)["return"] is decode.ParsedMatch
    assert typing.get_type_hints(decode.ParsedPlayer)["kills"] == int | None


def test_everything_has_a_docstring():
    bare = [name for name, thing in FUNCTIONS.items() if not thing.__doc__]
    bare += [name for name, cls in CLASSES.items() if cls.__doc__.split("\n")[0] == ""]
    assert bare == []


@pytest.mark.parametrize("cls", [decode.ParsedMatch, decode.ParsedPlayer, decode.records.WardEvent])
def test_help_and_the_reference_list_every_field(cls):
    helped = pydoc.plain(pydoc.render_doc(cls))
    section = PAGE.read_text().split(f"### {cls.__name__}\n")[1].split("\n### ")[0]
    for field in dataclasses.fields(cls):
        assert f"     {field.name}: " in helped
        assert f"| `{field.name}` |" in section


def test_help_gives_the_meaning_of_a_field():
    assert "Gold in hand." in pydoc.plain(pydoc.render_doc(decode.ParsedPlayer))


def test_the_reference_is_current():
    is_current = PAGE.read_text() == page()  # a diff of it would take pytest long
    assert is_current, "run python docs/make_api.py"
