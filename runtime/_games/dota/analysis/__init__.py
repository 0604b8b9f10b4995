"""Answers to an analyst's questions, worked out from a parsed match without the replay."""
