"""The match that `parse()` gives."""

from runtime._match.match import MatchData


class ParsedMatch(MatchData):
    """A whole Dota 2 match."""
