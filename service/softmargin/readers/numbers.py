"""Numbers as people write them, with a decimal point or a decimal comma."""

import math
import re

from softmargin.schemas.datasets import DecimalMark

Cell = str | float  # Text comes stripped.

_SIGNS = str.maketrans("−–－＋．，’\u00a0\u202f\u2009", "---+.,'   ")
_LONGEST = 400  # Characters: 1e308 written out still fits.


def _spelling(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"(?!0)\d{{1,3}}(?P<group>[{group} '])\d{{3}}(?:(?P=group)\d{{3}})*(?:[{decimal}]\d*)?"
    return re.compile(rf"[+-]?(?:(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?|{grouped})")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def parse_number(cell: Cell, decimal: DecimalMark) -> float | None:
    """None unless the cell is a finite number, with this decimal mark and perhaps with its thousands grouped."""
    if isinstance(cell, str):
        text = cell if cell.isascii() else cell.translate(_SIGNS)
        if len(text) > _LONGEST or not (match := _SPELLINGS[decimal].fullmatch(text)):
            return None
        if match["group"]:
            text = text.replace(match["group"], "")
        cell = float(text.replace(",", "."))
    return cell if math.isfinite(cell) else None


def is_number(cell: Cell) -> bool:
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def unquoted(text: str) -> str:
    """Without the spaces and the single quotes that some programs put round a value."""
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] == "'" else text
