from pathlib import Path

from gem.parser import ReplayParser


def show(event):
    print(event.name, event.to_dict(), event["damage"], event.get("nothing", 7))
    getters = event.get_bool, event.get_float, event.get_int32, event.get_string, event.get_uint64
    for key in [*event.to_dict(), "nothing"]:
        print(key, [(value, error is None) for value, error in (get(key) for get in getters)])


parser = ReplayParser(Path("events.dem").read_bytes())
for name in ("hit", "miss", "never_sent"):
    parser.on_game_event(name, show)
parser.on_combat_log_entry(print)
parser.on_entity(lambda entity, op: print(parser.tick, entity, repr(op)))
parser.parse()
