import gem
from gem.results.dataframes import build_dataframes

frames = build_dataframes(match, include=["gold_ledger"])
print(list(frames), type(frames["match"]).__name__)
summary, log = frames["player_summary"], frames["combat_log"]
print(summary.sort_values("net_worth")[["hero_name", "kills", "kda", "is_radiant"]].to_string())
print(log[log.log_type == "DAMAGE"].groupby("damage_type")["value"].sum().to_dict())
print(frames["players_minute"].pivot(index="minute", columns="player_id", values="lh").to_csv())
print(frames["wards"].groupby(["team", "ward_type"])[["x", "y"]].mean().to_csv())
print(frames["positions"].groupby("hero_name")[["x", "y"]].last().to_csv())
print(list(gem.parse_to_dataframe("replays/a.dem", include=["opendota"]))[-3:])
try:
    build_dataframes(match, include=["everything"])
except ValueError:
    print("no such group")
