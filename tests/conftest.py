import gc
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

# The default is seeded and quick. HYPOTHESIS_PROFILE=thorough searches afresh, and for longer.
_patient = {"deadline": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_patient)
settings.register_profile("thorough", max_examples=3000, derandomize=False, **_patient)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_sessionstart(session):
    """Compile once, before the workers start and each would."""
    from runtime._core.fast.kernel.loader import load_kernel

    load_kernel()


def pytest_configure(config):
    from tests.support.scripted import run_folder

    run_folder()
    # A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Otherwise every full collection goes through all the imported libraries."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


@pytest.fixture(params=["fast", "reference"])
def engine(request):
    return request.param


@pytest.fixture
def spec_file(tmp_path):
    def write(text, name="overlay.toml"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write
