import bz2
import gzip
import os

import pytest

import runtime.decode as decode
from grammar.records import MAGIC
from runtime._core.input import source
from tests.core.input.support import overwritten, zipped
from tests.support.command import demogram
from tests.support.recipes import skirmish

REPLAY = skirmish().finish()
PAGE = b"\xef\xbb\xbf\n<!-- cached -->\n<!DOCTYPE HTML><title>502 Bad Gateway</title>"
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


def _locked():
    data = zipped({"a.dem": REPLAY})
    return overwritten(data, 6, b"\1")


WRONG = {
    "it is empty": (b"", "Download it again."),
    "only the first 8 bytes": (MAGIC, "Download it again."),
    "before it names its game": (MAGIC + bytes(5000), "Download it again."),
    "zeros where a replay should begin": (bytes(5000), "Let the download finish"),
    "it is a web page": (PAGE, "download the replay again"),
    "gzip archive holds is a web page": (gzip.compress(PAGE), "download the replay again"),
    "bzip2 archive holds is empty": (bz2.compress(b""), "Download it again."),
    "is JSON": (b' {"error": "Not Found"}', "see what the server said"),
    "is XML": (b'<?xml version="1.0"?><Error><Code>NoSuchKey</Code>', "see what the server said"),
    "Source 1 replay of Dota 2": (b"PBUFDEM\0" + bytes(20), "Use a Source 1 parser"),
    "such as CS:GO": (b"HL2DEMO\0\4\0\0\0", "Use a parser for that game"),
    "a rar archive": (b"Rar!\x1a\x07\x01\0abc", "Unpack it"),
    "a 7z archive": (b"7z\xbc\xaf\x27\x1c\0\4", "Unpack it"),
    "a Git LFS pointer": (LFS, "git lfs pull"),
    "holds no replay": (zipped({"a.txt": b"one", "b.txt": b"two"}), "right download"),
    "a zip that holds no replay": (zipped({}), "right download"),
    "holds 2 replays ('a', '\\x1b')": (zipped({"a": REPLAY, "\x1b": REPLAY}), "one at a time"),
    "zip with a password": (_locked(), "Unpack it"),
    "starts with b'just som'": (bz2.compress(b"just some text"), "right file"),
}


def assert_named(path, cause, advice, kind=decode.NotAReplayError):
    with pytest.raises(kind) as raised:
        decode.open(path, partial=True)
    assert cause in raised.value.cause
    assert advice in raised.value.advice
    assert ". " not in raised.value.advice
    done = demogram("decode", path)
    assert (done.status, done.out) == (1, "")
    assert raised.value.advice in done.err


@pytest.mark.parametrize("cause", WRONG)
def test_a_wrong_file_is_named(cause, tmp_path):
    data, advice = WRONG[cause]
    (path := tmp_path / "match.dem").write_bytes(data)
    kind = decode.TruncatedReplayError if data.startswith(MAGIC) else decode.NotAReplayError
    assert_named(path, cause, advice, kind)


def test_a_folder_and_a_missing_file(tmp_path):
    assert_named(tmp_path, "is a folder", "demogram batch")
    assert_named(tmp_path / "none.dem", "No such file", "Check the path.")


def test_an_unreadable_file(tmp_path, monkeypatch):
    (path := tmp_path / "match.dem").write_bytes(REPLAY)
    path.chmod(0)
    if os.access(path, os.R_OK):  # root reads anything

        def refuse(*_, **__):
            raise PermissionError(13, os.strerror(13))

        monkeypatch.setattr(source, "open", refuse, raising=False)
    assert_named(path, "Permission denied", "Make it readable")
