from functools import cache

import runtime.decode as decode

TEAMS = (2, 3)


@cache
def plays(team):
    return team in TEAMS


class HeadCount(decode.Extractor):
    provides = ("head_count",)
    needs = ("players",)

    def extract(self, context, frames):
        return {"head_count": sum(plays(one.team) for one in context.match.players)}


extractors = [HeadCount]
