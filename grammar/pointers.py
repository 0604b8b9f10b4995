"""What the value at a pointer's own path means: a presence bit, with the variant above it.

The kernel compiles `pointer_size` as it stands, so keep it to plain integer arithmetic.
"""


def pointer_size(value: int) -> int:
    """Return a pointer's state as entities store it: 0 for null, else its variant plus 1."""
    return (value >> 1) + 1 if value & 1 else 0


def pointer_value(size: int) -> int:
    """Return the value that sets a pointer to this state. It is the inverse of `pointer_size`."""
    return 2 * size - 1 if size else 0
