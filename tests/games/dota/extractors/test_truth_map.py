"""Wards, smokes, reveals, sight, runes and camps, against the script's truth."""

import math
from collections import Counter

import pytest

from runtime._games.dota.example.game import on_side
from tests.support.scripted import against_truth
from tests.support.truths import cell_counts, in_cells, rows, same, second_before

_SIZES = ("small", "medium", "large", "ancient")
_STEP = 400
"""A hero's snapshot is at most one step from where it stood."""


def in_order(wards):
    return sorted(wards, key=lambda ward: (ward.tick, ward.handle & 0x3FFF))


@against_truth
def test_where_buildings_stand_and_when_they_fall(match, truth):
    sites = [(team, *place) for team in (2, 3) for place in on_side("buildings", team).values()]
    same(sorted(rows(match.buildings, "team", "x", "y")), sorted(sites))
    fallen = [building for building in match.buildings if building.destroyed_tick is not None]
    same(
        sorted(rows(fallen, "destroyed_tick", "team", "kind")),
        [(b.tick, b.owner, b.kind.replace("fort", "ancient")) for b in truth.all("building")],
    )


@against_truth
def test_wards_are_placed(match, truth):
    same(
        rows(
            in_order(match.wards),
            "tick",
            "handle",
            "ward_type",
            "team",
            "player_id",
            "placer",
            "x",
            "y",
        ),
        [
            (w.tick, w.handle, w.kind, w.team, w.player, truth.players[w.player].hero, *w.place)
            for w in in_order(truth.all("ward"))
        ],
    )


@against_truth
def test_wards_expire_or_are_killed(match, truth):
    for ours, true in zip(in_order(match.wards), in_order(truth.all("ward")), strict=True):
        assert ours.expires_tick == (true.end_tick if true.fate == "expired" else None)
        assert ours.killed_tick == (true.end_tick if true.fate == "killed" else None)
        assert ours.killer == true.killer
        assert ours.left_attacker == (
            (true.killer_source or ours.placer) if true.is_logged else None
        )
        assert ours.left_player_id == (true.player if true.fate else None)


@against_truth
def test_each_players_wards(match, truth):
    for player in match.players:
        for kind, short in (("observer", "obs"), ("sentry", "sen")):
            wards = truth.all("ward", player=player.player_id, kind=kind)
            assert rows(getattr(player, f"{short}_log"), "tick") == rows(wards, "tick")
            assert getattr(player, short) == cell_counts([ward.place for ward in wards])
            left = sorted((ward for ward in wards if ward.fate), key=lambda ward: ward.end_tick)
            found = getattr(player, f"{short}_left_log")
            assert [(row["time"], row["ehandle"], row["x"], row["y"]) for row in found] == [
                (second_before(truth, ward.end_tick), ward.handle, *map(in_cells, ward.place))
                for ward in left
            ]


@against_truth
def test_smokes(match, truth):
    for ours, true in zip(match.smoke_events, truth.all("smoke"), strict=True):
        assert (ours.tick, ours.team) == (true.tick, true.team)
        assert ours.activator == truth.players[true.by].hero
        assert ours.activation_game_time_s == truth.second(true.tick)
        assert math.dist((ours.activation_x, ours.activation_y), true.place) < _STEP
        assert ours.smoked == [truth.players[member.player].hero for member in true.members]
        found = rows(ours.participants, "player_id", "applied_tick", "removed_tick")
        assert found == rows(true.members, "player", "tick", "end_tick")
        lasted = [member.end_time - member.time for member in true.members]
        assert [p.modifier_elapsed_duration_s for p in ours.participants] == pytest.approx(lasted)
        if true.members:
            places = [truth.players[m.player].history.at("place", m.tick) for m in true.members]
            centre = [sum(axis) / len(places) for axis in zip(*places, strict=True)]
            assert math.dist((ours.x, ours.y), centre) < _STEP
        else:
            assert (ours.x, ours.y) == (None, None)


