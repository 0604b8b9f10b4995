"""Generated schemas, and blocks of fields that fit them."""

from hypothesis import strategies as st

from grammar.pointers import pointer_value
from runtime._core.schema.nodes import Leaf, Pointer, Struct, Vector
from runtime._tools.spec_tester.strategies import raw_values
from tests.support.recipes import game_spec
from tests.support.strategies import declarations

# One type for each distinct codec.
TYPES = sorted({row["wire"]: name for name, row in game_spec().spec["types"].items()}.values())


@st.composite
def schemas(draw):
    """Any serializer may hold any other, and itself."""
    names = [f"S{number}" for number in range(draw(st.integers(1, 4)))]
    holders = st.sampled_from(["{}", "{}[5]", "CUtlVector< {} >"])
    serializers = st.sampled_from(names)
    members = st.one_of(
        st.builds(
            lambda holder, base, declared: {"type": holder.format(base), **declared},
            holders,
            st.sampled_from(TYPES),
            st.sampled_from(declarations),
        ),
        st.fixed_dictionaries({"type": st.just("CUtlVector< S >"), "serializer": serializers}),
        st.fixed_dictionaries(
            {
                "type": st.just("S*"),
                "serializer": serializers,
                "variants": st.lists(serializers, max_size=2),
            }
        ),
    )
    listed = st.lists(members, min_size=1, max_size=5)
    return {n: [{"name": f"f{i}", **m} for i, m in enumerate(draw(listed))] for n in names}


def draw_block(draw, tree):
    """Writes by rising path, applied to `tree` as drawn: a pointer's value picks codecs."""
    block = {}

    def write(path, value):
        block[path] = value
        tree.write(path, getattr(value, "value", value))

    def visit(node, path):
        if isinstance(node, Leaf):
            write(path, draw(raw_values(node.codec)))
            return
        if not isinstance(node, Struct) and node.codec and draw(st.booleans()):
            is_pointer = isinstance(node, Pointer)
            size = draw(st.integers(0, len(node.variants) if is_pointer else 6))
            write(path, pointer_value(size) if is_pointer else size)
        if isinstance(node, Pointer):
            branch = tree._reach(path)[1].children.get(path[-1])
            node = node.variants[max(tree.size(branch) - 1, 0)]
        count = 12 if isinstance(node, Vector) else len(node.fields)
        for at in sorted(
            draw(st.sets(st.integers(0, count - 1), max_size=3 if len(block) < 12 else 1))
        ):
            if len(path) < 9:
                visit(
                    node.element if isinstance(node, Vector) else node.fields[at].node, (*path, at)
                )

    visit(tree.struct, ())
    return block
