"""Sums up a team's or a player's habits over many matches.

`sources` turns replays and datasets alike into tables on disk, and `tables` reads those a few
matches at a time. `subject` picks the matches, `figures` sums them up, and `page` and `maps` draw
the sums.
"""
