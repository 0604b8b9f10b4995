"""Ids and names that a replay does not spell out, from the tables in `specs/names/`.

A name is the game's own, prefix included: `npc_dota_hero_axe`, `item_blink`. A title is what people
call it: `Axe`, `Blink Dagger`. What the table lacks is None.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from runtime._support.bundled import SPECS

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


def hero_names() -> list[str]:
    """List the names of all heroes."""
    return [*_table()["hero"].names.values()]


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


def game_mode_title(id: int | None) -> str | None:
    """Give a game mode's title by its number."""
    modes = _table()["game_mode"]
    return modes.titles.get(modes.names.get(id))


def ancients() -> frozenset[str]:
    """Give the unit names of the ancient neutral creeps."""
    return frozenset(name for name in _table()["ancient"].titles if name)
