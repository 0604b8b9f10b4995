"""The reference engine, which interprets the grammars with construct."""
