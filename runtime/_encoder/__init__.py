"""Writing replays: from a script, or as an edited copy of another."""
