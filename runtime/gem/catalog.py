"""Names of heroes, items and abilities under gem's spellings, from `runtime.names`."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from runtime import analysis
from runtime._games.dota.analysis.rules import load_rules
from runtime._games.dota.model import catalog as table
from runtime.analysis import hero_npc_name, xp_to_next_level
from runtime.gem._conversions import OFFSET

__all__ = [
    "ABILITIES",
    "HEROES",
    "ITEMS",
    "LEAGUES",
    "MAP_IMAGE_HEIGHT",
    "MAP_IMAGE_WIDTH",
    "MAP_XMAX",
    "MAP_XMIN",
    "MAP_YMAX",
    "MAP_YMIN",
    "PERMANENT_BUFFS",
    "XP_LEVEL",
    "ability_display",
    "hero_display",
    "hero_id",
    "hero_meta",
    "hero_npc_name",
    "hero_short",
    "item_display",
    "item_key_by_id",
    "league_name",
    "load_camp_zones",
    "load_data_json",
    "load_data_text",
    "load_map_constants",
    "load_neutral_camp_centers",
    "load_neutral_camps",
    "map_image_to_world",
    "permanent_buff_name",
    "world_to_map_image",
    "xp_to_next_level",
]

_HERO, _ITEM = table.PREFIXES["hero"], table.PREFIXES["item"]
_DOTACONSTANTS = "OpenDota's dotaconstants package has"
_CAMPS = "A replay has its own camps: use decode.analysis.build_map(decode.parse(path)).camps"
_LEAGUES = "OpenDota's API has them, at /api/leagues"
_BUFFS = f"{_DOTACONSTANTS} them, as permanent_buffs"
_FILES = f"runtime.names has heroes, items and abilities, and {_DOTACONSTANTS} the rest"


def _refuse(name: str, instead: str) -> NoReturn:
    raise NotImplementedError(
        f"{name} rests on gem's own data files, which are not here. {instead}"
    )


class _Absent(Mapping[str, str]):
    """A table that can be imported, and says what to use when it is read."""

    def __init__(self, name: str, instead: str) -> None:
        self._name, self._instead = name, instead

    def __getitem__(self, key: str) -> str:
        _refuse(self._name, self._instead)

    def __iter__(self) -> Iterator[str]:
        _refuse(self._name, self._instead)

    def __len__(self) -> int:
        _refuse(self._name, self._instead)


class _Hero(dict[str, Any]):
    def __missing__(self, key: str) -> NoReturn:
        if key in ("primary_attr", "roles"):
            _refuse(f"a hero's {key}", f"{_DOTACONSTANTS} it")
        raise KeyError(key)

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default


HEROES: dict[str, dict[str, Any]] = {
    name: _Hero(id=table.hero_id(name), localized_name=title)
    for name, title in table.titles().items()
    if table.hero_id(name)
}
ITEMS: dict[str, dict[str, Any]] = {
    name.removeprefix(_ITEM): {"id": table.item_id(name), "dname": title}
    for name, title in table.titles().items()
    if table.item_id(name)
}
ABILITIES = {name: title for name, title in table.titles().items() if table.ability_title(name)}
LEAGUES = _Absent("LEAGUES", _LEAGUES)
PERMANENT_BUFFS = _Absent("PERMANENT_BUFFS", _BUFFS)
XP_LEVEL = list(load_rules(None).analysis_levels.xp)
MAP_XMIN, MAP_YMIN, MAP_XMAX, MAP_YMAX = (
    round(edge) + OFFSET for edge in load_rules(None).analysis_map.image_bounds
)
MAP_IMAGE_WIDTH, MAP_IMAGE_HEIGHT = 8878, 8356
"""The size of gem's picture of the map, which is not here."""


def _titled(name: str) -> str:
    return name.replace("_", " ").title()


def hero_display(npc_name: str) -> str:
    """Give a hero's title, or for an unknown one, its name in words."""
    return table.hero_title(npc_name.lower()) or _titled(npc_name.removeprefix(_HERO))


def hero_short(npc_name: str) -> str:
    """Give the same as `hero_display`."""
    return hero_display(npc_name)


def hero_id(npc_name: str) -> int:
    """Give a hero's id, or 0."""
    return table.hero_id(npc_name.lower()) or 0


def hero_meta(npc_name: str) -> dict[str, Any]:
    """Give a hero's row of `HEROES`, or an empty one."""
    return HEROES.get(npc_name.lower(), {})


def item_display(internal: str) -> str:
    """Give an item's title by its name, with or without `item_`. An unknown name stays."""
    return table.item_title(_ITEM + internal.removeprefix(_ITEM)) or internal


def item_key_by_id(item_id: int) -> str | None:
    """Give an item's name without `item_`, or None."""
    name = table.item_name(item_id)
    return name and name.removeprefix(_ITEM)


def ability_display(internal: str) -> str:
    """Give an ability's or an item's title. An unknown ability is put in words, less its hero."""
    if internal.startswith(_ITEM):
        return item_display(internal)
    if title := table.ability_title(internal):
        return title
    owners = ["ability_", *(name.removeprefix(_HERO) + "_" for name in HEROES)]
    owner = max(filter(internal.startswith, owners), key=len, default="")
    return _titled(internal.removeprefix(owner))


def world_to_map_image(
    x: float, y: float, width: float = MAP_IMAGE_WIDTH, height: float = MAP_IMAGE_HEIGHT
) -> tuple[float, float]:
    """Turn a position into pixels of a picture that has the map as a square in its middle."""
    return analysis.world_to_map_image(x - OFFSET, y - OFFSET, width, height)


def map_image_to_world(
    px: float, py: float, width: float = MAP_IMAGE_WIDTH, height: float = MAP_IMAGE_HEIGHT
) -> tuple[float, float]:
    """Turn pixels of such a picture back into a position."""
    x, y = analysis.map_image_to_world(px, py, width, height)
    return x + OFFSET, y + OFFSET


def league_name(leagueid: int) -> str | None:
    """Give None for a match in no league. For any other, raise: the names are gem's data."""
    return _refuse("league_name", _LEAGUES) if leagueid else None


def permanent_buff_name(buff_id: int) -> str:
    """Raise: the names are gem's data."""
    _refuse("permanent_buff_name", _BUFFS)


def load_camp_zones() -> dict[str, Any]:
    """Raise: the outlines are gem's data."""
    _refuse("load_camp_zones", _CAMPS)


def load_neutral_camps() -> list[dict[str, Any]]:
    """Raise: the list is gem's data."""
    _refuse("load_neutral_camps", _CAMPS)


def load_neutral_camp_centers() -> dict[int, tuple[float, float]]:
    """Raise: the list is gem's data."""
    _refuse("load_neutral_camp_centers", _CAMPS)


def load_map_constants() -> dict[str, Any]:
    """Raise: they are gem's data."""
    _refuse("load_map_constants", "decode.analysis.build_map() has the lanes and the river")


def load_data_json(name: str) -> Any:
    """Raise: the files are gem's data."""
    _refuse(f"load_data_json({name!r})", _FILES)


def load_data_text(name: str) -> str:
    """Raise: the files are gem's data."""
    _refuse(f"load_data_text({name!r})", _FILES)
