"""Transactions and locks that mean the same on SQLite and PostgreSQL."""

import logging
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from sqlalchemy import Connection, Engine, Select, exc

from softmargin.errors import StorageUnavailable

logger = logging.getLogger(__name__)

Release = Callable[[], None]


@contextmanager
def reporting_outages() -> Iterator[None]:
    try:
        yield
    except (exc.IntegrityError, exc.ProgrammingError, exc.DataError):
        raise  # Faults of ours, which waiting would not mend.
    except (exc.DBAPIError, exc.TimeoutError, sqlite3.DatabaseError, OSError) as error:
        cause = getattr(error, "orig", error)
        logger.warning("The store is unavailable: %s", cause)
        raise StorageUnavailable("The store cannot be reached, or its disk is full. Try again shortly.") from cause


class Database(ABC):
    engine: Engine
    is_local: bool  # Whether a read takes microseconds and never waits, so that an event loop may make it.

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one snapshot."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Connection]:
        """A transaction that is durable once the block ends."""

    @abstractmethod
    def first_row(self, query: Select[Any], parameters: dict[str, Any]) -> tuple[Any, ...] | None:
        """The cheapest possible read, for the lookup that every scoring request makes."""

    @abstractmethod
    def take_turn(self, connection: Connection, name: str) -> None:
        """Waits until no other write transaction holds this name, and holds it until this one ends."""

    @abstractmethod
    def try_lock(self, name: str) -> Release | None:
        """A lock among all processes on this store, which a holder's death frees. None if it is held."""

    def close(self) -> None:
        self.engine.dispose()
