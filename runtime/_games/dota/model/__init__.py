"""What a parsed Dota 2 match holds: plain, typed dataclasses.

Throughout, a `tick` is a replay tick, a `player_id` is a slot from 0 to 9, a team is 2 (Radiant) or
3 (Dire), a position is in world units, and a `time` is whole game seconds, negative before the
horn. A fact that the replay does not hold is None.
"""
