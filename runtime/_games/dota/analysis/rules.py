"""The spec's rows that the analyses read, with a user's changes."""

from collections.abc import Mapping
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from runtime._core.spec.game_spec import game_spec_for
from runtime._core.spec.layers import Layers, SpecPaths
from runtime._core.spec.merge import Merged
from runtime._games.dota.model.match import MatchData

_SECTIONS = (
    *("analysis_map", "standard_lanes", "analysis_roshan", "analysis_smoke", "analysis_farming"),
    *("camp_radii", "analysis_fights", "analysis_vision", "analysis_lanes", "analysis_items"),
    *("analysis_levels", "match_rules", "match_ids", "match_names", "damage_types"),
)
_Values = dict[str, dict[str, Any]]


def own_values(spec: Merged) -> _Values:
    """Give the values that users' files set in those sections, for a match to keep."""
    own = {section: spec.own(section) for section in _SECTIONS}
    return {section: _values(rows) for section, rows in own.items() if rows}


def load_rules(match: MatchData | None, specs: SpecPaths = ()) -> SimpleNamespace:
    """Give the rows as `rules.section.row`. `specs` outrank those the match was parsed with."""
    every, given = _merged(Layers.load(specs), match.build if match else None)
    kept = match.spec_values if match else {}
    sections = {name: every[name] | kept.get(name, {}) | given.get(name, {}) for name in _SECTIONS}
    return SimpleNamespace(**{name: SimpleNamespace(**rows) for name, rows in sections.items()})


def with_given(section: SimpleNamespace, **given: Any) -> SimpleNamespace:
    """Copy a section, with those of a caller's arguments that are not None."""
    chosen = {name: value for name, value in given.items() if value is not None}
    for name, value in chosen.items():
        if not value >= 0:
            raise ValueError(f"{name} must be 0 or more, not {value!r}")
    return SimpleNamespace(**vars(section) | chosen)


@lru_cache(maxsize=16)
def _merged(layers: Layers, build: int | None) -> tuple[_Values, _Values]:
    spec = game_spec_for(layers, "dota", build).spec
    return {section: _values(spec[section]) for section in _SECTIONS}, own_values(spec)


def _values(rows: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    return {name: row["value"] for name, row in rows.items()}
