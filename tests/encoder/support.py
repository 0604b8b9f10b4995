"""Looking into the files that the encoder writes."""

import io
import os
from contextlib import suppress

import pytest

import runtime.decode as decode
import runtime.encode as encode
from grammar.vocabulary.stream import parse
from runtime._core.engine.watchlist import Watchlist
from runtime._core.spec.sections import RecordRole
from runtime._query.session import session_of
from tests.support.shared import RECORDINGS
from tests.support.views import exactly


def recordings(*usual):
    """All the recordings. Together they take minutes, so by default only the `usual` ones run."""
    others = pytest.mark.skipif(
        not os.environ.get("DEMOGRAM_ALL_RECORDINGS"), reason="set DEMOGRAM_ALL_RECORDINGS=1"
    )
    return [pytest.param(name, marks=() if name in usual else others) for name in RECORDINGS]


def rewritten(source, **options):
    encode.rewrite(source, output := io.BytesIO(), **options)
    return output.getvalue()


def dialect_of(source):
    with decode.open(source) as replay:
        return session_of(replay).game_spec


def records(source):
    """(name or id, tick, unpacked payload, offset) for each."""
    found = []
    with decode.open(source) as replay, suppress(decode.TruncatedReplayError):
        names = {
            row["id"]: name for name, row in session_of(replay).game_spec.spec["records"].items()
        }
        for record in session_of(replay).reader.records():
            name = names.get(record.kind, record.kind)
            found.append((name, record.tick, record.payload(1 << 30), record.offset))
    return found


def messages(source, name):
    """(tick, parsed message) for each of that name."""
    with decode.open(source) as replay:
        game_spec = session_of(replay).game_spec
        row = game_spec.spec["messages"][name]
        return [
            (tick, game_spec.protos.parse(row["message"], batch.payloads[start : start + size]))
            for batch in session_of(replay).engine(Watchlist([], {row["id"]})).run()
            for _, tick, _, _, start, size in batch.messages.tolist()
        ]


def packet_messages(game_spec, payload):
    data = game_spec.parse(RecordRole.PACKET, payload).data
    return [(message.id, message.payload) for message in parse(game_spec.grammar.packet, data)]


def rows(state):
    return {table.name: table.items for table in state.string_tables.tables.values()}


def summed_up(state):
    entities = {
        index: (e.class_name, e.serial, e.active, {f.name: exactly(f.value) for f in e.fields()})
        for index, e in state.entities.items()
    }
    tables = {
        name: {index: (exactly(key), value) for index, (key, value) in items.items()}
        for name, items in rows(state).items()
    }
    return entities, tables


def states(source, ticks, engine="fast", specs=()):
    """At rising ticks, in one pass."""
    with decode.open(source, engine=engine, specs=specs) as replay:
        run = session_of(replay).engine()
        for tick in ticks:
            list(run.run(until_tick=tick))
            yield decode.State(run)
        assert run.warnings == []


def from_last_full_packet(data):
    """What a reader that seeks sees: sign-on, then the last full packet and what follows."""
    found = records(data)
    first = next(offset for name, _, _, offset in found if name == "DEM_Packet")
    last = [offset for name, _, _, offset in found if name == "DEM_FullPacket"][-1]
    return data[:first] + data[last:]
