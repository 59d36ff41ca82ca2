"""Commands for whoever runs the service."""

import os
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(envvar="SOFTMARGIN_HOST", help="Any but loopback needs keys.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="SOFTMARGIN_PORT", min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(envvar="SOFTMARGIN_WORKERS", min=1, help="Serving processes.")] = 1,
) -> None:
    """Start the HTTP service. Further settings are SOFTMARGIN_* variables."""
    from softmargin.api import server

    os.environ.update(SOFTMARGIN_HOST=host, SOFTMARGIN_PORT=str(port))
    server.serve(workers)


def worker() -> None:
    """Run the jobs of the PostgreSQL store at SOFTMARGIN_DATABASE_URL."""
    from softmargin.operations.job_worker import work
    from softmargin.settings import load_settings

    work(load_settings())


def backup(file: Annotated[Path, typer.Argument(help="A file that does not exist yet.")]) -> None:
    """Copy the whole store to one file, also while the service runs."""
    from softmargin.settings import load_settings
    from softmargin.store.backup import back_up
    from softmargin.store.store import Store

    with closing(Store(load_settings())) as store:
        print(f"Wrote {file}. Versions: {back_up(store.database, file)}.")


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")]) -> None:
    """Fill an empty store, on either database, from a backup."""
    from softmargin.settings import load_settings
    from softmargin.store import backup
    from softmargin.store.store import Store

    with closing(Store(load_settings())) as store:
        store.prepare()
        print(f"Restored {file}. Versions: {backup.restore(file, store.database)}.")


def warm_up() -> None:
    """Compile the solvers now, so that the first fit after an install does not wait for that."""
    from softmargin.svm import training

    training.warm_up()


COMMANDS = (serve, worker, backup, restore, warm_up)
