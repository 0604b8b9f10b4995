"""From values to a replay's bytes, by the grammars' build direction."""
