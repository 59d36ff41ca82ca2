"""The list of commands, and how their errors are shown."""

import sys

import typer

from softmargin.cli import comparing, exchanging, grading, modelling, operating, previewing, releasing, weights
from softmargin.errors import SoftmarginError

app = typer.Typer(
    help="Train, serve and grade soft-margin SVMs, with a certificate for every fit.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_PANELS = {
    "Work with models": previewing.COMMANDS + modelling.COMMANDS + weights.COMMANDS,
    "Release": comparing.COMMANDS + releasing.COMMANDS,
    "Grade": grading.COMMANDS,
    "Run the service": operating.COMMANDS,
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.command(rich_help_panel="Models in and out")(exchanging.export)
app.command("import", rich_help_panel="Models in and out")(exchanging.import_model)
app.add_typer(releasing.alias, rich_help_panel="Release")


def main() -> None:
    try:
        app(prog_name="softmargin")
    except SoftmarginError as error:
        further = "".join(f"\n  {pointer}: {detail}" for pointer, detail in error.errors[1:])
        sys.exit(f"softmargin: {error.detail}{further}")
