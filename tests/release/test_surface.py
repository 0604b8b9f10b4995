"""Today's code offers all that each release did."""

import json

import pytest

from tests.release.files import RELEASES, stored
from tests.release.python_names import public_modules
from tests.release.surface import describe_own, describe_shared, losses


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return describe_shared(tmp_path_factory.mktemp("surface"))


@pytest.mark.parametrize("release", RELEASES)
def test_nothing_that_a_release_offered_is_lost(release, shared):
    now = shared | describe_own(release)
    lost = [*losses(json.loads(stored(release, "surface.json")), now)]
    assert not lost, "\n".join(lost)


def test_the_releases_are_recorded():
    assert {"0.1.0", "0.2.0"} <= {*RELEASES}


def test_each_public_module_lists_its_names():
    modules = public_modules()
    assert {"analysis", "decode", "gem", "gem.state"} <= modules.keys()
    assert [name for name, module in modules.items() if not hasattr(module, "__all__")] == []


@pytest.mark.parametrize(
    ("now", "loss"),
    [
        ("(a, b=1, *, c=2)", None),
        ("(a, b=1, d=0, *, e=0, c=2)", None),
        ("(a=0, b=1, c=2, **more)", None),
        ("(a, b=1)", "c is gone"),
        ("(z, b=1, *, c=2)", "a is gone"),
        ("(a, d=0, b=1, *, c=2)", "b is no longer at position 1"),
        ("(a, *, b=1, c=2)", "b is no longer at position 1"),
        ("(a, /, b=1, *, c=2)", "a can no longer be given by name"),
        ("(a, b=5, *, c=2)", "the default of b was 1, and is 5"),
        ("(a, b=1, *, c)", "the default of c was 2, and is gone"),
        ("(a, b=1, *, c=2, d)", "d is new and required"),
    ],
)
def test_a_signature_may_only_grow(now, loss):
    first = next(losses({"f": "(a, b=1, *, c=2)"}, {"f": now}), None)
    assert first == (loss and f"f: {loss}")


def test_facts_may_only_grow_and_requirements_only_shrink():
    less = {"table": ["a"], "command requires": []}
    more = {"table": ["a", "b"], "command requires": ["--out"], "other": []}
    assert [*losses(less, more)] == ["command requires --out now"]
    assert [*losses(more, less)] == ["table has lost b", "other is gone"]
