"""The limits on a class's depth and expanded size. A few shared serializers can make it vast."""

from grammar.errors import OverLimit
from grammar.vocabulary.spec import Spec
from runtime._core.schema.nodes import Leaf, Node, Struct, inner_structs


class Extents:
    def __init__(self, spec: Spec) -> None:
        self._most_depth: int = spec["limits"]["schema_depth"]["value"]
        self._most_fields: int = spec["limits"]["schema_fields"]["value"]
        self._known: dict[Node, tuple[int, int]] = {}

    def check(self, root: Struct) -> None:
        try:
            depth, size = self._measure(root, {})
        except RecursionError:
            raise OverLimit(f"{root.name} is nested deeper than Python can follow") from None
        if depth > self._most_depth:
            raise OverLimit(
                f"{root.name} is nested deeper than limits.schema_depth", "schema_depth"
            )
        if size > self._most_fields:
            raise OverLimit(
                f"{root.name} expands to more fields than limits.schema_fields", "schema_fields"
            )

    def _measure(self, struct: Struct, outer: dict[Struct, None]) -> tuple[int, int]:
        """Return a struct's depth and size.

        Where a serializer holds itself, only its own fields count again: a pointer takes room for
        those of every variant.
        """
        if struct in outer:
            return 0, len(struct.fields)
        if struct not in self._known:
            if len(outer) >= self._most_depth:
                root = next(iter(outer), struct)
                raise OverLimit(
                    f"{root.name} is nested deeper than limits.schema_depth", "schema_depth"
                )
            outer = {**outer, struct: None}
            nodes = [field.node for field in struct.fields if type(field.node) is not Leaf]
            for node in nodes:
                if node not in self._known:
                    held = [self._measure(inner, outer) for inner in inner_structs(node)]
                    self._known[node] = _together(held)
            depth, size = _together([self._known[node] for node in nodes])
            self._known[struct] = depth + 1, size + len(struct.fields)
        return self._known[struct]


def _together(extents: list[tuple[int, int]]) -> tuple[int, int]:
    return max((depth for depth, _ in extents), default=0), sum(size for _, size in extents)
