import re

import polars as pl
import pytest

import runtime.decode as decode
import runtime.encode as encode
from grammar.text import from_text
from runtime._core.engine.watchlist import Watchlist
from runtime._core.state.tables import created_table
from runtime._query.session import session_of
from tests.encoder.support import (
    dialect_of,
    from_last_full_packet,
    messages,
    recordings,
    records,
    rewritten,
    rows,
)
from tests.support.command import demogram
from tests.support.shared import recording
from tests.support.views import values

ACCOUNT, STEAM_ID = 123456789, 76561198083722517
ALIAS, STEAM_ALIAS = 2147000001, STEAM_ID - ACCOUNT + 2147000001
NAME = b"Real Name\xff"
# Spelt here again, and not taken from the specs, so that a row that is missing there shows.
PERSONAL_FIELD = r"(?i)player(damager|recipient)?name|steamid|accountid|xuid(low)?$"


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def everything_unpacked(source):
    """Every record, and all within them that is packed again."""
    game_spec = dialect_of(source)
    pieces = [payload for _, _, payload, _ in records(source)]
    for _, create in messages(source, "svc_CreateStringTable"):
        pieces.append(created_table(game_spec.grammar, create)[1])
    pieces += [v for t in rows(decode.open(source).state()).values() for _, v in t.values()]
    number = int.from_bytes(data := b"".join(pieces), "little")
    return b"".join((number >> shift).to_bytes(len(data), "little") for shift in range(8))


def spellings(names, steam_ids):
    found = set(names)
    for number in steam_ids:
        for each in (number, number % 2**32):
            found |= {varint(each), b"%d" % each}
        found |= {number.to_bytes(8, "little")}
    return found


def all_messages(source):
    with decode.open(source) as replay:
        return [
            (tick, kind, batch.payloads[start : start + size])
            for batch in session_of(replay).engine(Watchlist([], range(2**32))).run()
            for _, tick, _, kind, start, size in batch.messages.tolist()
        ]


@pytest.mark.parametrize("name", recordings("cs2_14011", "dota_2024_pregame"))
def test_real_recordings(name):
    source, game_spec = recording(name), dialect_of(recording(name))
    result = rewritten(source, anonymize=True)
    old, new = decode.open(source), decode.open(result)
    old_changes, new_changes = old.changes(), new.changes()
    old_rows, new_rows = rows(old.state()), rows(new.state())

    infos = [game_spec.protos.parse("CMsgPlayerInfo", v) for _, v in old_rows["userinfo"].values()]
    is_personal = old_changes["name"].cast(pl.String).str.contains(PERSONAL_FIELD)
    before, after = (values(frame.filter(is_personal)) for frame in (old_changes, new_changes))
    names = {from_text(v) for v in before if isinstance(v, str)} | {info.name for info in infos}
    names |= {*re.findall(rb"/home/(\w+)", session_of(old).reader.file_header.game_directory)}
    names -= {b""}
    ids = {v for v in before if isinstance(v, int)} | {info.xuid for info in infos}
    ids = {number for number in ids if number >> 52 == 0x11}
    assert names
    assert ids

    # No value holds an original, and one original has one alias.
    accounts = {number % 2**32 for number in ids}
    for column in new_changes.select(pl.selectors.starts_with("value_")):
        if column.dtype.is_integer():
            assert not (ids | accounts) & set(column.unique())
        elif column.dtype == pl.String:
            held = [from_text(text) for text in column.drop_nulls().unique()]
            assert not [text for text in held for n in names if re.search(word(n), text)]
    pairs = set(zip(before, after, strict=True))
    assert len(pairs) == len(set(before)) == len(set(after))
    for index, (_, value) in new_rows["userinfo"].items():
        info, original = game_spec.protos.parse("CMsgPlayerInfo", value), infos[index]
        assert not value or (info.name.startswith(b"Player ") and info.userid == original.userid)
        assert dict(pairs).get(original.xuid, info.xuid) == info.xuid not in ids
        assert dict(pairs).get(original.name.decode(), info.name.decode()) == info.name.decode()
    assert {
        from_text(t or "") for t in (new.header.server_name, new.header.client_name)
    }.isdisjoint(names)

    # Nor does any bit offset.
    game_text = b"".join(data for kind, _, data, _ in records(source) if kind == "DEM_SendTables")
    game_text += b" ".join(from_text(key) for t in old_rows.values() for key, _ in t.values())
    needles = spellings({n for n in names if len(n) >= 6 and n not in game_text}, ids)
    original_bits, bits = everything_unpacked(source), everything_unpacked(result)
    assert all(
        varint(number) in original_bits or number.to_bytes(8, "little") in original_bits
        for number in ids
    )
    assert [needle for needle in needles if needle in bits] == []

    # All else is the same.
    assert new_changes.filter(~is_personal).equals(old_changes.filter(~is_personal))
    assert new.lifecycle().equals(old.lifecycle())
    changed = {table for table in old_rows if old_rows[table] != new_rows[table]}
    assert changed <= {"userinfo", "instancebaseline", "EconItems"}
    rewritten_ids = {40, 44, 45, 48, 55, 60, 62, 612}
    known = {row["id"] for row in game_spec.spec["messages"].values() if "message" in row}
    kept, originals = (
        [m for m in all_messages(replay) if m[1] not in rewritten_ids and m[1] != 207]
        for replay in (result, source)
    )
    assert kept == [message for message in originals if message[1] in known]


