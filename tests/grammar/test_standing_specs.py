"""With DEMOGRAM_SPECS set, the suite also round-trips every row of those files."""

import os

from hypothesis import settings

import runtime.decode as decode

if os.environ.get("DEMOGRAM_SPECS"):

    def test_every_row_of_the_standing_specs():
        report = decode.round_trip_specs(examples=settings().max_examples)
        is_missed = (decode.RowOutcome.FAILED, decode.RowOutcome.UNTESTED).__contains__
        assert [row for row in report.rows if is_missed(row.outcome)] == []
