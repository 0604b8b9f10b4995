"""The way in. It imports next to nothing, so that Ctrl-C is in hand from the first moment."""

from runtime._cli.interruptions import ending_quietly


def main(arguments: list[str] | None = None) -> None:
    with ending_quietly():
        from runtime._cli.running import run

        run(arguments)
