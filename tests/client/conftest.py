import pytest

from softmargin.client import Client
from tests.client.proxy import proxy_for


@pytest.fixture
def client(http):
    with Client(str(http.base_url)) as client:
        yield client


@pytest.fixture
def proxy(http):
    with proxy_for(http) as proxy:
        yield proxy


@pytest.fixture
def proxied(proxy):
    """A client whose requests pass through `proxy`."""
    with Client(proxy.url) as client:
        yield client
