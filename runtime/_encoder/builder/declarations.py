"""Classes and fields as a script declares them, and the send tables that say the same."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass
from typing import Any

from grammar.errors import suggestion
from grammar.vocabulary.spec import Spec
from runtime._core.schema.rules import split_type
from runtime._core.spec.sections import Container
from runtime._encoder.builder.errors import EncodeError
from runtime._encoder.builder.protobuf import fill
from runtime._support.public import public


@public("runtime.encode")
@dataclass(frozen=True)
class Field:
    """A field as the send tables declare it. The specs pick its codec, as they do for reading."""

    type: str
    _: KW_ONLY
    bits: int | None = None
    low: float | None = None
    high: float | None = None
    flags: int | None = None
    encoder: str | None = None
    serializer: str | None = None
    """The struct that it holds. By default, the declared one that its type names."""
    variants: Sequence[str] = ()
    """The other structs that a polymorphic pointer can point to."""
    send_node: str | None = None
    var_serializer: str | None = None
    signed_enum: bool = False


_Pair = tuple[str, str | Field]
# With `Iterable` here, mypy could not tell what a dict display is meant to be.
Fields = Mapping[str, str | Field] | Sequence[_Pair] | Iterator[_Pair] | Set[_Pair]


class Declarations:
    def __init__(self, spec: Spec) -> None:
        self._vectors = {
            n for n, row in spec["containers"].items() if row["kind"] == Container.VECTOR
        }
        self.structs: dict[str, list[tuple[str, Field]]] = {}
        self.baselines: dict[str, Mapping[str, Any]] = {}
        """The baseline values of the structs that are classes, in the order of their ids."""

    def add(self, name: str, fields: Fields) -> None:
        if name in self.structs:
            raise EncodeError(f"{name} is declared already")
        pairs = fields.items() if isinstance(fields, Mapping) else fields
        self.structs[name] = [(n, f if isinstance(f, Field) else Field(f)) for n, f in pairs]

    def describe(self, message: Any) -> Any:
        """Fill in a CSVCMsg_FlattenedSerializer."""
        symbols: dict[str, int] = {}
        for name, fields in self.structs.items():
            first = len(message.fields)
            for pair in fields:
                fill(message.fields.add(), self._described(*pair, symbols))
            message.serializers.add(
                serializer_name_sym=symbols.setdefault(name, len(symbols)),
                serializer_version=0,
                fields_index=range(first, len(message.fields)),
            )
        message.symbols.extend(symbols)
        return message

    def _described(self, name: str, field: Field, symbols: dict[str, int]) -> dict[str, Any]:
        def symbol(text: str | None) -> int | None:
            return None if text is None else symbols.setdefault(text, len(symbols))

        declared = split_type(field.type)
        held = declared.inner if declared.base in self._vectors else declared.base
        serializer = field.serializer or (held if held in self.structs else None)
        for struct in filter(None, (serializer, *field.variants)):
            if struct not in self.structs:
                near = suggestion(struct, self.structs)
                raise EncodeError(f"there is no struct {struct!r}.{near}", field=name)
        described = {
            "var_name_sym": symbol(name),
            "var_type_sym": symbol(field.type),
            "bit_count": field.bits,
            "low_value": field.low,
            "high_value": field.high,
            "encode_flags": field.flags,
            "var_encoder_sym": symbol(field.encoder),
            "var_serializer_sym": symbol(field.var_serializer),
            "send_node_sym": symbol(field.send_node or ""),
            "field_serializer_name_sym": symbol(serializer),
            "field_serializer_version": serializer and 0,
            "polymorphic_types": [
                {"polymorphic_field_serializer_name_sym": symbol(v)} for v in field.variants
            ],
            "var_enum_info": {"is_signed_enum": True} if field.signed_enum else None,
        }
        return {key: value for key, value in described.items() if value is not None}
