"""Stand-ins for names, ids and text. The same original always gets the same one."""

import re
from collections.abc import Mapping
from typing import Any

from grammar.text import from_text, to_text
from runtime._core.spec.game_spec import GameSpec
from runtime._core.spec.sections import Personal

# A Steam id is an account id in its low half, and the kind of account in its high half.
_ACCOUNTS = 1 << 32
_NO_ACCOUNT = (0, _ACCOUNTS - 1)
_WRITTEN_IDS = re.compile(rb"\b(7656\d{13})\b|(?<=\[U:1:)(\d{1,10})|STEAM_\d:([01]):(\d{1,10})")
# Shorter names are replaced only as a whole text: they would match all over other text.
_SHORTEST_MENTION = 3


class Aliases:
    def __init__(self, game_spec: GameSpec) -> None:
        self._forms: Mapping[str, Any] = game_spec.settings("pseudonyms")
        self._build_prefix = from_text(game_spec.setting("about", "build_prefix"))
        self._names: dict[bytes, bytes] = {}
        self._texts: dict[bytes, bytes] = {}
        self._accounts: dict[int, int] = {}
        self._name_count = 0

    def avoid_originals(self) -> None:
        """Number the names again, now that they are known: a player may be called "Player 1"."""
        self._name_count = 0
        for name in self._names:
            self._names[name] = self._next_name()

    def of(self, kind: Personal, value: Any) -> Any:
        """Return the alias of a value, which has the same type. Empty and zero values stay."""
        if kind is Personal.KEEP or not value:
            return value
        if isinstance(value, str):
            return to_text(self._of_text(kind, from_text(value)))
        if isinstance(value, bytes):
            return self._of_text(kind, value)
        if type(value) is int and kind in (Personal.STEAM_ID, Personal.ACCOUNT_ID):
            return self._of_id(kind, value)
        if kind is Personal.MENTION:
            return value
        return tuple(0 * part for part in value) if isinstance(value, tuple) else type(value)()

    def _of_id(self, kind: Personal, number: int) -> int:
        if _ACCOUNTS <= number < _ACCOUNTS**2 - 1:
            return number - number % _ACCOUNTS + self._account(number % _ACCOUNTS)
        if kind is Personal.STEAM_ID or number % _ACCOUNTS in _NO_ACCOUNT:
            return number  # bots have small numbers in place of Steam ids
        return self._account(number % _ACCOUNTS)

    def _account(self, account: int) -> int:
        return self._accounts.setdefault(
            account, self._forms["first_account"] + len(self._accounts)
        )

    def _of_text(self, kind: Personal, text: bytes) -> bytes:
        match kind:
            case Personal.NAME:
                if text not in self._names:
                    self._names[text] = b""
                    self._names[text] = self._next_name()
                return self._names[text]
            case Personal.HOST:
                return self._names.get(text) or from_text(self._forms["host"])
            case Personal.TEXT:
                alias = from_text(f"{self._forms['text']}{len(self._texts) + 1}")
                return self._names.get(text) or self._texts.setdefault(text, alias)
            case Personal.DIRECTORY:
                *folders, game = re.split(rb"[/\\]", text.rstrip(b"/\\"))
                build = re.escape(self._build_prefix) + rb"\d+"
                kept = re.findall(build, b"/".join(folders))[:1] if self._build_prefix else []
                return b"/".join([b"", *kept, game])
            case Personal.STEAM_ID | Personal.ACCOUNT_ID if text.isdigit():
                return b"%d" % self._of_id(kind, int(text[:20]))
            case Personal.DROP:
                return b""
        return self._without_mentions(text)

    def _next_name(self) -> bytes:
        while True:
            self._name_count += 1
            if (alias := from_text(f"{self._forms['name']}{self._name_count}")) not in self._names:
                return alias

    def _without_mentions(self, text: bytes) -> bytes:
        if text in self._names:
            return self._names[text]
        text = _WRITTEN_IDS.sub(self._written_id, text)
        names = [name for name in self._names if len(name) >= _SHORTEST_MENTION and name in text]
        if not names:
            return text
        longest_first = b"|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        as_words = rb"(?<![A-Za-z0-9])(%s)(?![A-Za-z0-9])" % longest_first
        return re.sub(as_words, lambda found: self._names[found[0]], text)

    def _written_id(self, found: re.Match[bytes]) -> bytes:
        if found[4] is None:
            return b"%d" % self._of_id(Personal.ACCOUNT_ID, int(found[0]))
        half, parity = divmod(self._account(2 * int(found[4]) + int(found[3])), 2)
        return b"%s:%d:%d" % (found[0].partition(b":")[0], parity, half)
