"""The extractors, which fill in a Dota match from the answers to their queries."""
