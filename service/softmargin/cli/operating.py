"""Commands for whoever runs the service."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from softmargin.cli.flags import Fields, Flags, with_flags
from softmargin.cli.options import CHECK_FAILED
from softmargin.starting import quick_imports

if TYPE_CHECKING:
    from softmargin.store.integrity import Findings
    from softmargin.store.store import Store


@with_flags
def serve(*, settings: Annotated[Fields, Flags("serve")]) -> None:
    """Start the HTTP service. These flags, and all further settings, are also SOFTMARGIN_* variables."""
    with quick_imports():
        from softmargin.server import running

    os.environ |= {f"SOFTMARGIN_{name.upper()}": str(value) for name, value in settings.items()}
    running.serve()


def worker() -> None:
    """Run the jobs of the PostgreSQL store at SOFTMARGIN_DATABASE_URL."""
    from softmargin.server.workers.job_worker import work
    from softmargin.settings import load_settings

    work(load_settings())


def backup(file: Annotated[Path, typer.Argument(help="A file that does not exist yet.")]) -> None:
    """Copy the whole store to one file, also while the service runs. If anything is damaged, the exit code is 3."""
    from softmargin.store.backup import back_up

    with _store() as store:
        store.require()
        _report(f"Wrote {file}.", back_up(store.database, file))


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")]) -> None:
    """Fill an empty store, on either database, from a backup. If anything is damaged, the exit code is 3."""
    from softmargin.store import backup

    with _store() as store:
        store.prepare()
        _report(f"Restored {file}.", backup.restore(file, store.database))


def verify(
    file: Annotated[
        Path | None, typer.Argument(exists=True, dir_okay=False, help="A backup to check instead.", show_default=False)
    ] = None,
) -> None:
    """Check all that is stored against its checksums. If anything is damaged, the exit code is 3."""
    from softmargin.store import backup, integrity

    if file is not None:
        with backup.opened(file) as database:
            _report(f"Checked {file}.", integrity.verify(database))
    else:
        with _store() as store:
            store.require()
            _report("Checked the store.", integrity.verify(store.database))


def _store() -> "closing[Store]":
    from softmargin.settings import load_settings
    from softmargin.store.store import Store

    return closing(Store(load_settings()))


def _report(done: str, findings: "Findings") -> None:
    print(f"{done} Versions: {findings.n_versions}.", flush=True)
    if findings.damaged:
        for part in findings.damaged:
            print(f"Damaged: {part}.", file=sys.stderr)
        print("All else is sound. Take what is damaged from an earlier backup, or delete it.", file=sys.stderr)
        raise typer.Exit(CHECK_FAILED)


def warm_up() -> None:
    """Compile the solvers now, so that the first fit after an install does not wait for that."""
    from softmargin.svm import training

    training.warm_up()
