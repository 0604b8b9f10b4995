"""The report shows a match as one HTML page."""
