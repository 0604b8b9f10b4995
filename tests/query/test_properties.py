"""However a result is reached, it is the same."""

from fnmatch import fnmatchcase
from functools import cache

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import runtime.decode as decode
from runtime._core.fast import setup
from runtime._query.seeker import Seeker
from runtime._query.session import session_of
from tests.query.scripts import CREEP, HERO, brawl
from tests.support.views import ENGINES, entity_rows

fewer = settings(max_examples=settings().max_examples // 4)
seeds, ticks = st.integers(0, 11), st.integers(-2, 95)
engines = st.sampled_from(["fast", "fast", "reference"])
classes = st.sampled_from(["*", HERO, CREEP, "CDOTA_*"])
fields = st.lists(
    st.sampled_from(
        ["m_iHealth", "CBodyComponent", "*.m_vec?", "m_hAbilities.0001", "m_pEntity.*"]
    ),
    min_size=1,
    unique=True,
)


@pytest.fixture(scope="module")
def replays(tmp_path_factory):
    """With a full packet every 20 ticks."""
    (specs := tmp_path_factory.mktemp("specs") / "often.toml").write_text(
        "writing.full_packet_ticks = 20"
    )
    return cache(lambda seed: brawl(seed, specs=specs))


def summed_up(state):
    return state.tick, entity_rows(state), state.string_tables


def is_named(name, globs):
    return any(fnmatchcase(name, glob) or fnmatchcase(name, f"{glob}.*") for glob in globs)


@fewer
@given(seeds, engines, st.lists(ticks, min_size=2, max_size=5))
def test_the_state_after_seeks_is_the_state_from_reading_straight(replays, seed, engine, wanted):
    replay = decode.open(replays(seed), engine=engine)
    for tick in wanted:
        assert summed_up(replay.state(tick)) == summed_up(replay.state(tick, seek=False))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_seek_decodes_only_from_the_full_packet_before_it(replays, engine):
    replay = decode.open(replays(0), engine=engine)
    seeker, straight = Seeker(session_of(replay).engine()), session_of(replay).engine()
    session_of(replay).drain(straight)
    for tick in (85, 45, 65):
        before = seeker._engine.counts.updated
        assert seeker.engine_at(tick).counts.updated - before < straight.counts.updated / 3


@fewer
@given(seeds, engines, classes, fields, ticks, st.integers(0, 50))
def test_filtered_queries_give_the_matching_part(replays, seed, engine, glob, names, start, span):
    replay = decode.open(replays(seed), engine=engine)
    whole = replay.query(decode.Changes(), decode.Lifecycle(), decode.Events(), decode.CombatLog())
    within = {"from_tick": start, "to_tick": start + span}
    changes, lifecycle, events, log = (
        f.filter(pl.col("tick").is_between(start, start + span)) for f in whole
    )

    def of_class(frame):
        return frame.filter(
            pl.Series([fnmatchcase(name, glob) for name in frame["class"]], dtype=bool)
        )

    named = pl.Series([is_named(name, names) for name in changes["name"]], dtype=bool)
    assert replay.changes(glob, names, **within).equals(of_class(changes.filter(named)))
    assert replay.lifecycle(glob, **within).equals(of_class(lifecycle))
    assert replay.events("hit", **within).rows() == events.rows()
    assert replay.combat_log("death", **within).equals(log.filter(log_type="DEATH"))


@fewer
@given(seeds, engines, st.sampled_from([HERO, CREEP]), st.integers(7, 40))
def test_a_sample_is_the_state_at_its_tick(replays, seed, engine, name, every):
    replay, asked = (
        decode.open(replays(seed), engine=engine),
        ["x", "m_iHealth", "m_hAbilities.0001"],
    )
    got = replay.sample(name, asked, every).select("tick", "index", "active", "entity_name", *asked)
    assert got.rows() == [
        (tick, entity.index, entity.active, entity.name, *map(entity.get, asked))
        for tick in range(0, replay.header.ticks + 1, every)
        for entity in replay.state(tick).find(name)
    ]


@fewer
@given(seeds, engines, st.lists(st.tuples(classes, fields), min_size=1, max_size=3))
def test_filtered_subscriptions_give_the_matching_part(replays, seed, engine, filters):
    """An update calls back if `changes` has one of the fields, whatever else is subscribed."""
    parser = decode.ReplayParser(replays(seed), engine=engine)
    calls = [[] for _ in range(len(filters) + 1)]
    for seen, (glob, names) in zip(calls, [*filters, ("*", None)], strict=True):
        parser.on_entity(
            lambda e, op, seen=seen: seen.append(
                (parser.tick, e.index, e.serial, e.class_name, op)
            ),
            glob,
            names,
        )
    parser.parse()

    replay, everything = decode.open(replays(seed)), calls.pop()
    columns = ["tick", "index", "serial", "class", "op"]
    assert [call for call in everything if call[-1] != "update"] == replay.lifecycle()[
        columns
    ].rows()
    changes = replay.changes(initial=False)[[*columns, "name"]].rows()
    for seen, (glob, names) in zip(calls, filters, strict=True):
        writing = {row[:-1] for row in changes if is_named(row[-1], names)}
        part = [
            c for c in everything if fnmatchcase(c[3], glob) and (c[-1] != "update" or c in writing)
        ]
        in_order = iter(part)  # a tick can have two packets, of which only one writes the field
        assert all(call in in_order for call in seen)
        assert set(seen) == set(part)


ALL_KINDS = [
    decode.Changes("CDOTA_*", ["x", "m_iHealth"]),
    decode.Lifecycle(HERO),
    decode.Sample(HERO, ["y", "m_hAbilities.000[01]"], every=5),
    decode.Sample(CREEP, ["m_iHealth"], on_change="x"),
    decode.Events("hit"),
    decode.CombatLog(),
    decode.Messages(),
]


@pytest.mark.parametrize("seed", range(2))
def test_alone_together_in_batches_and_in_either_engine(replays, seed, monkeypatch):
    replay = decode.open(replays(seed))
    alone = [replay.query(query)[0] for query in ALL_KINDS]
    assert all(map(len, alone))
    monkeypatch.setattr(setup, "_BATCH_ROWS", 200)
    batches = list(replay.stream(*ALL_KINDS))
    assert len(batches) > 5
    streamed = [pl.concat(frames, how="diagonal") for frames in zip(*batches, strict=True)]
    reference = decode.open(replays(seed), engine="reference").query(*ALL_KINDS)
    for frames in (replay.query(*ALL_KINDS), streamed, reference):
        for frame, wanted in zip(frames, alone, strict=True):
            assert frame[wanted.columns].rows() == wanted.rows()
