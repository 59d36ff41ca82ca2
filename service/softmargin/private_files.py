"""Files that hold users' rows, marks or secrets, and scratch files that do not outlast a killed process.

Other users of the machine get no access. The group gets what the umask allows, so that a shared volume works.
"""

import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO, Self

FILE_MODE, FOLDER_MODE = 0o660, 0o770
_FILE_PREFIX, _FOLDER_PREFIX = "softmargin-upload-", "softmargin-scratch-"


class MappedFile(mmap):
    """A file in memory that knows its path. It is read-only, so the memory always holds what the file does."""

    path: Path
    checksums: dict[tuple[int, int], str]  # Of the parts that have been hashed, by their address and length.

    @classmethod
    def of(cls, path: Path) -> Self:
        with path.open("rb") as file:
            mapping = cls(file.fileno(), 0, access=ACCESS_READ)
        mapping.path, mapping.checksums = path, {}
        return mapping


def restrict(path: Path | str) -> None:
    """Takes other users' access away from a file or folder. One that is absent or someone else's stays as it is."""
    with suppress(OSError):
        mode = os.stat(path).st_mode  # noqa: PTH116
        if mode & stat.S_IRWXO and (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):  # Never a device such as /dev/null.
            os.chmod(path, stat.S_IMODE(mode) & ~stat.S_IRWXO)  # noqa: PTH101


def private_opener(path: Path | str, flags: int) -> int:
    """An `opener` for `open` that keeps the file from other users, whether it is new or is written over."""
    restrict(path)
    return os.open(path, flags, FILE_MODE)


def write_private(path: Path, content: bytes) -> None:
    """Writes a file that other users cannot read, and makes the folders that it needs."""
    path.parent.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
    with open(path, "wb", opener=private_opener) as file:
        file.write(content)


def _lock_if_present(descriptor: int, path: str) -> bool:
    """Marks new scratch space as in use. False if another process cleared it away before it was locked."""
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    return os.path.lexists(path)


def scratch_file(suffix: str = "", parent: Path | None = None) -> IO[bytes]:
    """A named temporary file, which closing removes. If its process is killed, `clear_scratch` removes it."""
    while True:
        file = tempfile.NamedTemporaryFile(prefix=_FILE_PREFIX, suffix=suffix, dir=parent)  # noqa: SIM115
        if _lock_if_present(file.fileno(), file.name):
            return file
        with suppress(FileNotFoundError):
            file.close()


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A temporary folder for the length of the block. What killed processes left in `parent` is cleared first."""
    clear_scratch(parent)
    while True:
        path = tempfile.mkdtemp(prefix=_FOLDER_PREFIX, dir=parent)
        with suppress(FileNotFoundError):
            if _lock_if_present(descriptor := os.open(path, os.O_RDONLY), path):
                break
            os.close(descriptor)
    try:
        yield Path(path)
    finally:
        shutil.rmtree(path, ignore_errors=True)
        os.close(descriptor)


def clear_scratch(parent: Path | None = None) -> None:
    """Removes the scratch files and folders that no living process has locked, by default in the temporary folder."""
    for path in (parent or Path(tempfile.gettempdir())).glob("softmargin-*"):
        if path.name.startswith((_FILE_PREFIX, _FOLDER_PREFIX)):
            with suppress(OSError):
                _remove_unless_locked(path)


def _remove_unless_locked(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    finally:
        os.close(descriptor)
