"""Describe what demogram offers its users, and find what it has lost since a release.

A surface maps each item, such as `table wards`, to a signature or to a list of facts. Later code
may add items, facts and optional parameters. `tests.release.record` stores a release's surface.
"""

import ast
import json
import warnings

from runtime import decode
from tests.release import commands, python_names, routes, tables
from tests.release.files import FIRST, copied, stored


def describe_shared(folder):
    """The running code's surface, as seen on the first release's match and replay."""
    match = decode.load_json(stored(FIRST, "match.json"))
    clip = copied(FIRST, "clip.dem", folder)
    batch = decode.parse_many([clip], folder / "dataset", analysis=True, workers=1)
    with warnings.catch_warnings(action="ignore", category=decode.ReplayWarning):  # it is a clip
        scouting = decode.scout(batch.out, team="Team One")
    return {
        **python_names.describe(clip, batch),
        **commands.flags(),
        **commands.outputs(clip),
        **commands.spec_rows(),
        **routes.describe(clip, folder),
        **tables.of_match(match, folder / "default"),
        **tables.on_request(clip, folder / "requested"),
        **tables.of_dataset(batch.out),
        **tables.of_scouting(scouting),
        **tables.of_gem(),
        **tables.of_queries(clip),
        **tables.of_players(),
    }


def describe_own(release):
    """The rest, which a release's own match shows: OpenDota's shape has no key for an unknown."""
    return tables.of_opendota(decode.load_json(stored(release, "match.json")).to_opendota())


def as_text(surface):
    """JSON with one line for each item."""
    lines = (f"{json.dumps(item)}: {json.dumps(facts)}" for item, facts in surface.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def losses(then, now):
    """A sentence for each thing that worked with the surface `then`, and fails with `now`."""
    for item, facts in then.items():
        if item not in now:
            yield f"{item} is gone"
        elif facts == now[item]:
            continue
        elif isinstance(facts, str):
            yield from (f"{item}: {change}" for change in _broken_calls(facts, now[item]))
        elif item.endswith(" requires"):
            yield from (f"{item} {fact} now" for fact in now[item] if fact not in facts)
        else:
            yield from (f"{item} has lost {fact}" for fact in facts if fact not in now[item])


def _broken_calls(then, now):
    old, new = _parameters(then), _parameters(now)
    for name, (position, is_named, default) in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        new_position, is_still_named, new_default = new[name]
        if position not in (None, new_position):
            yield f"{name} is no longer at position {position}"
        if is_named and not is_still_named:
            yield f"{name} can no longer be given by name"
        if default not in (None, new_default):
            yield f"the default of {name} was {default}, and is {new_default or 'gone'}"
    for name, (*_, default) in new.items():
        if name not in old and default is None:
            yield f"{name} is new and required"


def _parameters(signature):
    """By name: the position or None, whether it can be named, and the default's text or None."""
    given = ast.parse(f"def _{signature}: ...").body[0].args
    ordered = given.posonlyargs + given.args
    defaults = [None] * (len(ordered) - len(given.defaults)) + given.defaults + given.kw_defaults
    found = {
        one.arg: (
            ordered.index(one) if one in ordered else None,
            one not in given.posonlyargs,
            default and ast.unparse(default),
        )
        for one, default in zip(ordered + given.kwonlyargs, defaults, strict=True)
    }
    if given.vararg:
        found["*args"] = len(ordered), False, "()"
    if given.kwarg:
        found["**kwargs"] = None, False, "{}"
    return found
