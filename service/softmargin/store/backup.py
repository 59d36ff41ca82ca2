"""Backups. Either database is copied, from one snapshot, to a SQLite file, which restores into either."""

import os
import shutil
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import func, insert, select

from softmargin.errors import ConfigurationError, StorageUnavailable
from softmargin.store import tables
from softmargin.store.database import Database
from softmargin.store.jobs import announce_unfinished
from softmargin.store.migrate import migrate, stored_format
from softmargin.store.sqlite import SQLiteDatabase

_ROWS_AT_ONCE = 8  # A row holds up to a few megabytes.


def _copy(source: Database, target: Database) -> int:
    """Returns the number of versions."""
    with source.read() as reader, target.write() as writer:
        for table in tables.metadata.sorted_tables:
            if writer.scalar(select(func.count()).select_from(table)):
                raise ConfigurationError("The store is not empty. Restore into a new folder or a new database.")
            rows = reader.execute(select(table), execution_options={"yield_per": _ROWS_AT_ONCE})
            for batch in rows.mappings().partitions():
                writer.execute(insert(table), [dict(row) for row in batch])
        announce_unfinished(writer)
        return writer.scalar(select(func.count()).select_from(tables.versions)) or 0


def back_up(source: Database, path: Path) -> int:
    if path.exists():
        raise ConfigurationError(f"{path} exists already. Name a new file.")
    if not os.access(path.absolute().parent, os.W_OK):
        raise ConfigurationError(f"{path} cannot be written. Name a file in a folder that exists and is writable.")
    with source.read() as connection:
        if stored_format(connection) != tables.FORMAT:
            raise ConfigurationError("The store is empty or from an earlier release. Back it up with that release.")
    # The file gets its name only when it is whole.
    with tempfile.TemporaryDirectory(dir=path.absolute().parent) as folder:
        draft = Path(folder, "backup.db")
        with closing(SQLiteDatabase(draft)) as target:
            migrate(target)
            count = _copy(source, target)
        draft.rename(path)
    return count


def _is_store(database: Database) -> bool:
    with suppress(StorageUnavailable), database.read() as connection:
        return stored_format(connection) > 0
    return False


def restore(path: Path, target: Database) -> int:
    # A backup from an earlier release is migrated as a copy, and so stays as it was.
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(SQLiteDatabase(shutil.copyfile(path, Path(folder, "backup.db")))) as source,
    ):
        if not _is_store(source):
            raise ConfigurationError(f"{path} is not a file that `softmargin backup` wrote.")
        migrate(source)
        return _copy(source, target)
