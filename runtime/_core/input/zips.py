"""Finding and unpacking the one replay in a zip.

`zipfile` reads the directory, but not the members: a zip that is cut short has no directory and
must be read by its local headers, and `zipfile` unpacks bzip2 and LZMA members without a bound.
"""

import io
import lzma
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from grammar.errors import Malformed, OverLimit
from runtime._core.input import bzip2, zstd
from runtime._core.input.deflate import inflate
from runtime._core.input.pieces import CHUNK, Cut, Damage, Piece, Reader, peeked
from runtime._core.input.source import Source
from runtime._errors import NotAReplayError

_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_MAGIC = b"PK\3\4"
_ENCRYPTED, _SIZES_FOLLOW = 1, 8
_SEE_ZIP64 = 0xFFFFFFFF
_ZSTD = 93
_CHECKSUM_BYTES = 4
_ENOUGH_TO_TELL = 8
_NAMES_SHOWN, _LONGEST_NAME = 3, 80
_REPLAY_NAME = re.compile(r"(?i)(^|/)[^./][^/]*\.dem(\.\w+)?$")


class _Member(NamedTuple):
    name: str
    flags: int
    method: int
    start: int
    packed_size: int | None
    size: int
    checksum: int | None


class _Directory(io.RawIOBase):
    """The source as a file for `zipfile`. It takes the directory in one read, which is bounded."""

    def __init__(self, source: Source, limits: Mapping[str, int]) -> None:
        self._source, self._limit = source, limits["zip_directory_bytes"]
        self._size, self._position = source.whole_size(limits["unpacked_bytes"]), 0

    def seek(self, offset: int, whence: int = 0, /) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("before the start")
        self._position = position
        return position

    def tell(self) -> int:
        return self._position

    def read(self, size: int = -1, /) -> bytes:
        OverLimit.check(size, self._limit, "zip_directory_bytes", "the zip lists {} bytes of files")
        count = self._size - self._position if size < 0 else size
        data = self._source.read_at(self._position, max(count, 0))
        self._position += len(data)
        return data


def _member_at(source: Source, offset: int) -> _Member | None:
    head = Reader(source.pieces(offset), is_live=True)
    fixed = head.read(_LOCAL_HEADER.size, 0)
    if len(fixed) < _LOCAL_HEADER.size or not fixed.startswith(_MAGIC):
        return None
    _, flags, method, checksum, packed, size, name_size, extra_size = _LOCAL_HEADER.unpack(fixed)
    name = head.read(name_size, 0).decode(errors="replace")
    start = offset + len(fixed) + name_size + extra_size
    if flags & _SIZES_FOLLOW or _SEE_ZIP64 in (packed, size):
        known = None if flags & _SIZES_FOLLOW else checksum
        return _Member(name, flags, method, start, None, 0, known)
    return _Member(name, flags, method, start, packed, size, checksum)


def _listed(source: Source, limits: Mapping[str, int]) -> list[_Member] | None:
    """Return the members in the directory, or None if that is missing, wrong or still zeros."""
    try:
        listed = zipfile.ZipFile(_Directory(source, limits)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError, struct.error):
        return None
    OverLimit.check(len(listed), limits["zip_members"], "zip_members", "the zip holds {} files")
    members = []
    for info in listed:
        is_inside = 0 <= info.header_offset < source.whole_size(limits["unpacked_bytes"])
        if not (member := is_inside and _member_at(source, info.header_offset)):
            return None
        sizes = info.compress_size, info.file_size
        members.append(_Member(info.filename, *member[1:4], *sizes, info.CRC))
    return members or None


def _walked(source: Source, limits: Mapping[str, int]) -> list[_Member]:
    """Return the members that can be found by going from one local header to the next."""
    members: list[_Member] = []
    offset = 0
    while len(members) < limits["zip_members"] and (member := _member_at(source, offset)):
        members.append(member)
        if member.packed_size is None:
            break
        offset = member.start + member.packed_size
    return members


def _unpack_lzma(packed: Reader, limits: Mapping[str, int]) -> Iterator[bytes]:
    if len(properties := packed.read(9, 0)[4:]) < 5:
        raise Cut
    window, claim = int.from_bytes(properties[1:], "little"), "the zip needs a window of {} bytes"
    OverLimit.check(window, limits["window_bytes"], "window_bytes", claim)
    decoder, data = lzma.LZMADecompressor(lzma.FORMAT_ALONE), properties + b"\xff" * 8
    while not decoder.eof and (data or not decoder.needs_input):
        try:
            yield decoder.decompress(data, CHUNK)
        except lzma.LZMAError as error:
            raise Damage("zip", str(error).lower()) from None
        data = packed.read(1) if decoder.needs_input else b""


