"""A fault of the machine must not pass for a corrupt replay, which a client would throw away."""

import errno
from types import SimpleNamespace

from runtime._core.fast import machine
from runtime._tools.serve.tasks import Task
from runtime._tools.serve.worker import answer
from tests.tools.serve.support import replay


def test_a_lack_of_memory_is_not_blamed_on_the_replay(tmp_path, monkeypatch):
    task = Task(tmp_path / "replay", tmp_path / "answer", wants_blob=True)
    task.replay.write_bytes(replay())
    task.answer.touch()
    settings, zeros, calls, allowed = SimpleNamespace(specs=()), machine._zeros, [], None

    def scarce(*arguments):
        if allowed is not None and len(calls) >= allowed:
            raise MemoryError if allowed % 2 else OSError(errno.ENOMEM, "Cannot allocate memory")
        calls.append(arguments)
        return zeros(*arguments)

    monkeypatch.setattr(machine, "_zeros", scarce)
    assert answer(settings, task) is None
    calls.clear()
    assert answer(settings, task) is None
    for allowed in range(len(calls)):  # noqa: B007
        calls.clear()
        verdict = answer(settings, task)
        assert not verdict.blames_replay and "memory" in verdict.reason
