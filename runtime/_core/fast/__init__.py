"""The fast engine: lowers grammars and schemas to tables, and drives the kernel over them."""
