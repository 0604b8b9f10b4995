"""`ReplayParser`: the game-neutral callbacks, with Dota's own added."""
