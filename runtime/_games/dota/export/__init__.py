"""A parsed match as tables, JSON, files and OpenDota's shape, and its check against Valve."""
