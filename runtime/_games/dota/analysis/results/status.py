"""How much of what a result rests on the replay held."""

from typing import Literal

Status = Literal["complete", "partial", "unavailable"]
Winner = Literal["radiant", "dire", "draw", "unknown"]
