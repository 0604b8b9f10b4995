"""Dota 2: its combat log, match model, extractors, exports, report and example."""
