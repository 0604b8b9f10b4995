"""Picking a table runs the extractors that it needs, and not the others."""

import os
from copy import copy

import pytest
from polars.testing import assert_frame_equal

import runtime.decode as decode
from runtime._games.dota.export.tables import TABLES
from runtime._games.dota.extractors.built_in import ALWAYS, BUILT_IN
from runtime._model.plan import Plan
from runtime._tools.batch.needs import fields_for
from tests.support.scripted import parsed, scripted


def extractors_for(table):
    return Plan(BUILT_IN, [*ALWAYS, *fields_for([table])]).order


def with_only(match, extractors):
    """As if no other extractor had run."""
    match = copy(match)
    match.players = [*map(copy, match.players)]
    blank, nobody = decode.ParsedMatch(), decode.ParsedPlayer(0)
    for name in (name for x in BUILT_IN if x not in extractors for name in x.provides):
        if name.startswith("players."):
            for player in match.players:
                setattr(player, name[8:], getattr(nobody, name[8:]))
        elif hasattr(blank, name):
            setattr(match, name, getattr(blank, name))
    return match


@pytest.mark.parametrize("table", TABLES)
def test_a_table_alone_is_what_it_is_among_all(table):
    assert len(extractors_for(table)) < len(BUILT_IN) * 0.7
    if "DEMOGRAM_BATCH_MATCHES" in os.environ:
        alone = decode.parse(scripted().path, only=fields_for([table]))
    else:
        alone = with_only(parsed(), extractors_for(table))
    assert_frame_equal(alone.to_dataframes(table)[table], parsed().to_dataframes(table)[table])
