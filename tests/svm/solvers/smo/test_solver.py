import gc
import time
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from sklearn.svm import SVC

from softmargin.errors import TimeLimitExceeded
from softmargin.svm.budget import Budget
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.native.threads import one_blas_thread
from softmargin.svm.solvers.smo.solver import solve
from tests.svm.solvers.smo.reference import assert_optimal, gram, rings

RBF = Kernel("rbf", 0.3)


@pytest.fixture(autouse=True)
def _one_blas_thread():
    with one_blas_thread():
        yield


def random_problem(seed):
    random = np.random.default_rng(seed)
    n_rows, n_features = random.choice([2, 5, 30, 200, 700, 1300]), random.choice([1, 2, 5, 20, 120])
    points = random.normal(size=(n_rows, n_features)) * 10.0 ** random.choice([0, 0, -2, 2])
    if random.random() < 0.3:  # A lattice, on which rows repeat and many lie on the margin.
        points = np.round(2 * points / points.std())
    if sparse := random.random() < 0.3:
        points *= random.random(points.shape) < 0.15
    labels = np.sign(points[:, 0] / (points.std() or 1) + random.choice([0.01, 0.3, 3]) * random.normal(size=n_rows))
    labels[:2] = 1, -1
    costs = random.choice([1e-6, 0.01, 1, 10, 1000]) * random.uniform(0.2, 2, n_rows) ** random.integers(2)
    gamma = 10 ** random.uniform(-2, 1) / (n_features * points.var() or 1)
    poly = Kernel("poly", gamma, int(random.integers(1, 4)), float(random.integers(2)))
    return points, sparse, labels, costs, [Kernel(), Kernel("rbf", gamma), poly][seed % 3]


@pytest.mark.parametrize("seed", range(90))
def test_random_problems_meet_the_kkt_conditions(seed):
    points, sparse, labels, costs, kernel = random_problem(seed)
    solution = solve(csr_array(points) if sparse else points, labels, costs, kernel, Budget())
    assert_optimal(solution, points, labels, costs, kernel)


def test_it_agrees_with_libsvm():
    points, labels = rings(1500)
    solution = solve(points, labels, np.full(1500, 3.0), RBF, Budget())
    peer = SVC(C=3.0, gamma=RBF.gamma, tol=1e-8).fit(points, labels)
    scores = gram(RBF, points, points) @ (solution.alpha * labels) + solution.b
    np.testing.assert_allclose(scores, peer.decision_function(points), atol=1e-4)


def test_b_is_the_middle_of_its_interval_when_no_row_is_free():
    solution = solve(np.array([[0.0], [1.0]]), np.array([-1.0, 1.0]), np.full(2, 0.5), Kernel(), Budget())
    assert (solution.alpha.tolist(), solution.b) == ([0.5, 0.5], -0.25)


@pytest.mark.parametrize(
    ("kernel", "C"),
    [(Kernel("rbf", 50.0), 1.0), (Kernel("rbf", 0.01), 1e6), (Kernel("poly", 1.0, 4, 1.0), 1e4), (RBF, 1e-10)],
    ids=["nearly the identity", "nearly constant", "of low rank", "tiny costs"],
)
def test_awkward_kernel_matrices(kernel, C):
    (points, labels), costs = rings(2000, 2), np.full(2000, C)
    assert_optimal(solve(points, labels, costs, kernel, Budget(threads=2)), points, labels, costs, kernel)


def test_a_hard_margin():
    (points, labels), costs = rings(1500, noise=0), np.full(1500, np.inf)
    assert_optimal(solve(points, labels, costs, RBF, Budget()), points, labels, costs, RBF)


@pytest.mark.parametrize("kernel_memory", [1 << 17, 1 << 30])
@pytest.mark.parametrize("kernel", [Kernel(), Kernel("poly", 1.0, 2, 1.0)], ids=str)
def test_an_unbounded_dual_ends_and_says_so(kernel, kernel_memory):
    points, labels = rings(1200, noise=2)
    budget = Budget(time.monotonic() + 30, kernel_memory=kernel_memory)
    solution = solve(points, labels, np.full(1200, np.inf), kernel, budget)
    assert solution.violation > 0.1
    assert np.isfinite(solution.alpha).all()


def test_the_numbers_do_not_depend_on_the_threads():
    points, labels = rings(5000)
    first, *others = (solve(points, labels, np.ones(5000), RBF, Budget(threads=count)) for count in (1, 2, 2, 5))
    for other in others:
        assert (other.alpha.tobytes(), other.b) == (first.alpha.tobytes(), first.b)


def test_a_loose_tolerance_and_a_warm_start_save_steps():
    (points, labels), costs = rings(3000), np.full(3000, 10.0)
    tight = solve(points, labels, costs, RBF, Budget())
    loose = solve(points, labels, costs, RBF, Budget(), tolerance=0.1)
    warm = solve(points, labels, costs, RBF, Budget(), start=tight.alpha)
    assert_optimal(loose, points, labels, costs, RBF, within=0.1)
    assert_optimal(warm, points, labels, costs, RBF)
    assert 10 * warm.iterations < loose.iterations < tight.iterations


