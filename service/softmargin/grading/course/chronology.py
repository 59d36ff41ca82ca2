"""The order in which a student made their attempts. An export can be sorted in any way."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from dateutil.parser import parse  # type: ignore[import-untyped]

from softmargin.grading.course.identities import find_header

# Headers, the most telling first.
_ORDER = ("attempt", "completion time", "completed", "submitted", "timestamp", "started on", "started", "start time")
_DAY_AND_MONTH = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d")
_EPOCH = datetime(1970, 1, 1)
_MOST_CHARACTERS = 80


class UnknownOrder(Exception):
    """The message names the cause."""


def order_columns(headers: Sequence[str]) -> list[int]:
    return [column for name in _ORDER if (column := find_header(headers, [name])) is not None]


def in_order(cells: list[str], groups: list[list[int]]) -> list[list[int]]:
    """Sorts each group of rows by its cells, which are times or numbers. Equal times keep the order of the file."""
    fields = [(int(found[1]), int(found[2])) for found in map(_DAY_AND_MONTH.match, cells) if found]
    readings = [day_first for day_first in (False, True) if all(pair[day_first] <= 12 for pair in fields)]
    orders = [_sorted(cells, groups, day_first) for day_first in (readings if fields else [False])]
    if len(orders) == 2 and orders[0] != orders[1]:
        # Nearly every export is in the order of time, which shows how its dates are meant.
        orders = [order for order, day_first in zip(orders, readings, strict=True) if _is_monotonic(cells, day_first)]
    if not orders or orders[0] != orders[-1]:
        example = next(cell for cell in cells if _DAY_AND_MONTH.match(cell))
        raise UnknownOrder(f"{example[:_MOST_CHARACTERS]!r} could have its day or its month first")
    return orders[0]


def _sorted(cells: list[str], groups: list[list[int]], day_first: bool) -> list[list[int]]:
    return [sorted(rows, key=lambda row: _moment(cells[row], day_first)) if rows[1:] else rows for rows in groups]


def _is_monotonic(cells: list[str], day_first: bool) -> bool:
    steps = list(pairwise(_moment(cell, day_first) for cell in cells))
    return all(one <= other for one, other in steps) or all(one >= other for one, other in steps)


def _moment(cell: str, day_first: bool) -> float:
    text = cell[:_MOST_CHARACTERS]
    try:
        if re.fullmatch(r"\d+([.,]\d+)?", text):  # An attempt's number, or a spreadsheet's count of days.
            return float(text.replace(",", "."))
        moment = parse(text, dayfirst=day_first and bool(_DAY_AND_MONTH.match(text)), ignoretz=True, default=_EPOCH)
    except (ValueError, OverflowError):
        raise UnknownOrder(f"{text!r} cannot be read as a time") from None
    return float((moment - _EPOCH).total_seconds())
