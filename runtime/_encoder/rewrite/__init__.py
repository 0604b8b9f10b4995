"""Edited copies of a replay. Only the records that a change touches are taken apart."""
