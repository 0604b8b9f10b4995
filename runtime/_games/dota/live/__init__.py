"""What a pass can tell of a Dota match as it goes: the combat log, players and progress."""
