"""From bytes to entities and string tables. The core names no game."""
