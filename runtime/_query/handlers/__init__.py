"""One handler for each kind of query. Each turns the batches of a pass into frames."""
