"""Times scikit-learn's SVC and scikit-learn-intelex on a problem, and measures how far from optimal they stop."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from softmargin.contract.choices import Scaling
from softmargin.svm.arrays import Points, to_dense
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.problem import Problem

PEERS = ("SVC", "intelex")
CACHE_MEGABYTES = 1000
TRIAL_ROWS = 4000  # The input form is chosen on this many rows.
WIDEST_DENSE = 10_000  # Sparse data with more features is not tried in dense form.
PATIENCE_SECONDS = 5.0  # A fit is repeated until this much time has gone on it.


class PeerResult(NamedTuple):
    seconds: float
    relative_gap: float


def seconds_of(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def median_seconds(timed_run: Callable[[], float], repeats: int = 3) -> float:
    """The median of up to `repeats` runs, each of which returns its own duration."""
    seconds = [timed_run()]
    while len(seconds) < repeats and sum(seconds) < PATIENCE_SECONDS:
        seconds.append(timed_run())
    return statistics.median(seconds)


def medians_in_turn(*timed_runs: Callable[[], float], least: int = 3, most: int = 15) -> list[float]:
    """The median of each. They take turns, so that a change in the machine's speed meets them all."""
    rounds: list[list[float]] = []
    while len(rounds) < least or (len(rounds) < most and np.sum(rounds) < 2 * PATIENCE_SECONDS):
        rounds.append([run() for run in timed_runs])
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]


def scaler(scaling: Scaling) -> Any:
    return {"none": FunctionTransformer(), "standard": StandardScaler(), "minmax": MinMaxScaler((-1, 1))}[scaling]


def svc_parameters(kernel: Kernel) -> dict[str, Any]:
    return {"kernel": kernel.type, "gamma": kernel.gamma or "scale", "degree": kernel.degree, "coef0": kernel.coef0}


def time_peer(peer: str, problem: Problem) -> PeerResult:
    estimator, points = _ready_to_fit(peer, problem)
    seconds = median_seconds(partial(seconds_of, estimator.fit, points, problem.labels))
    return PeerResult(seconds, _relative_gap(estimator, points, problem))


def time_in_turn(ours: Callable[[], float], peer: str, problem: Problem) -> tuple[float, PeerResult]:
    estimator, points = _ready_to_fit(peer, problem)
    seconds, theirs = medians_in_turn(ours, partial(seconds_of, estimator.fit, points, problem.labels), least=5)
    return seconds, PeerResult(theirs, _relative_gap(estimator, points, problem))


def _ready_to_fit(peer: str, problem: Problem) -> tuple[Any, Points]:
    """The peer at its default tolerance, and the scaled points in the form that it fits faster."""
    estimator = new_estimator(peer, problem)
    points = problem.points
    if problem.scaling != "none":
        points = scaler(problem.scaling).fit_transform(to_dense(points))

    def seconds_on_trial_rows(form: Points) -> float:
        trial = np.random.default_rng(0).permutation(len(problem.labels))[:TRIAL_ROWS]
        return min(seconds_of(estimator.fit, form[trial], problem.labels[trial]) for _ in range(2))

    mostly_zero = issparse(points) and points.size < 0.5 * np.prod(points.shape)
    if not mostly_zero:
        points = to_dense(points)
    elif points.shape[1] <= WIDEST_DENSE:
        points = min(to_dense(points), points, key=seconds_on_trial_rows)
    return estimator, points


def new_estimator(peer: str, problem: Problem) -> Any:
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
