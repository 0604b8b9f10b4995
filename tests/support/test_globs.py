from fnmatch import fnmatchcase

from hypothesis import example, given
from hypothesis import strategies as st

from runtime._support.globs import any_of


@given(st.lists(st.text("ab.??*[]", max_size=4), max_size=3), st.text("ab.", max_size=5))
@example(["a.??.b"], "a.bb.b.a")
@example(["a??"], "ab")
def test_globs_match_as_the_shells_do(globs, name):
    is_named = any(fnmatchcase(name, glob) for glob in globs)
    is_inside = any(fnmatchcase(name, f"{glob}.*") for glob in globs)
    assert any_of(globs).match(name) == is_named
    assert any_of(globs).among([name]) == [name] * is_named
    assert any_of(globs, and_inside=True).match(name) == (is_named or is_inside)
