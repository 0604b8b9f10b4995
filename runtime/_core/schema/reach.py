"""What a field or a class can hold, at any depth."""

from collections.abc import Iterable

from runtime._core.schema.nodes import Node, Pointer, Struct, inner_structs


def structs_in(node: Node) -> set[Struct]:
    """A struct is among its own."""
    found = {node} if isinstance(node, Struct) else set(inner_structs(node))
    unseen = [*found]
    while unseen:
        for field in unseen.pop().fields:
            if inner := inner_structs(field.node):
                unseen += set(inner) - found
                found.update(inner)
    return found


def is_polymorphic(node: Node) -> bool:
    """Whether a write to it can change the codecs of later writes, by picking a variant."""
    inside: Iterable[Node] = (field.node for struct in structs_in(node) for field in struct.fields)
    return any(isinstance(one, Pointer) and len(one.variants) > 1 for one in (node, *inside))
