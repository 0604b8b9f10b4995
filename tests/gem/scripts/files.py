import json
from pathlib import Path
from tempfile import TemporaryDirectory

import gem
import pandas as pd

with TemporaryDirectory() as folder:
    short = gem.parse("replays/a.dem")
    stored = Path(folder, "match.json")
    stored.write_text(gem.to_json(short, indent=1, sort_keys=True))
    again = gem.load_json(stored)
    print(again == short, again.players[0], again.combat_log[0].log_type.name, again.game_clock)
    print(gem.from_dict(gem.to_dict(short)) == short, gem.to_dict(match.wards[:2]))
    data = json.loads(gem.parse_to_json("replays/a.dem", analyze=True))
    print(data["schema_version"] == gem.SCHEMA_VERSION, list(data)[:9], list(data["analysis"]))
    old = {"teamfights": [{"start_tick": 1, "end_tick": 2, "last_death_tick": 1, "deaths": 1}]}
    print(gem.from_dict(old).fights)

    paths = gem.parse_to_parquet("replays/a.dem", Path(folder, "new", "tables"))
    print([str(path.relative_to(folder)) for path in paths])
    print(pd.read_parquet(paths[1])[["player_id", "hero_name", "team"]].to_csv())
    print(pd.read_parquet(paths[1]).dtypes.astype(str).tolist())
