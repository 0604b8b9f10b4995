"""A pass that calls the user's code back, for any game."""
