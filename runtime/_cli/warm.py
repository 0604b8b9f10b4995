"""The command that compiles the kernel."""

from typer import Typer

commands = Typer()
