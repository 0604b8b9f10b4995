"""The calls for entities, of which a match has millions."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from runtime._core.engine.batch import Op
from runtime._core.engine.engine import Engine
from runtime._core.state.entity import Entity
from runtime._query.callbacks.subscriptions import Callback, Calls, EntityOp, Updates

_OPS = {Op[op.name].value: op for op in EntityOp}
_UPDATE, _DELETE, _UPDATED = Op.UPDATE.value, Op.DELETE.value, EntityOp.UPDATE


class _Memo(dict[int, Any]):
    """A function's results, which unlike `functools.cache` can forget one."""

    def __init__(self, function: Callable[[int], Any]) -> None:
        self._function = function

    def __missing__(self, key: int) -> Any:
        self[key] = result = self._function(key)
        return result


class EntityCalls:
    """Turns a batch's events into calls. Each subscriber has the bit of its watch."""

    def __init__(self, subscribers: list[tuple[int, Callback]], engine: Engine) -> None:
        self._engine, self._views = engine, _Memo(engine.entity)
        self._callbacks = _Memo(lambda mask: [call for bit, call in subscribers if mask & bit])

    def of(self, events: NDArray[Any], masks: list[int], distinct: set[int]) -> Calls:
        views, callbacks = self._views, self._callbacks
        indices, ops = events["index"].tolist(), events["op"].tolist()
        if ops.count(_UPDATE) < len(ops) or self._engine.error is not None:
            return self._of_any(indices, events["serial"].tolist(), ops, masks)
        first = callbacks[masks[0]]
        if len(first) == 1 and (len(distinct) == 1 or all(callbacks[m] == first for m in distinct)):
            return Updates(first[0], map(views.__getitem__, indices))
        return [
            (callback, (views[index], _UPDATED))
            for index, mask in zip(indices, masks, strict=True)
            for callback in callbacks[mask]
        ]

    def _of_any(
        self, indices: list[int], serials: list[int], ops: list[int], masks: list[int]
    ) -> Calls:
        """Make the calls of a batch in which an index may have changed hands."""
        views, callbacks = self._views, self._callbacks
        changed = {index for index, op in zip(indices, ops, strict=True) if op != _UPDATE}
        if self._engine.error is not None:  # the bad record may have replaced any of them
            changed.update(indices)
        for index in changed:
            views.pop(index, None)
        return [
            (callback, (self._view(at, serial, op) if at in changed else views[at], _OPS[op]))
            for at, serial, op, mask in zip(indices, serials, ops, masks, strict=True)
            if op in _OPS
            for callback in callbacks[mask]
        ]

    def _view(self, index: int, serial: int, op: int) -> Entity:
        """Find an event's entity. It was viewed at its create, so a deleted one has a view."""
        entity = None if op == _DELETE else self._engine.entity(index)
        if entity is None or entity.serial != serial:
            return self._engine.deleted_entity(index)
        return entity

    def forget(self) -> None:
        """Forget the views, before recovery makes some of them anew."""
        self._views.clear()
