"""Read Source 2 replays.

For example:

    import runtime.decode as decode

    match = decode.parse("match.dem")

    with decode.open("match.dem") as replay:
        replay.state(tick=9000)
        replay.sample("CDOTA_Unit_Hero_*", ["x", "y"], every=30)

    parser = decode.ReplayParser("match.dem")
    parser.on_combat_log_entry(print)
    parser.parse()
"""

from collections.abc import Iterable, Iterator, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import runtime.decode  # for annotations that name what is loaded late
from grammar.text import LossyText
from runtime._core.engine.gaps import Gap
from runtime._core.input.source import Input as _Input
from runtime._core.records.reader import Header
from runtime._core.spec.layers import SpecPaths as _SpecPaths
from runtime._core.state.entity import Entity, FieldValue
from runtime._errors import (
    LimitError,
    NotAReplayError,
    ReplayDataError,
    ReplayError,
    ReplayTimeoutError,
    ReplayWarning,
    SpecError,
    TruncatedReplayError,
    UnknownNameError,
    UnknownTableError,
)
from runtime._games.dota.callbacks.parser import ReplayParser
from runtime._games.dota.callbacks.records import ChatMessage, NeutralItemFound
from runtime._games.dota.fetch.errors import FetchError
from runtime._games.dota.live.combat_log import CombatLogEntry
from runtime._games.dota.live.queries import CombatLog, Modifiers
from runtime._query.callbacks.subscriptions import EntityOp
from runtime._query.clock.game_clock import GameClock, Pause
from runtime._query.events.game_events import GameEvent
from runtime._query.events.messages import Message
from runtime._query.queries import (
    Changes,
    Events,
    Lifecycle,
    Messages,
    Query,
    Sample,
)
from runtime._query.session import refuse_strict_resume as _refuse_strict_resume
from runtime._query.session import session_of as _session_of
from runtime._query.state import State
from runtime._query.string_tables import (
    StringTable,
    StringTableItem,
    StringTables,
    handle_create,
    handle_update,
    parse_string_table,
)
from runtime._replay import Replay
from runtime._support.public import public as _public

if TYPE_CHECKING:
    from runtime import analysis, names, records
    from runtime._games.dota.export.parsed_match import ParsedMatch, load_json
    from runtime._games.dota.extractors.base import Context, Extractor
    from runtime._games.dota.fetch.download import fetch
    from runtime._games.dota.fetch.many import FetchResult, fetch_many
    from runtime._games.dota.model.player import ParsedPlayer
    from runtime._games.dota.model.results import Difference
    from runtime._tools.batch.driver import BatchResult, parse_many
    from runtime._tools.batch.tasks import BatchError, Failure
    from runtime._tools.scouting.maps import MapFigure
    from runtime._tools.scouting.scouting import Scouting, scout
    from runtime._tools.spec_tester.results import RowOutcome, RowResult, SpecReport
    from runtime._tools.spec_tester.tester import round_trip_specs

_public(__name__)(LossyText)  # here, since `grammar` imports nothing of `runtime`

# These load Polars, which takes longer than many replays take to decode, so they wait to be used.
_LATE = {
    "BatchError": "runtime._tools.batch.tasks:BatchError",
    "BatchResult": "runtime._tools.batch.driver:BatchResult",
    "Context": "runtime._games.dota.extractors.base:Context",
    "Difference": "runtime._games.dota.model.results:Difference",
    "Extractor": "runtime._games.dota.extractors.base:Extractor",
    "Failure": "runtime._tools.batch.tasks:Failure",
    "FetchResult": "runtime._games.dota.fetch.many:FetchResult",
    "MapFigure": "runtime._tools.scouting.maps:MapFigure",
    "ParsedMatch": "runtime._games.dota.export.parsed_match:ParsedMatch",
    "ParsedPlayer": "runtime._games.dota.model.player:ParsedPlayer",
    "RowOutcome": "runtime._tools.spec_tester.results:RowOutcome",
    "RowResult": "runtime._tools.spec_tester.results:RowResult",
    "Scouting": "runtime._tools.scouting.scouting:Scouting",
    "SpecReport": "runtime._tools.spec_tester.results:SpecReport",
    "analysis": "runtime.analysis",
    "fetch": "runtime._games.dota.fetch.download:fetch",
    "fetch_many": "runtime._games.dota.fetch.many:fetch_many",
    "load_json": "runtime._games.dota.export.parsed_match:load_json",
    "names": "runtime.names",
    "parse_many": "runtime._tools.batch.driver:parse_many",
    "records": "runtime.records",
    "round_trip_specs": "runtime._tools.spec_tester.tester:round_trip_specs",
    "scout": "runtime._tools.scouting.scouting:scout",
}

