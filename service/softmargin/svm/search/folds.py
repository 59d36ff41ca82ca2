"""Cross-validation folds, and the fits of one kernel on one fold as C rises."""

from dataclasses import replace

import numpy as np
from sklearn.model_selection import StratifiedKFold

from softmargin.errors import InvalidRequest
from softmargin.svm.arrays import Floats, Indices, is_sparse, to_dense, to_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.prepare import prepare
from softmargin.svm.problem import Problem
from softmargin.svm.solvers import smo
from softmargin.svm.solvers.interior_point import mehrotra
from softmargin.svm.training import train

# A held-out row changes sides at these tolerances only if it lies about this close to the boundary.
_VIOLATION, _GAP = 1e-3, 1e-6
_WIDEST_INTERIOR = 500  # On more features than this, warm starts make decomposition the faster.


def held_out_rows(labels: Floats, weights: Floats, folds: int, seed: int) -> list[Indices]:
    """The rows that each fold is scored on. Rows of weight zero take no part."""
    rows = np.flatnonzero(weights)
    fewest, label = min((int(np.count_nonzero(labels[rows] == label)), label) for label in (1, -1))
    if fewest < folds:
        remedy = {0: "Add", 1: "Leave out the search, or add"}.get(fewest, f"Set folds to {fewest} or fewer, or add")
        raise InvalidRequest.at(
            "/search/folds",
            f"{folds} folds need {folds} rows of each class with a positive weight, and the label {label} has "
            f"{fewest}. {remedy} rows with that label.",
        )
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    return [rows[held_out] for _, held_out in splitter.split(rows, labels[rows])]


class Fold:
    """Scaling, γ = "scale" and balanced class weights come from its training rows alone."""

    def __init__(self, problem: Problem, kernel: Kernel, weights: Floats, held_out: Indices, budget: Budget) -> None:
        weights = weights.copy()
        weights[held_out] = 0
        self._problem = replace(problem, kernel=kernel, sample_weights=weights)
        self._held_out = problem.points[held_out]
        self._prepared = prepared = prepare(replace(self._problem, C=1.0), budget)
        self._placed = prepared.place((to_sparse if is_sparse(prepared.features) else to_dense)(self._held_out))
        self._queries: smo.Queries | None = None
        self._last: tuple[float, Floats] | None = None  # C and α

    @property
    def gamma(self) -> float | None:
        return self._prepared.kernel.gamma

    def scores(self, C: float | None, budget: Budget) -> Floats:
        """f(x) of the held-out rows. Where a loose fit falls short, a certified one gives them or raises the reason."""
        scores = None if C is None else self._loose_scores(C, budget)
        if scores is not None and np.isfinite(scores).all():
            return scores
        return train(replace(self._problem, C=C), budget).model.score(self._held_out).values

    def _loose_scores(self, C: float, budget: Budget) -> Floats | None:
        prepared = self._prepared
        costs, (n_rows, n_features) = C * prepared.costs, prepared.features.shape
        reach = float(costs @ prepared.diagonal)  # About the most that f − b can be.
        if not 1e-6 < reach < 1e12:  # The rounding of the scores, in margins, is no longer far below the tolerance.
            return None
        if prepared.kernel.type == "linear" and n_features <= min(n_rows, _WIDEST_INTERIOR):
            return self._by_interior_point(costs, budget)

        start = None if self._last is None else _warm_start(*self._last, C, prepared.costs)
        tolerance = _VIOLATION * min(1.0, reach / 100)
        solution = smo.solve(
            prepared.features, prepared.labels, costs, prepared.kernel, budget,
            tolerance=tolerance, start=start, shift=prepared.shift,
        )  # fmt: skip
        if not solution.violation <= tolerance:
            return None
        self._last = C, solution.alpha
        if self._queries is None:
            self._queries = smo.Queries(self._placed, prepared.features, prepared.kernel, prepared.shift)
        return self._queries.sums(solution.alpha * prepared.labels, budget) + solution.b

    def _by_interior_point(self, costs: Floats, budget: Budget) -> Floats | None:
        features, labels = self._prepared.features, self._prepared.labels
        iterate = mehrotra.solve(features, labels, costs, budget, _GAP)
        w, hinge = iterate.w, np.maximum(0, 1 - labels * (features @ iterate.w + iterate.b))
        primal, dual = w @ w / 2 + costs @ hinge, iterate.alpha.sum() - w @ w / 2
        scores: Floats = self._placed @ w + iterate.b
        return scores if abs(primal - dual) <= 10 * _GAP * primal else None


def _warm_start(last_C: float, alpha: Floats, C: float, unit_costs: Floats) -> Floats:
    """Rows at their cost tend to stay there, so α grows with C, unless most support vectors were free of it."""
    at_cost = np.count_nonzero(alpha == last_C * unit_costs)
    return alpha * (C / last_C) if 2 * at_cost > np.count_nonzero(alpha) else alpha
