"""Running the extractors over a replay, to give a `ParsedMatch`."""

from collections.abc import Iterable, Iterator

from runtime._games.dota.analysis.rules import own_values
from runtime._games.dota.export import collected_tables
from runtime._games.dota.export.parsed_match import ParsedMatch
from runtime._games.dota.extractors.base import Context, Extractor
from runtime._games.dota.extractors.built_in import ALWAYS, BUILT_IN, BY_DEFAULT
from runtime._model.needs import renames
from runtime._model.plan import Plan
from runtime._query.session import Session


def parse_replay(
    session: Session,
    extractors: Iterable[Extractor | type[Extractor]] = (),
    only: str | Iterable[str] | None = None,
) -> ParsedMatch:
    """Build the match of a Dota replay. The other arguments are those of `decode.parse`."""
    own = [checked_extractor(extractor) for extractor in extractors]
    plan = Plan(BUILT_IN, _wanted(only, own), own, always=ALWAYS)
    context = Context(session)
    returned = plan.run(context)
    match = context.match
    for extractor in own:
        match.extras |= returned[extractor]
    collected_tables.keep(match, context._results, session.file)
    match.gaps, match.guesses = session.gaps(), session.guesses()
    match.left_out = _left_out(plan)
    match.spec_values = own_values(session.game_spec.spec)
    causes = [str(gap) for gap in match.gaps]
    if (error := session.ending) is not None:
        causes.append(str(error))
        match.truncated_at_tick = match.game_end_tick
        text = f"the match holds only what came up to tick {match.game_end_tick}: {error}"
        session.warn(text)
    match.parse_error = "; ".join(causes) or None
    _warn_of_renames(session)
    return match


def _wanted(only: str | Iterable[str] | None, own: list[Extractor]) -> Iterator[Extractor | str]:
    """Resolve `only`. A name that a user's extractor provides is never taken for a table's."""
    taken = {name for extractor in own for name in extractor.provides}
    for name in collected_tables.also_collecting(only, ()):
        if name in taken:
            yield name
        elif name == collected_tables.DEFAULT_FIELDS:
            yield from BY_DEFAULT
        else:
            yield collected_tables.COLLECTED.get(name, name)


def _left_out(plan: Plan) -> list[str]:
    """List the match's fields that no extractor of a plan fills in."""
    names = (name for one in BY_DEFAULT if one not in plan.order for name in one.provides)
    return sorted(n for n in names if n.partition(".")[0] in ParsedMatch.__dataclass_fields__)


def _warn_of_renames(session: Session) -> None:
    """Warn of names that a patch has changed, which would pass for facts that are missing."""
    if (engine := session.completed) is None or not engine.has_schema:
        return
    if found := [f"{old} to {new}" for old, new in renames(engine).items()]:
        text = (
            f"a patch seems to have renamed {', '.join(found)}, so parts of the match are "
            "missing or wrong. `demogram doctor` suggests the aliases"
        )
        session.warn(text)


def checked_extractor(given: object) -> Extractor:
    """Return a user's extractor as an instance, or say what is wrong with it."""
    extractor = given() if isinstance(given, type) and issubclass(given, Extractor) else given
    if not isinstance(extractor, Extractor):
        raise TypeError(f"an extractor must derive from decode.Extractor, and {given!r} does not")
    for names in ("provides", "needs", "listens_after"):
        if isinstance(getattr(extractor, names), str):
            raise TypeError(f"{type(extractor).__name__}.{names} must be a list of names, not text")
    return extractor
