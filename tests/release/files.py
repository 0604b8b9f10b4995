"""Where each release's files are kept, and how they are opened."""

import io
import lzma
import tarfile
from pathlib import Path

HERE = Path(__file__).parent
RELEASES = sorted(path.parent.name for path in HERE.glob("*/surface.json*"))
"""Each has a folder, named by its version."""
FIRST = "0.1.0"


def stored(release, name):
    """The bytes of a file, which may be kept as `NAME.xz`."""
    if (path := HERE / release / name).exists():
        return path.read_bytes()
    return lzma.decompress((HERE / release / f"{name}.xz").read_bytes())


def copied(release, name, folder):
    """The path of a plain copy of a stored file in `folder`."""
    (folder / name).write_bytes(stored(release, name))
    return folder / name


def unpacked(release, name, folder):
    """The path of a copy of a stored folder in `folder`."""
    for member, data in _members(release, f"{name}.tar"):
        (path := folder / name / member).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return folder / name


def every_file(release):
    """The name and bytes of each stored file, with those in the archives."""
    for path in filter(Path.is_file, (HERE / release).iterdir()):
        name = path.name.removesuffix(".xz")
        yield from _members(release, name) if ".tar" in name else [(name, stored(release, name))]


def _members(release, name):
    with tarfile.open(fileobj=io.BytesIO(stored(release, name))) as archive:
        return [(member.name, archive.extractfile(member).read()) for member in archive]


def store(release, name, data):
    """Keep a file, compressed."""
    (HERE / release / f"{name}.xz").write_bytes(lzma.compress(data, preset=9 | lzma.PRESET_EXTREME))


def store_folder(release, name, folder):
    """Keep a folder's files as one archive, without their owners and times."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            member = tarfile.TarInfo(path.relative_to(folder).as_posix())
            member.size = path.stat().st_size
            archive.addfile(member, io.BytesIO(path.read_bytes()))
    store(release, f"{name}.tar", data.getvalue())
