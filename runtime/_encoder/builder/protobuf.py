"""Protobuf messages from plain Python values."""

from collections.abc import Mapping
from typing import Any

from grammar.errors import suggestion
from grammar.text import from_text
from runtime._encoder.builder.errors import EncodeError


def fill(message: Any, values: Mapping[str, Any]) -> Any:
    """Set a message's fields.

    Messages are mappings, repeated fields lists, enums names or numbers.
    """
    fields = message.DESCRIPTOR.fields_by_name
    for name, value in values.items():
        if name not in fields:
            raise EncodeError(
                f"{message.DESCRIPTOR.name} has no field {name!r}.{suggestion(name, fields)}"
            )
        try:
            _set(message, fields[name], value)
        except EncodeError:
            raise
        except (TypeError, ValueError, AttributeError) as error:
            where = f"{message.DESCRIPTOR.name}.{name}"
            raise EncodeError(f"{value!r} does not fit: {error}", field=where) from None
    return message


def _set(message: Any, field: Any, value: Any) -> None:
    held = getattr(message, field.name)
    if hasattr(held, "extend"):
        if isinstance(value, str | bytes | Mapping):
            raise TypeError("it takes a list")
        for item in value:
            if field.message_type:
                fill(held.add(), item)
            else:
                held.append(_scalar(field, item))
    elif field.message_type:
        held.SetInParent()
        fill(held, value)
    else:
        setattr(message, field.name, _scalar(field, value))


def _scalar(field: Any, value: Any) -> Any:
    if isinstance(value, str) and field.type == field.TYPE_BYTES:
        return from_text(value)
    if isinstance(value, str) and field.enum_type:
        if value not in (known := field.enum_type.values_by_name):
            raise ValueError(f"it is no {field.enum_type.name}.{suggestion(value, known)}")
        return known[value].number
    return value
