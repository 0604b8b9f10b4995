"""`ReplayParser`: a pass that calls back."""
