"""Which solvers a problem gets, and in what order. Each yields a candidate, and the certificate says when to stop."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from softmargin.svm.arrays import Points, combine, is_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.dense_attempt import DenseAttempt, refuse_polynomial_overlap
from softmargin.svm.finish import Candidate, finish, kernel_model, linear_model
from softmargin.svm.prepare import Prepared
from softmargin.svm.rational import MAX_POSTED_ROWS
from softmargin.svm.rational_finish import finish_exactly, finish_precisely
from softmargin.svm.separability import refuse_contradictions, refuse_overlap

SMALL_ROWS, EXACT_FEATURES = 100, 10
_SMALL_ENTRIES = 10_000  # Rows × features that are cheap to turn into rational numbers.
_RESCUE_ROWS = 500  # Up to here, high precision takes over where float64 fails.
_DENSE_FEATURES, _SPARSE_FEATURES = 2500, 1000  # The widest data for the interior-point method.
_STIFF = 1e4  # From this C·K(x, x) on, decomposition slows down, and the interior-point method does not.
# Rows × rank², the work of one interior-point step on a factor of the kernel matrix.
_CHEAP_FACTOR, _COSTLY_FACTOR = 2e8, 2e10


def exact_is_promised(prepared: Prepared) -> bool:
    problem = prepared.problem
    small = len(prepared.posted) <= SMALL_ROWS and len(problem.labels) <= MAX_POSTED_ROWS
    return small and problem.points.shape[1] <= EXACT_FEATURES and problem.kernel.type != "rbf" and not prepared.scaler


def candidates(prepared: Prepared, budget: Budget) -> Iterator[Candidate]:
    n_rows, n_features = prepared.features.shape
    exact = exact_is_promised(prepared)
    if prepared.problem.C is None:
        refuse_contradictions(prepared)
        if prepared.kernel.type == "poly" and not exact:
            refuse_polynomial_overlap(prepared, 10 * _CHEAP_FACTOR, budget)

    dense = _first_attempt(prepared, budget)
    start = dense.outcome if dense else None
    small = n_rows <= SMALL_ROWS and n_rows * n_features <= _SMALL_ENTRIES
    rational = finish_exactly(prepared, start, budget) if exact else None
    if rational is None and start and start.status == "unbounded":
        refuse_overlap(prepared, start.beta, budget)
    if rational is None and small:
        rational = finish_precisely(prepared, start, budget)
    if rational is not None:
        yield replace(rational, iterations=rational.iterations + (dense.solution.iterations if dense else 0))
        return

    if dense is None:
        yield _decomposed(prepared, budget)
        dense = DenseAttempt.on_factor(prepared, _COSTLY_FACTOR, budget)
        start = dense.outcome if dense else None
        if start and start.status == "unbounded":
            refuse_overlap(prepared, start.beta, budget)
    if dense and dense.outcome.status != "unbounded":
        yield dense.candidate(budget)
    if not small and n_rows <= _RESCUE_ROWS and (rational := finish_precisely(prepared, start, budget)):
        yield rational


def _first_attempt(prepared: Prepared, budget: Budget) -> DenseAttempt | None:
    """None where decomposition is the faster."""
    if prepared.kernel.type == "linear" and _suits_interior_point(prepared.features):
        return DenseAttempt.on_features(prepared, budget)
    if len(prepared.labels) <= SMALL_ROWS or prepared.costs.max() * prepared.diagonal.max() >= _STIFF:
        return DenseAttempt.on_factor(prepared, _CHEAP_FACTOR, budget)
    return None


def _suits_interior_point(features: Points) -> bool:
    n_rows, n_features = features.shape
    if is_sparse(features):
        return bool(n_features <= min(n_rows, _SPARSE_FEATURES))
    return bool(min(n_rows, n_features) <= _DENSE_FEATURES)


def _decomposed(prepared: Prepared, budget: Budget) -> Candidate:
    from softmargin.svm.solvers import smo

    boost = prepared.boost
    solution = smo.solve(
        prepared.features, prepared.labels, prepared.costs * boost, prepared.kernel, budget, shift=prepared.shift
    )
    beta = prepared.labels * solution.alpha / boost
    linear = prepared.kernel.type == "linear"
    model = (
        linear_model(prepared, combine(prepared.features, beta)[0])
        if linear
        else kernel_model(prepared, prepared.per_point(beta))
    )
    return finish(prepared, model, np.abs(beta), "decomposition", solution.iterations, budget)
