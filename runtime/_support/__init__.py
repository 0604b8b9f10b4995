"""Small helpers that know nothing of replays."""
