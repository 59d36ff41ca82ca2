import pytest


@pytest.fixture
def cli(http, command, monkeypatch):
    """`cli("models", "--json")` runs the command against the shared service."""
    monkeypatch.setenv("SOFTMARGIN_URL", str(http.base_url))
    return command
