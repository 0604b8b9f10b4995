"""Writes names and rows as TOML, each on one line."""

import json
import re
from collections.abc import Mapping
from typing import Any


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


def toml_value(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{toml_key(key)} = {toml_value(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, str) and "\n" in value and "#" not in value:
        value = " ".join(value.split())
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)
