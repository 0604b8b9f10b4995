"""Polars frames, from batches, states and protobuf messages, and as text."""
