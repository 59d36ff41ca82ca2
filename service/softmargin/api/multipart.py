"""Receives a multipart form through Starlette, with its files on disk under names that a worker can open."""

import asyncio
import fcntl
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from softmargin.api.call import Call
from softmargin.errors import InvalidRequest, StorageUnavailable, TooLarge, UnsupportedMediaType

_PREFIX = "softmargin-upload-"
_MOST_FIELD_BYTES = 1 << 20


class File(NamedTuple):
    path: Path
    filename: str | None


class Form(NamedTuple):
    files: dict[str, File]
    fields: list[tuple[str, str]]  # Without the blank ones, which a browser sends for a box that was left empty.


class _Parser(MultiPartParser):
    """Starlette's own temporary files have no names, and it takes a form that was cut short for a whole one."""

    spools: dict[str, Any]
    is_complete = False
    _field_bytes = 0

    def on_headers_finished(self) -> None:
        super().on_headers_finished()
        part, filename = self._current_part, None
        if part.file:
            filename = part.file.filename
            part.file.file.close()
        if filename and part.field_name not in self.spools:
            raise MultiPartException("A file came in another field.")
        part.file = UploadFile(spool, filename=filename) if (spool := self.spools.get(part.field_name)) else None

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        self._field_bytes += 0 if self._current_part.file else end - start
        if self._field_bytes > _MOST_FIELD_BYTES:
            raise TooLarge("A form takes 1 MiB beside its files. Send shorter fields.")
        super().on_part_data(data, start, end)

    def on_end(self) -> None:
        self.is_complete = True


def _new_spool() -> Any:
    """A temporary file, locked while in use. Those that a killed service left behind are not locked, and go now."""
    for path in Path(tempfile.gettempdir()).glob(_PREFIX + "*"):
        with suppress(OSError), path.open("rb") as orphan:
            if path.stat().st_size:  # An empty one may be so new that its lock is yet to come.
                fcntl.flock(orphan, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
    spool = tempfile.NamedTemporaryFile(prefix=_PREFIX)  # noqa: SIM115
    fcntl.flock(spool, fcntl.LOCK_EX)
    return spool


def _discard(spools: dict[str, Any]) -> None:
    for spool in spools.values():
        with suppress(OSError):  # On a full disk the last write fails once more. The file goes all the same.
            spool.close()


async def _receive(parser: _Parser, how: str) -> Form:
    parts = await parser.parse()
    if not parser.is_complete:
        raise MultiPartException("The form ends before its last boundary.")
    files = {}
    for name, spool in parser.spools.items():
        sent = [part for part in parts.getlist(name) if isinstance(part, UploadFile)]
        if len(sent) != 1:
            raise InvalidRequest.at(f"/{name}", f"There is {'more than one' if sent else 'no'} file in `{name}`. {how}")
        files[name] = File(Path(spool.name), (sent[0].filename or "")[:255] or None)
    return Form(files, [(name, value) for name, value in parts.multi_items() if value and isinstance(value, str)])


@asynccontextmanager
async def received_form(call: Call, *names: str) -> AsyncIterator[Form]:
    """The form must have one file under each of the names. They are on disk until the block ends."""
    how = f"Send multipart/form-data, as curl {' '.join(f'-F {name}=@FILE' for name in names)} does."
    headers = Headers(raw=list(call.headers.items()))
    media_type = headers.get("content-type", "").lower()
    if not media_type.startswith("multipart/form-data") or "boundary=" not in media_type:
        raise UnsupportedMediaType(how)
    parser = _Parser(headers, (chunk async for chunk in call.chunks("max_upload")))
    parser.spools = {}
    try:
        try:
            for name in names:
                parser.spools[name] = await asyncio.to_thread(_new_spool)
            form = await _receive(parser, how)
        except MultiPartException as error:
            raise InvalidRequest.at(f"/{names[0]}", f"{error.message} {how}") from None
        except OSError as error:
            raise StorageUnavailable(
                f"The upload cannot be written to the temporary folder: {error.strerror}. "
                "Try again shortly, or give the service a TMPDIR with room."
            ) from None
        yield form
    finally:
        await asyncio.shield(asyncio.to_thread(_discard, parser.spools))  # Freeing a gigabyte takes a while.
