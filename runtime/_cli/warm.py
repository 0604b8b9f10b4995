"""The command that compiles the kernel."""

from typer import Exit, Typer

from runtime._cli.output import say

commands = Typer()


@commands.command()
def warm() -> None:
    """Put the compiled decoder in the cache, as for a container image, and print where it is.

    It is kept twice: for this processor, and for any other of the same architecture.

    Example: demogram warm
    """
    from runtime._core.fast.kernel import loader

    if not (files := loader.warm()):
        say("There is nowhere to keep the decoder: set DEMOGRAM_CACHE to a writable folder.")
        raise Exit(1)
    print(*files, sep="\n")
