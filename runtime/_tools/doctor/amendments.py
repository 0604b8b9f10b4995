"""Rows other than codecs: limits, widths and ids. They are few, so each is tried on the file."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from runtime._core.spec.sections import RecordRole
from runtime._errors import ReplayDataError, TruncatedReplayError
from runtime._tools.doctor.candidates import HINTS
from runtime._tools.doctor.evidence import PLACES_OF_A_CHANGE
from runtime._tools.doctor.findings import QueryHandler
from runtime._tools.doctor.spec_keys import Question
from runtime._tools.doctor.trials import Trial

Amendment = tuple[Question, QueryHandler]
_LIMIT_FACTOR = 16
_MOST_IDS = HINTS["structures"]["most_ids"]


def higher_limit(trial: Trial) -> Iterator[Amendment]:
    """A lost reader passes limits too, but a wrong length then shows first, if there are any."""
    if trial.error and not trial.wrong_length:
        limits = trial.engine.game_spec.limits
        for name in limits.keys() & set(re.findall(r"limits\.(\w+)", trial.error.cause)[:1]):
            yield Question("limits", name), _LIMIT_FACTOR * limits[name]


def new_packet_kinds(trial: Trial) -> Iterator[Amendment]:
    """Only kinds that recur: damage makes one record of a kind."""
    engine, counts = trial.engine, Counter[int]()
    with suppress(ReplayDataError, TruncatedReplayError):
        for record in engine.replay_reader.records() if engine.unknown_records else ():
            counts[record.kind] += 1
    for kind in sorted(engine.unknown_records)[:_MOST_IDS]:
        if counts[kind] >= PLACES_OF_A_CHANGE:
            yield Question("records", f"DEM_Packet{kind}"), {"id": kind, "role": RecordRole.PACKET}


def other_ids(trial: Trial) -> Iterator[Amendment]:
    """Only of what a replay has many of: moving those cannot make up for one damaged id."""
    engine = trial.engine
    if trial.fault or not engine.counts.updated:
        few = sorted(engine.unknown_messages)[:_MOST_IDS]
        for name, row in engine.game_spec.spec["messages"].items():
            if row.get("role") in HINTS["structures"]["frequent_roles"]:
                yield from ((Question("messages", name), number) for number in few)


def other_widths(trial: Trial) -> Iterator[Amendment]:
    """A structure that has changed fails at once, before any entity is updated."""
    if trial.fault and not trial.engine.counts.updated:
        section = "entity" if trial.engine.tick >= 0 else "table_entry"
        for name, codecs in HINTS["structures"][section].items():
            current = trial.engine.game_spec.spec[section][name]["wire"]
            yield from ((Question(section, name), codec) for codec in codecs if codec != current)
