"""What is particular to one game. Each has a package here."""
