"""Characters in players' text that would steer a terminal, or reorder the words around them."""

import re

# Narrower than what is not printable: a page shows joined emoji and odd spaces as they are.
_CONTROLS = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def spelt_out(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
