"""From a path, bytes or file to outer records."""
