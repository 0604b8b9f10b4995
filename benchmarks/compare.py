"""Time demogram beside its peers: python -m benchmarks.compare REPLAY"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.peers import python_with
from benchmarks.timing import demogram, medians, run_once, timed_call

PEER_CALLS = {
    "gem": ("from gem.parser import ReplayParser", "ReplayParser(path).parse()"),
    "manta": ("from python_manta import Parser", "Parser(path).parse(parser_info=True)"),
}


MATCH_CALLS = {
    "demogram": ("from runtime.decode import parse", "parse(path)"),
    "gem": ("from gem import parse", "parse(path)"),
}


def compare(
    replay: Annotated[Path, typer.Argument(exists=True, dir_okay=False, resolve_path=True)],
    runs: Annotated[int, typer.Option(min=1)] = 3,
    peer: Annotated[list[str] | None, typer.Option(help="gem or manta. By default, both.")] = None,
    match: Annotated[
        bool, typer.Option("--match", help="Time the whole match, beside gem.")
    ] = False,
) -> None:
    """Decode REPLAY with each parser in turn, and print the medians and their ratios to ours."""
    if unknown := set(peer or ()) - PEER_CALLS.keys():
        raise typer.BadParameter(f"no such peer: {', '.join(unknown)}")
    commands = {"demogram": demogram("decode", replay, "--json")}
    run_once(commands["demogram"])  # so that the kernel is compiled, and the file is in memory
    for name in () if match else peer or PEER_CALLS:
        commands[name] = timed_call(python_with(name), *PEER_CALLS[name], replay)
    if match:
        pythons = {"demogram": Path(sys.executable), "gem": python_with("gem")}
        commands = {name: timed_call(pythons[name], *MATCH_CALLS[name], replay) for name in pythons}

    timings = medians(commands, runs)
    ours = timings["demogram"]
    print("| parser | the work, s | ratio | whole process, s | ratio | peak MiB |")
    print("|---|---|---|---|---|---|")
    for name, (seconds, process, memory) in timings.items():
        print(
            f"| {name} | {seconds:.2f} | {seconds / ours.seconds:.1f} "
            f"| {process:.2f} | {process / ours.process_seconds:.1f} | {memory:.0f} |"
        )


if __name__ == "__main__":
    typer.run(compare)
