"""Replays with the same send tables share a schema, and each still reads as if it were alone."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import runtime.decode as decode
from runtime._query.session import session_of
from runtime.encode import ReplayBuilder

CLASSES = [f"CThing{number}" for number in range(8)]


def replay_of(*classes, value=3):
    builder = ReplayBuilder("dota")
    for name in CLASSES:
        builder.declare_class(name, {"number": "uint32", "odd": f"{name}_t", "text": "CUtlString"})
    for name in classes:
        builder.create(name, {"number": value, "text": name})
    return builder.to_bytes()


def read(data, **options):
    with decode.open(data, **options) as replay:
        entities = replay.state().entities.values()
        return [(one["text"], one["number"]) for one in entities], [*replay.guesses]


def test_the_structs_are_shared_and_the_guesses_are_not():
    replays = [decode.open(replay_of(name)) for name in CLASSES[:2]]
    assert [[*one.guesses] for one in replays] == [["CThing0_t"], ["CThing1_t"]]
    first, second = (session_of(one).completed.schema for one in replays)
    assert first.struct("CThing5") is second.struct("CThing5")


def test_other_specs_get_another_schema(tmp_path):
    data = replay_of("CThing0", value=6)
    (overlay := tmp_path / "signed.toml").write_text('[types]\nuint32 = "zigzag"\n')
    assert [read(data, specs=specs)[0] for specs in ((), [overlay], ())] == [
        [("CThing0", number)] for number in (6, 3, 6)
    ]


def test_the_limit_on_fields_counts_each_replay_alone():
    limits = {"schema_fields": 7}
    for _ in range(2):
        for name in CLASSES[:3]:
            assert read(replay_of(name), limits=limits)[0] == [(name, 3)]
        with pytest.raises(decode.LimitError, match=r"limits\.schema_fields"):
            read(replay_of(*CLASSES[:3]), limits=limits)


def test_threads_that_need_the_classes_in_other_orders():
    orders = [CLASSES[at:] + CLASSES[:at] for at in range(len(CLASSES))]
    replays = [replay_of(*order) for order in orders]
    with ThreadPoolExecutor(4) as pool:  # the limit makes these specs new to the process
        found = pool.map(lambda data: read(data, limits={"classes": 99})[0], replays)
    assert [*found] == [[(name, 3) for name in order] for order in orders]
