"""Wording what was decoded by a default, where that may be why decoding failed."""

from collections.abc import Mapping, Sequence

from runtime._errors import ReplayError

_SHOWN = 3


def guess_advice(guesses: Mapping[str, Sequence[str]], error: ReplayError) -> str:
    """Those come first that have a field which the error names."""
    text = error._without_advice()

    def is_unnamed(field: str) -> bool:
        return field.rpartition(".")[2] not in text

    fields = {name: min(guessed, key=is_unnamed) for name, guessed in guesses.items()}
    names = sorted(fields, key=lambda name: is_unnamed(fields[name]))
    shown = ", ".join(f"{name} (in {fields[name]})" for name in names[:_SHOWN])
    more = f" and {len(names) - _SHOWN} more" * (len(names) > _SHOWN)
    return (
        f"The cause may be a guess, since no spec says how to read {shown}{more}: "
        "run `demogram doctor` on the file."
    )
