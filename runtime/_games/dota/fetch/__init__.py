"""Downloads Dota 2 replays, which it finds through OpenDota."""
