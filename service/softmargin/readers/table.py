"""From a grid of cells to points and labels."""

from typing import NoReturn

import numpy as np

from softmargin.readers.decimal_mark import find_decimal_mark
from softmargin.readers.grid import Block, Converters, Grid, Row
from softmargin.readers.labels import Classes
from softmargin.readers.layout import LABEL_NAMES, Layout, find_layout, shown
from softmargin.readers.names import plain
from softmargin.readers.numbers import as_text, is_number, parse_number, unquoted
from softmargin.readers.roles import Roles, assign_roles
from softmargin.readers.upload import Contents, Upload, quoted, refusal
from softmargin.schemas.datasets import NO_LABELS, DecimalMark
from softmargin.svm.arrays import Floats

_INDEX_NAMES = ("id", "index", "idx", "no", "no.", "nr", "row", "#")
_LONG_COUNT = 10  # Rows. A worked example may well have x = 1, 2, 3, 4.


def _advice_on_labels(upload: Upload, layout: Layout) -> str:
    if upload.options.label_column == NO_LABELS:
        return (
            " The file has one column more than the model takes, and so this one was taken for the label. "
            "Name the extra column with `ignore_columns`."
        )
    advice = " If this column is not the label, send `label_column`: a name, a position from 0, or none."
    return advice if layout.names else f"{advice} If line {layout.body[0].line} is the header, send `header=true`."


class _Body:
    """Collects the rows. A block that is clean is read at once, and any other cell by cell, which finds its fault."""

    def __init__(self, upload: Upload, layout: Layout, roles: Roles, decimal: DecimalMark) -> None:
        self.numbers, self.codes = bytearray(), bytearray()  # They grow in place, where arrays would be copied.
        self.classes = Classes(decimal, _advice_on_labels(upload, layout))
        self.n_rows = self.n_empty = 0
        self._upload, self._layout, self._roles = upload, layout, roles
        self._decimal: DecimalMark = decimal
        self._n_needed = 1 + max(roles.features[-1], roles.label or 0, *roles.ignored)
        self._converters: Converters = dict.fromkeys((*roles.ignored, *roles.empty), len)
        if roles.label is not None:
            known = self.classes.known
            self._converters[roles.label] = lambda cell: known[cell if cell in known else unquoted(cell)]

    def add(self, block: Block) -> None:
        points = self._at_once(block)
        if points is None:
            points = np.array([self._point(row) for row in block.rows() if not self._is_empty(row)], np.float64)
        self.n_rows += len(points)
        self._upload.check_size(rows=self.n_rows)
        self.numbers += points.tobytes()

    def _at_once(self, block: Block) -> Floats | None:
        roles = self._roles
        if (clean := block.at_once(self._converters, self._decimal)) is None:
            return None
        matrix, n_empty = clean
        if matrix.shape[1] != self._layout.width or matrix[:, roles.empty].any():
            return None
        if roles.label is not None:
            self.codes += matrix[:, roles.label].astype(np.uint8).tobytes()
        self.n_empty += n_empty
        return matrix.take(roles.features, axis=1)

    def _is_empty(self, row: Row) -> bool:
        is_empty = not row.n_filled
        self.n_empty += is_empty
        return is_empty

    def _point(self, row: Row) -> list[float | None]:
        layout, roles, (line, cells) = self._layout, self._roles, row
        if len(cells) < self._n_needed or any(cell != "" for cell in cells[layout.width :]):
            self._refuse_ragged(row)
        for column in roles.empty:
            if column < len(cells) and cells[column] != "":
                raise refusal(
                    f"{layout.place(line, column)}: {quoted(as_text(cells[column]))} stands in a column that is "
                    f"otherwise empty. Remove it, or send `ignore_columns={column}` (positions count from 0)."
                )
        point = [parse_number(cells[column], self._decimal) for column in roles.features]
        if None in point:
            self._refuse_cell(row, roles.features[point.index(None)])
        if roles.label is not None:
            if (code := self.classes.known.get(label := cells[roles.label])) is None:
                code = self.classes.learn(label, layout.place(line, roles.label))
            self.codes.append(code)
        return point

    def _refuse_ragged(self, row: Row) -> NoReturn:
        layout, n_cells = self._layout, len(row.cells)
        others = "the header has" if layout.names else "other rows have"
        if n_cells < layout.width:
            fault, mend = f"{layout.place(row.line, n_cells)} is missing", f"Complete {shown(row)}, or remove it."
        else:
            column = next(column for column in range(layout.width, n_cells) if row.cells[column] != "")
            fault = f"{layout.place(row.line, column)}: {quoted(as_text(row.cells[column]))} is past the last column"
            mend = "Remove the extra cells, or put quotes round a cell that holds the delimiter."
        counts = f"the row has {n_cells} {'cell' if n_cells == 1 else 'cells'} and {others} {layout.width}"
        raise refusal(f"{fault}: {counts}. {mend}{self._advice_on_start(row)}")

    def _refuse_cell(self, row: Row, column: int) -> NoReturn:
        layout, cell = self._layout, as_text(row.cells[column])
        place, option = layout.place(row.line, column), "file"
        leave_out = f"leave the column out with `ignore_columns={layout.reference(column)}`"
        if cell == "":
            message = f"{place}: the cell is empty, or holds an error. Fill it in, remove the row, or {leave_out}."
        elif is_number(cell):
            message = (
                f"{place}: {quoted(cell)} does not fit the decimal mark '{self._decimal}' of the other numbers. "
                "Write all numbers in one way, or send `decimal`."
            )
        elif any(map(is_number, layout.sample(column))):
            message = f"{place}: {quoted(cell)} is not a finite number. Write it like -1.5 or 2e-3, or remove the row."
        else:
            option = "ignore_columns"
            message = (
                f"{place}: {quoted(cell)} is not a number. Write the column as numbers, {leave_out}, "
                f"or send `label_column={layout.reference(column)}` if it is the label."
            )
        raise refusal(message + self._advice_on_start(row), option)

    def _advice_on_start(self, row: Row) -> str:
        if row.line != self._layout.body[0].line:
            return ""
        if self._layout.names is not None:
            return " If this line holds units or notes, remove it; if it is the header, send `skip_lines`."
        return f" If this line is the header, send `header=true`; if it is a title, `skip_lines={row.line}`."


