"""Our protobuf messages, in a pool of their own so that they clash with no one else's."""

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from grammar.errors import Malformed
from grammar.text import to_text
from runtime._support.bundled import COMPILED_PROTOS


class Protos:
    """The classes of a set of protobuf descriptors."""

    def __init__(self, files: Any) -> None:
        self.files = files
        self.pool: Any = descriptor_pool.DescriptorPool()
        for file in files.file:
            self.pool.Add(file)
        self.message_class = cache(self._message_class)

    def _message_class(self, name: str) -> Any:
        return message_factory.GetMessageClass(self.pool.FindMessageTypeByName(name))

    def parse(self, name: str, data: bytes) -> Any:
        try:
            return self.message_class(name).FromString(data)
        except DecodeError:
            raise Malformed(f"a {name} is not valid protobuf") from None


def built_in_files() -> Any:
    return descriptor_pb2.FileDescriptorSet.FromString(COMPILED_PROTOS.read_bytes())


@cache
def built_in_protos() -> Protos:
    return Protos(built_in_files())


def present(message: Any, name: str) -> Any:
    """Return a field's value, with bytes as text, or None if the field or the message is absent."""
    if message is None or not message.HasField(name):
        return None
    value = getattr(message, name)
    return to_text(value) if isinstance(value, bytes) else value
