"""Multipart forms: their files are received onto disk for a worker to open, and their fields are validated."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple, get_origin

from pydantic_core import to_json
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from softmargin.errors import InvalidRequest, TooLarge, UnsupportedMediaType
from softmargin.parsing.body import Body, Rules, Schema
from softmargin.server.call import Call

_MOST_FIELD_BYTES, _MOST_PARTS = 1 << 20, 1000


class File(NamedTuple):
    path: Path
    filename: str | None


class PostedForm(NamedTuple):
    files: dict[str, File]
    fields: list[tuple[str, str]]  # Without the blank ones, which a browser sends for a box that was left empty.


@dataclasses.dataclass
class _Part:
    name: str
    filename: str
    size: int = 0
    pieces: list[bytes] = dataclasses.field(default_factory=list)  # Of a file, only those that are not on disk yet.


class _FormReader:
    """Splits the chunks of a body into the form's parts. python-multipart reports each piece through a callback."""

    def __init__(self, boundary: bytes, file_names: Sequence[str]) -> None:
        self.parts: list[_Part] = []
        self.is_complete = False
        self._file_names = file_names
        self._field_bytes = 0
        self._header, self._disposition = bytearray(), b""
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header_data,
                "on_header_value": self._on_header_data,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_headers_finished,
                "on_part_data": self._on_part_data,
                "on_end": self._on_end,
            },
        )

    def _on_header_data(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _on_header_end(self) -> None:
        if self._header.lower().startswith(name := b"content-disposition"):
            self._disposition = bytes(self._header[len(name) :])
        self._header.clear()

    def _on_headers_finished(self) -> None:
        _, options = parse_options_header(self._disposition)
        self._disposition = b""
        if b"name" not in options:
            raise FormParserError("A part of the form has no name")
        part = _Part(_text(options[b"name"]), _text(options.get(b"filename", b"")))
        if part.filename and part.name not in self._file_names:
            raise FormParserError(f"A file came in the field {part.name[:100]!r}, which takes none")
        if len(self.parts) == _MOST_PARTS:
            raise TooLarge(f"A form takes {_MOST_PARTS:,} fields. Send fewer.")
        self.parts.append(part)

    def _on_part_data(self, data: bytes, start: int, end: int) -> None:
        part = self.parts[-1]
        self._field_bytes += 0 if part.name in self._file_names else end - start
        if self._field_bytes > _MOST_FIELD_BYTES:
            raise TooLarge("A form takes 1 MiB beside its files. Send shorter fields.")
        part.size += end - start
        part.pieces.append(data[start:end])

    def _on_end(self) -> None:
        self.is_complete = True


def _text(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:  # Some Java and .NET libraries write a form's text in Latin-1.
        return content.decode("latin-1")


async def _receive(call: Call, boundary: bytes, files: dict[str, IO[bytes]]) -> list[_Part]:
    reader, n_done = _FormReader(boundary, list(files)), 0
    async for chunk in call.chunks("max_upload"):
        reader.parser.write(chunk)
        for part in reader.parts[n_done:]:
            if part.name in files and part.pieces:
                await call.spooled.append(files[part.name], part.pieces)
                part.pieces = []
        n_done = max(0, len(reader.parts) - 1)
    if not reader.is_complete:
        raise FormParserError("The form ends before its last boundary")
    return reader.parts


async def received_form(call: Call, *names: str, optional: Sequence[str] = ()) -> PostedForm:
    """Receives a form, which must have one file under each of `names`.

    The files stay on disk until the request is answered.
    """
    how = f"Send multipart/form-data, as curl {' '.join(f'-F {name}=@FILE' for name in names)} does."
    media_type, options = parse_options_header(call.headers.get(b"content-type"))
    if media_type.lower() != b"multipart/form-data" or b"boundary" not in options:
        raise UnsupportedMediaType(how)
    on_disk = {name: await call.spooled.new_file() for name in (*names, *optional)}
    try:
        parts = await _receive(call, options[b"boundary"], on_disk)
    except FormParserError as error:
        raise InvalidRequest.at(f"/{names[0]}", f"{error}. {how}") from None
    parts = [part for part in parts if part.size or part.filename]
    files = {}
    for name, file in on_disk.items():
        sent = [part for part in parts if part.name == name]
        if len(sent) == 1:
            files[name] = File(Path(file.name), sent[0].filename[:255] or None)
        elif sent or name in names:
            raise InvalidRequest.at(f"/{name}", f"There is {'more than one' if sent else 'no'} file in `{name}`. {how}")
    return PostedForm(files, [(part.name, _text(b"".join(part.pieces))) for part in parts if part.name not in files])


def form_options(form: PostedForm, options: type[Schema], rules: Rules) -> Schema:
    """The form's text fields as a request. A field that holds a list may be repeated."""
    lists = {name for name, field in options.model_fields.items() if get_origin(field.annotation) is list}
    given: dict[str, Any] = {}
    for name, value in form.fields:
        if name in lists:
            given.setdefault(name, []).append(value)
        elif given.setdefault(name, value) != value:
            raise InvalidRequest.at(f"/{name[:100]}", "This field is given twice. Send it once.")
    return Body(options, to_json(given), rules).parse()
