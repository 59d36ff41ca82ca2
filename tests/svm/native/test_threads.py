import threading
import time
import weakref
from functools import partial

import numpy as np
import pytest

from softmargin.errors import TimeLimitExceeded
from softmargin.svm.budget import Budget
from softmargin.svm.native.threads import map_rows, parallel_for, parallel_map


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize(("count", "cycles"), [(0, 1e9), (1, 1e9), (1001, 10), (1001, 1e7), (1001, np.inf)])
def test_every_index_is_visited_once(threads, count, cycles):
    visited = []
    parallel_for(lambda part: visited.extend(range(count)[part]), count, Budget(threads=threads), cycles)
    assert sorted(visited) == list(range(count))


@pytest.mark.parametrize("shape", [(3, 4), (50_000, 3), (70, 9000)])
def test_mapped_rows_keep_their_order_and_take_the_type_of_the_result(shape):
    points = np.random.default_rng(0).normal(size=shape)
    mapped = map_rows(lambda rows: rows.cumsum(axis=1).astype(np.float32), points, Budget(threads=2))
    np.testing.assert_array_equal(mapped, points.cumsum(axis=1).astype(np.float32), strict=True)


def test_nested_loops_keep_their_order():
    budget = Budget(threads=4)
    table = parallel_map(lambda row: parallel_map(lambda column: row * column, range(9), budget), range(9), budget)
    assert table == np.outer(range(9), range(9)).tolist()


@pytest.mark.parametrize("fails_in_caller", [True, False])
def test_an_error_is_raised_once_the_other_thread_has_stopped(fails_in_caller):
    both, caller, finished = threading.Barrier(2, timeout=30), threading.current_thread(), []

    def task(part):
        both.wait()
        if (threading.current_thread() is caller) == fails_in_caller:
            raise KeyError
        time.sleep(0.05)
        finished.append(part)

    with pytest.raises(KeyError):
        parallel_for(task, 2, Budget(threads=2))
    assert len(finished) == 1


def test_the_pool_keeps_no_array_of_a_finished_loop():
    for _ in range(200):
        array = np.zeros(2)
        reference = weakref.ref(array)
        parallel_for(partial(np.ndarray.__getitem__, array), 2, Budget(threads=2))
        del array
        assert reference() is None


def test_the_deadline_stops_a_loop():
    visited = []
    with pytest.raises(TimeLimitExceeded):
        parallel_for(visited.append, 100, Budget(deadline=0, threads=2))
    assert len(visited) <= 2
