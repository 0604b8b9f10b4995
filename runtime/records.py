"""The records that a parsed Dota 2 match holds, for annotations and `isinstance`.

This module is also `decode.records`. Throughout, a `tick` is a replay tick, a `player_id` is a slot
from 0 to 9, a team is 2 (Radiant) or 3 (Dire), a position is in world units, and a `time` is whole
game seconds, negative before the horn. A fact that the replay does not hold is None.
"""

from runtime._games.dota.model.chat import ChatEntry, ChatWheelEntry, ConnectionEvent
from runtime._games.dota.model.draft import DraftEvent, DraftTiming
from runtime._games.dota.model.economy import (
    AbilityLevel,
    BuybackEvent,
    GoldLedger,
    GoldLedgerSnapshot,
    InventoryChange,
    NeutralItemChoice,
    NeutralItemFoundEvent,
    NeutralToken,
    StartingItem,
)
from runtime._games.dota.model.fights import (
    Fight,
    FightPlayer,
    OpenDotaTeamfight,
    OpenDotaTeamfightPlayer,
)
from runtime._games.dota.model.kills import HeroAssist, HeroDeath, HeroKill, OpenDotaFigures
from runtime._games.dota.model.objectives import (
    AegisEvent,
    BannerPlant,
    BarracksKill,
    Building,
    CampStack,
    CourierDeath,
    CourierSnapshot,
    NeutralCamp,
    NeutralCreep,
    RoshanKill,
    Rune,
    ShrineKill,
    TormentorKill,
    TowerKill,
    WisdomCapture,
)
from runtime._games.dota.model.results import MatchResult, PlayerResult
from runtime._games.dota.model.vision import (
    EntityVisibilityEvent,
    HeroVisibilityEvent,
    SmokeEvent,
    SmokeParticipant,
    VisionModifierEvent,
    VisionModifierPairingIssue,
    WardEvent,
)
from runtime._model.rows import Rows

__all__ = [
    "AbilityLevel",
    "AegisEvent",
    "BannerPlant",
    "BarracksKill",
    "Building",
    "BuybackEvent",
    "CampStack",
    "ChatEntry",
    "ChatWheelEntry",
    "ConnectionEvent",
    "CourierDeath",
    "CourierSnapshot",
    "DraftEvent",
    "DraftTiming",
    "EntityVisibilityEvent",
    "Fight",
    "FightPlayer",
    "GoldLedger",
    "GoldLedgerSnapshot",
    "HeroAssist",
    "HeroDeath",
    "HeroKill",
    "HeroVisibilityEvent",
    "InventoryChange",
    "MatchResult",
    "NeutralCamp",
    "NeutralCreep",
    "NeutralItemChoice",
    "NeutralItemFoundEvent",
    "NeutralToken",
    "OpenDotaFigures",
    "OpenDotaTeamfight",
    "OpenDotaTeamfightPlayer",
    "PlayerResult",
    "RoshanKill",
    "Rows",
    "Rune",
    "ShrineKill",
    "SmokeEvent",
    "SmokeParticipant",
    "StartingItem",
    "TormentorKill",
    "TowerKill",
    "VisionModifierEvent",
    "VisionModifierPairingIssue",
    "WardEvent",
    "WisdomCapture",
]
