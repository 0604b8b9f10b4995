"""What the bits of a Source 2 replay mean. No state, no files.

Layouts, outermost first: `records`, `string_tables`, `lzss`, `entities`, `field_paths`, `codecs`.
They are made of the vocabulary in `integers`, `floats` and `composites`, which specs spell as
`expressions`. `replay.Grammar` gathers them for one spec.

This package is internal: programs should import `runtime.decode`.
"""
