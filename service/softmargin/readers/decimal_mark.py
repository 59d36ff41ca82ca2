"""Whether a table's numbers have a decimal point or a decimal comma."""

from collections.abc import Iterator

from softmargin.readers.grid import Grid
from softmargin.readers.layout import Layout
from softmargin.readers.numbers import parse_number
from softmargin.readers.upload import Upload, quoted, refusal
from softmargin.schemas.datasets import DecimalMark


def _texts(grid: Grid, layout: Layout, columns: list[int], doubts: dict[bool, str]) -> Iterator[tuple[int, int, str]]:
    """The cells that may change the outcome, given the doubts so far, with their lines and columns."""
    for position, block in enumerate(grid.blocks(layout.body[0].line - 1)):
        marks = "," if list(doubts) == [False] and grid.reading.delimiter != ";" else ",."
        if position == 0 or block.may_hold(marks):
            for line, cells in block.rows():
                for column in columns if len(cells) > columns[-1] else ():
                    if isinstance(cell := cells[column], str) and not cell.isdecimal():
                        yield line, column, cell


def find_decimal_mark(upload: Upload, grid: Grid, layout: Layout, columns: list[int]) -> DecimalMark:
    """The first number that can be read in only one way settles it for the file. 1.234 and 1,234 settle nothing."""
    if upload.options.decimal is not None:
        return upload.options.decimal
    doubts: dict[bool, str] = {}  # The first number with a comma, and the first without.
    for line, column, cell in _texts(grid, layout, columns, doubts):
        with_point, with_comma = parse_number(cell, "."), parse_number(cell, ",")
        if with_point is None and with_comma is None:
            return "."  # The file is about to be refused for this cell, or for one before it.
        if with_point is None or with_comma is None:
            return "," if with_point is None else "."
        if with_point != with_comma and (has_comma := abs(with_point) > abs(with_comma)) not in doubts:
            doubts[has_comma] = f"{layout.place(line, column)}: {quoted(cell)} may be {with_point:g} or {with_comma:g}"
    # Semicolons are what a spreadsheet writes where the point groups thousands.
    if doubt := doubts.get(True) or (grid.reading.delimiter == ";" and doubts.get(False)):
        raise refusal(
            f"{doubt}. Send `decimal=.` if the decimal mark is a point, or `decimal=,` if it is a comma.", "decimal"
        )
    if doubts and grid.reading.delimiter != ",":
        upload.warn(
            "decimal_assumed", f"{doubts[False]}. The point was taken as the decimal mark; `decimal=,` says otherwise."
        )
    return "."
