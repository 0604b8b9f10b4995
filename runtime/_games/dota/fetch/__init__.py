"""From a match id to a replay on disk."""