def test_a_start_need_not_be_feasible():
    (points, labels), costs = rings(400), np.ones(400)
    solution = solve(points, labels, costs, RBF, Budget(), start=np.where(labels > 0, 7.0, 0.1))
    assert_optimal(solution, points, labels, costs, RBF)


def peak_bytes_of_solving(*arguments):
    tracemalloc.start()
    try:
        return solve(*arguments), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_kernel_values_stay_within_their_memory():
    (points, labels), costs, kernel, limit = rings(3000), np.ones(3000), Kernel("rbf", 4.0), 1 << 20
    solution, peak = peak_bytes_of_solving(points, labels, costs, kernel, Budget(threads=2, kernel_memory=limit))
    assert_optimal(solution, points, labels, costs, kernel)
    assert peak < limit + 400 * 3000  # The whole matrix would take 72 MB.


def test_very_wide_rows_are_never_copied_whole_in_float64():
    (points, labels), costs, kernel = rings(1200, 4000), np.ones(1200), Kernel("rbf", 1 / 4000)
    points[:, :40] += 3 * labels[:, None]
    solution, peak = peak_bytes_of_solving(points, labels, costs, kernel, Budget())
    assert_optimal(solution, points, labels, costs, kernel)
    assert peak < 1.5 * points.nbytes


@pytest.mark.parametrize("limit", [8 << 20, 1 << 30], ids=["some rows kept", "all rows kept"])
@pytest.mark.parametrize("kernel", [Kernel("rbf", 0.01), Kernel("poly", 0.01, 2, 1.0)], ids=str)
def test_kept_rows_of_wide_points_stay_within_the_memory_and_are_freed(kernel, limit):
    (points, labels), costs = rings(1500, 100), np.ones(1500)
    alone = solve(points, labels, costs, kernel, Budget(kernel_memory=limit))
    gc.disable()
    tracemalloc.start()
    try:
        solution = solve(points, labels, costs, kernel, Budget(threads=2, kernel_memory=limit))
        left, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert_optimal(solution, points, labels, costs, kernel)
    assert solution.alpha.tobytes() == alone.alpha.tobytes()
    assert peak < limit + 4 * points.nbytes
    assert left < points.nbytes


@pytest.mark.parametrize("gamma", [1e-4, 0.01, 0.1])
@pytest.mark.parametrize("C", [1e-3, 1.0, 1e3, np.inf])
def test_wide_points_from_few_free_rows_to_all(C, gamma):
    (points, labels), costs, kernel = rings(700, 100), np.full(700, C), Kernel("rbf", gamma)
    assert_optimal(solve(points, labels, costs, kernel, Budget(threads=2)), points, labels, costs, kernel)


@pytest.mark.parametrize(
    ("n_features", "kernel_memory"), [(40, 1 << 30), (100, 6 << 20), (100, 14 << 20), (100, 1 << 30)]
)
def test_wide_points_with_an_ill_conditioned_kernel_matrix(n_features, kernel_memory):
    (points, labels), costs = rings(900, 2), np.full(900, 3e3)
    points = points @ np.random.default_rng(0).normal(size=(2, n_features)) / 10
    solution = solve(points, labels, costs, RBF, Budget(kernel_memory=kernel_memory))
    assert_optimal(solution, points, labels, costs, RBF)


@pytest.mark.parametrize("kernel", [Kernel(), RBF], ids=str)
def test_wide_sparse_points_stay_sparse(kernel):
    random = np.random.default_rng(0)
    points = random_array((1500, 1_000_000), density=2e-5, format="csr", rng=random)
    labels = random.choice([-1.0, 1.0], 1500)
    solution, peak = peak_bytes_of_solving(points, labels, np.ones(1500), kernel, Budget(threads=2))
    assert solution.violation < 1e-10
    assert peak < 80e6  # Its used columns alone would take 350 MB when dense.


@pytest.mark.parametrize("C", [1.0, np.inf])
def test_more_free_rows_than_a_factor_can_hold(C):
    random = np.random.default_rng(0)
    points = random_array((500, 1500), density=0.012, format="csr", rng=random)
    labels, costs = random.choice([-1.0, 1.0], 500), np.full(500, C)
    solution = solve(points, labels, costs, Kernel(), Budget(kernel_memory=1 << 19))
    assert_optimal(solution, points.toarray(), labels, costs, Kernel())
    assert np.count_nonzero((solution.alpha > 0) & (solution.alpha < C)) > 250


def test_progress_rises_and_the_deadline_stops_every_thread():
    (points, labels), shares = rings(150_000), []
    budget = Budget(time.monotonic() + 1.5, threads=2, on_progress=shares.append)
    with pytest.raises(TimeLimitExceeded):
        solve(points, labels, np.full(150_000, 100.0), RBF, budget)
    stopped = time.process_time()
    time.sleep(0.1)
    assert time.process_time() - stopped < 0.02
    assert 0 <= shares[0] < shares[-1] < 1
    assert all(earlier <= later for earlier, later in pairwise(shares))
