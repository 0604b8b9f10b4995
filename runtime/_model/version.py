"""The version that every stored export carries. It rises when a field changes its meaning."""

from runtime._errors import ReplayError

FORMAT_VERSION = 1


def require_readable(version: object, what: str) -> None:
    if type(version) is not int or version < 1:
        raise ReplayError(f"{what} is not a match that demogram wrote: it has no format_version")
    if version > FORMAT_VERSION:
        raise ReplayError(
            f"{what} is in format {version}, and this demogram reads formats up to "
            f"{FORMAT_VERSION}: upgrade demogram, or parse the replay again"
        )
