import socket
from contextlib import ExitStack, contextmanager
from itertools import count

import httpx
import pytest
from hypothesis import HealthCheck, settings

from softmargin.api.server import serving_in_thread
from softmargin.settings import Settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

_numbers = count(1)


@contextmanager
def _service(folder, **overrides):
    chosen = Settings(**{"data_dir": folder, "fit_workers": 1, "log_level": "warning"} | overrides)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with serving_in_thread(chosen, listener), httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
            yield client


@pytest.fixture(scope="session")
def http(tmp_path_factory):
    """An httpx client of one real service, with real workers, that all tests share."""
    with _service(tmp_path_factory.mktemp("store")) as client:
        yield client


@pytest.fixture
def start_service(tmp_path_factory):
    """`start_service(max_rows=3, ...)` gives the client of a service with those settings and an empty store."""
    with ExitStack() as stack:
        yield lambda **overrides: stack.enter_context(_service(tmp_path_factory.mktemp("store"), **overrides))


@pytest.fixture
def name():
    """A model name that no other test uses."""
    return f"model-{next(_numbers)}"
