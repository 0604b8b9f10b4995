"""The event log: against the parser's own outputs, and in cases that those lack."""

import bz2
import json
import lzma

import pytest

import runtime.decode as decode
from runtime.encode import Field, ReplayBuilder
from tests.support.command import demogram
from tests.support.scene import Scene
from tests.support.shared import shared

JAVAS_OWN = ("unknownFields", "bitField0_", "hash", "memoized")
CLOSING = ["cosmetics", "dotaplus", "epilogue"]


def value_of(line):
    def without_java(values):
        return {key: value for key, value in values.items() if not key.startswith(JAVAS_OWN)}

    value = json.loads(line)
    if value["type"] in CLOSING:
        value["key"] = json.loads(value["key"], object_hook=without_java)
    return value


def lines_of(scene, *types):
    lines = map(value_of, decode.opendota_log(scene.builder.to_bytes()))
    return [line for line in lines if line["type"] in types]


@pytest.mark.parametrize(
    "replay, log",
    [
        ("expected/opendota/scripted.dem", "scripted"),
        ("replays/dota_2024_pregame.dem", "dota_2024_pregame"),
    ],
)
def test_the_log_equals_that_of_opendotas_parser(replay, log):
    theirs = lzma.decompress(shared(f"expected/opendota/{log}.log.jsonl.xz").read_bytes())
    ours = decode.opendota_log(shared(replay), strict=True)
    for number, (one, other) in enumerate(zip(ours, theirs.splitlines(), strict=True)):
        # As text, since in Python 1 equals 1.0 and true.
        texts = (json.dumps(value_of(line), sort_keys=True) for line in (one, other))
        assert next(texts) == next(texts), f"line {number + 1}"


def test_what_a_build_lacks_is_left_out():
    first = lines_of(Scene().run_to(1), "interval")[0]
    assert first == {
        "time": -1,
        "type": "interval",
        "unit": "CDOTA_Unit_Hero_Any",
        "slot": 0,
        "life_state": 0,
        "stage": 4,
    }


def test_messages_keep_their_order_and_players_text_stays_text():
    scene, text = Scene().run_to(1), '","slot":null,"a":null}\n\u2028\\'
    scene.log("HEAL", "axe", "axe", value=1, slow_duration=0.1, stun_duration=float("inf"))
    scene.builder.message("DOTA_UM_LocationPing", player_id=1)
    for speaker, channel in ((1, 11), (12, 13), (-1, 11)):
        said = {"source_player_id": speaker, "channel_type": channel, "message_text": text}
        scene.builder.message("DOTA_UM_ChatMessage", **said)
    scene.builder.message("DOTA_UM_LocationPing", player_id=0)
    *messages, heal = lines_of(scene, "pings", "chat", "13", "DOTA_COMBATLOG_HEAL")
    assert [(line["type"], line.get("slot"), line.get("key")) for line in messages] == [
        *(("pings", 1, None), ("chat", 1, text), ("13", 12, text), ("chat", None, text)),
        ("pings", 0, None),
    ]
    assert heal["slow_duration"] == 0.1 and "stun_duration" not in heal


def test_old_chat_names_its_speaker():
    scene = Scene()
    controller = scene.builder.create("CDOTAPlayerController", {"m_nPlayerID": 1})
    said = {"entityindex": controller.index, "param1": "Player 2", "param2": "gg"}
    scene.run_to(2).builder.message("UM_SayText2", **said)
    assert lines_of(scene, "chat") == [
        {"time": 2, "type": "chat", "unit": "Player 2", "key": "gg", "slot": 1}
    ]


def test_greed_counts_the_recent_seconds_with_a_kill():
    scene, creep = Scene(("alchemist", "lina")), "npc_dota_creep_badguys_melee"
    scene.log("DEATH", "alchemist", creep)
    greed = "modifier_alchemist_goblins_greed"
    scene.log("MODIFIER_ADD", "alchemist", "alchemist", inflictor_name=greed)
    for second, team in ((1, 3), (2, 3), (2, 3), (3, 2), (42, 3)):
        scene.run_to(second).log("DEATH", "alchemist", creep, attacker_team=2, target_team=team)
    stacks = [line.get("greevils_greed_stack") for line in lines_of(scene, "DOTA_COMBATLOG_DEATH")]
    assert stacks == [None, 0, 1, 2, None, 1]


