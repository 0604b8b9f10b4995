"""The commands that look into a replay which does not decode."""

from typer import Typer

commands = Typer()
