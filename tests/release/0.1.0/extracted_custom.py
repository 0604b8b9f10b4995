import runtime.decode as decode


class HeadCount(decode.Extractor):
    provides = ("head_count",)
    needs = ("players",)

    def extract(self, context, frames):
        return {"head_count": len(context.match.players)}


extractors = [HeadCount]
