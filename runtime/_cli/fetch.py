"""The command that downloads a replay."""

from typer import Typer

commands = Typer()
