"""What a field or a class can hold, at any depth."""

from collections.abc import Iterable

from runtime._core.schema.nodes import Node, Pointer, Struct, inner_structs


def structs_in(*nodes: Node) -> set[Struct]:
    """Return every struct in some nodes, including those that are structs themselves."""
    found = {
        one
        for node in nodes
        for one in ([node] if isinstance(node, Struct) else inner_structs(node))
    }
    unseen = [*found]
    while unseen:
        for field in unseen.pop().fields:
            if inner := inner_structs(field.node):
                unseen += set(inner) - found
                found.update(inner)
    return found


def is_polymorphic(node: Node) -> bool:
    """Return whether a write to a node can pick a variant, and so change later codecs."""
    inside: Iterable[Node] = (field.node for struct in structs_in(node) for field in struct.fields)
    return any(isinstance(one, Pointer) and len(one.variants) > 1 for one in (node, *inside))
