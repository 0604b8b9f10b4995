"""The builder, which turns values into a replay's bytes by building the grammars."""
