"""What writing can refuse."""

from runtime._errors import ReplayError


class EncodeError(ReplayError, ValueError):
    """Something cannot be written: a value does not fit its codec, or a name means nothing."""
