"""The figures that OpenDota takes from the log alone, where we also hear other witnesses."""

from runtime._games.dota.extractors.base import Context, Extractor, Frames
from runtime._games.dota.extractors.combat import by_source, on_another_hero
from runtime._games.dota.extractors.death_reports import Death
from runtime._games.dota.extractors.hero_kills import hero_kill, track_entries
from runtime._games.dota.extractors.kills import last_hits
from runtime._games.dota.extractors.log import entries
from runtime._games.dota.extractors.minutes import running_sums
from runtime._games.dota.model.kills import OpenDotaFigures
from runtime._model.bounds import with_deadline


class OpenDotaRules(Extractor):
    """Counts by OpenDota's rules: a kill is a last hit on whatever the log flags as a real hero,
    and hero damage includes what was absorbed."""

    provides = ("players.opendota",)
    needs = ("log", "_logged_deaths", "smoke_events", "players.game_times_min")

    def extract(self, context: Context, frames: Frames) -> None:
        players = context.match.players
        if not context.match.has_combat_log:
            return
        amounts = by_source(on_another_hero(entries(context, "DAMAGE")))
        figures = [OpenDotaFigures(sums) for sums in running_sums(context, amounts)]
        tracks, deaths = track_entries(context), last_hits(context)
        for slot, key, count in deaths.sums_by("source_player", "target_key"):
            if slot is not None:
                figures[slot].killed[key] = count
        for entry in with_deadline(context, deaths.where(deaths["of_hero"]).dicts()):
            killer, victim = entry["source_player"], entry["target_player"]
            if victim is not None:
                killed_by = figures[victim].killed_by
                killed_by[entry["source"]] = killed_by.get(entry["source"], 0) + 1
            if killer is not None:
                death = Death(entry["tick"], victim, entry=entry, time=entry["time"])
                figures[killer].kills_log.append(hero_kill(context, killer, death, tracks))
        for player, own in zip(players, figures, strict=True):
            player.opendota = own
