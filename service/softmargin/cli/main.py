"""The list of commands, and how their errors are shown."""

import io
import sys
from collections.abc import Callable
from contextvars import copy_context
from copy import copy

import typer

from softmargin.cli import comparing, drift, exchanging, grading, operating, registry, scoring, training
from softmargin.cli.flags import with_flag_names
from softmargin.errors import SoftmarginError

app = typer.Typer(
    help="Train, serve and grade soft-margin SVMs, with a certificate for every fit.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Work with models": (training.preview, training.train, scoring.predict, scoring.evaluate, scoring.plot),
    "Look at and release versions": (
        registry.models,
        registry.weights,
        comparing.compare,
        drift.drift,
        registry.history,
        registry.delete,
    ),
    "Models in and out": (exchanging.export, exchanging.import_model),
    "Grade": grading.COMMANDS,
    "Run the service": (operating.serve, operating.worker, operating.warm_up),
    "Keep the store safe": (operating.backup, operating.restore, operating.verify),
}
for panel, commands in _PANELS.items():
    for command in commands:
        name = "import" if command is exchanging.import_model else command.__name__.replace("_", "-")
        app.command(name, rich_help_panel=panel)(command)
app.add_typer(registry.alias, rich_help_panel="Look at and release versions")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # The help has symbols such as γ, which not every encoding has.
        sys.stdout.reconfigure(errors="backslashreplace")
    copy_context().run(_run)  # The command's flags are noted in the context, and must not outlast it.


def _run() -> None:
    # Typer would build the flags of every command, and so slow each by 20 ms.
    named = [each for each in app.registered_commands if [each.name] == sys.argv[1:2]]
    chosen = copy(app)
    chosen.registered_commands = named or app.registered_commands
    try:
        chosen(prog_name="softmargin")
    except SoftmarginError as error:
        further = "".join(f"\n  {pointer}: {detail}" for pointer, detail in error.errors[1:])
        sys.exit(with_flag_names(f"softmargin: {error.detail}{further}"))
