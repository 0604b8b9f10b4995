"""Chat, the chat wheel, pings, and a lost connection."""

from runtime._games.dota.example.cast import Cast
from runtime._games.dota.example.player import Player
from runtime._games.dota.example.stage import Scene, Stage

ALL, ALLIES = 11, 12
_CALLS = ("push mid", "missing", "careful, they have vision", "back", "nice", "rosh?")


def say(player: Player, text: str, channel: int = ALL) -> None:
    player.stage.builder.message(
        "DOTA_UM_ChatMessage", source_player_id=player.id, channel_type=channel, message_text=text
    )
    player.stage.record("chat", player=player.slot, channel=channel, text=text)


def chatter(stage: Stage, cast: Cast) -> Scene:
    random = stage.random
    yield 6.2
    say(cast.winners[4], "gl hf")
    yield 2
    say(cast.losers[1], "удачи 🙂")
    for turn in range(100_000):
        yield random.uniform(8, 30)
        player = random.choice(cast.players)
        if turn % 6 == 0:
            say(player, random.choice(_CALLS), ALLIES)
        elif turn % 6 == 3:
            message_id = random.randint(1, 80)
            stage.builder.message(
                "DOTA_UM_ChatWheel", player_id=player.id, chat_message_id=message_id
            )
            stage.record("wheel", player=player.slot, message_id=message_id)
        else:
            x, y = stage.near(player.place, 900)
            where = {"x": x, "y": y}
            stage.builder.message("DOTA_UM_LocationPing", player_id=player.id, location_ping=where)
            stage.record("ping", player=player.slot)


def reconnect(player: Player) -> Scene:
    stage = player.stage
    player.route.clear()
    player.disconnect()
    stage.announce("DISCONNECT_WAIT_FOR_RECONNECT", player.id)
    stage.record("connection", player=player.slot, is_connected=False)
    yield 24
    player.connect()
    stage.announce("RECONNECT", player.id)
    stage.record("connection", player=player.slot, is_connected=True)
