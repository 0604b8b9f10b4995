"""Time demogram beside its peers: python -m benchmarks.compare REPLAY"""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.calls import GEM_MATCH, MATCH, PEERS_DECODE
from benchmarks.timing import demogram, medians, run_once


def compare(
    replay: Annotated[Path, typer.Argument(exists=True, dir_okay=False, resolve_path=True)],
    runs: Annotated[int, typer.Option(min=1)] = 3,
    peer: Annotated[list[str] | None, typer.Option(help="gem or manta. By default, both.")] = None,
    match: Annotated[
        bool, typer.Option("--match", help="Time the whole match, beside gem.")
    ] = False,
) -> None:
    """Decode REPLAY with each parser in turn, and print the medians and their ratios to ours."""
    if unknown := set(peer or ()) - PEERS_DECODE.keys():
        raise typer.BadParameter(f"no such peer: {', '.join(unknown)}")
    commands = {"demogram": demogram("decode", replay, "--json")}
    run_once(commands["demogram"])  # so that the kernel is compiled, and the file is in memory
    for name in () if match else peer or PEERS_DECODE:
        commands[name] = PEERS_DECODE[name].on(replay)
    if match:
        commands = {"demogram": MATCH.on(replay), "gem": GEM_MATCH.on(replay)}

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
