"""The numbers of the two sides, for code that has a match and no replay to ask."""

from runtime._core.spec.spec_files import built_in_rows

RADIANT: int = built_in_rows("match_ids")["radiant"][0]["value"]
DIRE: int = built_in_rows("match_ids")["dire"][0]["value"]
