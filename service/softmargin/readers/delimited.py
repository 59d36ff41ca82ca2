"""CSV, TSV and their kin as a grid."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from softmargin.readers.grid import Block, Converters, Grid, Row
from softmargin.readers.numbers import is_number, unquoted
from softmargin.readers.text import Text
from softmargin.readers.upload import SPARE_COLUMNS, Upload, refusal
from softmargin.schemas.datasets import DecimalMark, Reading
from softmargin.svm.arrays import Floats

# Of two that do equally well the first wins, and so the ones that also occur inside cells come last.
_DELIMITERS = {"tab": "\t", ";": ";", "|": "|", ",": ",", "space": " "}
_SAMPLE_LINES, _SAMPLE_WIDTH = 100, 1000
_OTHER_SPACE = re.compile(r"[^\S \t\n]")  # It groups thousands, and NumPy would split the number there.


def _split(lines: Iterable[str], delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_delimiter(lines: list[str], decimal: DecimalMark | None) -> str:
    """The one that cuts the most numbers out of the lines. Counting cells would take decimal commas for delimiters."""
    sample = [line[:_SAMPLE_WIDTH] for line in lines[:_SAMPLE_LINES]]
    text = "".join(line.strip(" ") for line in sample)
    present = [name for name, delimiter in _DELIMITERS.items() if delimiter in text]
    if "tab" in present and "space" in present:
        present.remove("space")
    if decimal == "," and "," in present and '"' not in text:  # Only quotes let the comma be both.
        present.remove(",")

    def n_numbers(name: str) -> int:
        cells = chain.from_iterable(_split(sample, _DELIMITERS[name], strict=False))
        return sum(is_number(unquoted(cell)) for cell in cells)

    return max(present, key=n_numbers, default=";" if decimal == "," else ",")


class _Lines(Block):
    def __init__(self, upload: Upload, text: Text, first: int, lines: list[str], delimiter: str) -> None:
        self._text, self._first, self._lines, self._delimiter = text, first, lines, delimiter
        self._joined = "\n".join(lines)
        # Before the split, which for one endless row would take far more memory than its text.
        if len(longest := max(lines, key=len)) > (most := upload.settings.max_features + SPARE_COLUMNS):
            n_cells = len(longest.split(None, most)) if delimiter == " " else longest.count(delimiter) + 1
            upload.check_size(features=n_cells - SPARE_COLUMNS)

    def rows(self) -> Iterator[Row]:
        n_read = 0

        def lines() -> Iterator[str]:
            nonlocal n_read
            # A quoted cell with a line break in it may run on past the block.
            for line in chain(self._lines, chain.from_iterable(iter(lambda: self._text.read(0), []))):
                n_read += 1
                yield line

        records = _split(lines(), self._delimiter, strict=True)
        while n_read < len(self._lines):
            line = self._first + n_read
            try:
                yield Row(line, list(map(unquoted, next(records))))
            except csv.Error as error:
                raise refusal(
                    f"Line {line} cannot be split into cells ({error}). Check that each opening quote has its "
                    "closing one, right before a delimiter, or send `delimiter`."
                ) from None

    def may_hold(self, marks: str) -> bool:
        marks = '"' if self._delimiter == "," else marks
        return not self._joined.isascii() or any(mark in self._joined for mark in marks)

    def at_once(self, converters: Converters, decimal: DecimalMark) -> tuple[Floats, int] | None:
        lines = self._lines
        if self._delimiter == " " and not self._joined.isascii() and _OTHER_SPACE.search(self._joined):
            return None
        if decimal == ",":
            if "." in self._joined or self._delimiter == ",":
                return None
            lines = self._joined.replace(",", ".").split("\n")
            converters = {column: _with_commas(convert) for column, convert in converters.items()}
        filled = list(filter(str.strip, lines))
        if not filled or filled[-1].count('"') % 2:
            return None
        delimiter = None if self._delimiter == " " else self._delimiter
        with suppress(ValueError):
            matrix = np.loadtxt(
                filled, comments=None, delimiter=delimiter, converters=converters, ndmin=2, quotechar='"'
            )
            if len(matrix) == len(filled) and np.isfinite(matrix).all():
                return matrix, len(lines) - len(filled)
        return None


def _with_commas(convert: Callable[[str], float]) -> Callable[[str], float]:
    return lambda cell: convert(cell.replace(".", ","))


class DelimitedText(Grid):
    def __init__(self, upload: Upload, encoding: str, first_lines: list[str], n_rows: int) -> None:
        self.n_rows = n_rows
        options = upload.options
        given = options.delimiter or ("tab" if options.format == "tsv" else None)
        delimiter = given or _find_delimiter(first_lines, options.decimal)
        self.reading = Reading(format="tsv" if delimiter == "tab" else "csv", encoding=encoding, delimiter=delimiter)
        self._upload, self._encoding, self._delimiter = upload, encoding, _DELIMITERS[delimiter]

    def blocks(self, skip_lines: int) -> Iterator[Block]:
        with Text(self._upload, self._encoding) as text:
            text.skip(skip_lines)
            for first, lines in text.pieces():
                yield _Lines(self._upload, text, first, lines, self._delimiter)
