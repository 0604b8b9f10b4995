"""Splits a replay's bytes into records, and finds its game and build."""
