"""The calls for entities, of which a match has millions."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime._core.engine.batch import Op
from runtime._core.engine.engine import Engine
from runtime._core.state.entity import Entity
from runtime._query.callbacks.caller import Caller, StoppedError
from runtime._query.callbacks.subscriptions import Callback, EntityOp

_OPS = {Op[op.name].value: op for op in EntityOp}
_UPDATE, _DELETE, _UPDATED = Op.UPDATE.value, Op.DELETE.value, EntityOp.UPDATE
_NO_OP = -1


class EntityCalls:
    """Makes the calls for a batch's events. Each subscriber has the bit of its watch."""

    def __init__(
        self, subscribers: list[tuple[int, Callback]], engine: Engine, caller: Caller
    ) -> None:
        self._engine, self._caller = engine, caller
        self._callbacks = cache(lambda mask: [call for bit, call in subscribers if mask & bit])
        self._views = np.empty(engine.game_spec.limits["entities"], object)
        """By index, the entity of its latest event."""
        self._holds_for = np.full(len(self._views), _NO_OP)
        """By index, UPDATE if it has a view. An event of any other op must find its entity anew."""

    def call(self, events: NDArray[Any], masks: list[int], are_masks_equal: bool) -> None:
        """Make the calls. `masks` has the watches of each event."""
        caller, indices, updated = self._caller, events["index"], _UPDATED
        entities = self._views[indices].tolist()
        are_known_updates = self._holds_for[indices].tobytes() == events["op"].tobytes()
        if are_known_updates and are_masks_equal and len(only := self._callbacks(masks[0])) == 1:
            callback = only[0]
            for entity in entities:
                callback(entity, updated)
                if caller.is_stopping:
                    raise StoppedError
            return
        ops = [updated] * len(entities)
        if not are_known_updates:
            self._find_anew(events, masks, entities, ops)
        for callbacks, entity, op in zip(map(self._callbacks, masks), entities, ops, strict=True):
            for callback in callbacks:
                callback(entity, op)
                if caller.is_stopping:
                    raise StoppedError

    def forget(self) -> None:
        """Forget the views, since a bad record or the recovery from it may replace any of them."""
        self._holds_for[:] = _NO_OP

    def _find_anew(
        self, events: NDArray[Any], masks: list[int], entities: list[Entity], ops: list[EntityOp]
    ) -> None:
        """Correct `entities` and `ops` for all events of each index that may have changed hands."""
        holds_for, indices = self._holds_for, events["index"]
        holds_for[indices[events["op"] != _UPDATE]] = _NO_OP
        for at in (holds_for[indices] == _NO_OP).nonzero()[0].tolist():
            if self._callbacks(masks[at]):
                _, _, _, index, serial, _, op, _ = events.item(at)
                entities[at] = self._views[index] = self._view(index, serial, op)
                ops[at], holds_for[index] = _OPS[op], _UPDATE

    def _view(self, index: int, serial: int, op: int) -> Entity:
        """Find an event's entity, which the rest of its packet may have deleted."""
        entity = None if op == _DELETE else self._engine.entity(index)
        if entity is None or entity.serial != serial:
            return self._engine.deleted_entity(index, serial)
        return entity
