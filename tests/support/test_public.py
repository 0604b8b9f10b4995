"""A public dataclass opens the pickles that were made before it gained a field."""

import pickle
import sys
from dataclasses import field, make_dataclass
from types import ModuleType

import pytest

from runtime._support.public import public


@pytest.mark.parametrize("slots", [False, True])
@pytest.mark.parametrize("frozen", [False, True])
def test_new_fields_get_their_defaults(monkeypatch, slots, frozen):
    monkeypatch.setitem(sys.modules, "home", home := ModuleType("home"))

    def declare(*fields):
        home.Ward = public("home")(make_dataclass("Ward", fields, slots=slots, frozen=frozen))

    declare(("tick", int))
    stored = pickle.dumps(home.Ward(30))
    declare(("tick", int), ("team", int, 2), ("seen", list, field(default_factory=list)))
    assert pickle.loads(stored) == home.Ward(30, 2, [])
    assert pickle.loads(pickle.dumps(home.Ward(1, 3, [4]))) == home.Ward(1, 3, [4])