__all__ = [
    "BatchError",
    "BatchResult",
    "Changes",
    "ChatMessage",
    "CombatLog",
    "CombatLogEntry",
    "Context",
    "Difference",
    "Entity",
    "EntityOp",
    "Events",
    "Extractor",
    "Failure",
    "FetchError",
    "FetchResult",
    "FieldValue",
    "GameClock",
    "GameEvent",
    "Gap",
    "Header",
    "Lifecycle",
    "LimitError",
    "LossyText",
    "MapFigure",
    "Message",
    "Messages",
    "Modifiers",
    "NeutralItemFound",
    "NotAReplayError",
    "ParsedMatch",
    "ParsedPlayer",
    "Pause",
    "Query",
    "Replay",
    "ReplayDataError",
    "ReplayError",
    "ReplayParser",
    "ReplayTimeoutError",
    "ReplayWarning",
    "RowOutcome",
    "RowResult",
    "Sample",
    "Scouting",
    "SpecError",
    "SpecReport",
    "State",
    "StringTable",
    "StringTableItem",
    "StringTables",
    "TruncatedReplayError",
    "UnknownNameError",
    "UnknownTableError",
    "analysis",
    "fetch",
    "fetch_many",
    "handle_create",
    "handle_update",
    "load_json",
    "names",
    "open",
    "opendota_log",
    "parse",
    "parse_many",
    "parse_string_table",
    "records",
    "round_trip_specs",
    "scout",
]


def open(
    source: _Input,
    *,
    specs: _SpecPaths = (),
    engine: str = "fast",
    partial: bool = False,
    follow: bool | float = False,
    resume: bool = False,
    limits: Mapping[str, int] | None = None,
    timeout: float | None = None,
) -> Replay:
    """Open a replay: a path, bytes or a binary file (plain, bzip2, zstd, gzip or zip, under any
    name), a broadcast's folder, or "-" for standard input.

    `specs` are TOML files to lay over the built-in specs. `engine` is "fast" or "reference". With
    `partial`, a replay that is cut short or damaged gives all that came before that point and sets
    `replay.error`, where otherwise queries raise. With `follow`, wait for a replay that is still
    being recorded, until it has not grown for a minute or for so many seconds.

    `resume` is `partial`, and also goes on at the next full packet after damage: see `replay.gaps`.
    `limits` replaces rows of the specs' `[limits]`, such as `{"unpacked_bytes": 2**30}`. `timeout`
    is in seconds from this call, for all that is asked of the replay.
    """
    return Replay(
        source,
        specs=specs,
        engine=engine,
        partial=partial,
        follow=follow,
        resume=resume,
        limits=limits,
        timeout=timeout,
    )


def parse(
    source: _Input,
    *,
    extractors: "Iterable[runtime.decode.Extractor | type[runtime.decode.Extractor]]" = (),
    only: str | Iterable[str] | None = None,
    analysis: bool = False,
    specs: _SpecPaths = (),
    engine: str = "fast",
    strict: bool = False,
    resume: bool = False,
    limits: Mapping[str, int] | None = None,
    timeout: float | None = None,
) -> "runtime.decode.ParsedMatch":
    """Parse a whole Dota 2 match. Arguments that `open` has too mean the same.

    Your own `extractors` run beside the built-in ones, and their results go in `match.extras`. With
    `only`, such as `["wards", "players.kills"]`, just the extractors for those fields are run.
    `"players"` stands for all the fields of the players. `analysis` also collects the tables
    `hero_states` and `orders`, for which the match would otherwise read its file again.

    A replay that is cut short or damaged gives what came before, with a warning and `parse_error`
    set, unless `strict` makes that an error. `strict` also decodes the entities that no extractor
    needs, to find damage there.
    """
    _refuse_strict_resume(strict, resume)
    if analysis:
        from runtime._games.dota.export.collected_tables import also_collecting

        only = also_collecting(only)
    with open(
        source,
        specs=specs,
        engine=engine,
        partial=not strict,
        resume=resume,
        limits=limits,
        timeout=timeout,
    ) as replay:
        session = _session_of(replay)
        session.must_decode_all = strict
        return session.parse(extractors, only)


def opendota_log(
    source: _Input,
    *,
    specs: _SpecPaths = (),
    engine: str = "fast",
    strict: bool = False,
    limits: Mapping[str, int] | None = None,
    timeout: float | None = None,
) -> Iterator[str]:
    """Read a Dota 2 replay, and give the event log of OpenDota's parser, as lines of JSON.

    Each line ends in a newline. The last is the `epilogue`. A replay that is cut short or damaged
    gives a warning and no epilogue, unless `strict` makes that an error. The other arguments are
    those of `open`.
    """
    from runtime._games.dota.opendota_log.log import event_log

    with open(
        source, specs=specs, engine=engine, partial=not strict, limits=limits, timeout=timeout
    ) as replay:
        batches = event_log(_session_of(replay), strict=strict)
    return (line for lines in batches for line in (lines + "\n").to_list())


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return resolve_name(_LATE[name])


def __dir__() -> list[str]:
    return __all__
