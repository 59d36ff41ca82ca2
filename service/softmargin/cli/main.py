"""The list of commands, and how their errors are shown."""

import sys

import typer

from softmargin.cli import grading, modelling, operating
from softmargin.errors import SoftmarginError

app = typer.Typer(
    help="Train, serve and grade soft-margin SVMs, with a certificate for every fit.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for panel, group in (("Work with models", modelling), ("Grade", grading), ("Run the service", operating)):
    for command in group.COMMANDS:
        app.command(rich_help_panel=panel)(command)


def main() -> None:
    try:
        app(prog_name="softmargin")
    except SoftmarginError as error:
        further = "".join(f"\n  {pointer}: {detail}" for pointer, detail in error.errors[1:])
        sys.exit(f"softmargin: {error.detail}{further}")
