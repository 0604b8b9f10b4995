import shutil

import pytest

from runtime._kernel import loader


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    """An empty cache, and a compiler that hands over the code that is already built."""
    name = f"kernel-{loader._fingerprint()}.bin"
    code = next(filter(None, (loader._read(folder / name) for folder in loader._cache_folders())))
    calls = []
    monkeypatch.setattr(loader, "_compile", lambda: calls.append(1) or code)
    monkeypatch.setenv("DEMOGRAM_CACHE", str(tmp_path / "cache"))
    return calls


load_afresh = loader._loaded.__wrapped__


def test_it_compiles_once_and_again_only_if_the_cache_is_damaged(compilations, tmp_path):
    load_afresh()
    load_afresh()
    assert len(compilations) == 1
    [cached] = (tmp_path / "cache").iterdir()
    cached.write_bytes(cached.read_bytes()[:-1])
    load_afresh()
    assert len(compilations) == 2


def test_it_works_with_nowhere_to_cache(compilations, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert callable(load_afresh())
    assert "DEMOGRAM_CACHE" in caplog.text


@pytest.mark.parametrize("source", ["_kernel/regions.py", "_state/problems.py"])
def test_an_edit_to_any_source_changes_the_key(monkeypatch, tmp_path, source):
    shutil.copytree(loader._HERE.parent, tmp_path / "runtime")
    before = loader._fingerprint()
    monkeypatch.setattr(loader, "_HERE", tmp_path / "runtime" / "_kernel")
    assert loader._fingerprint() == before
    with (tmp_path / "runtime" / source).open("a") as file:
        file.write("# edited\n")
    assert loader._fingerprint() != before
