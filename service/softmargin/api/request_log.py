"""The log's line for each request. The logging module would add a fifth to the time of a small one."""

import asyncio
import sys
from contextlib import suppress
from typing import Any

from softmargin import logs

_LINES_AT_ONCE = 16  # A pipe that several processes share keeps a write whole only up to 4 KiB.


class RequestLog:
    """Writes the lines of one turn of the event loop together, as soon as that turn is over."""

    def __init__(self) -> None:
        self._requests: list[dict[str, Any]] = []

    def add(self, fields: dict[str, Any]) -> None:
        if not self._requests:
            asyncio.get_running_loop().call_soon(self._write)
        self._requests.append(fields)

    def _write(self) -> None:
        requests, self._requests = self._requests, []
        with suppress(OSError):
            for start in range(0, len(requests), _LINES_AT_ONCE):
                sys.stderr.write(logs.lines("info", "request", requests[start : start + _LINES_AT_ONCE]))
