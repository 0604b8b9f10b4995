"""Which edits of an extractor a second run notices, and that its helpers reach the workers."""

import json
import linecache
import pickle
import runpy
import subprocess
import sys
from types import SimpleNamespace

import pytest

import runtime.decode as decode
from runtime._tools.batch.fingerprint import source_fingerprint
from runtime._tools.batch.job import Job
from tests.tools.batch.support import batch_here, tiny, write_files

SOURCE = """
import functools, math
import numpy as np, polars as pl
import runtime.decode as decode

FAR, KINDS = 5, {"a", "b", "c"}
ROUNDED = {"x": pl.col("x").round(1)}
NAMES, WEIGHTS = pl.DataFrame({"name": ["axe"]}), np.array([0.25])
scale = functools.partial(math.pow, 10)
twice = lambda x: x + x

@functools.cache
def steps(n):
    return n < FAR and steps(n + 1)

class Mine(decode.Extractor):
    hurt = pl.col("health").is_in([100, 200])

    def __init__(self, keep):
        self.keep = keep

    @functools.cached_property
    def names(self):
        return NAMES.head(20)

    def extract(self, context, frames):
        used = [steps(0), len(KINDS), scale(2), twice(3), len(self.names), WEIGHTS[0], len(ROUNDED)]
        return {"n": used}

mine = Mine(pl.col("gold") > 30)
"""
EDITS = [
    ("= 5,", "= 6,"),
    ('"c"', '"d"'),
    ("round(1)", "round(2)"),
    ('"axe"', '"lina"'),
    ("0.25", "0.5"),
    ("pow, 10", "pow, 11"),
    ("math.pow", "math.fmod"),
    ("x + x", "x * x"),
    ("n < FAR", "n > FAR"),
    ("200]", "300]"),
    ("head(20)", "tail(20)"),
    ('"n"', '"m"'),
    ("> 30", ">= 30"),
]


@pytest.fixture(params=["file", "notebook", "prompt"])
def defined(request, tmp_path, monkeypatch):
    def define(text):
        name = str(tmp_path / f"{len([*tmp_path.iterdir()])}.py")
        if request.param == "file":
            write_files(tmp_path, {name: text.encode()})
            return runpy.run_path(name)["mine"]
        if request.param == "notebook":  # as IPython registers a cell
            cell = len(text), None, text.splitlines(keepends=True), name
            monkeypatch.setitem(linecache.cache, name, cell)
        exec(compile(text, name, "exec"), namespace := {"__name__": "__main__"})
        return namespace["mine"]

    return define


def test_every_edit_that_can_change_the_rows_is_noticed(defined):
    texts = [SOURCE, *(SOURCE.replace(*edit) for edit in EDITS)]
    assert len({source_fingerprint(defined(text)) for text in texts}) == len(texts)


def test_comments_layout_and_other_code_do_not_count(defined):
    moved = "frames = used = 1\n\n" + SOURCE.replace('{"n": used}', "{\n'n': used}  # all")
    assert source_fingerprint(defined(moved)) == source_fingerprint(defined(SOURCE))


def test_objects_that_all_refer_to_each_other():
    camps = [SimpleNamespace(size=size) for size in range(30)]
    for camp in camps:
        camp.others = [*camps]
    extractor = decode.Extractor()
    extractor.camps = camps
    before = source_fingerprint(extractor)
    camps[-1].size = 0
    assert source_fingerprint(extractor) != before


def test_another_process_gives_the_same_digest_and_can_run_the_helpers(tmp_path):
    (path := tmp_path / "mine.py").write_text(SOURCE)
    mine = runpy.run_path(str(path))["mine"]
    program = """if True:
        import pickle, runpy, sys
        from runtime._tools.batch.fingerprint import source_fingerprint
        (sent,) = pickle.load(sys.stdin.buffer).extractors
        digest = source_fingerprint(runpy.run_path(sys.argv[1])["mine"])
        pickle.dump((digest, sent.extract(None, None)), sys.stdout.buffer)
    """
    packed = Job.checked([], [mine]).packed(for_other_machines=False)
    reply = subprocess.check_output([sys.executable, "-c", program, path], input=packed)
    assert pickle.loads(reply) == (source_fingerprint(mine), {"n": [False, 3, 100, 6, 1, 0.25, 1]})


RELEASED = """
import polars as pl
import runtime.decode as decode
FAR = pl.col("x") > 5
class Mine(decode.Extractor):
    provides = ["mine"]
    def extract(self, context, frames): return {"mine": [str(FAR), 7]}
extractors = [Mine]
queries = {"units": decode.Sample("CUnit", ["m_*"], ticks=[1], missing_ok=True)}
"""


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the digest is of 3.11's bytecode")
def test_a_dataset_of_the_first_release_grows_and_still_refuses_an_edit(tmp_path):
    def run(source):
        exec(source, own := {"__name__": "__main__"})
        result = batch_here(folder, out, extractors=own["extractors"], queries=own["queries"])
        return result.parsed, result.skipped

    folder, out = write_files(tmp_path / "in", {"1.dem": tiny(1)}), tmp_path / "out"
    run(RELEASED)
    as_it_wrote = {"extras_mine": "extractor 36c20bf9d48557e0", "units": "query c604606e199fcc86"}
    manifest = {"format_version": 1, "tables": {"replays": "built in", **as_it_wrote}}
    (out / "dataset.json").write_text(json.dumps(manifest))
    write_files(folder, {"2.dem": tiny(2)})
    with pytest.raises(decode.BatchError, match="has other code for extras_mine"):
        run(RELEASED.replace("7]", "8]"))
    assert run(RELEASED) == (1, 1)
    with pytest.raises(decode.BatchError, match="has other code for extras_mine"):
        run(RELEASED.replace("> 5", "> 6"))
