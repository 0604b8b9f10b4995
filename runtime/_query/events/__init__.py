"""What messages and tables mean: game events, the combat log, modifiers and the game clock."""
