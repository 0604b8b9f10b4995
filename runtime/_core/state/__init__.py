"""Entities and string tables: what both engines share, and the reference engine."""
