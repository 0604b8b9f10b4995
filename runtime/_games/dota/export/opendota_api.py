"""The keys that OpenDota's API works out from the others, where the model has no such field."""

import re
from collections import Counter
from typing import Any

_REPEATED_IN_PLAYERS = (
    *("match_id", "radiant_win", "start_time", "duration", "cluster", "lobby_type", "game_mode"),
)
_COUNTED_KILLS = ("tower", "necronomicon")
_COUNTED_PURCHASES = ("tpscroll", "ward_observer", "ward_sentry", "gem", "rapier")
_FIRST_ABANDON_STATUS = 2


def add_derived(match: dict[str, Any]) -> None:
    """Add those keys to a match in the parser's shape, and to each of its players."""
    said = " ".join(line["key"] for line in match["chat"] if line["type"] == "chat")
    match["all_word_counts"] = dict(Counter(re.sub(r"[^a-z\s]", "", said.lower()).split()))
    if (lead := match["radiant_gold_adv"]) and "radiant_win" in match:
        # The API gives these as Dire saw the match.
        peak, deficit = ("throw", "loss") if match["radiant_win"] else ("stomp", "comeback")
        match[peak], match[deficit] = -min(lead), max(lead)
    for player in match["players"]:
        player |= {key: match[key] for key in _REPEATED_IN_PLAYERS if key in match}
        player |= _of_player(player)


def _of_player(player: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if "killed" in player:
        for word in _COUNTED_KILLS:
            found[f"{word}_kills"] = sum(n for name, n in player["killed"].items() if word in name)
    if "purchase" in player:
        bought = player["first_purchase_time"]
        found["item_usage"] = dict.fromkeys(bought, 1)
        if "win" in player:
            found["item_win"] = dict.fromkeys(bought, player["win"])
        for item in _COUNTED_PURCHASES:
            if item in player["purchase"]:
                found[f"purchase_{item}"] = player["purchase"][item]
    if "win" in player:
        found["lose"] = 1 - player["win"]
    if "leaver_status" in player:
        found["abandons"] = int(player["leaver_status"] >= _FIRST_ABANDON_STATUS)
    if player.get("duration"):
        found["actions_per_min"] = sum(player["actions"].values()) * 60 // player["duration"]
    return found
