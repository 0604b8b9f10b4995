"""The layouts of a Source 2 replay. This package has no state and opens no files.

Outermost first, they are in `records`, `string_tables`, `lzss`, `entities` and `field_paths`. They
are made of the codecs in `vocabulary`, which specs write as expressions. `replay.Grammar` gathers
them for one spec.

This package is internal: programs should import `runtime.decode`.
"""
