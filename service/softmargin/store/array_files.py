"""Lets a SQLite store keep a large array in the folder `rows`: as a hard link to the file in which it was posted,
or else as a file of its own.

The rows are then written once. Through SQLite they would be written three times, and a call that trains
on wide rows would take twice as long. The table `blob_files` says which blob is where.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json
from sqlalchemy import Connection, insert, select

from softmargin.private_files import FOLDER_MODE, MappedFile, scratch_file
from softmargin.store.tables import blob_files

FOLDER_NAME = "rows"
_LEAST_SHARE = 1 / 4  # The least share of a linked file that its array must fill, since the whole file is kept.
_FEWEST_WRITTEN_BYTES = 16 << 20  # A file costs three syncs, which a smaller array does not repay.


def _database_file(connection: Connection) -> Path:
    return Path(connection.engine.url.database or "")


def address(buffer: Any) -> int:
    return int(np.frombuffer(buffer, np.uint8).ctypes.data)


def mapping_behind(view: Any) -> MappedFile | None:
    while isinstance(view, np.ndarray | memoryview):
        view = view.base if isinstance(view, np.ndarray) else view.obj
    return view if isinstance(view, MappedFile) else None


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write(connection: Connection, blob: str, content: memoryview) -> bool:
    """Gives a very large array that is in no file yet a file of its own. False if it is to go into the database."""
    if connection.dialect.name != "sqlite" or len(content) < _FEWEST_WRITTEN_BYTES:
        return False
    header = to_json({"bytes": {"dtype": "U8", "shape": [len(content)], "data_offsets": [0, len(content)]}})
    with suppress(OSError), scratch_file(parent=_database_file(connection).parent) as file:
        file.writelines([len(header).to_bytes(8, "little"), header, content])
        file.flush()
        return link(connection, blob, memoryview(MappedFile.of(Path(file.name)))[-len(content) :])
    return False


def link(connection: Connection, blob: str, content: memoryview) -> bool:
    """Makes the file that `content` is a view of hold this blob, durably. False if there is no such file to keep."""
    mapping, database = mapping_behind(content), _database_file(connection)
    if mapping is None or connection.dialect.name != "sqlite" or len(content) < _LEAST_SHARE * len(mapping):
        return False
    if not mapping.path.parent.samefile(database.parent):
        return False
    folder = database.with_name(FOLDER_NAME)
    try:
        with mapping.path.open("rb") as file:
            status = os.fstat(file.fileno())
            name = f"{status.st_mtime_ns:x}-{status.st_ino:x}.safetensors"
            folder.mkdir(FOLDER_MODE, exist_ok=True)
            os.fchmod(file.fileno(), stat.S_IMODE(database.stat().st_mode))
            with suppress(FileExistsError):  # Another array of this body has linked it.
                os.link(mapping.path, folder / name)
            os.fsync(file.fileno())
        _sync(folder)
        _sync(folder.parent)
    except OSError:  # Some file systems have no hard links.
        return False
    start = address(content) - address(mapping)
    connection.execute(insert(blob_files).values(blob=blob, file=name, start=start, size=len(content)))
    return True


def read(connection: Connection, blob: str, part_bytes: int) -> Iterator[bytes]:
    """The blob in parts. There are none if it is in no file, or if its file is lost."""
    if place := connection.execute(select(blob_files).where(blob_files.c.blob == blob)).first():
        path = _database_file(connection).with_name(FOLDER_NAME) / place.file
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(place.start)
            for done in range(0, place.size, part_bytes):
                yield file.read(min(part_bytes, place.size - done))


def unused(connection: Connection) -> list[Path]:
    """The files that hold no blob, since it was deleted or its write was not committed."""
    used = set(connection.scalars(select(blob_files.c.file)))
    files = _database_file(connection).with_name(FOLDER_NAME).glob("*-*.safetensors")
    return [file for file in files if file.name not in used]
