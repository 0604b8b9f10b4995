"""Tiny replays to start from. Most decode, and between them they use all that the format has."""

import random
from contextlib import suppress

from grammar import lzss, snappy
from grammar.errors import GrammarError
from grammar.pointers import pointer_value
from grammar.string_tables import TableFormat
from grammar.vocabulary.stream import parse
from runtime._core.schema.nodes import Leaf, Pointer, Struct, Vector
from tests.support.recipes import Recipe, create, delete, game_spec, leave, update
from tests.support.scene import Scene
from tests.support.strategies import declarations

# One type for each distinct codec.
TYPES = sorted({row["wire"]: name for name, row in game_spec().spec["types"].items()}.values())
_INDICES = (0, 1, 63)
_KEYS = (None, b"", b"npc_dota_hero_axe", b"npc_dota_hero_lina", b"npc_dota", b"\xff\xfe")


class Block(list):
    """(path, value) pairs that pass for a recipe's dict, in which a path may come twice."""

    def __iter__(self):
        return (path for path, _ in super().__iter__())

    def values(self):
        return [value for _, value in super().__iter__()]


class _Generated(Recipe):
    def __init__(self, dice):
        self.dice, self.laid = dice, {}
        self.is_ordered, self.habit = dice.random() < 0.5, dice.random()
        super().__init__(self._schema())
        self.alive, self.tables = set(), [None]

    def _schema(self):
        """Any serializer may hold any other, and itself."""
        dice = self.dice
        names = [f"S{number}" for number in range(dice.randint(1, 3))]

        def member(number):
            inner, variants = dice.choice(names), dice.choices(names, k=dice.randint(0, 2))
            holder = dice.choice(("{}", "{}", "{}[5]", "CUtlVector< {} >"))
            leaf = {"type": holder.format(dice.choice(TYPES)), **dice.choice(declarations)}
            vector = {"type": "CUtlVector< S >", "serializer": inner}
            pointer = {"type": "S*", "serializer": inner, "variants": variants}
            return {"name": f"f{number}", **dice.choices((leaf, vector, pointer), (4, 1, 2))[0]}

        return {name: [*map(member, range(dice.randint(1, 4)))] for name in names}

    def new_tree(self, class_name):
        known = self.laid.get(class_name)
        return known.copy() if known else super().new_tree(class_name)

    def baseline(self, class_name, _):
        self.laid.pop(class_name, None)
        tree = self.new_tree(class_name)
        data = super().baseline(class_name, self.block(tree))
        self.laid[class_name] = tree
        return data

    def block(self, tree, habit=None):
        """Applied to `tree` as it is drawn, since a pointer's value picks codecs. Blocks of one
        `habit` have the same paths where they can, as real updates do."""
        dice, block = self.dice if habit is None else random.Random(habit), Block()

        def write(path, value):
            block.append((path, value))
            tree.write(path, getattr(value, "value", value))

        def resize(node, path):
            if not isinstance(node, Struct) and node.codec and dice.random() < 0.5:
                is_pointer = isinstance(node, Pointer)
                size = dice.randint(0, len(node.variants) if is_pointer else 6)
                write(path, pointer_value(size) if is_pointer else size)

        def visit(node, path):
            if isinstance(node, Leaf):
                write(path, _any_value(node.codec, self.dice))
                return
            resize(holder := node, path)
            if isinstance(node, Pointer):
                branch = tree._reach(path)[1].children.get(path[-1])
                node = node.variants[max(tree.size(branch) - 1, 0)]
            count = 7 if isinstance(node, Vector) else len(node.fields)
            chosen = dice.choices(range(count), k=dice.randint(not path, 3 - bool(path)))
            for at in sorted(set(chosen)) if self.is_ordered else chosen:
                if len(block) < 5 and len(path) < 6:
                    child = node.element if isinstance(node, Vector) else node.fields[at].node
                    visit(child, (*path, at))
                    if not self.is_ordered and dice.random() < 0.3:
                        resize(holder, path)
                        return

        visit(tree.struct, ())
        return block

    def entity_message(self, is_delta, style):
        dice, entries, more = self.dice, [], {}
        if "own baselines" in style:
            more |= {"update_baseline": dice.random() < 0.5, "baseline": dice.randint(0, 1)}
        more |= {
            "has_pvs_vis_bits_deprecated": int("visibility" in style),
            "alternate_baselines": [],
        }
        self.alive = self.alive if is_delta else set()
        for index in sorted(dice.sample(_INDICES, dice.randint(1, 2))):
            command = dice.choice("uuuuuucldv") if index in self.alive else "c"
            name = dice.choice(self.classes) if command == "c" else self.trees[index].struct.name
            if "alternates" in style and dice.random() < 0.4:
                pair = {"entity_index": index, "baseline_index": self.classes.index(name)}
                more["alternate_baselines"].append(pair)
            if command == "c":
                head = create(index, name, serial=dice.randint(0, 1))[:3]
                entries.append((*head, self.block(self.new_tree(name))))
            elif command == "v" and "visibility" in style:
                entries.append(update(index, None, active=dice.random() < 0.5))
            elif command in "uv":
                habit = dice.choice((None, self.habit, self.habit))
                entries.append((*update(index)[:3], self.block(self.trees[index].copy(), habit)))
            else:
                entries.append(leave(index) if command == "l" else delete(index))
            self.alive = self.alive - {index} if command == "d" else self.alive | {index}
        if is_delta and "deletions" in style and dice.random() < 0.4:
            self.alive.discard(gone := dice.choice(_INDICES))
            more["deletions"] = [gone + 1]
        return self.entities(*entries, delta=is_delta, lengths="lengths" in style, **more)

    def table_message(self):
        dice = self.dice
        if (table_id := dice.randint(0, min(len(self.tables), 2))) == 0:
            number = dice.randrange(len(self.classes))
            row = number, None, self.baseline(self.classes[number], None)
            return self.update_table(0, [row])
        if is_new := table_id == len(self.tables):
            is_fixed, has_varints = dice.random() < 0.3, dice.random() < 0.7
            flags = dice.randint(0, 1)
            self.tables.append(TableFormat(is_fixed, dice.randint(0, 20), flags, has_varints))
        table = self.tables[table_id]
        if table.fixed_size:
            size = (table.size_bits + 7) // 8
            values = None, dice.getrandbits(table.size_bits).to_bytes(size, "little")
        else:
            values = None, dice.randbytes(3), b"ab" * 20
        indices = sorted(dice.sample(range(5), dice.randint(1, 3)))
        rows = [(index, dice.choice(_KEYS), dice.choice(values)) for index in indices]
        if is_new:
            pack = dice.choice((None, snappy.pack, lzss.pack))
            return self.create_table(f"table{table_id}", rows, table, pack)
        return self.update_table(table_id, rows)

    def full_packet(self, tick, style):
        items = [{"str": b"key", "data": b"value"}] * self.dice.randint(0, 2)
        tables = [{"table_name": "table1", "items": items}] if len(self.tables) > 1 else []
        before = set(self.alive), dict(self.trees)
        self.packet(tick, self.entity_message(False, style), role="full_packet", tables=tables)
        if tick:  # a pass from the start goes by it
            self.alive, self.trees = before


