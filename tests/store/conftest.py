from contextlib import ExitStack, closing

import pytest

from softmargin.settings import Settings
from softmargin.store.store import Store


@pytest.fixture
def open_store():
    def open_one(**settings):
        store = stack.enter_context(closing(Store(Settings(**settings))))
        store.prepare()
        return store

    with ExitStack() as stack:
        yield open_one


@pytest.fixture
def store(open_store, new_store):
    return open_store(**new_store())
