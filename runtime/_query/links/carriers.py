"""The place of an entity that a player's pawn carries. Its own fields hold only an offset."""

from collections.abc import Sequence

from runtime._query.links.history import Columns, Histories, Moments, first_handles


class Carriers:
    """Gives carried entities the place of their carrier, by the spec's `[carrying]`."""

    def __init__(self, histories: Histories, axes: Sequence[str]) -> None:
        self._naming = naming = histories.naming
        self.parent = naming.parent
        """The field that the rows must have beside their place."""
        self._axes, self._places = axes, histories.add(naming.carriers, axes)

    @classmethod
    def if_needed(
        cls, histories: Histories, classes: Sequence[str], fields: Sequence[str]
    ) -> "Carriers | None":
        """Make one, unless a query asks for no place or for nothing that can be carried."""
        axes = [axis for axis in histories.naming.axes if axis in fields]
        if axes and any(map(histories.naming.can_be_carried, classes)):
            return cls(histories, axes)
        return None

    def placed(self, columns: Columns, moments: Moments) -> Columns:
        """Give the axes among some rows' columns, which also have `class` and the parent.

        An entity that has no place of its own, such as an ability, gets none.
        """
        parents = first_handles(self._naming, columns, [self.parent], len(moments.values))
        if not (parents >= 0).any():
            return {}
        can = [*filter(self._naming.can_be_carried, columns["class"].unique().drop_nulls())]
        parents[~columns["class"].is_in(can).fill_null(False).to_numpy()] = -1
        carrier = self._places.by_handle(parents, moments)
        return {
            axis: carrier[axis].zip_with(
                carrier[axis].is_not_null() & columns[axis].is_not_null(), columns[axis]
            )
            for axis in self._axes
            if axis in carrier and axis in columns
        }
