"""Look up Dota 2's heroes, items and abilities by id, by the game's name or by title.

This module is also `decode.names`. A key is an id (`1`), the game's name with or without its prefix
(`npc_dota_hero_antimage`, `antimage`), or a title (`Anti-Mage`). The game's exact name is tried
first, and then titles and names in any case and punctuation. What the table lacks, such as a hero
newer than this version, is None. The table is made from the dotaconstants package (copyright The
OpenDota Project, MIT licence).
"""

from dataclasses import dataclass
from typing import Literal

from runtime._errors import UnknownNameError
from runtime._games.dota.model import catalog
from runtime._support.public import public

__all__ = ["AmbiguousNameError", "Name", "ability", "find", "hero", "item", "titles"]


@public("runtime.names")
@dataclass(frozen=True)
class Name:
    """A hero, an item or an ability."""

    id: int
    """Valve's number for it."""
    name: str
    """The game's present name, as in `item_blink`."""
    title: str | None
    """What people call it in English, as in `Blink Dagger`. None for what players never see."""


@public("runtime.names")
class AmbiguousNameError(UnknownNameError):
    """Several things have that title, such as the five levels of `Dagon`. `find` lists them."""


def hero(key: int | str | None) -> Name | None:
    """Give the hero with this id, name or title, or None."""
    return _only("hero", key)


def item(key: int | str | None) -> Name | None:
    """Give the item with this id, name or title, or None. A shared title raises
    `AmbiguousNameError`."""
    return _only("item", key)


def ability(key: int | str | None) -> Name | None:
    """Give the ability with this id, name or title, or None. A shared title raises
    `AmbiguousNameError`."""
    return _only("ability", key)


def find(kind: Literal["hero", "item", "ability"], key: int | str | None) -> list[Name]:
    """List all that a key can mean, by id."""
    if kind not in catalog.PREFIXES:
        raise ValueError(f"kind must be hero, item or ability, not {kind!r}")
    return [Name(*row) for row in catalog.look_up(kind, key)]


def titles() -> dict[str, str]:
    """Give the title for each of the game's names, as for `pl.col("hero_name").replace(...)`."""
    return catalog.titles()


def _only(kind: Literal["hero", "item", "ability"], key: int | str | None) -> Name | None:
    found = find(kind, key)
    if len(found) > 1:
        listed = ", ".join(f"{one.name} ({one.id})" for one in found)
        raise AmbiguousNameError(f"{key!r} can mean {listed}: give one's name or id")
    return found[0] if found else None
