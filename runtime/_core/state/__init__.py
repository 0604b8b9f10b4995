"""Holds entities and string tables, for both engines."""
