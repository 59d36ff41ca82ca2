"""Users' text in a CSV file that someone may open in a spreadsheet."""

import re

# Where a formula can start: in front, or after what another locale's spreadsheet takes for the end of a cell.
_FORMULA = re.compile(r"""(^|[;,])(?=[\s"]*[=+\-@＝＋－＠])""")


def without_formulas(text: str) -> str:
    return _FORMULA.sub(r"\1'", text)
