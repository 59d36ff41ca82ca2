"""Shows how a file is read, before anything is trained on it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from softmargin.cli.options import AsJson, Reading, Url, given, with_groups

_MOST_COLUMNS = 200
_LONGEST_VALUE = 30


@with_groups
def preview(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, show_default=False, help="A file of rows.")],
    *,
    reading: Reading,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Show how a file would be read: its label, and each column's type and first values. Nothing is stored."""
    from softmargin.cli import reports, terminal
    from softmargin.cli.session import session

    with session(url, store="ignore") as service:
        with terminal.working(f"Reading {file}"):
            seen = service.client.preview(file, limit=10 if as_json else 3, **given(reading))
        reports.show_reading(file, seen)
        if as_json:
            terminal.show_json(seen)
        elif features := [column for column in seen.columns if column.type not in ("label", "ignored")]:
            rows: list[list[Any]] = [list(record.values()) for record in seen.rows.records or ()] or seen.rows.points
            cells = (
                (column.name, column.type, f"{column.n_missing:,}", ", ".join(map(_shown, values)))
                for column, values in zip(features[:_MOST_COLUMNS], zip(*rows, strict=True), strict=False)
            )
            terminal.show_table(cells, ("column", "type", "missing", "first values"), numeric=(2,))


def _shown(value: object) -> str:
    return "-" if value is None else f"{value:g}" if isinstance(value, float) else str(value)[:_LONGEST_VALUE]


COMMANDS = (preview,)
