"""What a replay declares before its first packet: the server, the send tables and the classes."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from grammar.errors import Malformed, OverLimit
from grammar.text import to_text
from runtime._core.schema.nodes import Struct
from runtime._core.schema.send_tables import Schema
from runtime._core.spec.game_spec import GameSpec
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.state.problems import Problem

_MOST_SCHEMAS_KEPT, _LARGEST_KEPT = 4, 1 << 21  # a game's send tables have about half a megabyte


@lru_cache(maxsize=_MOST_SCHEMAS_KEPT)
def _kept_serializers(game_spec: GameSpec, payload: bytes) -> Any:
    return game_spec.parse(MessageRole.SERIALIZERS, payload)


@lru_cache(maxsize=_MOST_SCHEMAS_KEPT)
def _kept_schema(
    game_spec: GameSpec, payload: bytes, alias_type: Any, *aliases: bytes
) -> Schema | None:
    """Return the schema that replays with these send tables share, or None if they may not."""
    serializers = _kept_serializers(game_spec, payload)
    schema = Schema(game_spec.spec, serializers, [alias_type.FromString(one) for one in aliases])
    return schema if schema.fits_limits else None


class Declarations(NamedTuple):
    """The three messages from which a schema is built. Those not yet read are None or empty."""

    server_info: Any
    serializers: Any
    class_names: dict[int, str]
    sent: bytes = b""
    """The bytes of `serializers`, if they are few enough to keep."""


class SignOn:
    """Keeps the declarations of sign-on, and builds the schema from them on first use.

    Replays of one build have the same send tables, so the process keeps the latest few schemas.
    """

    def __init__(self, game_spec: GameSpec, on_change: Callable[[], None]) -> None:
        self._game_spec, self._on_change = game_spec, on_change
        self.declared = Declarations(None, None, {})
        self._schema: Schema | None = None

    def read_server_info(self, payload: bytes) -> None:
        message = self._game_spec.parse(MessageRole.SERVER_INFO, payload)
        self._replace(self.declared._replace(server_info=message))

    def read_serializers(self, payload: bytes) -> None:
        self._check_size(payload)
        is_kept = len(payload) <= _LARGEST_KEPT
        parse = _kept_serializers if is_kept else _kept_serializers.__wrapped__
        message, sent = parse(self._game_spec, payload), payload if is_kept else b""
        self._replace(self.declared._replace(serializers=message, sent=sent))

    def read_class_info(self, payload: bytes) -> None:
        self._check_size(payload)
        classes = self._game_spec.parse(RecordRole.CLASS_INFO, payload).classes
        self._check_class_count(len(classes))
        names = {item.class_id: to_text(item.network_name) for item in classes}
        self.declared = self.declared._replace(class_names=names)
        self._on_change()

    def restore(self, declared: Declarations) -> None:
        """Go back to earlier declarations. The schema is kept if they are the same."""
        if declared != self.declared:
            self._replace(declared)

    @property
    def has_schema(self) -> bool:
        return self.declared.serializers is not None and bool(self.declared.class_names)

    @property
    def schema(self) -> Schema:
        if self._schema is None:
            server_info, serializers, _, sent = self.declared
            if serializers is None:
                raise Malformed("there are entities, and no send tables before them")
            config = server_info and server_info.game_session_config
            aliases = config.quantized_float_encoder_aliases if config else ()
            key = (
                (type(aliases[0]), *(a.SerializeToString() for a in aliases)) if aliases else [None]
            )
            kept = _kept_schema(self._game_spec, sent, *key) if sent else None
            spec = self._game_spec.spec
            self._schema = kept.shared() if kept else Schema(spec, serializers, aliases)
        return self._schema

    @property
    def guesses(self) -> dict[str, list[str]]:
        guessed = self._schema.guesses if self._schema else {}
        return {name: sorted(fields) for name, fields in sorted(guessed.items())}

    @property
    def class_count(self) -> int:
        server_info, _, class_names, _ = self.declared
        count = (server_info and server_info.max_classes) or len(class_names)
        if count < 0:
            raise Malformed(f"the replay claims {count} classes")
        self._check_class_count(count)
        return int(count)

    def class_struct(self, class_id: int, *, with_fields: bool) -> Struct:
        if (name := self.declared.class_names.get(class_id)) is None:
            raise Problem.NO_SUCH_CLASS.error()
        return self.schema.struct(name) if with_fields else self.schema.named(name)

    def _replace(self, declared: Declarations) -> None:
        self.declared, self._schema = declared, None
        self._on_change()

    def _check_size(self, payload: bytes) -> None:
        """Check this before parsing, since a parsed message can take fifty times as much memory."""
        most = self._game_spec.limits["schema_bytes"]
        OverLimit.check(len(payload), most, "schema_bytes", "the schema takes {} bytes")

    def _check_class_count(self, count: int) -> None:
        OverLimit.check(count, self._game_spec.limits["classes"], "classes", "there are {} classes")
