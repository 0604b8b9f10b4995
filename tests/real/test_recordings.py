"""What the real recordings show beyond the expected values."""

import random
from contextlib import nullcontext
from functools import cache

import pytest

import runtime.decode as decode
from grammar.records import FileHeader
from grammar.vocabulary.stream import build, parse
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._query.session import session_of
from tests.support.shared import RECORDINGS, recording
from tests.support.views import ENGINES, entity_rows


def rebuilt(name, edit):
    """The recording with `edit(game_spec, role, payload)` for each payload. None drops it."""
    source = session_of(decode.open(recording(name))).reader
    game_spec, records = source.game_spec, []
    for record in source.records():
        role = game_spec.record_roles.get(record.kind)
        payload = edit(game_spec, role, record.payload(2**26))
        if payload is not None:
            fields = {"tick": record.tick % 2**32, "payload": payload}
            fields["command"] = {"number": record.kind, "flag": False}
            records.append(build(game_spec.grammar.record, fields))
        if role is RecordRole.STOP:
            break
    return build(FileHeader, {"summary_offset": 0, "spawn_groups_offset": 0}) + b"".join(records)


@cache
def with_lengths(replace):
    def edit(game_spec, role, payload):
        if role is not RecordRole.PACKET:
            return payload
        packet = game_spec.parse(role, payload)
        messages = parse(game_spec.grammar.packet, packet.data)
        for message in messages:
            if game_spec.message_roles.get(message.id) is MessageRole.ENTITIES:
                entities = game_spec.parse(MessageRole.ENTITIES, message.payload)
                stated = entities.serialized_entities
                entities.ClearField("serialized_entities")
                if replace:
                    entities.serialized_entities = replace(stated)
                message.payload = entities.SerializeToString()
        packet.data = build(game_spec.grammar.packet, messages)
        return packet.SerializeToString()

    return rebuilt("dota_2024_pregame", edit)


def nonsense(stated):
    return random.Random(stated).randbytes(len(stated))


@pytest.fixture(scope="module")
def pregame():
    with decode.open(recording("dota_2024_pregame")) as replay:
        state = replay.state()
        return entity_rows(state), state.string_tables, replay.changes(), replay.lifecycle()


@pytest.mark.parametrize("replace", [None, nonsense, lambda stated: stated[:1]])
def test_entity_lengths_that_are_absent_or_wrong_change_nothing(pregame, replace):
    (entities, tables, changes, lifecycle), altered = pregame, decode.open(with_lengths(replace))
    warned = pytest.warns(decode.ReplayWarning, match="without the entity lengths")
    with warned if replace else nullcontext():
        state = altered.state()
    assert entity_rows(state) == entities
    assert state.string_tables == tables
    assert altered.changes().equals(changes)
    assert altered.lifecycle().equals(lifecycle)


def test_the_reference_engine_also_goes_on_without_wrong_lengths():
    states = []
    for engine in ENGINES:
        with pytest.warns(decode.ReplayWarning, match="without the entity lengths") as caught:
            state = decode.open(with_lengths(nonsense), engine=engine).state(20)
        [warning] = [one for one in caught if one.category is decode.ReplayWarning]
        states.append((entity_rows(state), str(warning.message)))
    assert states[0] == states[1]


@pytest.mark.parametrize("name", ["cs2_14160", "deadlock_10423", "dota_2024_pregame"])
def test_a_full_packet_can_stand_in_for_the_packet_before_it(name):
    packets = iter([False])

    def drop_first_packet(game_spec, role, payload):
        return payload if role is not RecordRole.PACKET or next(packets, True) else None

    state = decode.open(rebuilt(name, drop_first_packet)).state()
    assert entity_rows(state) == entity_rows(decode.open(recording(name)).state())


def test_alternate_baselines_give_each_view_model_its_owners_weapon():
    state = decode.open(recording("cs2_14011")).state()
    pawns = state.find("CCSPlayerPawn")
    models = [state.by_handle(pawn["m_pViewModelServices.m_hViewModel.0000"]) for pawn in pawns]
    assert len(pawns) == 10
    assert [model["m_hWeapon"] for model in models] == [
        pawn["m_pWeaponServices.m_hActiveWeapon"] for pawn in pawns
    ]


@pytest.mark.parametrize("name", RECORDINGS)
def test_every_class_resolves_to_codecs_that_the_specs_name(name):
    replay = decode.open(recording(name))
    session_of(replay).drain(engine := session_of(replay).engine())
    for class_id in engine.class_names:
        engine.class_struct(class_id)
    fields = [field for struct in engine.schema._structs.values() for field in struct.fields]
    leaves = {field.declared_type: getattr(field.node, "element", field.node) for field in fields}
    assert len(leaves) > 100
    assert [declared for declared, leaf in leaves.items() if getattr(leaf, "guessed", False)] == []
