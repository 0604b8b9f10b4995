"""The types that the analyses return."""
