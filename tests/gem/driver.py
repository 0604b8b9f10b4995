"""Lists a package's public names and runs the scripts with it, in gem's Python and in ours."""

import dataclasses
import enum
import inspect
import io
import json
import os
import pkgutil
import re
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

SCRIPTS = sorted((Path(__file__).parent / "scripts").glob("*.py"))
GROUPS = ["analysis", "opendota", "gold_ledger"]


def arguments(function):
    def default(value):
        return "" if value is inspect.Parameter.empty else repr(value)

    parameters = inspect.signature(function).parameters.values()
    return [f"{one.kind.name} {one.name}={default(one.default)}" for one in parameters]


def describe(thing):
    """Give what a caller relies on, by member. The thing itself is under ""."""
    if not inspect.isclass(thing):
        return {"": arguments(thing) if inspect.isfunction(thing) else "value"}
    if issubclass(thing, BaseException):
        return {"": issubclass(thing, Exception)}
    found = {}
    for name in dir(thing):
        if not name.startswith("_") and not hasattr(tuple, name) | hasattr(int, name):
            is_method = inspect.isfunction(member := inspect.getattr_static(thing, name, None))
            found[name] = arguments(member) if is_method else "value"
    if issubclass(thing, enum.Enum):
        members = {name: [one.value, str(one)] for name, one in thing.__members__.items()}
        return {name: what for name, what in found.items() if not hasattr(str, name)} | members
    if dataclasses.is_dataclass(thing):
        found["frozen"] = thing.__dataclass_params__.frozen
    return found | {"": arguments(thing)}


def surface(package):
    """Describe what each public module lists in `__all__`, or else defines."""
    modules = [package.__name__]
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not re.search(r"\.(_|proto|data)", module.name):
            modules.append(module.name)
    found = {}
    for module in map(import_module, modules):
        own = [n for n, v in vars(module).items() if getattr(v, "__module__", 0) == module.__name__]
        names = [name for name in getattr(module, "__all__", own) if not re.match("_[^_]", name)]
        found[module.__name__] = {name: describe(getattr(module, name)) for name in names}
    return found


def attributes(package, replay):
    """List the public attributes of a new parser and of new extractors."""
    extractors = import_module(f"{package.__name__}.extractors")
    made = [cls() for name, cls in vars(extractors).items() if re.match(r"[A-Z]\w+Extractor", name)]
    made.append(import_module(f"{package.__name__}.parser").ReplayParser(replay))
    return [f"{type(one).__name__}.{name}" for one in made for name in dir(one) if name[0] != "_"]


def run_script(path, package, match, folder):
    """Give what a script prints, with its imports of gem turned to the package."""
    text = re.sub(r"^from gem\b", f"from {package.__name__}", path.read_text(), flags=re.M)
    text = re.sub(r"^import gem$", f"import {package.__name__} as gem", text, flags=re.M)
    before = Path.cwd()
    os.chdir(folder)
    try:
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(text, path, "exec"), {"match": match})
    finally:
        os.chdir(before)
    return printed.getvalue()


def tables(package, match, include=GROUPS):
    frames = import_module(f"{package.__name__}.results").build_dataframes(match, include=include)
    return {name: [str(frame.dtypes.to_dict()), frame.to_csv()] for name, frame in frames.items()}


def main(folder, libraries):
    """Print all that the tests need of gem, from one parse."""
    sys.path.append(libraries)  # for PyArrow, which gem needs for Parquet and does not install
    import gem

    match = gem.parse(replay := Path(folder, "match.dem"))
    ours = gem.load_json(Path(folder, "ours.json"))
    results = {
        "surface": surface(gem),
        "attributes": attributes(gem, replay),
        "json": gem.to_json(match, analysis=gem.analyze(match)),
        "tables": tables(gem, match),
        "tables_of_ours": tables(gem, ours, GROUPS[1:]),
        "printed": {path.stem: run_script(path, gem, match, folder) for path in SCRIPTS},
    }
    json.dump(results, sys.stdout)
