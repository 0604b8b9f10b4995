"""What users ask of a replay, answered from an engine's batches."""
