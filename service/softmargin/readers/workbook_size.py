"""Measures a workbook before it is loaded.

The library holds each sheet as one full rectangle, and ends the process where that does not fit in memory. So a stray
cell in the far corner of a small file must be found first.
"""

import re
import zipfile
import zlib
from typing import IO
from xml.parsers import expat

from softmargin.errors import InvalidRequest, TooLarge
from softmargin.readers.upload import Upload, refusal

_REFERENCE = re.compile(r"([A-Za-z]{1,7})([0-9]{1,10})")
_BYTES_PER_PLACE, _BYTES_PER_VALUE = 32, 48  # In the library: any cell of the rectangle, and a filled one.
_MOST_EMPTY = 20_000_000  # Cells of the rectangle, in a sheet that is almost all empty.
_SPARE = 1000  # Rows above the data, and columns beside the features.


def unreadable(cause: object) -> InvalidRequest:
    return refusal(
        f"The file cannot be read as an xlsx workbook ({str(cause)[:200]}). "
        "Save it again as xlsx or CSV, without a password. If it is an archive, unpack it."
    )


class _Extent:
    """Follows the XML of one part. Only cells with a value count: many sheets have formats far past their data."""

    def __init__(self) -> None:
        self.n_values = self.n_rows = self.last_row = self.last_column = 0
        self._row = self._column = self._counted_row = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self._column += 1
            if match := _REFERENCE.fullmatch(attributes.get("r", "")):
                self._row, self._column = int(match[2]), 0
                for letter in match[1].upper():
                    self._column = 26 * self._column + ord(letter) - ord("A") + 1
        elif tag in ("v", "is"):
            self.n_values += 1
            self.n_rows += self._row != self._counted_row
            self._counted_row = self._row
            self.last_row, self.last_column = max(self.last_row, self._row), max(self.last_column, self._column)
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0


def _check_part(upload: Upload, part: IO[bytes]) -> None:
    extent, parser = _Extent(), expat.ParserCreate()
    parser.StartElementHandler = extent.start
    while piece := part.read(1 << 20):
        parser.Parse(piece)
        n_places = extent.last_row * extent.last_column
        if n_places > _MOST_EMPTY + 10 * extent.n_values:
            raise TooLarge(
                f"A sheet reaches to row {extent.last_row:,} and column {extent.last_column:,}, but is almost empty. "
                "Delete the stray cells outside the table, or save the table as CSV."
            )
        upload.check_size(rows=extent.n_rows - _SPARE, features=extent.last_column - _SPARE)
        upload.reserve(_BYTES_PER_PLACE * n_places + _BYTES_PER_VALUE * extent.n_values)


def check_workbook_size(upload: Upload) -> None:
    try:
        with zipfile.ZipFile(upload.path) as archive:
            parts = archive.infolist()
            if (size := sum(part.file_size for part in parts)) > (limit := upload.settings.max_upload):
                raise TooLarge(
                    f"The workbook unpacks to {size:,} bytes, and the limit is {limit:,}. "
                    "Save the table as CSV, or raise SOFTMARGIN_MAX_UPLOAD."
                )
            if not any(part.filename.lower().endswith("workbook.xml") for part in parts):
                raise unreadable("it holds no workbook")
            for part in parts:
                if part.filename.lower().endswith(".xml"):
                    with archive.open(part) as stream:
                        _check_part(upload, stream)
    # The last three are an encrypted part or an unknown compression, a bad row number, and an offset past the file.
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        expat.ExpatError,
        LookupError,
        RuntimeError,
        ValueError,
        OSError,
    ) as error:
        raise unreadable(error) from None