def _check_for_index(upload: Upload, layout: Layout, column: int, points: Floats) -> None:
    """A first feature that counts the rows is seldom meant, and in a file sorted by class it gives the label away."""
    start, (n_rows, n_features) = points[0, 0], points.shape
    if upload.options.index_column is not None or upload.model_width is not None or n_features == 1:
        return
    place = layout.place(layout.body[0].line, column)
    counts = start in (0, 1) and n_rows >= _LONG_COUNT and (np.diff(points[:, 0]) == 1).all()
    if layout.names is not None:
        if counts or plain(layout.names[column]) in _INDEX_NAMES:
            message = f"The column {quoted(layout.names[column])} was read as a feature. If it only names the rows, "
            upload.warn("index_as_feature", message + f"send `ignore_columns={layout.names[column]}`.")
    elif counts:
        raise refusal(
            f"{place}: the column counts {start:g}, {start + 1:g}, {start + 2:g} and so on, like an index. "
            "Send `index_column=true` to leave it out, or `index_column=false` to keep it as a feature.",
            "index_column",
        )


def read_table(upload: Upload, grid: Grid) -> Contents:
    layout = find_layout(upload, grid)
    roles = assign_roles(upload, layout)
    unwanted = roles.label if upload.options.label_column == NO_LABELS else None
    if unwanted is not None:
        upload.warn("label_ignored", f"Column {quoted(layout.reference(unwanted))} was left out as the label.")
        # Where only its place says that it is the label, it is still read, and must hold two values at most.
        if upload.matches_by_name(layout.names) or plain(layout.reference(unwanted)) in LABEL_NAMES:
            roles = Roles(roles.features, None, [*roles.ignored, unwanted], roles.empty)
    upload.check_size(array_bytes=8 * grid.n_rows * len(roles.features))
    decimal = find_decimal_mark(upload, grid, layout, roles.features)
    body = _Body(upload, layout, roles, decimal)
    for block in grid.blocks(layout.body[0].line - 1):
        body.add(block)
    points = np.frombuffer(body.numbers).reshape(body.n_rows, len(roles.features))
    _check_for_index(upload, layout, roles.features[0], points)
    if body.n_empty:
        upload.warn("empty_rows", f"Rows without any value were left out: {body.n_empty:,}.")

    reading, labels = grid.reading, None
    reading.decimal, reading.header, reading.skip_lines = decimal, layout.names is not None, layout.n_above
    ignored = {*roles.ignored} if unwanted is None else {*roles.ignored, unwanted}
    reading.ignored_columns = [layout.reference(column) for column in sorted(ignored)]
    if roles.label is not None and unwanted is None:
        reading.label_column = layout.reference(roles.label)
        labels = body.classes.signs(body.codes, upload.options.positive_label, reading)
    names = None if layout.names is None else [layout.reference(column) for column in roles.features]
    return Contents(points, labels, names, reading)
