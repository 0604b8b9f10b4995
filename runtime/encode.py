"""Write Source 2 replays: from a script, or as an edited copy of another.

For example:

    import runtime.encode as encode

    builder = encode.ReplayBuilder()
    builder.declare_class("CHero", {"m_iHealth": "int32"})
    hero = builder.create("CHero", {"m_iHealth": 640})
    builder.at(30)
    hero["m_iHealth"] = 512
    builder.save("script.dem")

    encode.rewrite("match.dem", "fight.dem", anonymize=True, from_tick=9000, to_tick=10800)
"""

from runtime._encoder.builder.builder import ReplayBuilder
from runtime._encoder.builder.declarations import Field
from runtime._encoder.builder.entities import ScriptedEntity
from runtime._encoder.builder.errors import EncodeError
from runtime._encoder.builder.tables import EditableTable, TableRow
from runtime._encoder.rewrite.edits import Edit, EditError
from runtime._encoder.rewrite.stages import Rewritten, rewrite

__all__ = [
    "Edit",
    "EditError",
    "EditableTable",
    "EncodeError",
    "Field",
    "ReplayBuilder",
    "Rewritten",
    "ScriptedEntity",
    "TableRow",
    "rewrite",
]