@against_truth
def test_reveals(match, truth):
    assert match.vision_modifier_pairing_issues == []
    assert {reveal.fate for reveal in truth.all("reveal")} == {"expired", "removed", None}
    for ours, true in zip(match.vision_modifiers, truth.all("reveal"), strict=True):
        caster, target = truth.players[true.by], truth.players[true.victim]
        assert (ours.tick, ours.end_tick) == (true.tick, true.end_tick)
        assert ours.modifier_name == true.modifier
        assert (ours.caster_name, ours.caster_team) == (caster.hero, caster.team)
        assert (ours.target_name, ours.target_team) == (target.hero, target.team)
        # The log does not tell an expiry from a removal in the last moments.
        is_late = true.fate and true.duration and true.end_time - true.time >= true.duration - 1.5
        assert ours.lifecycle_status == ("expired" if is_late else true.fate or "open")


def states(seen_by):
    if seen_by is None:
        return "unknown", "unknown"
    return tuple("visible" if team in seen_by else "hidden" for team in (2, 3))


@against_truth
def test_who_sees_each_hero(match, truth):
    for player in truth.players:
        events = [row for row in match.hero_visibility_events if row.player_id == player.slot]
        sightings = {s.tick: states(s.seen_by) for s in truth.all("sighting", player=player.slot)}
        same({row.tick: (row.radiant_state, row.dire_state) for row in events}, sightings)


@against_truth
def test_who_sees_buildings_and_wards(match, truth):
    sightings = truth.all("sighting")
    units = {(sighting.index, sighting.serial) for sighting in sightings}
    found = {
        (row.tick, row.entity_index, row.entity_serial): (
            row.class_name,
            row.radiant_state,
            row.dire_state,
        )
        for row in match.entity_visibility_events
        if (row.entity_index, row.entity_serial) in units
    }
    same(
        found, {(s.tick, s.index, s.serial): (s.class_name, *states(s.seen_by)) for s in sightings}
    )


@against_truth
def test_runes(match, truth):
    names = "spawn_tick", "rune_type", "x", "y", "outcome", "end_tick", "player_id", "used_tick"
    runes = truth.all("rune")
    same(
        Counter(rows(match.runes, *names)),
        Counter(
            (r.tick, r.type, *r.place, r.fate, r.end_tick, r.player, r.used_tick) for r in runes
        ),
    )


@against_truth
def test_camps_and_stacks(match, truth):
    creeps = truth.all("neutral")
    sizes = {creep.camp: _SIZES[creep.camp_type] for creep in creeps}
    same({camp.camp_id: camp.camp_type for camp in match.neutral_camps}, sizes)
    found = rows(match.neutral_creeps, "camp_id", "spawned_tick", "died_tick", "killer_player_id")
    same(Counter(found), Counter(rows(creeps, "camp", "tick", "death_tick", "by")))
    found = rows(match.camp_stacks, "tick", "camp_id", "player_id", "creeps_before")
    same(sorted(found), sorted(rows(truth.all("stack"), "tick", "camp", "player", "creeps")))


@against_truth
def test_neutral_items(match, truth):
    names = "tick", "player_id", "item_key", "item_ability_id", "item_tier", "enhancement_key"
    finds = truth.all("neutral_item")
    same(
        rows(match.neutral_item_finds, *names),
        rows(finds, "tick", "player", "item", "item_id", "tier", "enhancement"),
    )
    for player in match.players:
        tokens = truth.all("token", player=player.player_id)
        assert rows(player.neutral_tokens_log, "tick", "key") == [
            (t.tick, "Tier1Token") for t in tokens
        ]
        found = rows(
            player.neutral_item_history, "tick", "item_neutral", "item_neutral_enhancement"
        )
        # It is read from fields that only newer builds have.
        own = truth.all("neutral_item", player=player.player_id) if truth.has_newer_fields else []
        assert found == rows(own, "tick", "item", "enhancement")
