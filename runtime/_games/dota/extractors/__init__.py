"""From queries to a match: the extractor interface, the built-in extractors, and what runs them."""
