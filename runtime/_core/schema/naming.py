"""The names that the specs add to a schema: aliases, world coordinates and handles."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice, product
from typing import Any, Self

from runtime._core.spec.aliases import alias_groups
from runtime._core.spec.game_spec import GameSpec
from runtime._support.globs import any_of

_MOST_SPELLINGS = 256  # of a dotted name, each of whose parts may have aliases


def _dotted(choices: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(map(".".join, islice(product(*choices), _MOST_SPELLINGS)))


def _with_aliases(glob: str, groups: Mapping[str, list[str]]) -> list[str]:
    others = {one for name, group in groups.items() if fnmatchcase(name, glob) for one in group}
    return [glob, *sorted(one for one in others if not fnmatchcase(one, glob))]


class Naming:
    """One game's aliases, and its rules for positions and handles."""

    parent = ""
    """The field that points to what an entity is attached to."""
    carriers: Sequence[str] = ()
    """The classes that give their own place to what is attached to them."""
    _never_carried: Sequence[str] = ()

    def __init__(self, game_spec: GameSpec) -> None:
        self._classes = alias_groups(game_spec.spec["class_aliases"])
        self._parts = alias_groups(game_spec.spec["field_aliases"])
        world = game_spec.settings("world")
        self._cell_width, self._half_size = world["cell_width"], world["half_size"]
        self.axes: dict[str, tuple[str, ...]] = {
            axis: tuple(world[part].replace("{}", axis.upper()) for part in ("cell", "offset"))
            for axis in "xyz"
        }
        """The two fields that each of x, y and z is made of."""
        self.name_index: str = world["name_index"]
        self.entity_names: str = game_spec.setting("tables", "entity_names")
        self._handles = game_spec.settings("handles")
        if carrying := game_spec.settings("carrying"):
            self.parent, self.carriers = carrying["parent"], carrying["carriers"]
            self._never_carried = [*self.carriers, *carrying["never_carried"]]
        self._start_cache()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "field_spellings"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_cache()

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Self:
        """Make one from its `__getstate__`, which a pickle can hold without naming this module."""
        naming = object.__new__(cls)
        naming.__setstate__(state)
        return naming

    def _start_cache(self) -> None:
        self.field_spellings = lru_cache(maxsize=1 << 14)(self._field_spellings)

    def class_spellings(self, name: str) -> list[str]:
        return self._classes.get(name, [name])

    def _field_spellings(self, name: str) -> tuple[str, ...]:
        """Return a field's name, and then its aliases."""
        if self._parts.keys().isdisjoint(parts := name.split(".")):
            return (name,)
        return _dotted(self._parts.get(part, [part]) for part in parts)

    def class_globs(self, globs: Iterable[str]) -> tuple[str, ...]:
        """Return the globs and more, so that they match a class under any of its aliases."""
        return tuple(one for glob in globs for one in _with_aliases(glob, self._classes))

    def field_globs(self, globs: Iterable[str]) -> tuple[str, ...]:
        """Return the globs and more, so that they match a field under any of its aliases."""
        choices = ([_with_aliases(part, self._parts) for part in glob.split(".")] for glob in globs)
        return tuple(one for parts in choices for one in _dotted(parts))

    def with_parts(self, names: Iterable[str]) -> tuple[str, ...]:
        """Return the names, with x, y and z replaced by the fields that they are made of."""
        return tuple(part for name in names for part in self.axes.get(name, (name,)))

    def coordinate(self, cell: Any, offset: Any) -> Any:
        """Return a world coordinate from a cell and an offset. They may be numbers or columns."""
        return cell * self._cell_width + offset - self._half_size

    def can_be_carried(self, class_name: str) -> bool:
        """Tell whether a class, or any that a glob matches, might take its place from a carrier."""
        return bool(self.carriers) and not any_of(self._never_carried).match(class_name)

    def short_serial(self, serial: Any) -> Any:
        """Return the low bits of a serial, which are all that a handle holds."""
        return serial % (1 << self._handles["serial_bits"])

    def handle(self, index: Any, serial: Any) -> Any:
        return self.short_serial(serial) * (1 << self._handles["index_bits"]) + index

    def handle_index(self, handles: Any) -> Any:
        """Return the index that a handle holds. Like the next, it takes a number or a column."""
        return handles % (1 << self._handles["index_bits"])

    def known_handles(self, handles: Any, *, from_event: bool = False) -> Any:
        """Return handles as `handle` makes them, with -1 for a negative or a null one."""
        shift = self._handles["event_serial_shift" if from_event else "index_bits"]
        own = self.handle(self.handle_index(handles), handles >> shift)
        return (own + 1) * ((handles >= 0) & (own != self._handles["none"])) - 1

    def split_handle(self, handle: int, from_event: bool = False) -> tuple[int, int] | None:
        """Return a handle's index and short serial, or None for the null handle."""
        index_bits = self._handles["index_bits"]
        shift = self._handles["event_serial_shift"] if from_event else index_bits
        index, serial = handle % (1 << index_bits), self.short_serial(handle >> shift)
        return None if self.handle(index, serial) == self._handles["none"] else (index, serial)


@lru_cache(maxsize=16)
def naming_for(game_spec: GameSpec) -> Naming:
    return Naming(game_spec)
