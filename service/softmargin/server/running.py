"""Runs the application under uvicorn."""

import ctypes
import logging
import os
import platform
import resource
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from typing import Any

import uvicorn

from softmargin.logs import configure_logging
from softmargin.private_files import scratch_folder
from softmargin.server.access import Guard
from softmargin.server.protocol import Connection
from softmargin.settings import Settings, load_settings
from softmargin.starting import quick_imports
from softmargin.store.store import Store

# Requests are logged by the gateway. Forwarded headers are ignored, since nothing here depends on a caller's address.
_OPTIONS: dict[str, Any] = {
    "http": Connection,
    "log_config": None,
    "access_log": False,
    "proxy_headers": False,
    "server_header": False,
    "ws": "none",
}


def _tune_malloc() -> None:
    """Stops glibc from keeping a heap for each thread, and from fetching a large body's pages anew for each request.

    Without this, scoring 1,000 rows takes a quarter more CPU time.
    """
    if platform.libc_ver()[0] == "glibc":
        arena_max, mmap_threshold, trim_threshold = -8, -3, -1  # From malloc.h.
        for parameter, value in ((arena_max, 1), (mmap_threshold, 2 << 20), (trim_threshold, 4 << 20)):
            ctypes.CDLL(None).mallopt(parameter, value)


@quick_imports()
def app_from_environment() -> Any:
    # Imported here, since prometheus_client decides at its import whether processes share their metrics.
    from softmargin.server.app import create_app

    settings = load_settings()
    configure_logging(settings.log_level)
    _tune_malloc()
    return create_app(settings)


@contextmanager
def _migrating_in_a_child(settings: Settings) -> Iterator[None]:
    """Keeps Alembic's 12 MiB out of the serving process. If this fails, that process tries again and says why."""
    if (child := os.fork()) == 0:
        try:
            logging.disable()
            with closing(Store(settings)) as store:
                store.prepare()
        finally:
            os._exit(0)
    try:
        yield
    finally:
        os.waitpid(child, 0)


def _allow_many_connections() -> None:
    """Raises the limit on open files, since the usual 1,024 is too low for a whole class that submits at once."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS allows less than its hard limit says.
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def serve() -> None:
    """Serves until SIGTERM or SIGINT, then drains."""
    settings = load_settings()
    processes = settings.workers
    configure_logging(settings.log_level)
    # What would stop the start is found here, where it makes one plain message.
    Guard(settings)
    _allow_many_connections()
    # uvicorn raises the signal again after its drain, which would otherwise make a clean stop look like a kill.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        if processes > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(stack.enter_context(scratch_folder()))
        with closing(Store(settings)) as store:
            is_current = store.is_current()
        with nullcontext() if is_current else _migrating_in_a_child(settings):
            app = app_from_environment() if processes == 1 else None
        with closing(Store(settings)) as store:
            store.prepare()
        uvicorn.run(
            app or f"{__name__}:app_from_environment",
            factory=app is None,
            host=settings.host,
            port=settings.port,
            workers=processes,
            timeout_keep_alive=settings.idle_seconds,
            # During the delay each answer closes its connection, so that callers move to another replica.
            timeout_lame_duck=settings.stop_delay_seconds,
            timeout_graceful_shutdown=max(0, settings.drain_seconds - settings.stop_delay_seconds),
            **_OPTIONS,
        )


@contextmanager
def serving_in_thread(settings: Settings, listener: socket.socket) -> Iterator[None]:
    """Serves on a bound socket for the length of the block, and runs only the jobs that it accepts itself."""
    from softmargin.server.app import create_app

    app = create_app(settings, transient=True)
    app.service.store.prepare()
    config = uvicorn.Config(app, timeout_keep_alive=settings.idle_seconds, timeout_graceful_shutdown=1, **_OPTIONS)
    server = uvicorn.Server(config)
    listener.listen()  # From here on, callers wait in the backlog until the server is up.
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    while thread.is_alive() and not server.started:
        time.sleep(0.005)
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
