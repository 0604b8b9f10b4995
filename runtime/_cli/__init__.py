"""The demogram command."""