def word(name):
    return rb"(?<!\w)%s(?!\w)" % re.escape(name)


def match():
    """With what the recordings lack: a summary, metadata, details, voice and named events."""
    builder = encode.ReplayBuilder(
        header={"client_name": NAME, "game_directory": b"C:\\Users\\" + NAME + b"\\dota"}
    )
    builder.declare_struct("Data", {"m_iszPlayerName": "CUtlString", "m_iPlayerSteamID": "uint64"})
    player = {"m_iszPlayerName": NAME, "m_iPlayerSteamID": STEAM_ID}
    builder.declare_class("CResource", {"m_vecData": "CUtlVector< Data >"}, {"m_vecData": [player]})
    builder.declare_class("CUnused", {"m_iAccountID": "uint32"}, {"m_iAccountID": ACCOUNT})
    builder.declare_event(
        "player_connect", {"name": "string", "xuid": "uint64", "networkid": "string"}
    )
    resource = builder.create("CResource")
    builder.table("ServerAvatarOverrides").add(str(STEAM_ID), b"a portrait")
    builder.at(5).event("player_connect", name=NAME, xuid=STEAM_ID, networkid=f"[U:1:{ACCOUNT}]")
    resource["m_vecData.0001.m_iszPlayerName"] = "Player 1"
    for text in ("my address", "other words", "my address"):
        builder.message("DOTA_UM_ChatMessage", message_text=text)
    builder.message("UM_TextMsg", param=["#Game_connected", NAME + b" has joined"])
    builder.message("svc_VoiceData", xuid=STEAM_ID)
    builder.message(9999, NAME)
    builder.at(1900).message("DOTA_UM_MatchMetadata", match_id=4, private_metadata=NAME)
    builder.message("DOTA_UM_MatchDetails", players=[{"account_id": ACCOUNT, "player_name": NAME}])
    builder.message("DOTA_UM_ChatWheel", b"\xa2\x06\x0a" + NAME)  # field 100
    builder.summary(
        game_info={"dota": {"player_info": [{"player_name": NAME, "steamid": STEAM_ID}]}}
    )
    return builder.to_bytes()


@pytest.mark.parametrize("engine", ["fast", "reference"])
def test_every_place_gets_the_same_alias(engine):
    result = rewritten(match(), anonymize=True, engine=engine)
    needles = {*spellings([NAME], [STEAM_ID]), b"my address", b"a portrait"}
    assert [needle for needle in needles if needle in everything_unpacked(result)] == []

    def only(name):
        [(_, message)] = messages(result, name)
        return message

    for replay in (result, from_last_full_packet(result)):
        state = decode.open(replay).state()
        assert list(state.entities[0].values()) == ["Player 2", STEAM_ALIAS, "Player 3"]
        assert rows(state)["ServerAvatarOverrides"] == {0: (str(STEAM_ALIAS), b"")}
    opened = session_of(decode.open(result)).reader
    assert (opened.file_header.client_name, opened.file_header.game_directory) == (
        b"Player 2",
        b"/dota",
    )
    assert opened.build == 5900
    [summary] = opened.summary().game_info.dota.player_info
    assert (summary.player_name, summary.steamid) == (b"Player 2", STEAM_ALIAS)
    [details] = only("DOTA_UM_MatchDetails").players
    assert (details.player_name, details.account_id) == (b"Player 2", ALIAS)
    name, xuid, network_id = only("GE_Source1LegacyGameEvent").keys
    assert (name.val_string, xuid.val_uint64) == (b"Player 2", STEAM_ALIAS)
    assert network_id.val_string == b"[U:1:%d]" % ALIAS
    assert only("UM_TextMsg").param == [b"#Game_connected", b"Player 2 has joined"]
    assert only("DOTA_UM_MatchMetadata").match_id == 4
    chat = [message.message_text for _, message in messages(result, "DOTA_UM_ChatMessage")]
    assert chat == [b"Message 1", b"Message 2", b"Message 1"]


def test_the_command_says_what_it_dropped(tmp_path):
    (tmp_path / "in.dem").write_bytes(match())
    done = demogram("rewrite", tmp_path / "in.dem", tmp_path / "out.dem", "--anonymize")
    assert (done.status, done.out) == (0, "")
    assert [line.removeprefix("demogram: dropped ") for line in done.err.splitlines()] == [
        "CDOTAMatchMetadataFile.private_metadata: 1",
        "message 9999: 1",
        "svc_VoiceData: 1",
        "unknown fields of DOTA_UM_ChatWheel: 1",
        "values of ServerAvatarOverrides: 3",
    ]


def test_what_is_personal_is_spec_data(tmp_path):
    (spec := tmp_path / "mine.toml").write_text('[personal_fields]\nm_iszPlayerName = "keep"')
    entity = decode.open(rewritten(match(), anonymize=True, specs=spec)).state().entities[0]
    assert [from_text(v) if isinstance(v, str) else v for v in entity.values()] == [
        NAME,
        STEAM_ALIAS,
        b"Player 1",
    ]
    spec.write_text('[personal_messages]\n"CMsgPlayerInfo.nam" = "name"')
    with pytest.raises(decode.SpecError, match="Did you mean 'name'"):
        rewritten(match(), anonymize=True, specs=spec)
