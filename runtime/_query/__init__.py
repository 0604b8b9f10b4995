"""Queries: what users ask of a replay, answered from an engine's batches. It imports no game."""
