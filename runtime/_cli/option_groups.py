"""Options that go together, declared once. Typer itself knows only flat lists of parameters."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from typing import Any

from runtime._cli import options
from runtime._query.engines import EngineName


@dataclass(frozen=True)
class Decoding:
    """The options for how a replay is decoded, named as `opened` takes them."""

    specs: options.Specs = None
    engine: options.Engine = EngineName.FAST
    limits: options.Limits = None
    timeout: options.Timeout = None
    resume: options.Resume = False


@dataclass(frozen=True)
class Following(Decoding):
    """The same, for a command that can follow a replay while it is recorded."""

    follow: options.Follow = False


@dataclass(frozen=True)
class Rows:
    """The options for how and where rows are written."""

    form: options.OutputFormat = options.Format.TABLE
    out: options.Out = None


@dataclass(frozen=True)
class Span:
    """The options for a range of ticks, named as a query takes them."""

    from_tick: options.FromTick = None
    to_tick: options.ToTick = None


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take these groups as parameters, which Typer sees as their options."""
    flat: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if is_dataclass(group := parameter.annotation):
            groups[parameter.name] = group
            flat += inspect.signature(groups[parameter.name]).parameters.values()
        else:
            flat.append(parameter)

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            members = given.keys() & group.__dataclass_fields__.keys()
            given[name] = group(**{member: given.pop(member) for member in members})
        command(**given)

    by_name = [one.replace(kind=one.KEYWORD_ONLY) for one in flat]
    vars(run)["__signature__"] = inspect.Signature(by_name)
    run.__annotations__ = {one.name: one.annotation for one in flat}
    return run
