"""Ctrl-C, and parsers side by side."""

import bz2
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import runtime.decode as decode
from runtime._core.input import bzip2, threads
from tests.core.input.support import CONTAINERS, health_ticks, overwritten, relay, zstd
from tests.support.recipes import HEALTH, create, skirmish, units, update
from tests.support.shared import ROOT
from tests.support.views import values

# Says how much processor time passed between the signal and the exception, in all threads.
_INTERRUPTED = """
import signal, sys, threading, time
import runtime.decode as decode
for path, engine in zip(sys.argv[1::2], sys.argv[2::2]):
    replay = decode.open(path, engine=engine, limits={"unpack_ratio": 10**9})
    replay.state(0, seek=False)
    def interrupt(start=time.process_time()):
        global sent
        while time.process_time() < start + 0.15:
            time.sleep(0.01)
        sent = time.process_time()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    try:
        replay.state()
    except KeyboardInterrupt:
        replay.close()
        print(time.process_time() - sent)
"""


@pytest.mark.skipif(os.name != "posix", reason="signals")
def test_ctrl_c_stops_a_decode_that_would_take_minutes(tmp_path):
    recipe = units()
    recipe.packet(0, recipe.entities(*(create(index, "Unit") for index in range(50))))
    start = recipe.unfinished()
    recipe.packet(1, recipe.entities(*(update(index, {(HEALTH,): 1}) for index in range(50))))
    packets = recipe.records[-1] * 2000
    (tmp_path / "bz2").write_bytes(bz2.compress(start) + bz2.compress(packets) * 20_000)
    (tmp_path / "zst").write_bytes(zstd(start) + zstd(packets) * 20_000)
    runs = [tmp_path / "bz2", "fast", tmp_path / "zst", "fast", tmp_path / "zst", "reference"]
    done = subprocess.run(
        [sys.executable, "-c", _INTERRUPTED, *runs],
        capture_output=True,
        text=True,
        cwd=ROOT,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert [float(seconds) < 1 for seconds in done.stdout.split()] == [True] * 3


def test_a_replay_can_be_asked_again_after_ctrl_c_in_the_unpacking(monkeypatch):
    monkeypatch.setattr(threads, "_cap", 1)
    recipe, _ = relay(noise=10_000)
    replay = decode.open(bz2.compress(recipe.finish(), 1))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(bzip2, "_unpacked", lambda *_: signal.default_int_handler(2, None))
        replay.state(35)
    assert replay.state(35).entities[1]["health"] == 965
    assert (health_ticks(replay)[-1], replay.error) == (40, None)


def test_a_worker_can_be_kept_to_one_thread(monkeypatch):
    monkeypatch.setattr(threads, "_cap", threads._cap)
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread was started"))
    threads.keep_to_one_thread()
    for pack in CONTAINERS.values():
        assert decode.open(pack(skirmish().finish())).error is None


def test_an_error_that_is_kept_keeps_no_thread(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)
    data, before = overwritten(relay()[0].finish(), 16, b"\7"), set(threading.enumerate())
    with pytest.raises(decode.ReplayDataError) as kept:
        decode.open(bz2.compress(data) * 20)
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive(), kept.value


def test_parsers_in_threads_do_not_disturb_each_other(spec_file):
    """They take turns at every tick, each with another file, container, engine and spec."""
    count, ticks, spec = 6, 12, spec_file('types.int32 = "u(13)"')
    turn = threading.Barrier(count, timeout=120)

    def replay_of(number):
        recipe = units(specs=[spec] * (number % 3 == 0))
        recipe.packet(0, recipe.entities(create(number, "Unit", {(HEALTH,): 100 * number})))
        for tick in range(1, ticks):
            recipe.packet(tick, recipe.entities(update(number, {(HEALTH,): 100 * number + tick})))
        return list(CONTAINERS.values())[number](recipe.finish())

    def healths(number, data):
        engine, specs = ["fast", "reference"][number % 2], [spec] * (number % 3 == 0)
        parser, seen = decode.ReplayParser(data, engine=engine, specs=specs), []
        parser.on_entity(lambda unit, _: (turn.wait(), seen.append(unit["health"])))
        parser.parse()
        changes = decode.open(data, engine=engine, specs=specs).changes(fields="health")
        return seen, values(changes)

    with ThreadPoolExecutor(count) as pool:
        results = list(pool.map(healths, range(count), [*map(replay_of, range(count))]))
    assert results == [([100 * n + tick for tick in range(ticks)],) * 2 for n in range(count)]
