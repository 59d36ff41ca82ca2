"""The interior-point method and pivoting, on a problem's own features or on a factor of its kernel matrix."""

from dataclasses import dataclass, replace

import numpy as np

from softmargin.svm.arrays import Floats, Points, combine, is_sparse, to_dense
from softmargin.svm.budget import Budget
from softmargin.svm.finish import Candidate, finish, kernel_model, linear_model
from softmargin.svm.model.decision_function import Model
from softmargin.svm.model.scaling import Scaler, centre_of
from softmargin.svm.prepare import Prepared
from softmargin.svm.separability import refuse_overlap
from softmargin.svm.solvers import dense
from softmargin.svm.solvers.active_set import Outcome
from softmargin.svm.solvers.factors import kernel_factor, row_space


@dataclass(frozen=True)
class DenseAttempt:
    prepared: Prepared
    solution: dense.DenseSolution  # At the boosted costs.
    w: Floats | None  # None when the problem was solved on a factor.

    @classmethod
    def on_features(cls, prepared: Prepared, budget: Budget) -> "DenseAttempt":
        features = prepared.features
        if features.shape[1] <= features.shape[0] + 1:
            solution = _solve(prepared, features, budget)
            return cls(prepared, solution, solution.algebra.w / prepared.boost)
        budget.reserve(6 * 8 * features.size, "This wide training set")
        span, coordinates = row_space(to_dense(features))
        solution = _solve(prepared, coordinates, budget)
        return cls(prepared, solution, span @ solution.algebra.w / prepared.boost)

    @classmethod
    def on_factor(cls, prepared: Prepared, work: float, budget: Budget) -> "DenseAttempt | None":
        """None if the rank of the kernel matrix is too high for the work allowed."""
        factor = kernel_factor(prepared, work, budget)
        return None if factor is None else cls(prepared, _solve(prepared, factor, budget), None)

    @property
    def outcome(self) -> Outcome:
        return self.solution.outcome._replace(beta=self.solution.outcome.beta / self.prepared.boost)

    def candidate(self, budget: Budget) -> Candidate:
        prepared, beta = self.prepared, self.outcome.beta
        model: Model
        if prepared.kernel.type == "linear":
            model = linear_model(prepared, self._refined_w(beta) if self.w is None else self.w)
        else:
            beta, coefficients = self._refined_coefficients(beta)
            model = kernel_model(prepared, coefficients)
        return finish(prepared, model, np.abs(beta), "interior_point", self.solution.iterations, budget)

    def _correction(self, terms: Floats) -> Floats:
        """The factor matches K only to rounding. This puts the basis on the margin of the model as it is served."""
        basis = self.solution.outcome.basis
        labels = self.prepared.labels[basis]
        return self.solution.algebra.margin_correction(basis, labels - labels[0] - terms)

    def _refined_w(self, beta: Floats) -> Floats:
        rows, w = self.prepared.features[self.solution.outcome.basis], combine(self.prepared.features, beta)[0]
        for _ in range(2):
            w += self._correction(rows @ w) @ rows
        return w

    def _refined_coefficients(self, beta: Floats) -> tuple[Floats, Floats]:
        """Coefficients are corrected apart from β: at a point with both labels they are a difference of two huge α."""
        prepared, basis = self.prepared, self.solution.outcome.basis
        rough, change = prepared.per_point(beta), np.zeros(len(beta))
        change[basis[0]] = -rough.sum()
        balanced = kernel_model(prepared, rough + prepared.per_point(change))
        change[basis] += self._correction(balanced.terms(prepared.points[prepared.point_of_row[basis]]).values)
        alpha = (beta + change) * prepared.labels
        if np.all((alpha >= 0) & (alpha <= prepared.costs)):
            return beta + change, rough + prepared.per_point(change)
        return beta, rough


def _solve(prepared: Prepared, features: Points, budget: Budget) -> dense.DenseSolution:
    return dense.solve(features, prepared.labels, prepared.costs * prepared.boost, budget)


def refuse_polynomial_overlap(prepared: Prepared, work: float, budget: Budget) -> None:
    """Separability depends neither on γ and the units of the columns nor, if coef0 > 0, on their origin.

    So an overlap is sought where float64 sees it best, and then proved on the problem as it was posed.
    """
    points, kernel = prepared.points, prepared.kernel
    if is_sparse(points):
        return
    origin = np.zeros(points.shape[1]) if prepared.scaler is None else prepared.scaler.offset
    origin = centre_of(points) if kernel.coef0 else origin
    spread = np.abs(points - origin).max(axis=0)
    tamed = replace(
        prepared,
        kernel=replace(kernel, gamma=1.0, coef0=float(kernel.coef0 > 0)),
        coordinates=Scaler(origin, np.where(spread > 0, spread, 1)),
    )
    attempt = DenseAttempt.on_factor(tamed, work, budget)
    if attempt and attempt.outcome.status == "unbounded":
        refuse_overlap(prepared, attempt.outcome.beta, budget)
