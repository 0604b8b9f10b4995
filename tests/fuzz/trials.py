"""What is done with one input. Any exception but a `ReplayError` is a fault."""

import io
import re
import warnings
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from random import Random
from unittest.mock import patch

import numpy as np

import runtime.decode as decode
import runtime.encode as encode
from grammar import snappy
from runtime._core.engine.batch import SAMPLE_COLUMNS
from runtime._core.engine.schedules import Decision
from runtime._core.engine.watchlist import Watch, Watchlist
from runtime._core.fast import machine, samplers
from runtime._core.spec.layers import Layers
from runtime._query.frames import protobuf_scan
from runtime._query.frames.protobuf_frames import as_row, completed, schema_of, sparse_frame
from runtime._query.session import session_of
from tests.fuzz.inputs import is_dota, make_input
from tests.fuzz.mutations import other_bytes
from tests.support.recipes import game_spec
from tests.support.unpacking import unpacked_by_kernel
from tests.support.views import ENGINES, exactly

# Low limits are reached, and compared. They also keep a mutated length from costing seconds.
_LOW = {"vector_length": 200, "entities": 64, "tick_jump": 500}
_LOWEST = _LOW | {"vector_length": 6, "path_depth": 4, "table_rows": 5}
_LOWEST |= {"string_bytes": 16, "block_fields": 6, "packet_messages": 4, "table_bytes": 2200}
_ALL = ("*",)
_WATCHES = {
    "state": [],
    "changes": [Watch(fields=_ALL, initial=True, lifecycle=True)],
    "some changes": [Watch(("S0",), ("f1", "f0.*.f0")), Watch(("S1",), every_update=True)],
    "callbacks": [Watch(fields=("f0", "f2"), initial=True, lifecycle=True, pauses=True)],
    "samples": [
        Watch(fields=_ALL, updates=False, schedule=(0, 3, 4, 6)),
        Watch(
            ("S0",), ("f0",), initial=True, scheduler=lambda: _Restless(), cues=((4, b"\x08\x03"),)
        ),
        Watch(("S0", "S1"), ("f1", "f2"), updates=False, schedule=(1, 5)),
    ],
    "triggers": [Watch(fields=("f0",), triggers=True), Watch(fields=_ALL, updates=False)],
}
_SHARES = {
    "state": 30,
    "changes": 20,
    "some changes": 8,
    "callbacks": 8,
    "samples": 8,
    "triggers": 6,
    "skipping": 10,
    "seeking": 6,
    "resuming": 3,
    "queries": 0.5,
    "rewrite": 0.5,
    "scan": 3,
    "snappy": 3,
}
_SCANNED = (
    *(
        "CMsgDOTACombatLogEntry",
        "CDOTAModifierBuffTableEntry",
        "CDOTAUserMsg_SpectatorPlayerUnitOrders",
    ),
    *("CSVCMsg_PacketEntities", "CSVCMsg_ServerInfo", "CNETMsg_Tick"),
)
_DOTA_SHARES = {"events": 3, "scan": 3, "parser": 2, "parse": 3, "rewrite": 2}


class Disagreement(AssertionError):
    """The engines made different things of one input."""


@cache
def _layers(*limits):
    return Layers.load((), dict(limits))


def try_number(seed: int, number: int) -> tuple[str, str]:
    return try_input(*make_input(seed, number)[:2])


def try_input(name: str, data: bytes) -> tuple[str, str]:
    """Returns the trial and its outcome."""
    dice, shares = Random(f"trial {name}"), _DOTA_SHARES if is_dota(name) else _SHARES
    [trial] = dice.choices([*shares], [*shares.values()])
    [limits] = dice.choices((_LOW, _LOWEST, {}), (80, 12, 8 * (trial == "state")))
    specs = _layers(*(_LOW if is_dota(name) else limits).items())
    # With buffers this small, the kernel has to stop for room, and repeat its step, all over.
    with (
        warnings.catch_warnings(),
        patch.object(machine, "_FIRST_SIZE", dice.choice((1, 8, 64))),
        patch.object(samplers, "_FIRST_ROWS", 1),
    ):
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", decode.ReplayWarning)
        try:
            error = _TRIALS.get(trial, _watched)(trial, data, specs, dice)
        except decode.ReplayError as raised:
            error = raised
    return trial, "accepted" if error is None else _kind_of(error)


