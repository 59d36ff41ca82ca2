"""The main loop of a worker process. Its messages are pickles, on a socket that only its parent holds."""

import os
import pickle
import signal
import socket
import struct
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from softmargin.errors import SoftmarginError, TooLarge

LENGTH = struct.Struct("!Q")

# Solvers stop by themselves at their deadline, which saves the warm process. The kill follows if they do not.
_GRACE_SECONDS = 0.25
_is_worker = False


@contextmanager
def killed_after(seconds: float) -> Iterator[None]:
    """In a worker, the kernel ends the process if the block outlasts `seconds`, even inside a native call."""
    if not _is_worker:
        yield
        return
    signal.setitimer(signal.ITIMER_REAL, seconds + _GRACE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _die_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # Nothing is ever written, so this returns when the parent is gone.
    os.killpg(os.getpid(), signal.SIGKILL)


def _answer(stream: BinaryIO, state: Any) -> Any:
    """Runs one task. The first task's result stays here, as the state that later tasks are given."""
    (size,) = LENGTH.unpack(stream.read(LENGTH.size))
    task, arguments = pickle.loads(stream.read(size))
    try:
        if state is None:
            state, outcome = task(*arguments), None
        else:
            outcome = task(state, *arguments)
    except SoftmarginError as error:
        outcome = error
    except MemoryError:
        outcome = TooLarge("The worker ran out of memory. Send less data, or give the service more memory.")
    except Exception:
        outcome = RuntimeError(f"A worker's task failed:\n{traceback.format_exc()}")
    message = pickle.dumps(outcome, pickle.HIGHEST_PROTOCOL)
    stream.write(LENGTH.pack(len(message)))
    stream.write(message)
    stream.flush()
    return state


def main() -> None:
    global _is_worker
    _is_worker = True
    os.nice(10)  # Scoring comes first.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    # A service manager signals the whole group, and the parent needs its workers while it drains.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    stream: Any = socket.socket(fileno=int(sys.argv[1])).makefile("rwb")
    state = None
    with suppress(struct.error, ConnectionError):
        while True:
            state = _answer(stream, state)
    os._exit(0)
