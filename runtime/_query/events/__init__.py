"""Reads the messages that a pass reports, and the game events among them."""
