"""Keeps score of what comes of each Roshan, smoke and ward, while the match is played."""

import math
from collections import Counter

from runtime._games.dota.example.cast import Cast
from runtime._games.dota.example.stage import Stage
from runtime._games.dota.example.truth import Fact

_AFTER_AEGIS_SECONDS, _NO_AEGIS_SECONDS = 120, 180
_SMOKE_SECONDS, _SMOKE_REACH = 60, 2000
_OBSERVER_SIGHT = 1600


class Verdicts:
    """Sees each fact as it is recorded, and adds to the facts that it bears on."""

    def __init__(self, stage: Stage, cast: Cast) -> None:
        self.stage, self.players = stage, {player.slot: player for player in cast.players}
        self.roshan: Fact | None = None
        stage.watchers.append(self._see)

    def _see(self, kind: str, fact: Fact) -> None:
        if kind == "roshan":
            fact.end_time = fact.time + _NO_AEGIS_SECONDS
            fact.converter, fact.gains, fact.losses = fact.team, Counter(), Counter()
            self.roshan = fact
        elif kind == "smoke":
            fact.kills, fact.losses = [], []
        elif kind == "ward":
            fact.saw = Counter()
        elif kind == "death" and fact.victim is not None and not fact.reincarnates:
            self._judge_smokes(fact)
        if self.roshan and fact.time <= self.roshan.end_time:
            self._judge_roshan(self.roshan, kind, fact)

    def _judge_roshan(self, roshan: Fact, kind: str, fact: Fact) -> None:
        if kind == "aegis" and fact.how != "denied":
            roshan.converter, roshan.end_time = self.players[fact.player].team, math.inf
            roshan.gains, roshan.losses = Counter(), Counter()
        elif kind == "aegis_end":
            roshan.end_time = fact.time + _AFTER_AEGIS_SECONDS
        elif kind in ("tormentor", "banner", "buyback") or (
            kind == "building" and not fact.is_deny
        ):
            team = self.players[fact.player].team if kind == "buyback" else fact.team
            tally = roshan.gains if team == roshan.converter else roshan.losses
            tally[fact.kind if kind == "building" else kind] += 1

    def _judge_smokes(self, death: Fact) -> None:
        victim = self.players[death.victim]
        for smoke in self.stage.truth.facts["smoke"]:
            members = [self.players[member.player] for member in smoke.members]
            if (seconds := death.time - smoke.time) > _SMOKE_SECONDS:
                continue
            if victim in members:
                smoke.losses.append(seconds)
            elif victim.team != smoke.team and any(
                one.is_alive and math.dist(one.place, victim.place) <= _SMOKE_REACH
                for one in members
            ):
                smoke.kills.append(seconds)

    def watch_wards(self) -> None:
        """Count one second for each living enemy that stands in an observer's sight."""
        for ward in self.stage.truth.all("ward", kind="observer", fate=None):
            for slot, player in self.players.items():
                is_near = math.dist(player.place, ward.place) <= _OBSERVER_SIGHT
                if is_near and player.is_alive and player.team != ward.team:
                    ward.saw[slot] += 1
