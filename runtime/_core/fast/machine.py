"""The kernel's memory, which Python allocates and grows."""

import ctypes
import mmap
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from grammar.errors import OverLimit
from runtime._core.fast.kernel.layout import BUFFERS, MACHINE, Status, Task
from runtime._core.fast.kernel.loader import load_kernel
from runtime._support.deadline import Deadline

_Fields: Any = np.ctypeslib.as_ctypes_type(cast(Any, MACHINE))
_FIRST_SIZE = 1024
_CALL_AGAIN = frozenset((Status.FULL, Status.BUSY))
_LARGE = 1 << 18
# These fill up from their start, and most of what that costs is the first touch of each page. So
# once large, they take room that they will seldom outgrow, in huge pages.
_APPEND_ONLY = ("data", "heap", "events", "writes", "messages", "payloads", "table_entries")
_LARGE_RESERVE = 16 << 20


def _zeros(size: int, in_huge_pages: bool) -> NDArray[np.uint8]:
    """Allocate zeroed bytes. Large buffers are mapped, so that untouched pages cost nothing."""
    if size < _LARGE:
        return np.zeros(size, np.uint8)
    mapping = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    if in_huge_pages and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):
            mapping.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(mapping, np.uint8)


class Buffer:
    """A growable array that the kernel sees through a header in the machine."""

    def __init__(self, name: str, header: Any, byte_limit: int) -> None:
        self._name, self._header, self._byte_limit = name, header, byte_limit
        self._dtype, self._item_size = BUFFERS[name], BUFFERS[name].itemsize
        self.array: NDArray[Any] = np.zeros(0, self._dtype)
        self._nothing = self.array
        self.on_move: Callable[[], None] = lambda: None
        """Called when `array` has been replaced by a larger one."""
        self.reserve(_FIRST_SIZE)

    @property
    def used(self) -> int:
        return self._header.used

    @used.setter
    def used(self, count: int) -> None:
        self._header.used = count

    @property
    def contents(self) -> NDArray[Any]:
        """A view of the used part, which is valid until the kernel next runs."""
        return self.array[: self.used]

    def reserve(self, size: int) -> None:
        if size <= len(self.array):
            return
        most = self._byte_limit // self.array.itemsize
        if size > most:
            raise OverLimit(
                f"decoding needs more for its {self._name} than limits.buffer_bytes", "buffer_bytes"
            )
        count, old = max(size, 2 * len(self.array)), self.array.view(np.uint8)
        if (is_append_only := self._name in _APPEND_ONLY) and count * self.array.itemsize >= _LARGE:
            count = max(count, _LARGE_RESERVE // self.array.itemsize)
        count = min(count, most)
        try:
            grown = _zeros(count * self.array.itemsize, is_append_only)
        except (MemoryError, OSError):
            raise OverLimit(
                f"there is no memory for the {self._name}, though limits.buffer_bytes allows it"
            ) from None
        grown[: len(old)] = old
        self.array, self._bytes = grown.view(self._dtype), grown.data
        self._header.address, self._header.size = grown.ctypes.data, count
        self.on_move()

    def release(self) -> None:
        """Drop the contents, and go back to the first size."""
        self.array, self._header.used, self._header.wanted = self._nothing, 0, 0
        self.reserve(_FIRST_SIZE)

    def grow_as_wanted(self) -> None:
        if self._header.wanted:
            self.reserve(self._header.wanted)

    def append(self, items: Any) -> int:
        """Append items, and return the index of the first."""
        self.put(first := self.extend(len(items)), items)
        return first

    def append_bytes(self, data: bytes) -> int:
        """Append to a buffer of bytes, without the cost of a NumPy call."""
        first = self.extend(len(data))
        self._bytes[first : first + len(data)] = data
        return first

    def extend(self, count: int) -> int:
        """Make room for items that `put` will fill in, and return the index of the first."""
        first = self._header.used
        self.reserve(first + count)
        self._header.used = first + count
        return first

    def put(self, first: int, items: Any) -> None:
        target = self.array[first : first + len(items)]
        if isinstance(items, np.ndarray) and items.dtype == target.dtype:
            # NumPy would copy a struct member by member.
            target, items = target.view(np.uint8), np.ascontiguousarray(items).view(np.uint8)
        target[:] = items

    def take(self, is_lent: bool = False) -> NDArray[Any]:
        """Empty the buffer. Return a copy of the contents, or with `is_lent` a view of them."""
        if not (used := self._header.used):
            return self._nothing
        self._header.used = 0
        if is_lent:
            return self.array[:used]
        # Through bytes, since NumPy would copy a struct member by member.
        return np.frombuffer(bytearray(self._bytes[: used * self._item_size]), self._dtype)

    def take_bytes(self) -> bytes:
        """Return the contents as bytes, and empty the buffer."""
        used, self._header.used = self._header.used, 0
        return self._bytes[: used * self._item_size].tobytes()


class Machine:
    """The kernel's whole state.

    `m` has the scalars, and each of `layout.BUFFERS` is an attribute.
    """

    def __init__(self, byte_limit: int, deadline: Deadline) -> None:
        self._kernel, self._deadline = load_kernel(), deadline
        self.m = _Fields()
        self.calls = 0
        self._address = ctypes.addressof(self.m)
        names = [name for name in BUFFERS if name != "register_words"]
        self._buffers = {name: Buffer(name, getattr(self.m, name), byte_limit) for name in names}
        vars(self).update(self._buffers)
        # The kernel fills registers by number and reads them by name: they are the same words.
        self.m.register_words.address = ctypes.addressof(self.m.registers)
        self.m.register_words.size = ctypes.sizeof(self.m.registers) // 8

    if TYPE_CHECKING:  # at run time it would turn off Python's caches of attributes

        def __getattr__(self, name: str) -> Buffer: ...

    def call(self, task: Task) -> int:
        """Run a task and return its `Status`. FULL and BUSY are handled here."""
        self.m.task = task
        self.calls += 1
        while True:
            self._kernel(self._address)
            if (status := self.m.status) not in _CALL_AGAIN:
                return status
            self._deadline.check()
            for buffer in self._buffers.values():
                buffer.grow_as_wanted()
