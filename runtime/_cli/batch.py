"""The command that turns many replays into one dataset."""

from typer import Typer

commands = Typer()
