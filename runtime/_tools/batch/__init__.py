"""Parses many replays into one Parquet dataset.

The `driver` hands each replay to a `worker` process, which stages its tables in a scratch folder.
The driver then adds those to the `dataset`, in one atomic step by the `publisher`.
"""