def _kind_of(error):
    cause = error.cause.split("; before that")[0].split("; after that, ")[-1]
    if row := re.search(r"limits\.\w+", cause):
        return f"over {row[0]}"
    cause = re.sub(r"\b(serializer|a) \S*[A-Z\d]\S*", r"\1 X", cause)
    return re.sub(r"-?\d+", "N", re.split(r"[,:(]|\. ", cause)[0]).strip()[:70]


def _agree(fast, reference):
    for part, one in fast.items():
        if one != (other := reference[part]):
            if isinstance(one, list) and isinstance(other, list):
                pairs = zip([*one, None], [*other, None], strict=False)
                one, other = next(pair for pair in pairs if pair[0] != pair[1])
            raise Disagreement(f"{part}: the fast engine has {one}, and the reference {other}")


def _refusal(error):
    """Of two faults in one record, either may be named."""
    return error and (isinstance(error, decode.TruncatedReplayError), error.offset, error.tick)


def _state(snapshot):
    return {
        "entities": [
            (index, one.serial, one.class_name, one.active, path, exactly(value))
            for index, one in snapshot.entities.items()
            for path, _, value, _ in [((), "", None, None), *one._typed_fields(shape=True)]
        ],
        "tables": [(table.name, sorted(table.rows.items())) for table in snapshot.tables],
    }


def _value(batch, reference, codec):
    [value] = batch.values.take(np.array([reference]), codec)
    value = value.tolist() if hasattr(value, "tolist") else value
    return exactly([*map(float, value)] if isinstance(value, list | tuple) else value)


class _Restless:
    """A scheduler whose every choice shows when it was woken, and with what."""

    def __init__(self):
        self._due = 0

    def wake(self, tick, net_tick, written, spared):
        self._due += 2 * spared
        is_on_time = self._due <= net_tick < self._due + 2 and not written
        self._due = (self._due if is_on_time else net_tick) + 2
        schedule = range(tick + len(written), 9, 3) if written else None
        return Decision(self._due, is_on_time, schedule, period=2)


def _reports(batch, labels):
    events = [(*row[:5], labels[row[5]].class_name, *row[6:]) for row in batch.events.tolist()]
    made = [("event", *event[1:]) for event in events]
    for event, label, reference, mask in batch.writes.tolist():
        value = _value(batch, reference, labels[label].node.codec)
        made.append(("write", *events[event][1:], labels[label].name, mask, value))
    for watch, samples in batch.samples.items():
        # The offset of a sample is that of whichever record an engine has come to.
        rows = zip(samples.cells.T.tolist(), samples.is_set.T.tolist(), strict=True)
        for (_, tick, index, serial, label, op, *cells), is_set in rows:
            fields = zip(samples.fields, cells, is_set[len(SAMPLE_COLUMNS) :], strict=False)
            values = sorted(
                repr((n, _value(batch, at, c))) for (n, c), at, there in fields if there
            )
            made.append(
                (f"sample {watch}", tick, index, serial, labels[label].class_name, op, values)
            )
    for *when, start, size in batch.messages.tolist():
        made.append(("message", *when, batch.payloads[start : start + size]))
    for *where, start, size, packed in batch.table_writes.tolist():
        value = size >= 0 and (batch.payloads[start : start + size], packed)
        made.append(("table write", *where, value))
    return made + [("packet", *packet) for packet in batch.packets.tolist()]


def _pass(replay, watchlist, on_batch=lambda engine: None):
    engine, reports = session_of(replay).engine(watchlist), []
    with suppress(decode.ReplayError):
        for batch in engine.run():
            reports += _reports(batch, watchlist.labels)
            on_batch(engine)
    # Batches end at different places, so only the order within a kind is the same.
    return engine, sorted(reports, key=lambda report: report[0])


