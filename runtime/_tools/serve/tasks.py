"""The service's settings, and the messages between it and its workers."""

from dataclasses import dataclass
from pathlib import Path

from runtime._core.spec.layers import Layers
from runtime._tools.serve.hosts import HostRule


@dataclass(frozen=True)
class Settings:
    """The options of `demogram serve`, whose help explains them."""

    workers: int
    queue: int
    body_bytes: int
    worker_bytes: int
    timeout: float
    transfer_timeout: float
    hosts: HostRule
    specs: Layers


@dataclass(frozen=True)
class Task:
    """One replay for a worker, and the file for its answer. Both files exist already."""

    replay: Path
    answer: Path
    wants_blob: bool


@dataclass(frozen=True)
class Verdict:
    """Why a worker gave no answer."""

    reason: str
    blames_replay: bool
    is_cut: bool = False
