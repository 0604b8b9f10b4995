"""One pass serves any number of queries, and can sample by the game clock as it goes."""

from itertools import product

import numpy as np
import pytest

import runtime.decode as decode
from runtime._query.clock.schedule import ClockSample
from tests.query.scripts import CREEP, HERO, brawl, dota, timed_match
from tests.support.views import ENGINES

BRAWL = brawl(1, last_tick=40)
CLASSES = (HERO, CREEP, "*")
FIELDS = ("m_iHealth", "x", "m_hAbilities", "CBodyComponent.m_vecY")


@pytest.mark.parametrize("engine", ENGINES)
def test_more_queries_than_bits_give_what_they_do_in_small_passes(engine):
    queries = [decode.Lifecycle(classes) for classes in CLASSES * 3]
    for number, (classes, field) in enumerate(product(CLASSES, FIELDS), 1):
        queries += [
            decode.Changes(classes, field),
            decode.Changes(classes, field, initial=False),
            decode.Sample(classes, field, every=number),
            decode.Sample(classes, FIELDS[number % 4], on_change=field),
            decode.Sample(classes, "m_iHealth", on_change=field),
        ]
    together = decode.open(BRAWL, engine=engine).query(*queries)
    replay = decode.open(BRAWL)
    apart = [one for at in range(0, len(queries), 15) for one in replay.query(*queries[at:][:15])]
    assert sum(not len(one) for one in apart) < 8
    for query, one, other in zip(queries, together, apart, strict=True):
        assert one.equals(other), query


def test_more_subscriptions_than_bits_each_get_their_own_calls():
    def calls(subscriptions):
        parser, made = decode.ReplayParser(BRAWL), [[] for _ in subscriptions]
        for (classes, fields), own in zip(subscriptions, made, strict=True):
            parser.on_entity(
                lambda entity, op, own=own: own.append((parser.tick, entity.index, op)),
                classes=classes,
                fields=fields,
            )
        parser.parse()
        return made

    distinct = [*product(CLASSES, [None, *FIELDS])]
    spellings = [([classes] * n, fields) for n in range(1, 6) for classes, fields in distinct]
    assert calls(spellings) == calls(distinct) * 5


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("clock", ["old", "new"])
def test_samples_follow_the_clock_across_a_pause_and_the_horn(clock, engine):
    replay = decode.open(timed_match(clock, pause=(62, 146), horn=304, end=420), engine=engine)
    [sampled] = replay.query(ClockSample(HERO, "m_iHealth", every=25))

    packets = np.arange(0, 451, 2)
    seconds = np.floor(replay.clock.raw_times(packets) + 0.5)
    new_seconds = packets[np.diff(seconds, prepend=-1) > 0].tolist()
    beats = [*range(0, 304, 25), *range(304, 451, 25)]
    changes = [62, 146, *range(304, 334, 2), *range(420, 450, 2), 450]
    assert sampled["tick"].to_list() == sorted({*new_seconds, *beats, *changes})
    assert sampled["m_iHealth"].to_list() == [tick // 2 * 2 for tick in sampled["tick"]]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_packet_with_a_message_that_starts_with_a_cue_is_sampled(engine):
    builder = dota()
    builder.create(HERO, {"m_iHealth": 1})
    for tick, payload in enumerate(
        [b"\x08\x08", b"\x08\x09\x68\x06", b"\x08", b"\x08\x09", b""], 1
    ):
        builder.at(tick)
        builder.message("DOTA_UM_CombatLogDataHLTV", payload)
    query = ClockSample(HERO, "m_iHealth", cues=[(554, b"\x08\x09")])
    [sampled] = decode.open(builder.to_bytes(), engine=engine).query(query)
    assert sampled["tick"].to_list() == [0, 2, 4, 5]