@contextmanager
def _in_both(data, specs, **options):
    with ExitStack() as stack:
        opened = (decode.open(data, engine=name, specs=specs, **options) for name in ENGINES)
        yield [*map(stack.enter_context, opened)]


def _watched(trial, data, specs, dice):
    def view_all(engine):
        """A viewed entity is pinned, which makes the kernel stop before it reuses its region."""
        views.extend(map(engine.entity, engine.indices() if trial == "callbacks" else ()))

    results, views = [], []
    wanted = {"message_ids": range(2**32), "table_writes": ["table1"], "packets": True}
    with _in_both(data, specs) as replays:
        for replay in replays:
            watchlist = Watchlist(_WATCHES[trial], **(wanted if trial == "changes" else {}))
            engine, reports = _pass(replay, watchlist, view_all)
            result = {"refusal": _refusal(engine.error), "reports": reports}
            if engine.error is None:
                result |= _state(engine.snapshot())
                result |= {"counts": engine.counts, "warnings": Counter(engine.warnings)}
            results.append(result)
    _agree(*results)
    return engine.error


def _picky_watches(dice):
    """Watch a few fields at any depth, so that the values around them are left unread."""

    def globs():
        inner = dice.choices(("f0", "f1", "0000", "0001", "*"), k=dice.randint(0, 2))
        return (".".join([dice.choice(("f0", "f1", "f2", "*")), *inner]),)

    watches = [
        Watch(("S0",), globs(), initial=True),
        Watch(("S0", "S1"), globs(), updates=False, schedule=(1, 3, 4, 6)),
        Watch((dice.choice(("S0", "S1")),), every_update=True),
    ]
    return dice.sample(watches, dice.randint(1, 2))


def _skipping(trial, data, specs, dice):
    """What is skipped may be damaged unseen. But of a sound replay, the reports are the same."""
    watches = [*_picky_watches(dice), Watch(lifecycle=True)]
    with _in_both(data, specs) as (fast, reference):
        watchlist = Watchlist(watches, may_skip=True)
        skipping, reports = session_of(fast).engine(watchlist), []
        skipping._m.agreed_lengths = 15  # no input is long enough to earn the trust
        with suppress(decode.ReplayError):
            for batch in skipping.run():
                reports += _reports(batch, watchlist.labels)
        engine, wanted = _pass(reference, Watchlist(watches))
    if engine.error is None and not engine.warnings:
        refusal = _refusal(skipping.error)
        if refusal and skipping.has_skipped and not skipping._m.registers.serialized_entities_size:
            # Nothing can be skipped in a packet without lengths. Go on from it as a query does.
            with _in_both(data, specs) as (fast, _), suppress(decode.ReplayError):
                whole = session_of(fast).engine(watchlist := Watchlist(watches))
                list(whole.run(until_offset=skipping.error.offset))
                reports += [one for new in whole.run() for one in _reports(new, watchlist.labels)]
            refusal = _refusal(whole.error)
        reports.sort(key=lambda report: report[0])
        _agree({"refusal": refusal, "reports": reports}, {"refusal": None, "reports": wanted})
    return engine.error


def _seeking(trial, data, specs, dice):
    ticks = [dice.randint(3, 7), dice.randint(0, 5)]
    with _in_both(data, specs, partial=True) as replays:
        for tick in ticks:
            states = [replay.state(tick) for replay in replays]
            _agree(*({"at": (one.tick, one.partial), **_state(one._snapshot)} for one in states))
        return replays[0].error


def _resuming(trial, data, specs, dice):
    with _in_both(data, specs, resume=True) as replays:
        _agree(*({"gaps": len(one.gaps), **_state(one.state()._snapshot)} for one in replays))
        return replays[0].error


def _queries(trial, data, specs, dice):
    with decode.open(data, specs=specs, partial=True) as replay:
        repr((replay.header, replay.fields(), replay.state().string_tables))
        sampled = dice.choice(({"every": 2}, {"on_change": "*"}))
        replay.query(decode.Changes(), decode.Lifecycle(), decode.Sample(**sampled))
        return replay.error


