"""Many replays, as one dataset."""
