"""Ids and names that a replay does not spell out, from the tables in `specs/names/`.

A name is the game's own, prefix included: `npc_dota_hero_axe`, `item_blink`. A title is what people
call it: `Axe`, `Blink Dagger`. What the table lacks is None.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from runtime._support.bundled import SPECS

PREFIXES = {"ability": "", "item": "item_", "hero": "npc_dota_hero_"}
_FILES = ("dota2_former.tsv", "dota2.tsv")


@dataclass
class _Kind:
    names: dict[int | None, str] = field(default_factory=dict)
    ids: dict[str | None, int] = field(default_factory=dict)
    titles: dict[str | None, str] = field(default_factory=dict)


@cache
def _table() -> dict[str, _Kind]:
    kinds: dict[str, _Kind] = defaultdict(_Kind)
    # The present names come last, so that an id stands for the present one.
    texts = [(SPECS / "names" / name).read_text("utf-8") for name in _FILES]
    for line in "".join(texts).splitlines():
        if not line.startswith("#"):
            kind, number, name, title = [*line.split("\t"), ""][:4]
            kinds[kind].titles[name] = title
            if number:
                kinds[kind].names[int(number)] = name
                kinds[kind].ids.setdefault(name, int(number))
    return kinds


def hero_name(id: int | None) -> str | None:
    """Give a hero's name by its id."""
    return _table()["hero"].names.get(id)


def hero_id(name: str | None) -> int | None:
    """Give a hero's id by its name."""
    return _table()["hero"].ids.get(name)


def hero_title(name: str | None) -> str | None:
    """Give a hero's title by its name."""
    return _table()["hero"].titles.get(name) or None


def item_name(id: int | None) -> str | None:
    """Give an item's name by its id."""
    return _table()["item"].names.get(id)


def item_id(name: str | None) -> int | None:
    """Give an item's id by its name, present or former."""
    return _table()["item"].ids.get(name)


def item_title(name: str | None) -> str | None:
    """Give an item's title by its name."""
    return _table()["item"].titles.get(name) or None


def ability_name(id: int | None) -> str | None:
    """Give an ability's name by its id."""
    return _table()["ability"].names.get(id)


def ability_id(name: str | None) -> int | None:
    """Give an ability's id by its name."""
    return _table()["ability"].ids.get(name)


def ability_title(name: str | None) -> str | None:
    """Give an ability's title by its name."""
    return _table()["ability"].titles.get(name) or None


def titles() -> dict[str, str]:
    """Give the titles of heroes, items and abilities by name."""
    rows = (row for kind in PREFIXES for row in _table()[kind].titles.items())
    return {name: title for name, title in rows if name and title}


def look_up(kind: str, key: int | str | None) -> list[tuple[int, str, str | None]]:
    """List the id, present name and title of all that an id, a name or a title can mean."""
    table = _table()[kind]
    if not isinstance(key, str):
        ids = [int(key)] if key is not None and key in table.names else []
    elif key.isdecimal():
        return look_up(kind, int(key))
    elif exact := [name for name in (key, PREFIXES[kind] + key) if name in table.ids]:
        ids = [table.ids[exact[0]]]
    else:
        by_title, by_name = _spellings(kind)
        ids = sorted(by_title.get(letters_of(key)) or by_name.get(letters_of(key), set()))
    return [(id, table.names[id], table.titles[table.names[id]] or None) for id in ids]


def letters_of(name: str) -> str:
    """Reduce a name to its letters and digits, in one case."""
    return re.sub(r"[\W_]", "", name.casefold())


@cache
def _spellings(kind: str) -> tuple[dict[str, set[int]], dict[str, set[int]]]:
    """Index the ids by the letters of their titles, and by those of their names."""
    table = _table()[kind]
    by_title: dict[str, set[int]] = defaultdict(set)
    by_name: dict[str, set[int]] = defaultdict(set)
    for name, id in table.ids.items():
        if letters := letters_of(table.titles[name]):
            by_title[letters].add(id)
        for spelling in (str(name), str(name).removeprefix(PREFIXES[kind])):
            by_name[letters_of(spelling)].add(id)
    return by_title, by_name


def game_mode_title(id: int | None) -> str | None:
    """Give a game mode's title by its number."""
    modes = _table()["game_mode"]
    return modes.titles.get(modes.names.get(id))


def ancients() -> frozenset[str]:
    """Give the unit names of the ancient neutral creeps."""
    return frozenset(name for name in _table()["ancient"].titles if name)
