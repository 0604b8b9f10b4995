"""A whole Dota match, played from a seed with the builder, that knows what happened in it.

The script spells the game's names and numbers itself, and reads none of the extractors' spec rows:
it is what they are checked against.
"""
