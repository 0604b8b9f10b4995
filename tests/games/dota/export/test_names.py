import io
import json
import runpy
import tarfile

from runtime._games.dota.model import catalog
from runtime._support.bundled import SPECS


def test_ids_names_and_titles():
    assert (catalog.hero_name(39), catalog.hero_id("npc_dota_hero_axe")) == (
        "npc_dota_hero_queenofpain",
        2,
    )
    assert catalog.hero_title("npc_dota_hero_nevermore") == "Shadow Fiend"
    assert (catalog.item_name(1), catalog.item_id("item_tpscroll")) == ("item_blink", 46)
    assert catalog.ability_name(5003) == "antimage_mana_break"
    assert "npc_dota_neutral_black_dragon" in catalog.ancients()
    for look_up in (catalog.hero_name, catalog.item_name, catalog.game_mode_title):
        assert look_up(10**6) is look_up(None) is None
    assert catalog.item_name(0) is None


def test_the_table_is_credited():
    assert "dotaconstants" in (SPECS / "names/dota2.tsv").read_text("utf-8").split("\n")[0]
    assert "The OpenDota Project" in (SPECS / "names/LICENSE").read_text("utf-8")


def test_the_refresh_script_turns_a_release_into_the_table(tmp_path):
    files = {
        "package.json": {"version": "1.2.3"},
        "LICENSE": "notice",
        "build/heroes.json": {"7": {"name": "npc_dota_hero_new", "localized_name": "New One"}},
        "build/items.json": {},
        "build/item_ids.json": {"0": "ability_base", "9": "thing"},
        "build/ability_ids.json": {"4,5": "twice", "6": "talent"},
        "build/abilities.json": {"talent": {"dname": "+{s:bonus}% Speed"}},
        "build/game_mode.json": {"1": {"name": "game_mode_all_pick"}},
        "build/ancients.json": {"dragon": 1},
    }
    with tarfile.open(archive := tmp_path / "release.tgz", "w:gz") as package:
        for name, content in files.items():
            member, data = tarfile.TarInfo(f"package/{name}"), json.dumps(content).encode()
            member.size = len(data)
            package.addfile(member, io.BytesIO(data))
    runpy.run_path(str(SPECS / "names/refresh.py"))["refresh"](archive, tmp_path)
    lines = (tmp_path / "dota2.tsv").read_text().splitlines()
    assert "dotaconstants 1.2.3" in lines[0]
    assert lines[3:] == [
        "hero\t7\tnpc_dota_hero_new\tNew One",
        "item\t9\titem_thing",
        "ability\t4\ttwice",
        "ability\t5\ttwice",
        "ability\t6\ttalent\t+?% Speed",
        "game_mode\t1\tall_pick\tAll Pick",
        "ancient\t\tdragon",
    ]
    assert "notice" in (tmp_path / "LICENSE").read_text()
