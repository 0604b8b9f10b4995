"""Groups the names that the rows of an alias section make equal."""

from collections.abc import Mapping

from grammar.errors import BadLayout
from grammar.vocabulary.spec import Row

_MOST_SPELLINGS = 16


def alias_groups(rows: Mapping[str, Row]) -> dict[str, list[str]]:
    """Map each name to all the names that mean the same, itself first."""
    groups: dict[str, set[str]] = {}
    for name, row in rows.items():
        joined = groups.get(name, {name}) | groups.get(row["same_as"], {row["same_as"]})
        if len(joined) > _MOST_SPELLINGS:
            with row.blamed():
                raise BadLayout(f"it gives one thing more than {_MOST_SPELLINGS} names")
        groups.update(dict.fromkeys(joined, joined))
    return {name: [name, *sorted(group - {name})] for name, group in groups.items()}
