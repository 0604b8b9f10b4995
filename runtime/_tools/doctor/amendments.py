"""Candidate rows other than codecs: limits, widths and ids. Each is tried on the whole file."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from runtime._core.spec.sections import RecordRole
from runtime._errors import ReplayDataError, TruncatedReplayError
from runtime._tools.doctor.candidates import HINTS
from runtime._tools.doctor.evidence import LEAST_FAILURES_OF_A_CHANGE
from runtime._tools.doctor.findings import RowValue
from runtime._tools.doctor.spec_keys import SpecKey
from runtime._tools.doctor.trials import Trial

Amendment = tuple[SpecKey, RowValue]
_LIMIT_FACTOR = 16
_MOST_IDS = HINTS["structures"]["most_ids"]


def higher_limit(trial: Trial) -> Iterator[Amendment]:
    """Propose raising the limit that was passed, unless a wrong length shows a lost reader."""
    if trial.error and not trial.wrong_length and (name := trial.error._limit_row):
        yield SpecKey("limits", name), _LIMIT_FACTOR * trial.engine.game_spec.limits[name]


def new_packet_kinds(trial: Trial) -> Iterator[Amendment]:
    """Propose unknown record kinds as packets, if they recur: damage makes only one."""
    engine, counts = trial.engine, Counter[int]()
    with suppress(ReplayDataError, TruncatedReplayError):
        for record in engine.replay_reader.records() if engine.unknown_records else ():
            counts[record.kind] += 1
    for kind in sorted(engine.unknown_records)[:_MOST_IDS]:
        if counts[kind] >= LEAST_FAILURES_OF_A_CHANGE:
            yield SpecKey("records", f"DEM_Packet{kind}"), {"id": kind, "role": RecordRole.PACKET}


def other_ids(trial: Trial) -> Iterator[Amendment]:
    """Propose unknown ids for the frequent messages. Moving those cannot hide one damaged id."""
    engine = trial.engine
    if trial.fault or not engine.counts.updated:
        numbers = sorted(engine.unknown_messages)[:_MOST_IDS]
        for name, row in engine.game_spec.spec["messages"].items():
            if row.get("role") in HINTS["structures"]["frequent_roles"]:
                yield from ((SpecKey("messages", name), number) for number in numbers)


def other_widths(trial: Trial) -> Iterator[Amendment]:
    """Propose other widths in a structure, if decoding fails before any entity is updated."""
    if trial.fault and not trial.engine.counts.updated:
        section = "entity" if trial.engine.tick >= 0 else "table_entry"
        for name, codecs in HINTS["structures"][section].items():
            current = trial.engine.game_spec.spec[section][name]["wire"]
            yield from ((SpecKey(section, name), codec) for codec in codecs if codec != current)
