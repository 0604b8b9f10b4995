"""The game clock, and following it through a pass."""
