"""Runs gem as a black box, in a Python of its own."""

import os
import subprocess

import pytest


def run_gem(script, *arguments):
    """Give what a script prints."""
    if not (python := os.environ.get("DEMOGRAM_GEM_PYTHON")):
        reason = "needs DEMOGRAM_GEM_PYTHON, a Python that has gem-dota"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return subprocess.check_output([python, "-I", "-c", script, *arguments])
