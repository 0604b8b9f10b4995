"""What a parsed Dota 2 match holds: plain dataclasses. `runtime.records` has the conventions."""
