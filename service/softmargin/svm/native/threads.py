"""The one way to use several cores: a pool of plain threads, for loops that release the GIL. It needs no numba."""

import math
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from softmargin.svm.arrays import CACHED_ENTRIES, Points, is_sparse, row_blocks
from softmargin.svm.budget import Budget

Item = TypeVar("Item")
Result = TypeVar("Result")

# Work is counted in estimated processor cycles and never timed, so that every run takes the same steps.
CYCLES_BETWEEN_TICKS = 1e8
_FEWEST_PARALLEL_CYCLES = 1e6  # Less is done before another thread has woken.
_FEWEST_BLOCK_ROWS = 16  # So that a row of results for each block is small beside the data.

_POOL = ThreadPoolExecutor(os.cpu_count(), "softmargin-solver")  # A thread starts when it is first needed.


def parallel_for(task: Callable[[slice], None], count: int, budget: Budget, cycles: float = math.inf) -> None:
    """Call `task` on slices that cover range(count), on up to `budget.threads` threads, the caller's among them.

    `cycles` estimates the whole loop; without it each slice has one index. The result must not depend on where the
    slices are cut, and tasks must not wait for each other. No task is running once this returns or raises.
    """
    threads = budget.threads if cycles > _FEWEST_PARALLEL_CYCLES else 1
    n_slices = max(1 if threads == 1 else 4 * threads, int(min(count, cycles / CYCLES_BETWEEN_TICKS)))
    step = max(1, -(-count // n_slices))
    if 0 < count <= step:  # Most calls are of this kind, and too short to pay for the rest.
        task(slice(0, count))
        budget.tick()
        return
    starts = iter(range(0, count, step))

    def work() -> None:
        try:
            for start in starts:
                task(slice(start, min(start + step, count)))  # noqa: F821
                budget.tick()
        finally:
            deque(starts, maxlen=0)  # After an error, leaves the other threads nothing to start.

    futures = [_POOL.submit(copy_context().run, work) for _ in range(min(threads, count) - 1)]  # With np.errstate.
    try:
        work()
    finally:
        started = [future for future in futures if not future.cancel()]
        wait(started)
        del task  # The pool may keep `work` for a while, and must not keep the task's arrays with it.
    for future in started:
        future.result()


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item], budget: Budget) -> list[Result]:
    """The results in the order of the items, each of which is worth a thread."""
    results: dict[int, Result] = {}

    def compute(part: slice) -> None:
        results[part.start] = function(items[part.start])

    parallel_for(compute, len(items), budget)
    return [results[index] for index in range(len(items))]


def map_blocks(function: Callable[[slice, Points], Result], points: Points, budget: Budget) -> list[Result]:
    """The function's result for each of `row_blocks`, in their order."""
    parts = row_blocks(points, max(CACHED_ENTRIES, _FEWEST_BLOCK_ROWS * points.shape[1]))
    return parallel_map(lambda part: function(*part), parts, budget)


def map_rows(function: Callable[[Points], Points], points: Points, budget: Budget) -> Points:
    """`function(points)`, for one that treats each row alone and keeps its length. Dense rows share the threads."""
    if is_sparse(points) or points.size <= CACHED_ENTRIES:
        return function(points)
    result = np.empty(points.shape, function(points[:1]).dtype)
    map_blocks(lambda rows, block: np.copyto(result[rows], function(block)), points, budget)
    return result


def one_blas_thread() -> AbstractContextManager[object]:
    """Holds BLAS to one thread. Its threads make small products far slower, and compete with `parallel_for`."""
    limit: AbstractContextManager[object] = _blas().limit(limits=1)
    return limit


@cache
def _blas() -> ThreadpoolController:
    """Returns the controller of the BLAS libraries. Finding them is slow, so it is done once."""
    import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded to be found.)

    return ThreadpoolController().select(user_api="blas")
