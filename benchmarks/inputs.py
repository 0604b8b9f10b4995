"""The replays that the benchmarks make for themselves."""

import bz2
from pathlib import Path

from runtime._query.replay import Replay
from runtime._spec.sections import RecordRole
from runtime._write.composer import composer_for
from runtime._write.file import ReplayFile

_ANY_BUILD = 10_423


def with_build_num(replay: Path, out: Path) -> Path:
    """A copy whose file header has a `build_num`, without which boon refuses it."""
    with Replay(replay) as opened, out.open("w+b") as target:
        recording, file = opened._recording, ReplayFile(target)
        composer, roles = composer_for(recording.dialect), recording.dialect.record_roles
        recording.file_header.build_num = recording.file_header.build_num or _ANY_BUILD
        for record in recording.records():
            role, payload = roles.get(record.kind), record.payload(1 << 30)
            if role is RecordRole.HEADER:
                payload = recording.file_header.SerializeToString()
            elif role is RecordRole.SUMMARY:
                file.summary_is_next()
            file.write(composer.record(record.kind, record.tick, payload))
            if role is RecordRole.SUMMARY:
                break
        file.finish()
    return out


def as_bzip2(replay: Path, out: Path) -> Path:
    out.write_bytes(bz2.compress(replay.read_bytes()))
    return out
