"""Rows other than codecs: limits, widths and ids. They are few, so each is tried on the file."""

import re
from collections.abc import Iterator

from runtime._doctor.candidates import HINTS
from runtime._doctor.questions import Question
from runtime._doctor.trials import Trial

Amendment = tuple[Question, str | int]
_LIMIT_FACTOR = 16


def higher_limit(trial: Trial) -> Iterator[Amendment]:
    """A lost reader passes limits too, but a wrong length then shows first, if there are any."""
    if trial.error and not trial.wrong_length:
        limits = trial.engine.dialect.limits
        for name in limits.keys() & set(re.findall(r"limits\.(\w+)", trial.error.cause)[:1]):
            yield Question("limits", name), _LIMIT_FACTOR * limits[name]


def other_ids(trial: Trial) -> Iterator[Amendment]:
    """Only of what a replay has many of: moving those cannot make up for one damaged id."""
    engine = trial.engine
    if trial.fault or not engine.counts.updated:
        unknown = {"records": engine.unknown_records, "messages": engine.unknown_messages}
        for section, ids in unknown.items():
            for name, row in engine.dialect.spec[section].items():
                if row.get("role") in HINTS["structures"]["frequent_roles"]:
                    few = sorted(ids)[: HINTS["structures"]["most_ids"]]
                    yield from ((Question(section, name), number) for number in few)


def other_widths(trial: Trial) -> Iterator[Amendment]:
    """A structure that has changed fails at once, before any entity is updated."""
    if trial.fault and not trial.engine.counts.updated:
        section = "entity" if trial.engine.tick >= 0 else "table_entry"
        for name, wires in HINTS["structures"][section].items():
            current = trial.engine.dialect.spec[section][name]["wire"]
            yield from ((Question(section, name), wire) for wire in wires if wire != current)