def _contents(
    source: Source, member: _Member, limits: Mapping[str, int], threads: int
) -> tuple[Iterator[Piece], Reader]:
    """Return a member's unpacked pieces, and a reader of the packed bytes that follow them."""
    end = None if member.packed_size is None else member.start + member.packed_size
    stored = source.pieces(member.start, end)
    packed = Reader(source.pieces(member.start))  # beyond its end too, to know a tail of zeros
    methods: dict[int, Callable[[], Iterator[Piece]]] = {
        zipfile.ZIP_STORED: lambda: stored,
        zipfile.ZIP_DEFLATED: lambda: inflate(packed, "zip"),
        zipfile.ZIP_BZIP2: lambda: bzip2.unpack(Reader(stored), threads),
        zipfile.ZIP_LZMA: lambda: _unpack_lzma(packed, limits),
        _ZSTD: lambda: zstd.unpack(packed, limits),
    }
    if member.flags & _ENCRYPTED or member.method not in methods:
        what = "with a password" if member.flags & _ENCRYPTED else "of a rare kind"
        advice = "Unpack it, and open the .dem file."
        raise NotAReplayError(f"{source.name} is a zip {what}", advice=advice)
    return methods[member.method](), packed


def unpack(
    source: Source, limits: Mapping[str, int], threads: int, is_wanted: Callable[[bytes], bool]
) -> Iterator[Piece]:
    """Yield the replay. `is_wanted` tells one, or an archive of one, by its first bytes."""

    def is_replay(member: _Member) -> bool:
        """Judge a member by its first bytes, or by its name if it cannot be read."""
        with suppress(Malformed):
            start, _ = peeked(_contents(source, member, limits, 0)[0], _ENOUGH_TO_TELL)
            if len(start) >= _ENOUGH_TO_TELL:
                return is_wanted(start)
        return _is_named_as_replay(member)

    listed = _listed(source, limits)
    members = _walked(source, limits) if listed is None else listed
    members = [member for member in members if not member.name.endswith("/")]
    if len(members) > 1 or listed is None:
        members = [*filter(is_replay, members)] or [*filter(_is_named_as_replay, members)]
    if listed is None and not members and source.read_at(0, len(_MAGIC)) == _MAGIC:
        if zipfile.is_zipfile(_Directory(source, limits)):
            raise Damage("zip", "its replay cannot be found", spoils_all=False)
        raise Cut
    if len(members) != 1:
        raise _not_one(source.name, members)
    member, checksum = members[0], 0
    claim = "the zip would unpack to {} bytes"
    OverLimit.check(member.size, limits["unpacked_bytes"], "unpacked_bytes", claim)
    pieces, rest = _contents(source, member, limits, threads)
    try:
        for piece in pieces:
            yield piece
            if isinstance(piece, bytes):
                checksum = zlib.crc32(piece, checksum)
    except Cut:
        if listed is None:
            raise
    if member.checksum is None:
        descriptor = rest.read(len(_MAGIC) + _CHECKSUM_BYTES, 0)
        is_right = checksum.to_bytes(_CHECKSUM_BYTES, "little") in descriptor
        is_cut = len(descriptor) < len(_MAGIC) + _CHECKSUM_BYTES
    else:
        is_right = checksum == member.checksum
        is_cut = listed is None and not _is_followed(source, member)
    if not is_right:
        raise Cut if is_cut else Damage("zip", "its checksum does not match")


def _is_named_as_replay(member: _Member) -> bool:
    return _REPLAY_NAME.search(member.name[-_LONGEST_NAME:]) is not None


def _is_followed(source: Source, member: _Member) -> bool:
    return source.read_at(member.start + (member.packed_size or 0), 2) == _MAGIC[:2]


def _not_one(name: str, members: list[_Member]) -> NotAReplayError:
    if not members:
        advice = "Check that it is the right download: it should hold a .dem file."
        return NotAReplayError(f"{name} is a zip that holds no replay", advice=advice)
    names = ", ".join(ascii(member.name[-_LONGEST_NAME:]) for member in members[:_NAMES_SHOWN])
    if len(members) > _NAMES_SHOWN:
        names += ", ..."
    return NotAReplayError(
        f"{name} is a zip that holds {len(members)} replays ({names})",
        advice="Unpack it, and open them one at a time.",
    )
