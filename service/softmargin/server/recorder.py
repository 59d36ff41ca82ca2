"""Writes answered requests to the log and the metrics, in one batch after each turn of the event loop."""

import asyncio
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress

from softmargin import logs
from softmargin.models.scoring import Tally
from softmargin.server.exchange import Exchange
from softmargin.server.metrics import Metrics

_LINES_AT_ONCE = 16  # A pipe that several processes share keeps a write whole only up to 4 KiB.


class Recorder:
    def __init__(self, metrics: Metrics, *, logs_requests: bool) -> None:
        self._metrics = metrics
        self._logs_requests = logs_requests
        self._seconds: dict[tuple[str, str, int], list[float]] = defaultdict(list)
        self._tallies: list[tuple[str, Tally]] = []
        self._lines: list[dict[str, object]] = []

    def add(self, exchange: Exchange, route: str, status: int, tally: tuple[str, Tally] | None) -> None:
        scope, seconds = exchange.scope, time.perf_counter() - exchange.started
        if not self._seconds:
            asyncio.get_running_loop().call_soon(self._record)
        self._seconds[scope["method"], route, status].append(seconds)
        if tally is not None:
            self._tallies.append(tally)
        if self._logs_requests:
            self._lines.append(
                {
                    "request_id": scope["request_id"],
                    "method": scope["method"],
                    "path": scope["path"],
                    "status": status,
                    "ms": int(100_000 * seconds) / 100,
                }
            )

    def _record(self) -> None:
        seconds, tallies, lines = self._seconds, self._tallies, self._lines
        self._seconds, self._tallies, self._lines = defaultdict(list), [], []
        # Written directly: the logging module would add a fifth to the time of a small request.
        with suppress(OSError):
            for start in range(0, len(lines), _LINES_AT_ONCE):
                sys.stderr.write(logs.lines("info", "request", lines[start : start + _LINES_AT_ONCE]))
        for (method, route, status), times in seconds.items():
            self._metrics.observe(method, route, status, times)
        for (model, tally), repeats in Counter(tallies).items():
            self._metrics.count(model, tally, repeats)