def test_seats_wait_for_the_draft_and_pass_over_a_spectator():
    builder, steam_id = ReplayBuilder("dota"), 76561197960265728 + 7
    builder.declare_struct("Rules", {"m_nGameState": "int32"})
    builder.declare_struct("Player", {"m_iPlayerTeam": "int32", "m_iPlayerSteamID": "uint64"})
    builder.declare_struct("Score", {"m_unSelectedHeroBadgeXP": "uint32"})
    rules = {"m_pGameRules": Field("Rules*", serializer="Rules")}
    builder.declare_class("CDOTAGamerulesProxy", rules)
    vectors = {"m_vecPlayerData": "Player", "m_vecPlayerTeamData": "Score"}
    builder.declare_class(
        "CDOTA_PlayerResource",
        {name: Field(f"CUtlVector< {row} >", serializer=row) for name, row in vectors.items()},
    )
    worn = {"m_iAccountID": "uint32", "m_iItemDefinitionIndex": "uint32"}
    builder.declare_class("CDOTAWearableItem", worn)
    builder.at(0).create("CDOTAGamerulesProxy", {"m_pGameRules": {"m_nGameState": 2}})
    rows = [{"m_iPlayerTeam": team, "m_iPlayerSteamID": steam_id + team} for team in (1, 2, 14)]
    scores = [{"m_unSelectedHeroBadgeXP": xp} for xp in (1, 20, 300)]
    values = {"m_vecPlayerData": rows, "m_vecPlayerTeamData": scores}
    players = builder.create("CDOTA_PlayerResource", values)
    builder.at(60)
    players["m_vecPlayerData.0002.m_iPlayerTeam"] = 3
    builder.at(90).create("CDOTAWearableItem", {"m_iAccountID": 21, "m_iItemDefinitionIndex": 55})
    builder.message("DOTA_UM_LocationPing", player_id=2)
    builder.combat_log(type="DOTA_COMBATLOG_GAME_STATE", value=6)
    builder.at(120)
    lines = [value_of(line) for line in decode.opendota_log(builder.to_bytes())]
    assert [(x["time"], x["type"], x.get("key", x.get("slot"))) for x in lines[:-1]] == [
        *((2, "player_slot", "1"), (2, "player_slot", "2"), (2, "interval", 0), (2, "interval", 1)),
        *((2, "pings", 1), (3, "DOTA_COMBATLOG_GAME_STATE", None)),
        *((0, "cosmetics", {"55": 128}), (0, "dotaplus", {"0": 20, "128": 300})),
    ]


def test_a_replay_of_nothing_has_only_the_closing_lines():
    lines = decode.opendota_log(ReplayBuilder("dota").at(0).to_bytes())
    assert [value_of(line)["type"] for line in lines] == CLOSING


def with_a_broken_message(scene):
    scene.builder.message("DOTA_UM_ChatEvent", b"\xff")
    return scene.builder.to_bytes()


@pytest.mark.parametrize(
    "spoiled, cause",
    [
        (lambda scene: scene.builder.to_bytes()[:-200], "cut short"),
        (lambda scene: scene.builder.to_bytes()[:-2], "summary"),
        (lambda scene: bz2.compress(scene.builder.to_bytes())[:-2], "archive is cut short"),
        (with_a_broken_message, "DOTA_UM_ChatEvent messages are not"),
    ],
)
@pytest.mark.filterwarnings("ignore::runtime._errors.ReplayWarning")
def test_a_replay_that_is_not_whole_has_no_epilogue(spoiled, cause, tmp_path):
    (path := tmp_path / "match.dem").write_bytes(spoiled(Scene().run_to(5)))
    done = demogram("parse", path, "--format", "opendota-log")
    assert done.status == 3 and "has no epilogue" in done.err and cause in done.err
    assert done.lines[-1]["type"] == "interval"
    with pytest.raises(decode.ReplayError, match=cause):
        decode.opendota_log(path, strict=True)


def test_the_command_writes_the_same_lines(tmp_path):
    Scene().run_to(2).builder.save(path := tmp_path / "match.dem")
    done = demogram("parse", path, "--format", "opendota-log")
    assert done == (0, "".join(decode.opendota_log(path)), "")
    assert demogram("parse", path, "--format", "opendota-log", "--check").status == 2


def test_another_game_is_refused():
    with pytest.raises(decode.ReplayError, match="only Dota 2 replays"):
        decode.opendota_log(ReplayBuilder("csgo").at(0).to_bytes())
