"""Mehrotra's predictor-corrector method for the linear problem.

With surplus s and slack ξ, the optimum solves w = Σαᵢyᵢxᵢ, Σαᵢyᵢ = 0, α + μ = C, y(Xw + b) + ξ − s = 1, and αs = μξ = 0
with all four non-negative. Eliminating the per-row variables leaves a Newton system of d + 1 unknowns.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from softmargin.svm.arrays import Booleans, Floats, Points, is_sparse, row_blocks
from softmargin.svm.budget import Budget

_MAX_ITERATIONS = 100  # Real data takes 10 to 30.
_TO_BOUNDARY = 0.995  # The share of the longest feasible step that is taken.


class Iterate(NamedTuple):
    """A point near the optimum, and the bound to which each α is heading."""

    alpha: Floats
    w: Floats
    b: float
    at_zero: Booleans
    at_cost: Booleans
    iterations: int


def solve(points: Points, labels: Floats, costs: Floats, budget: Budget, tolerance: float = 1e-9) -> Iterate:
    """Stops at a relative duality gap of `tolerance`, or where float64 allows no further step. Costs are finite."""
    n_rows, n_features = points.shape
    budget.reserve(24 * (n_features + 1) ** 2, "The linear system")
    plane = np.zeros(n_features + 1)  # w, then b.
    duals = np.stack([costs / 2, costs / 2])  # α and μ.
    slacks = np.ones((2, n_rows))  # s and ξ.
    heading = np.zeros((2, n_rows), dtype=bool)
    first_gap = float(costs.sum())

    iteration = 0
    for iteration in range(_MAX_ITERATIONS):
        system = _NewtonSystem(points, labels, plane, duals, slacks, budget)
        if system.factor is None:
            break
        gap = float(np.vdot(duals, slacks))
        _, dual_step, slack_step = system.direction(-slacks)
        # α·s → 0 makes the relative steps of α and s sum to −1. Whichever takes the larger part is the one to vanish.
        heading = dual_step < -0.5 * duals
        objective = plane[:-1] @ plane[:-1] / 2 + costs @ slacks[1]
        if gap <= tolerance * objective:
            break
        budget.tick(min(1.0, max(0.0, np.log(gap / first_gap) / np.log(tolerance * min(objective / first_gap, 1)))))

        length = min(1.0, _longest_step(duals, dual_step), _longest_step(slacks, slack_step))
        second_order = dual_step * slack_step
        predicted_gap = (1 - length) * gap + length**2 * second_order.sum()
        target = (predicted_gap / gap) ** 3 * gap / (2 * n_rows)
        plane_step, dual_step, slack_step = system.direction((target - second_order) / duals - slacks)
        length = min(1.0, _TO_BOUNDARY * min(_longest_step(duals, dual_step), _longest_step(slacks, slack_step)))
        if not (length > 1e-10 and np.isfinite(plane_step).all()):
            break
        plane += length * plane_step
        duals += length * dual_step
        slacks += length * slack_step
    return Iterate(np.minimum(duals[0], costs), plane[:-1], float(plane[-1]), heading[0], heading[1], iteration)


class _NewtonSystem:
    """(I + X̃ᵀDX̃)·(Δw, Δb) = r, where X̃ = [X 1], I leaves out b, and D = 1/(s/α + ξ/μ)."""

    def __init__(
        self, points: Points, labels: Floats, plane: Floats, duals: Floats, slacks: Floats, budget: Budget
    ) -> None:
        self.points, self.labels, self.plane, self.alpha = points, labels, plane, duals[0]
        self.ratios = slacks / duals
        self.weights = 1 / (self.ratios[0] + self.ratios[1])
        self.shortfall = 1 + slacks[0] - slacks[1] - labels * (points @ plane[:-1] + plane[-1])
        self.factor = _cholesky(_normal_matrix(points, self.weights, budget))

    def direction(self, centring: Floats) -> tuple[Floats, Floats, Floats]:
        """The steps of (w, b), (α, μ) and (s, ξ) for which Δs + (s/α)Δα and Δξ + (ξ/μ)Δμ equal `centring`."""
        pull = self.shortfall + centring[0] - centring[1]
        signed = self.labels * (self.alpha + self.weights * pull)
        step, _ = dpotrs(self.factor, np.append(signed @ self.points - self.plane[:-1], signed.sum()))
        dual_step = np.empty_like(centring)
        np.multiply(self.weights, pull - self.labels * (self.points @ step[:-1] + step[-1]), out=dual_step[0])
        np.negative(dual_step[0], out=dual_step[1])
        return step, dual_step, centring - self.ratios * dual_step


def _normal_matrix(points: Points, weights: Floats, budget: Budget) -> Floats:
    n_features = points.shape[1]
    matrix = np.zeros((n_features + 1, n_features + 1))
    if is_sparse(points):
        from softmargin.svm.compiled_passes import sparse_gram

        matrix[:-1, :-1], matrix[:-1, -1] = sparse_gram(points, weights), weights @ points
    else:
        roots = np.sqrt(weights)
        for rows, block in row_blocks(points, max(1 << 15, 512 * n_features)):
            budget.tick()
            scaled = block * roots[rows, None]
            matrix[:-1, :-1] += scaled.T @ scaled
            matrix[:-1, -1] += roots[rows] @ scaled
    matrix[-1] = matrix[:, -1]
    matrix[-1, -1] = weights.sum()
    matrix.flat[: -1 : n_features + 2] += 1
    return matrix


def _cholesky(matrix: Floats) -> Floats | None:
    """Dependent columns make the matrix singular to rounding near the optimum, so its diagonal may need a nudge."""
    for nudge in (0.0, 1e-14, 1e-11):
        matrix.flat[:: len(matrix) + 1] *= 1 + nudge
        factor: Floats
        factor, failed = dpotrf(matrix)
        if not failed and np.isfinite(factor[-1, -1]):
            return factor
    return None


def _longest_step(values: Floats, step: Floats) -> float:
    fastest = float((step / values).min())
    return np.inf if fastest >= 0 else -1 / fastest
