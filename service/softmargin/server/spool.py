"""Holds the bodies of unanswered requests: small ones in memory and the rest in temporary files, within limits."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, TypeVar

from softmargin.errors import Busy, StorageUnavailable
from softmargin.private_files import clear_scratch, scratch_file

Result = TypeVar("Result")
Pieces = Iterable[bytes | memoryview]

UNCOUNTED_BYTES = 16 << 10  # No more than its connection costs. The length of the queues bounds these.
_BODY_IN_MEMORY, _ALL_IN_MEMORY = 1 << 20, 32 << 20
_BATCH_BYTES, _FIRST_ROOM = 128 << 10, 8 << 20


class Spool:
    """Counts the bytes and files that the request bodies of one serving process take up, and writes them to disk."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.n_bytes = self.bytes_in_memory = self.n_files = 0
        # A thread of its own, so that a slow disk holds up nothing else.
        self._writer = ThreadPoolExecutor(1, "spool")
        self.syncer = ThreadPoolExecutor(1, "sync")

    async def on_disk(self, action: Callable[..., Result], *arguments: object) -> Result:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._writer, action, *arguments)
        except OSError as error:
            raise StorageUnavailable(
                f"The request cannot be written to a temporary file: {error.strerror}. "
                "Try again shortly, or make room in the service's TMPDIR and SOFTMARGIN_DATA_DIR."
            ) from None

    def discard(self, file: IO[bytes]) -> None:
        self.n_files -= 1
        self._writer.submit(file.close)  # Freeing a gigabyte takes a while.


class SpooledRequest:
    """The memory and files that one request holds in the spool until `release` is called."""

    __slots__ = ("_bytes_in_memory", "_files", "_n_bytes", "_spool")

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._n_bytes = self._bytes_in_memory = 0
        self._files: list[IO[bytes]] = []

    def reserve(self, size: int) -> None:
        """Makes room for a body of `size` bytes in all. A request that is alone always finds room."""
        if size <= self._n_bytes:
            return
        others = self._spool.n_bytes - self._n_bytes
        if others and others + size > self._spool.max_bytes:
            raise Busy("Too many large requests are waiting. Try again shortly, or raise SOFTMARGIN_MAX_SPOOL.")
        self._n_bytes, self._spool.n_bytes = size, others + size

    async def keep(
        self, first: bytes, rest: AsyncIterator[bytes], read_directly: Callable[[], Pieces], store_folder: Path | None
    ) -> bytes | Path:
        """The body, or the file that holds it. A file in the store's folder is synced as it grows."""
        syncing: Future[None] | None = None
        batch, batch_size, file = [first], len(first), None
        while True:
            if file is None and not self._fits_in_memory():
                file = await self.new_file(store_folder)
            if file is not None and batch_size >= _BATCH_BYTES:
                await self.append(file, chain(batch, read_directly()), self._n_bytes)
                batch, batch_size = [], 0
                if store_folder is not None and (syncing is None or syncing.done()):
                    syncing = self._spool.syncer.submit(_sync, Path(file.name))
            if (chunk := await anext(rest, None)) is None:
                break
            batch.append(chunk)
            batch_size += len(chunk)
        if file is None:
            return b"".join(batch)
        await self.append(file, batch)
        if store_folder is not None:
            self._spool.syncer.submit(_sync, Path(file.name))
        self._count_in_memory(0)
        return Path(file.name)

    async def new_file(self, folder: Path | None = None) -> IO[bytes]:
        spool = self._spool
        spool.n_files += 1
        try:
            self._files.append(await spool.on_disk(_new_file, folder, spool.n_files == 1))
        except BaseException:
            spool.n_files -= 1
            raise
        return self._files[-1]

    async def append(self, file: IO[bytes], chunks: Pieces, size: int = 0) -> None:
        """`size` is the least that the file will come to hold, if that is known."""
        await self._spool.on_disk(_append, file, chunks, size)

    def release(self) -> None:
        self._spool.n_bytes -= self._n_bytes
        self._spool.bytes_in_memory -= self._bytes_in_memory
        for file in self._files:
            self._spool.discard(file)

    def _fits_in_memory(self) -> bool:
        more = self._n_bytes - self._bytes_in_memory
        fits = self._n_bytes <= _BODY_IN_MEMORY and self._spool.bytes_in_memory + more <= _ALL_IN_MEMORY
        if fits:
            self._count_in_memory(self._n_bytes)
        return fits

    def _count_in_memory(self, size: int) -> None:
        self._spool.bytes_in_memory += size - self._bytes_in_memory
        self._bytes_in_memory = size


def _append(file: IO[bytes], chunks: Pieces, size: int) -> None:
    # Room that is set aside is a third quicker to fill. A body gets it only in proportion to what it has sent.
    if (ahead := min(size - file.tell(), 4 * file.tell() + _FIRST_ROOM)) > 0 and hasattr(os, "posix_fallocate"):
        os.posix_fallocate(file.fileno(), file.tell(), ahead)
    file.writelines(chunks)
    file.flush()


def _sync(path: Path) -> None:
    """Puts the file on the disk ahead of the store's own sync, which then has little to wait for."""
    with suppress(OSError), path.open("rb") as file:
        try:
            os.fsync(file.fileno())
        except OSError:
            path.unlink()  # A later sync would not report this failure again, so the store must not keep the file.


def _new_file(folder: Path | None, clearing_leftovers: bool) -> IO[bytes]:
    if clearing_leftovers:
        clear_scratch(folder)
    return scratch_file(parent=folder)
