"""The few structural constructs that the layouts need beside construct's own."""

from collections.abc import Callable
from collections.abc import Mapping as AnyMapping
from typing import Any

from construct import Adapter, Construct, Container, ListContainer, Mapping, Subconstruct

from grammar.errors import BadLayout, DoesNotFit, Malformed
from grammar.vocabulary.codec import Codec, plain
from grammar.vocabulary.integers import UInt
from grammar.vocabulary.stream import BitReader, BitWriter


class Tag(Mapping):
    """A small number with a name for each value. `If` and `Switch` may only test tags."""

    def __init__(self, number: Codec, names: AnyMapping[Any, int]) -> None:
        if len(set(names.values())) < len(names):
            raise BadLayout(f"two of {', '.join(map(str, names))} have the same number")
        super().__init__(number, dict(names))

    def _decode(self, obj: Any, context: Any, path: str) -> Any:
        if (number := plain(obj)) not in self.decmapping:
            raise Malformed(f"{number} is none of {self.encmapping}")
        return self.decmapping[number]


Flag = Tag(UInt(1), {False: 0, True: 1})
Never = Tag(UInt(0), {False: 0})


class Flagged(Adapter):
    """A number in which one bit is a flag of its own: parses to `number` and `flag`."""

    def __init__(self, number: Codec, mask: int) -> None:
        if mask.bit_count() != 1 or not 0 < mask <= number.bounds[1]:
            raise BadLayout(f"the flag must be a power of two that {number.text} can hold")
        super().__init__(number)
        self.mask = mask

    def _decode(self, obj: Any, context: Any, path: str) -> Container:
        return Container(number=plain(obj) & ~self.mask, flag=bool(plain(obj) & self.mask))

    def _encode(self, obj: Any, context: Any, path: str) -> int:
        if obj["number"] & self.mask:
            raise DoesNotFit(f"{obj['number']} has the flag's bit set")
        return int(obj["number"] | (self.mask if obj["flag"] else 0))


class UnlessPadding(Subconstruct):
    """An optional last member. It is present if there are enough bits left for `shortest`."""

    def __init__(self, subcon: Construct, shortest: Any) -> None:
        super().__init__(subcon)
        subcon.build_stream(shortest, stream := BitWriter())
        self.least_bits, self.flagbuildnone = stream.position, True

    def _parse(self, stream: BitReader, context: Any, path: str) -> Any:
        if stream.remaining < self.least_bits:
            return None
        return self.subcon._parsereport(stream, context, path)

    def _build(self, obj: Any, stream: BitWriter, context: Any, path: str) -> Any:
        return None if obj is None else self.subcon._build(obj, stream, context, path)


class UntilPadding(Subconstruct):
    """A list that goes on while a whole byte is left. The rest is padding, often not zero."""

    subcon: Construct

    def __init__(self, subcon: Construct, check_count: Callable[[int], None] | None = None) -> None:
        super().__init__(subcon)
        self._check_count = check_count

    def _parse(self, stream: BitReader, context: Any, path: str) -> ListContainer:
        items = ListContainer()
        while stream.remaining >= 8:
            items.append(self.subcon._parsereport(stream, context, path))
            if self._check_count:
                self._check_count(len(items))
        return items

    def _build(self, obj: Any, stream: BitWriter, context: Any, path: str) -> Any:
        return [self.subcon._build(item, stream, context, path) for item in obj]
