"""A class's results as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

from softmargin.schemas.grading import Result

# Where a formula can start: in front, or after what another locale's spreadsheet takes for the end of a cell.
_FORMULA = re.compile(r"""(^|[;,])(?=[\s"]*[=+\-@＝＋－＠])""")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def gradebook(results: list[Result], items: Iterable[str]) -> str:
    """The points of an ungraded item are left empty, and so is the score of its row, which is not final."""
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    columns = (name + suffix for name in items for suffix in ("", "_verdict", "_mistake"))
    writer.writerow(["id", "score", "max_score", *columns])
    for result in results:
        final = all(item.verdict != "ungraded" for item in result.items.values())
        row = [_as_text(result.id), *(_number(total) if final else "" for total in (result.score, result.max_score))]
        for item in result.items.values():
            row += ["" if item.verdict == "ungraded" else _number(item.points), item.verdict, item.mistake or ""]
        writer.writerow(row)
    return sheet.getvalue()


def _as_text(value: str | int) -> str:
    return _FORMULA.sub(r"\1'", _CONTROL.sub(" ", str(value)))


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
