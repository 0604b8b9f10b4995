"""The records of a parsed match, and the ways to turn one into tables and JSON."""

from runtime.gem._enums import *
from runtime.gem._json import from_dict as from_dict
from runtime.gem._json import load_json as load_json
from runtime.gem._json import to_dict as to_dict
from runtime.gem._json import to_json as to_json
from runtime.gem._match_records import *
from runtime.gem._tables import build_dataframes as build_dataframes
