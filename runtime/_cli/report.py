"""The command that writes a match's page."""

from typer import Typer

commands = Typer()
