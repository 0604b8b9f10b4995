import bz2
import gzip
import io
import os
from pathlib import Path

import pytest

import runtime.decode as decode
from grammar.records import MAGIC
from runtime._core.input import source
from tests.core.input.support import Pipe, overwritten, zipped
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
    'is text, which starts "just some text"': (bz2.compress(b"just some text"), "right file"),
    "starts with b'\\x89PNG\\r\\n\\x1a\\n'": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "right file"),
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


NOT_FOUND = "<html>\r\n  <title>404 Introuvable, désolé</title>\n</html>"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_saved_error_page_is_quoted_as_text(encoding, pack):
    with pytest.raises(decode.NotAReplayError) as raised:
        decode.open(pack(NOT_FOUND.encode(encoding)))
    quote = '"<html> <title>404 Introuvable, désolé</title> </html>"'
    assert raised.value.cause.endswith(f"is a web page, which starts {quote}")


@pytest.mark.parametrize(
    ("data", "quote"),
    [
        (b'{"error": "rate limit exceeded"}', '"{"error": "rate limit exceeded"}"'),
        (b"<Error><Code>NoSuchKey</Code>", '"<Error><Code>NoSuchKey</Code>"'),
        (b"error code: 1015\n", 'is text, which starts "error code: 1015"'),
        ("Accès refusé".encode("cp1252"), '"Acc\ufffds refus\ufffd"'),
        (b"<html>\x1b[2J", '"<html>\\x1b[2J"'),
        (b"<html>" + b"x" * 9000, f'"<html>{"x" * 154}..."'),
    ],
    ids=["JSON", "XML", "plain", "not UTF-8", "steering", "long"],
)
def test_any_text_is_quoted(data, quote):
    with pytest.raises(decode.NotAReplayError) as raised:
        decode.open(data)
    assert raised.value.cause.endswith(quote)


@pytest.mark.parametrize(
    "url", ["http://localhost/1_2.dem.bz2", Path("https://localhost/1.dem"), "s3://bucket/1.dem"]
)
def test_a_url_is_not_taken_for_a_path(url):
    assert_named(url, "is a URL", "Download it first")
    assert_named("C:/replays/none.dem", "No such file", "Check the path.")


@pytest.mark.parametrize("count", [-1, 5])
def test_a_file_object_that_was_already_read(count):
    (file := io.BytesIO(REPLAY)).read(count)
    with pytest.raises(decode.NotAReplayError, match=r"already been read.*seek\(0\)"):
        decode.open(file)
    file.seek(0)
    assert decode.open(file).header.ticks == 6


def test_a_stream_that_was_already_read():
    (pipe := Pipe(REPLAY, step=len(REPLAY))).read(len(REPLAY))
    with pytest.raises(decode.NotAReplayError, match="can be read only once"):
        decode.open(pipe)


def test_a_replay_may_start_where_a_file_object_stands():
    (file := io.BytesIO(b"head" + REPLAY)).seek(4)
    assert decode.open(file).header.ticks == 6