def _events(trial, data, specs, dice):
    messages = decode.Messages(dice.choice((None, "DOTA_UM_ChatMessage", "DOTA_UM_ChatEvent")))
    with decode.open(data, specs=specs, partial=True) as replay:
        repr(replay.header)
        replay.query(decode.CombatLog(), decode.Events(), decode.Modifiers(), messages)
        return replay.error


def _parser(trial, data, specs, dice):
    def look(*given):
        repr((given, parser.game_time_s))

    parser = decode.ReplayParser(data, specs=specs)
    parser.on_entity(lambda entity, _: look(dict(entity), entity.name))
    for kind in ("combat_log_entry", "chat_message", "chat_event", "game_end", "tick"):
        getattr(parser, f"on_{kind}")(look)
    parser.on_game_event("*", look)
    parser.parse()
    look(parser.match_id, parser.radiant_win, parser.string_tables)


def _parse(trial, data, specs, dice):
    try:
        match = decode.parse(data, specs=specs, strict=dice.random() < 0.8)
    except decode.ReplayDataError as error:
        assert "cannot be made from" not in error.cause, "an extractor tripped"
        raise
    dice.choice((match.to_json, match.to_opendota))()


def _rewrite(trial, data, specs, dice):
    """A copy that is encoded anew must hold what the original does."""
    how = dice.choice(({"reencode": True}, {"anonymize": True}, {"from_tick": 3, "to_tick": 5}))
    encode.rewrite(data, copy := io.BytesIO(), specs=specs, **how)
    if "reencode" in how:
        with decode.open(data, specs=specs) as one, decode.open(copy.getvalue()) as other:
            states = [_state(replay.state()._snapshot)["entities"] for replay in (one, other)]
        assert states[0] == states[1], "the copy has other entities"


def _scan(trial, data, specs, dice):
    """Any payload is scanned as any type, as it is and changed. The library must agree."""
    with decode.open(data, specs=specs) as replay:
        _, reports = _pass(replay, Watchlist((), range(2**32)))
    sent = [report[-1] for report in reports] + [b""]
    sent += [other_bytes(dice, dice.choice(sent)) for _ in range(20)]
    protos, name = game_spec().protos, dice.choice(_SCANNED)
    descriptor, sizes = protos.message_class(name).DESCRIPTOR, np.array([*map(len, sent)])
    with patch.object(protobuf_scan, "_FEW", 1):
        columns, is_left = protobuf_scan.scan(
            descriptor, b"".join(sent), np.cumsum(sizes) - sizes, sizes
        )
    schema = schema_of(descriptor)
    read = [as_row(protos.parse(name, sent[at])) for at in np.flatnonzero(~is_left)]
    scanned = completed(columns, schema, len(sent)).filter(~is_left)
    _agree(*({"rows": [*map(repr, one.rows())]} for one in (scanned, sparse_frame(read, schema))))


def _snappy(trial, data, specs, dice):
    """What the kernel unpacks, the library unpacks to the same."""
    with decode.open(data, specs=specs) as replay:
        plain = data[dice.randrange(len(data)) :][: dice.choice((9, 300, 3000))]
        plain *= dice.choice((1, 9))
        for changes in (0, 1, 1, 1, 2, 3):
            packed = snappy.pack(plain)
            for _ in range(changes):
                packed = other_bytes(dice, packed)
            unpacked = unpacked_by_kernel(session_of(replay).reader, packed)
            assert changes or unpacked == plain
            assert unpacked is None or unpacked == snappy.unpack(packed, 1 << 30)


_TRIALS = {
    "scan": _scan,
    "snappy": _snappy,
    "skipping": _skipping,
    "seeking": _seeking,
    "resuming": _resuming,
    "queries": _queries,
    "events": _events,
    "parser": _parser,
    "parse": _parse,
    "rewrite": _rewrite,
}
