"""Which solvers a problem gets, and in what order. Each yields a candidate, and the certificate says when to stop."""

import math
from collections.abc import Iterator

import numpy as np

from softmargin.svm.arrays import Floats, Points, combine, is_sparse
from softmargin.svm.budget import Budget
from softmargin.svm.finish import Candidate, finish, kernel_model
from softmargin.svm.prepare import Prepared
from softmargin.svm.rational import MAX_POSTED_ROWS
from softmargin.svm.rational_finish import finish_exactly, finish_precisely
from softmargin.svm.separability import refuse_contradictions, refuse_overlap
from softmargin.svm.solvers import dense
from softmargin.svm.solvers.active_set import Outcome
from softmargin.svm.solvers.factors import kernel_factor, row_space

SMALL_ROWS, EXACT_FEATURES = 100, 10
_SMALL_ENTRIES = 10_000  # Rows × features that are cheap to turn into rational numbers.
_RESCUE_ROWS = 500  # Up to here, high precision takes over where float64 fails.
_DENSE_FEATURES, _SPARSE_FEATURES = 2500, 1000  # The widest data for the interior-point method.
_STIFF = 1e3  # From this C·K(x, x) on, decomposition slows down, and the interior-point method does not.
# Rows × rank², the work of one interior-point step on a factor of the kernel matrix.
_CHEAP_FACTOR, _COSTLY_FACTOR = 1e8, 2e10


def exact_is_promised(prepared: Prepared) -> bool:
    problem = prepared.problem
    small = len(prepared.posted) <= SMALL_ROWS and len(problem.labels) <= MAX_POSTED_ROWS
    return small and problem.points.shape[1] <= EXACT_FEATURES and problem.kernel.type != "rbf" and not prepared.scaler


def candidates(prepared: Prepared, budget: Budget) -> Iterator[Candidate]:
    if prepared.problem.C is None:
        refuse_contradictions(prepared)
    n_rows, n_features = prepared.features.shape
    linear, small = prepared.kernel.type == "linear", n_rows <= SMALL_ROWS and n_rows * n_features <= _SMALL_ENTRIES
    solver = _Dense(prepared, budget)

    if linear and min(n_rows, n_features) <= _DENSE_FEATURES and not is_sparse(prepared.features):
        solver.solve_linear()
    elif linear and n_features <= min(n_rows, _SPARSE_FEATURES):
        solver.solve_linear()
    else:
        stiff = prepared.costs.max() * prepared.diagonal.max() >= _STIFF
        if n_rows <= SMALL_ROWS or (stiff and (prepared.kernel.type == "poly" or n_rows <= _RESCUE_ROWS)):
            solver.solve_on_factor(_CHEAP_FACTOR)

    if exact_is_promised(prepared) and (candidate := finish_exactly(prepared, solver.start, budget)):
        yield candidate
        return
    if small and (candidate := finish_precisely(prepared, solver.start, budget)):
        yield candidate
        return
    yield from solver.candidate()
    if solver.start is None:
        yield _decomposed(prepared, budget)
        solver.solve_on_factor(_COSTLY_FACTOR)
        yield from solver.candidate()
    if not small and n_rows <= _RESCUE_ROWS and (candidate := finish_precisely(prepared, solver.start, budget)):
        yield candidate


def _boost(prepared: Prepared) -> float:
    """While every |w·x| stays below ½, α and w are proportional to C. Solving there keeps a tiny w beside b = ±1."""
    lighter_class = np.bincount(prepared.labels > 0, prepared.costs).min()
    reach = 4 * lighter_class * prepared.diagonal.max()
    if not 0 < reach < 2.0**-6:
        return 1.0
    return 2.0 ** math.floor(min(-math.log2(reach), 900 - math.log2(prepared.costs.max()), 1000))


def _decomposed(prepared: Prepared, budget: Budget) -> Candidate:
    from softmargin.svm.solvers import decomposition

    boost = _boost(prepared)
    solution = decomposition.solve(
        prepared.features, prepared.labels, prepared.costs * boost, prepared.kernel, budget, shift=prepared.shift
    )
    alpha = solution.alpha / boost
    w = combine(prepared.features, alpha * prepared.labels)[0] if prepared.kernel.type == "linear" else None
    return finish(prepared, alpha, w, "decomposition", solution.iterations, budget)


class _Dense:
    """The interior-point method and pivoting, on the features themselves or on a factor of the kernel matrix."""

    def __init__(self, prepared: Prepared, budget: Budget) -> None:
        self.prepared, self.budget = prepared, budget
        self.solution: dense.DenseSolution | None = None
        self.start: Outcome | None = None  # The outcome, at the true costs.
        self.w: Floats | None = None

    def solve_linear(self) -> None:
        features = self.prepared.features
        if features.shape[1] <= features.shape[0] + 1:
            self.w = self._solve(features)
        else:
            assert isinstance(features, np.ndarray)
            self.budget.reserve(6 * features.nbytes, "This wide training set")
            span, coordinates = row_space(features)
            self.w = span @ self._solve(coordinates)

    def solve_on_factor(self, work: float) -> None:
        n_rows = len(self.prepared.labels)
        max_rank = min(n_rows, math.sqrt(work / n_rows), self.budget.kernel_memory / (48 * n_rows))
        if (factor := kernel_factor(self.prepared, int(max_rank), self.budget)) is not None:
            self._solve(factor)

    def _solve(self, features: Points) -> Floats:
        prepared, boost = self.prepared, _boost(self.prepared)
        self.solution = dense.solve(features, prepared.labels, prepared.costs * boost, self.budget)
        self.start = self.solution.outcome._replace(beta=self.solution.outcome.beta / boost)
        if self.start.status == "unbounded" and not exact_is_promised(prepared):
            refuse_overlap(prepared, self.start.beta, self.budget)
        return self.solution.algebra.w / boost

    def candidate(self) -> Iterator[Candidate]:
        if self.solution is None or self.start is None or self.start.status == "unbounded":
            return
        prepared, beta, w = self.prepared, self.start.beta, self.w
        if w is None:
            beta, w = self._refined(self.solution, beta)
        yield finish(prepared, np.abs(beta), w, "interior_point", self.solution.iterations, self.budget)

    def _refined(self, solution: dense.DenseSolution, beta: Floats) -> tuple[Floats, Floats | None]:
        """The factor matches K only to rounding, so the basis is put on the margin of the model as it is served."""
        prepared, basis = self.prepared, solution.outcome.basis
        labels, rows = prepared.labels[basis], prepared.features[basis]
        if prepared.kernel.type == "linear":
            w = combine(prepared.features, beta)[0]
            for _ in range(2):
                w += solution.algebra.margin_correction(basis, labels - labels[0] - rows @ w) @ rows
            return beta, w
        terms = kernel_model(prepared, prepared.per_point(beta)).terms(prepared.points[prepared.point_of_row[basis]])
        refined = beta.copy()
        refined[basis] += solution.algebra.margin_correction(basis, labels - labels[0] - terms.values)
        alpha = refined * prepared.labels
        return refined if np.all((alpha >= 0) & (alpha <= prepared.costs)) else beta, None
