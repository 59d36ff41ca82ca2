"""Times scikit-learn's SVC and scikit-learn-intelex on a problem, and measures how far from optimal they stop."""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from softmargin.svm.arrays import Points, to_dense
from softmargin.svm.kernels import Kernel
from softmargin.svm.problem import Problem, Scaling

PEERS = ("SVC", "intelex")
CACHE_MEGABYTES = 1000
WIDEST_DENSE = 1000  # Wider sparse data is given to the peers in its sparse form only.
TRIAL_ROWS = 4000  # The input form is chosen on this many rows.
PATIENCE_SECONDS = 5.0  # A fit is repeated until this much time has gone on it.


class PeerResult(NamedTuple):
    seconds: float
    relative_gap: float
    form: str  # "dense" or "sparse"


def median_seconds(timed_run: Callable[[], float], repeats: int = 3) -> float:
    """The median of up to `repeats` runs, each of which returns its own duration."""
    seconds = [timed_run()]
    while len(seconds) < repeats and sum(seconds) < PATIENCE_SECONDS:
        seconds.append(timed_run())
    return statistics.median(seconds)


def scaler(scaling: Scaling) -> Any:
    return {"none": FunctionTransformer(), "standard": StandardScaler(), "minmax": MinMaxScaler((-1, 1))}[scaling]


def svc_parameters(kernel: Kernel) -> dict[str, Any]:
    return {"kernel": kernel.type, "gamma": kernel.gamma or "scale", "degree": kernel.degree, "coef0": kernel.coef0}


def time_peer(peer: str, problem: Problem, repeats: int = 3) -> PeerResult:
    """Fit at the peer's default tolerance. Scaling and conversion to its faster input form are not timed."""
    estimator = _estimator(peer, problem)
    points = problem.points
    if problem.scaling != "none":
        points = scaler(problem.scaling).fit_transform(to_dense(points))

    def fit(rows: Points, labels: Any = problem.labels) -> float:
        start = time.perf_counter()
        estimator.fit(rows, labels)
        return time.perf_counter() - start

    trial = np.random.default_rng(0).permutation(len(problem.labels))[:TRIAL_ROWS]
    if issparse(points) and points.shape[1] <= WIDEST_DENSE:
        forms = [to_dense(points), points] if points.nnz < 0.5 * np.prod(points.shape) else [to_dense(points)]
        if len(forms) > 1:
            forms.sort(key=lambda form: min(fit(form[trial], problem.labels[trial]) for _ in range(2)))
        points = forms[0]
    seconds = median_seconds(lambda: fit(points), repeats)
    return PeerResult(seconds, _relative_gap(estimator, points, problem), "sparse" if issparse(points) else "dense")


def _estimator(peer: str, problem: Problem) -> Any:
    if peer == "intelex":
        from sklearnex.svm import SVC
    else:
        from sklearn.svm import SVC
    estimator = SVC(C=problem.C, cache_size=CACHE_MEGABYTES, **svc_parameters(problem.kernel))
    return estimator.fit(np.eye(2), [-1.0, 1.0])  # The first fit of a process loads libraries and starts threads.


def _relative_gap(estimator: Any, points: Points, problem: Problem) -> float:
    """|primal − dual| / primal of a fitted peer, recomputed in float64."""
    coefficients = np.ravel(to_dense(estimator.dual_coef_)).astype(np.float64)
    support, kernel = points[estimator.support_], problem.kernel
    if kernel.type == "linear":
        raw = points @ (support.T @ coefficients)
    else:
        options = {"gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.coef0, "filter_params": True}
        blocks = (points[start : start + 1000] for start in range(0, points.shape[0], 1000))
        raw = np.concatenate(
            [pairwise_kernels(rows, support, kernel.type, **options) @ coefficients for rows in blocks]
        )
    regularizer = 0.5 * coefficients @ raw[estimator.support_]
    hinge = np.maximum(0, 1 - problem.labels * (raw + estimator.intercept_[0]))
    primal, dual = regularizer + problem.C * hinge.sum(), np.abs(coefficients).sum() - regularizer
    return float(abs(primal - dual) / primal)
