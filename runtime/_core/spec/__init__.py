"""Spec files: reading them, checking them and laying them over each other."""
