"""Shares compiled loops between threads. They are plain threads, so nothing outlives a solve or a killed worker."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Self

from softmargin.svm.budget import Budget

# Work is counted in estimated processor cycles and never timed, so that every run takes the same steps.
_WORTH_SHARING = 1e6
CYCLES_BETWEEN_TICKS = 1e8


class Crew:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._helpers = ThreadPoolExecutor(max(1, budget.threads - 1), "softmargin-solver")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._helpers.shutdown()

    def share(self, task: Callable[[slice], None], count: int, cycles: float) -> None:
        """Call `task` on slices that cover range(count). What it makes must not depend on where they are cut."""
        threads = self.budget.threads if cycles > _WORTH_SHARING else 1
        n_pieces = max(1 if threads == 1 else 4 * threads, int(cycles / CYCLES_BETWEEN_TICKS))
        step = max(1, -(-count // n_pieces))
        starts = iter(range(0, count, step))

        def work() -> None:
            for start in starts:
                task(slice(start, min(start + step, count)))

        helpers = [self._helpers.submit(copy_context().run, work) for _ in range(threads - 1)]  # With np.errstate.
        try:
            for start in starts:
                task(slice(start, min(start + step, count)))
                self.budget.tick()
        finally:
            deque(starts, maxlen=0)  # After an error, leaves the helpers nothing to start.
        for helper in helpers:
            if not helper.cancel():
                helper.result()
