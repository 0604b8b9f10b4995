"""Runs another parser as a black box, in a Python of its own."""

import os
import subprocess

import pytest


def run_peer(peer, script, *arguments):
    """Give what a script prints. `peer` is "gem" or "demoparser2"."""
    variable = f"DEMOGRAM_{peer.upper()}_PYTHON"
    if not (python := os.environ.get(variable)):
        reason = f"needs {variable}, a Python that has {peer}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return subprocess.check_output([python, "-I", "-c", script, *arguments])
