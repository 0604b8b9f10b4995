"""The commands about specs and schemas."""

from typer import Typer

commands = Typer()
