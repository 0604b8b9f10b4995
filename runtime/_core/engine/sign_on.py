"""What a replay declares before its first packet: the server, the send tables and the classes."""

from collections.abc import Callable
from typing import Any, NamedTuple

from grammar.errors import Malformed, OverLimit
from grammar.text import to_text
from runtime._core.schema.nodes import Struct
from runtime._core.schema.send_tables import Schema
from runtime._core.spec.game_spec import GameSpec
from runtime._core.spec.sections import MessageRole, RecordRole
from runtime._core.state.problems import Problem


class Declarations(NamedTuple):
    """The three messages from which a schema is built. Those not yet read are None or empty."""

    server_info: Any
    serializers: Any
    class_names: dict[int, str]


class SignOn:
    """Keeps the declarations of sign-on, and builds the schema from them on first use."""

    def __init__(self, game_spec: GameSpec, on_change: Callable[[], None]) -> None:
        self._game_spec, self._on_change = game_spec, on_change
        self.declared = Declarations(None, None, {})
        self._schema: Schema | None = None

    def read_server_info(self, payload: bytes) -> None:
        message = self._game_spec.parse(MessageRole.SERVER_INFO, payload)
        self._replace(self.declared._replace(server_info=message))

    def read_serializers(self, payload: bytes) -> None:
        message = self._parse_bounded(MessageRole.SERIALIZERS, payload)
        self._replace(self.declared._replace(serializers=message))

    def read_class_info(self, payload: bytes) -> None:
        classes = self._parse_bounded(RecordRole.CLASS_INFO, payload).classes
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
            server_info, serializers, _ = self.declared
            if serializers is None:
                raise Malformed("there are entities, and no send tables before them")
            config = server_info and server_info.game_session_config
            aliases = config.quantized_float_encoder_aliases if config else ()
            self._schema = Schema(self._game_spec.spec, serializers, aliases)
        return self._schema

    @property
    def guesses(self) -> dict[str, list[str]]:
        guessed = self._schema.guesses if self._schema else {}
        return {name: sorted(fields) for name, fields in sorted(guessed.items())}

    @property
    def class_count(self) -> int:
        server_info, _, class_names = self.declared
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

    def _parse_bounded(self, role: RecordRole | MessageRole, payload: bytes) -> Any:
        """Check the size first, since a parsed message can take fifty times as much memory."""
        most = self._game_spec.limits["schema_bytes"]
        OverLimit.check(len(payload), most, "schema_bytes", "the schema takes {} bytes")
        return self._game_spec.parse(role, payload)

    def _check_class_count(self, count: int) -> None:
        OverLimit.check(count, self._game_spec.limits["classes"], "classes", "there are {} classes")