def _any_value(codec, dice):
    while True:
        noise = bytes(dice.getrandbits(dice.choice((0, 3, 7, 8, 8))) for _ in range(8))
        with suppress(GrammarError):
            return parse(codec, noise + bytes(130), raw=True)


def generated(dice: random.Random) -> bytes:
    """A random schema, and a few packets of entities and string tables."""
    recipe = _Generated(dice)
    styles = ("own baselines", "alternates", "visibility", "deletions", "full packets")
    style = {one for one in styles if dice.random() < 0.3}
    style |= {"lengths"} if dice.random() < 0.6 else set()
    for tick in range(0, 2 * dice.choice((2, 3, 4, 5)), 2):
        if "full packets" in style and tick % 4 == 0:
            recipe.full_packet(tick, style)
            continue
        messages = [recipe.net_tick(100 + tick)] * (dice.random() < 0.3)
        messages += [recipe.table_message() for _ in range(dice.choice((0, 0, 1, 2)))]
        messages.append(recipe.entity_message(tick > 0 and dice.random() < 0.9, style))
        recipe.packet(tick, *messages, compressed=dice.random() < 0.3)
    return recipe.finish()


def dota(dice: random.Random) -> bytes:
    """Heroes, a clock, chat, events, modifiers and a combat log: food for the extractors."""
    scene = Scene(started=1)
    builder = scene.builder
    builder.declare_event("hit", {"damage": "short", "name": "string", "who": "handle"})
    protos = game_spec().protos
    modifier = protos.message_class("CDOTAModifierBuffTableEntry")
    builder.table("ModifierNames").add("modifier_stunned")
    entry = modifier(parent=scene.heroes[0].handle, index=1, serial_num=1, duration=2.0)
    builder.table("ActiveModifiers").add("", entry.SerializeToString())
    owner = scene.heroes[0].handle
    ward = scene.unit("CDOTA_NPC_Observer_Ward", "npc_dota_observer_wards", m_hOwnerEntity=owner)
    kinds = ("DAMAGE", "DEATH", "HEAL", "GOLD", "XP", "PURCHASE", "ITEM", "ABILITY", "BUYBACK")
    targets = ("lina", "npc_dota_roshan", "npc_dota_goodguys_tower1_mid", "npc_dota_neutral_kobold")
    for tick in (2, 4, 40):
        builder.at(tick)
        for kind in dice.sample((*kinds, "MODIFIER_ADD", "MODIFIER_REMOVE", "GAME_STATE"), 2):
            scene.log(kind, "axe", dice.choice(targets), value=dice.randint(0, 6))
        dice.choice((ward, *scene.heroes))["m_lifeState"] = dice.randint(0, 2)
        scene.announce(dice.randint(0, 12), dice.randint(0, 1))
    builder.event("hit", damage=7, name="axe", who=1)
    builder.message("DOTA_UM_ChatMessage", source_player_id=0, channel_type=11, message_text="gg")
    scene.rules["m_pGameRules.m_nGameState"] = 6
    players = [{"hero_name": "npc_dota_hero_axe", "player_name": "someone", "game_team": 2}]
    builder.summary(game_info={"dota": {"match_id": 1, "game_winner": 2, "player_info": players}})
    return builder.to_bytes()
