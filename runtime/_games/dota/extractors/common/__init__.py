"""What several extractors work with. Nothing here is an extractor."""
