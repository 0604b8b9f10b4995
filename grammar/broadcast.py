"""The fragments of an HTTP broadcast. They have no file header, and frames in place of records."""

from construct import Construct, If, Struct, this

from grammar.vocabulary.composites import Blob
from grammar.vocabulary.field_codecs import Codecs
from grammar.vocabulary.structures import Flagged


def frame(codecs: Codecs) -> Construct:
    """Return the layout of one frame. A packet's payload is its messages, with no CDemoPacket."""
    flag = codecs.spec["record"]["compressed_flag"]["value"]
    end = codecs.spec["broadcast"]["end_command"]["value"]
    return Struct(
        "command" / Flagged(codecs.integer("broadcast", "command"), flag),
        "tick" / codecs.integer("broadcast", "tick"),  # the server's, and 0 in the start fragment
        "unused" / codecs.integer("broadcast", "unused"),
        "payload" / If(this.command.number != end, Blob(codecs.integer("broadcast", "size"))),
    )
