"""Receives a multipart form, with its file written to disk as it arrives."""

import asyncio
import fcntl
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from softmargin.api.call import Call
from softmargin.errors import InvalidRequest, StorageUnavailable, TooLarge, UnsupportedMediaType

FILE_FIELD = "file"
_PREFIX = "softmargin-upload-"
_BATCH_BYTES = 1 << 20
_MOST_FIELDS, _MOST_FIELD_BYTES = 1000, 1 << 20
_HOW = "Send multipart/form-data with the file in the field `file`, as curl -F file=@train.csv does."


class Form:
    """Its callbacks run in a thread, where they may wait for the disk."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.path = Path(spool.name)
        self.filename: str | None = None
        self.fields: list[tuple[str, bytearray]] = []
        self.has_file = self.is_complete = False
        self._spool = spool
        self._header, self._value, self._disposition = bytearray(), bytearray(), b""
        self._field: bytearray | None = None  # None within the file.
        self._field_bytes = 0

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._header.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_part,
                "on_part_data": self._take,
                "on_end": self._end,
            },
        )

    def _end_header(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = bytes(self._value)
        self._header.clear()
        self._value.clear()

    def _begin_part(self) -> None:
        parameters, self._disposition = parse_options_header(self._disposition)[1], b""
        name = parameters.get(b"name", b"").decode(errors="replace")
        if name != FILE_FIELD:
            if parameters.get(b"filename"):
                raise InvalidRequest.at(f"/{FILE_FIELD}", f"A file came in another field. {_HOW}")
            self._field = bytearray()
            self.fields.append((name, self._field))
            self._check_fields()
        elif self.has_file:
            raise InvalidRequest.at(f"/{FILE_FIELD}", "There are two files. Upload each in a request of its own.")
        else:
            self.has_file, self._field = True, None
            self.filename = parameters.get(b"filename", b"").decode(errors="replace")[:255] or None

    def _take(self, data: bytes, start: int, end: int) -> None:
        if self._field is None:
            self._spool.write(memoryview(data)[start:end])
        else:
            self._field += data[start:end]
            self._field_bytes += end - start
            self._check_fields()

    def _check_fields(self) -> None:
        if len(self.fields) > _MOST_FIELDS or self._field_bytes > _MOST_FIELD_BYTES:
            raise TooLarge(f"A form takes {_MOST_FIELDS:,} fields and 1 MiB beside its file. {_HOW}")

    def _end(self) -> None:
        self._spool.flush()
        self.is_complete = True


def _new_spool() -> IO[bytes]:
    """A temporary file, locked while in use. Those that a killed service left behind are not locked, and go now."""
    for path in Path(tempfile.gettempdir()).glob(_PREFIX + "*"):
        # An empty one may be so new that its lock is yet to come.
        with suppress(OSError):
            if path.stat().st_size:
                with path.open("rb") as orphan:
                    fcntl.flock(orphan, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    path.unlink()
    spool = tempfile.NamedTemporaryFile(prefix=_PREFIX)  # noqa: SIM115
    fcntl.flock(spool, fcntl.LOCK_EX)
    return spool


def _discard(spool: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk the last write fails once more. The file goes all the same.
        spool.close()


async def _receive(call: Call, form: Form, boundary: bytes) -> None:
    parser, batch = form.parser(boundary), bytearray()
    async for chunk in call.chunks("max_upload"):
        batch += chunk
        if len(batch) >= _BATCH_BYTES:
            await asyncio.to_thread(parser.write, bytes(batch))
            batch.clear()
    await asyncio.to_thread(parser.write, bytes(batch))
    if not form.is_complete:
        raise InvalidRequest(f"The form ends before its last boundary. {_HOW}")
    if not form.has_file:
        raise InvalidRequest.at(f"/{FILE_FIELD}", f"There is no file. {_HOW}")


@asynccontextmanager
async def received_form(call: Call) -> AsyncIterator[Form]:
    """The file is on disk until the block ends."""
    media_type, parameters = parse_options_header(call.headers.get(b"content-type"))
    if media_type != b"multipart/form-data" or not parameters.get(b"boundary"):
        raise UnsupportedMediaType(_HOW)
    spool = None
    try:
        try:
            form = Form(spool := await asyncio.to_thread(_new_spool))
            await _receive(call, form, parameters[b"boundary"])
        except FormParserError as error:
            raise InvalidRequest(f"The form cannot be read ({error}). {_HOW}") from None
        except OSError as error:
            raise StorageUnavailable(
                f"The upload cannot be written to the temporary folder: {error.strerror}. "
                "Try again shortly, or give the service a TMPDIR with room."
            ) from None
        yield form
    finally:
        if spool is not None:
            await asyncio.shield(asyncio.to_thread(_discard, spool))  # Freeing a gigabyte takes a while.
