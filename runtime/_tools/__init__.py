"""Programs built on the decoder."""
