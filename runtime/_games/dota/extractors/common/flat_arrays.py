"""The layouts of 2015, which keep some of a player's fields in flat arrays by player id."""

from collections.abc import Mapping

from runtime._games.dota.extractors.base import Context
from runtime._games.dota.extractors.common.columns import Names, globs


def flat_names(context: Context, names: Names) -> list[str]:
    """List the flat arrays that once held what these fields hold today."""
    arrays = vars(context.spec.flat_arrays)
    return [arrays[last] for name in globs(names) if (last := name.split(".")[-1]) in arrays]


def in_any_layout(context: Context, fields: Mapping[str, Names]) -> dict[str, Names]:
    """Give each field its flat arrays as further names, after today's."""
    return {alias: globs(names, flat_names(context, names)) for alias, names in fields.items()}
