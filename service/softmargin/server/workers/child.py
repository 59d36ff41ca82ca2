"""The main loop of a worker process. Its messages are pickles, on a socket that only its parent holds."""

import faulthandler
import os
import pickle
import signal
import socket
import struct
import sys
import threading
import traceback
from contextlib import suppress
from typing import Any, BinaryIO

from softmargin.errors import SoftmarginError, TooLarge
from softmargin.models.time_limits import enforce_time_limits
from softmargin.starting import quick_imports
from softmargin.svm.clock import CLOCK, Interrupted

LENGTH = struct.Struct("!Q")


def _die_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # Nothing is ever written, so this returns when the parent is gone.
    os.killpg(os.getpid(), signal.SIGKILL)


def _answer(stream: BinaryIO, state: Any) -> Any:
    """Runs one task and sends its outcome. The first task's result is the state that later tasks are given."""
    (size,) = LENGTH.unpack(stream.read(LENGTH.size))
    task, arguments, time_slice = pickle.loads(stream.read(size))
    CLOCK.restart(time_slice)
    try:
        if state is None:
            state, outcome = task(*arguments), None
        else:
            outcome = task(state, *arguments)
    except (SoftmarginError, Interrupted) as error:
        if error.__cause__ is not None:  # A pickle drops the cause, and the log needs it.
            error.add_note(f"Caused by {error.__cause__!r}")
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
    descriptor, niceness = map(int, sys.argv[1:])
    os.nice(niceness)
    faulthandler.enable()  # A crash in native code leaves its stack in the log.
    enforce_time_limits()
    # A service manager signals the whole group, and the parent needs its workers while it drains.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    stream: Any = socket.socket(fileno=descriptor).makefile("rwb")
    with suppress(struct.error, ConnectionError):
        with quick_imports():
            state = _answer(stream, None)
        while True:
            state = _answer(stream, state)
    os._exit(0)
