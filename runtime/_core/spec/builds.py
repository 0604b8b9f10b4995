"""Where a replay states its build, which is the number that a row's `builds` refers to."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from grammar.text import from_text
from grammar.vocabulary.spec import Row
from runtime._core.spec.protobuf import present


class BuildFields(NamedTuple):
    """The fields of the file header and of the server info that state a game and a build."""

    header: dict[str, Any]
    server_info: dict[str, Any]


def stated_build(about: Mapping[str, Row], header: Any, server_info: Any) -> int | None:
    """Read a replay's build, from where its game's `[about]` says that it stands."""
    if about["build_is_patch"]["value"]:  # a broadcast has no header of its own
        return present(header, "patch_version") or present(server_info, "protocol")
    prefix, directory = about["build_prefix"]["value"], present(server_info, "game_dir") or ""
    found = re.search(re.escape(prefix) + r"(\d{1,9})\b", directory) if prefix else None
    return int(found[1]) if found else None


def fields_stating(about: Mapping[str, Row], game: str, build: int | None) -> BuildFields | None:
    """Return what `stated_build` reads this build from, or None if the game states no builds."""
    prefix, is_patch = about["build_prefix"]["value"], about["build_is_patch"]["value"]
    if build is not None and not (prefix or is_patch):
        return None
    directory = from_text(f"/{game}" if build is None or is_patch else f"/{prefix}{build}/{game}")
    fields = BuildFields({"game_directory": directory}, {"game_dir": directory})
    if build is not None and is_patch:
        fields.header["patch_version"] = fields.server_info["protocol"] = build
    return fields
