"""Reads files and pipes, and unpacks archives."""
