import warnings
from tempfile import TemporaryDirectory

import gem

warnings.simplefilter("ignore", DeprecationWarning)
quietly = {"workers": 1, "progress": False}
for result in gem.parse_many(["replays/more/b.dem", "missing.dem"], **quietly):
    print(result.path, result.ok, result.complete, type(result.error).__name__)
    print(result.match and [player.hero_name for player in result.match.players])
frames = gem.parse_many_to_dataframe("replays", **quietly)
print(len(frames), frames["draft"][["match_path", "hero_name"]].to_csv())
with TemporaryDirectory() as folder:
    print(len(gem.parse_many_to_parquet("replays", folder, recursive=True, **quietly)))
    print(gem.read_parquet_table(folder, "chat").drop(columns="match_id").to_csv())
    for attempt in (lambda: gem.parse_many(folder), lambda: gem.read_parquet_table(folder, "x")):
        try:
            attempt()
        except (ValueError, FileNotFoundError) as error:
            print(type(error).__name__)
