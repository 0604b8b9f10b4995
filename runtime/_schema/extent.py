"""How deep and how large a class is once expanded. A few shared serializers can make it vast."""

from grammar.errors import OverLimit
from grammar.spec import Spec
from runtime._schema.nodes import Leaf, Struct, inner_structs


class Extents:
    def __init__(self, spec: Spec) -> None:
        self._most_depth: int = spec["limits"]["schema_depth"]["value"]
        self._most_fields: int = spec["limits"]["schema_fields"]["value"]
        self._known: dict[Struct, tuple[int, int]] = {}

    def check(self, root: Struct) -> None:
        try:
            depth, size = self._measure(root, {})
        except RecursionError:
            raise OverLimit(f"{root.name} is nested deeper than Python can follow") from None
        if depth > self._most_depth:
            raise OverLimit(f"{root.name} is nested deeper than limits.schema_depth")
        if size > self._most_fields:
            raise OverLimit(f"{root.name} expands to more fields than limits.schema_fields")

    def _measure(self, struct: Struct, outer: dict[Struct, None]) -> tuple[int, int]:
        """Its depth and size. A serializer that holds itself counts once."""
        if struct not in self._known:
            if len(outer) >= self._most_depth:
                root = next(iter(outer), struct)
                raise OverLimit(f"{root.name} is nested deeper than limits.schema_depth")
            outer, depth, size = {**outer, struct: None}, 0, len(struct.fields)
            for node in [field.node for field in struct.fields if type(field.node) is not Leaf]:
                for inner in inner_structs(node):
                    if inner not in outer:
                        inner_depth, inner_size = self._measure(inner, outer)
                        depth, size = max(depth, inner_depth), size + inner_size
            self._known[struct] = depth + 1, size
        return self._known[struct]
