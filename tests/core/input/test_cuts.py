"""A replay cut at every byte. DEMOGRAM_EVERY_BYTE=1 leaves out no byte of any container."""

import io
import os
import warnings
from itertools import product

import pytest

import runtime.decode as decode
import runtime.encode as encode
from tests.core.input.support import CONTAINERS, health_ticks, relay, with_engines
from tests.support.recipes import skirmish
from tests.support.views import ENGINES, everything

EVERY_BYTE = bool(os.environ.get("DEMOGRAM_EVERY_BYTE"))
WHOLE = skirmish(ticks=4).finish()


@pytest.mark.parametrize("zeros", [0, 40], ids=["cut", "zeros"])
@pytest.mark.parametrize(
    ("kind", "engine"), [*product(CONTAINERS, ENGINES)] if EVERY_BYTE else with_engines(CONTAINERS)
)
def test_a_cut_at_any_byte_gives_a_clear_error_or_a_prefix(kind, zeros, engine):
    packed, whole = CONTAINERS[kind](WHOLE), everything(WHOLE, engine)
    step = 1 if EVERY_BYTE or (kind, zeros, engine) == ("plain", 0, "fast") else 83
    lengths = []
    for size in range(len(packed), 0, -step):
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "the archive is cut short after|the summary at")
                got = everything(packed[:size] + bytes(zeros), engine)
        except decode.ReplayError as error:
            is_named = (size >= 4 or packed is WHOLE) and "zeros where" not in error.cause
            assert isinstance(error, decode.TruncatedReplayError) or not is_named, size
            lengths.append(0)
            continue
        lengths.append(len(got["changes"]))
        assert got["changes"] == whole["changes"][: lengths[-1]], size
        if got["error"] is None:
            assert (got["changes"], got["entities"]) == (whole["changes"], whole["entities"])
        else:
            assert got["error"][0] is decode.TruncatedReplayError, size
    assert lengths == sorted(lengths, reverse=True)
    assert (lengths[0], lengths[-1]) == (len(whole["changes"]), 0)
    if step == 1 and kind not in ("bzip2", "bzip2 in streams", "zstd") and "blocks" not in kind:
        assert len(set(lengths)) == 6  # nothing, and each of the five packets


@pytest.mark.parametrize(
    ("kind", "engine"), with_engines(["plain", "bzip2 in streams", "gzip", "zip", "zip, stored"])
)
def test_a_cut_is_marked_by_queries_callbacks_and_rewrite(kind, engine):
    recipe, offsets = relay()
    packed = CONTAINERS[kind](recipe.finish())
    cut = packed[: len(packed) * 2 // 3]
    replay = decode.open(cut, engine=engine, partial=True)
    last = health_ticks(replay)[-1]
    assert isinstance(replay.error, decode.TruncatedReplayError)
    assert 0 < last == replay.error.last_good_tick
    assert replay.error.offset in (offsets[last + 1], offsets.get(("full", last)))
    assert replay.state().partial

    parser, ticks = decode.ReplayParser(cut, engine=engine), []
    parser.on_tick(ticks.append)
    with pytest.warns(decode.ReplayWarning, match="partial"):
        parser.parse()
    assert (ticks[-1], parser.truncated_at_tick) == (last, last)
    assert str(parser.parse_error) == str(replay.error)

    with pytest.raises(decode.TruncatedReplayError):
        encode.rewrite(cut, io.BytesIO(), engine=engine)
    done = encode.rewrite(cut, copy := io.BytesIO(), engine=engine, partial=True)
    assert str(done.error) == str(replay.error) == str(decode.open(copy.getvalue()).error)
