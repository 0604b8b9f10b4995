"""Merges the built-in specs and users' files into the rows of one game and build."""

from collections.abc import Iterator, Mapping, Sequence

from grammar.vocabulary.spec import Row
from runtime._core.spec.rows import holds, meaning
from runtime._core.spec.sections import ID_SECTIONS, PROTO_SECTIONS, SECTIONS
from runtime._core.spec.spec_files import SpecFile, built_in_files
from runtime._errors import SpecError


class Merged(Mapping[str, Mapping[str, Row]]):
    """The rows of one game and build, by section. Each section is merged on first use.

    `overlays` are of equal rank, and must agree. Each of `overrides` outranks all before it.
    """

    def __init__(
        self,
        game: str | None,
        build: int | None,
        overlays: Sequence[SpecFile] = (),
        overrides: Sequence[SpecFile] = (),
    ) -> None:
        self.game, self.build = game, build
        self._overlays = [file for file in overlays if file.game in (None, game)]
        self._overrides = [file for file in overrides if file.game in (None, game)]
        self.own_files = [*self._overlays, *self._overrides]
        self.touched = list(dict.fromkeys(s for file in self.own_files for s in file.sections))
        """The sections that users' files have."""
        self._sections: dict[str, dict[str, Row]] = {}
        self._removed: dict[str, dict[str, Row]] = {}

    def __getitem__(self, section: str) -> Mapping[str, Row]:
        if section not in self._sections:
            self._sections[section], self._removed[section] = self._merge(section)
        return self._sections[section]

    def __iter__(self) -> Iterator[str]:
        return iter(SECTIONS)

    def __len__(self) -> int:
        return len(SECTIONS)

    def removed(self, section: str) -> Mapping[str, Row]:
        """Map each name that is gone to the row that removed it or took its id."""
        self[section]
        return self._removed[section]

    def own(self, section: str) -> dict[str, Row]:
        """Return those of a section's rows that users' files gave."""
        origins = {file.origin for file in self.own_files if section in file.sections}
        rows = self[section].items() if origins else ()
        return {name: row for name, row in rows if row.origin in origins}

    def _holding(self, file: SpecFile, section: str) -> dict[str, Row]:
        named = file.rows(section).items()
        return {name: row for name, rows in named for row in rows if holds(row, self.build)}

    def _merge(self, section: str) -> tuple[dict[str, Row], dict[str, Row]]:
        shape = SECTIONS[section]
        ranks = [self._holding(file, section) for file in built_in_files(self.game)]
        # A file for all games must not give a game half of a section that it has no use for.
        is_foreign = shape.closed and not any(ranks)
        for files in (self._overlays, *([file] for file in self._overrides)):
            meant = [file for file in files if file.game or not is_foreign]
            ranks.append(self._agreed(section, meant))
        rows: dict[str, Row] = {}
        removed: dict[str, Row] = {}
        for rank in filter(None, ranks):
            if section in ID_SECTIONS:
                takers = by_number(rank, "id")
                for name in [n for n in rows if rows[n]["id"] in takers and n not in rank]:
                    removed[name] = takers[rows.pop(name)["id"]]
            for name, row in rank.items():
                # Moved to the end: where rows are globs, the last match wins.
                old, _ = rows.pop(name, None), removed.pop(name, None)
                if "remove" in row and section not in PROTO_SECTIONS:
                    removed[name] = row
                elif old and shape.inherits:
                    rows[name] = Row({**meaning(old), **row}, row.origin, row.label)
                else:
                    rows[name] = row
        return rows, removed

    def _agreed(self, section: str, files: Sequence[SpecFile]) -> dict[str, Row]:
        agreed: dict[str, Row] = {}
        for file in files:
            for name, row in self._holding(file, section).items():
                if meaning(first := agreed.setdefault(name, row)) != meaning(row):
                    raise SpecError(
                        f"{first.origin} and {row.origin} set [{row.label}] differently: "
                        f"{meaning(first)} and {meaning(row)}"
                    )
        return agreed


def by_number(rows: Mapping[str, Row], key: str) -> dict[int, Row]:
    """Index rows by a numeric key, such as `id`. Two with the same number are an error."""
    found: dict[int, Row] = {}
    for row in rows.values():
        if key in row and (first := found.setdefault(row[key], row)) is not row:
            raise SpecError(
                f"{first.origin}: [{first.label}] and {row.origin}: [{row.label}] "
                f"both take the {key} {row[key]}"
            )
    return found
