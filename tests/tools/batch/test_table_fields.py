"""Picking a table runs the extractors that it needs, and not the others."""

import pytest
from polars.testing import assert_frame_equal

import runtime.decode as decode
from runtime._games.dota.export.tables import TABLES
from runtime._games.dota.extractors.built_in import ALWAYS, BUILT_IN
from runtime._model.plan import Plan
from runtime._tools.batch.table_fields import fields_for
from tests.support.scripted import parsed, scripted


@pytest.mark.parametrize("table", TABLES)
def test_a_table_alone_is_what_it_is_among_all(table):
    fields = fields_for([table])
    assert len(Plan(BUILT_IN, fields, always=ALWAYS).order) < len(BUILT_IN) * 0.7
    alone = decode.parse(scripted().path, only=fields)
    assert_frame_equal(alone.to_dataframes(table)[table], parsed().to_dataframes(table)[table])
