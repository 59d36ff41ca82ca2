"""From a solver's α to the model that is served: its coefficients, its terms on the training rows, and b."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from softmargin.svm.arrays import Floats, blocks, norm
from softmargin.svm.budget import Budget
from softmargin.svm.fit import ExactSolution
from softmargin.svm.model import KernelModel, LinearModel, Model, Scores
from softmargin.svm.prepare import Prepared
from softmargin.svm.rounding import ROUNDING, UNIT

_WORK_BETWEEN_TICKS = 1 << 28  # Multiplications.


@dataclass(frozen=True)
class Candidate:
    """A solution that has yet to be certified. Columns have an entry for each prepared row."""

    model: Model
    alpha: Floats
    costs: Floats
    b_interval: tuple[float, float]
    solver: str
    iterations: int
    terms: Scores | None = None  # model.terms of the rows, if they are known already.
    exact: ExactSolution | None = None
    alpha_unique: bool | None = None


def kernel_model(prepared: Prepared, coefficients: Floats) -> KernelModel:
    """From Σαy at each distinct point. b and ‖w‖ are left at 0. There is always a support vector, if only a void one."""
    support = np.flatnonzero(coefficients) if coefficients.any() else np.arange(1)
    return KernelModel(0.0, 0.0, prepared.kernel, prepared.points[support], coefficients[support], prepared.scaler)


def terms_of_rows(model: Model, prepared: Prepared, budget: Budget) -> Scores:
    """Each distinct point is scored once. The pieces do not depend on the threads, so neither do the numbers."""
    points = prepared.points
    pieces = list(blocks(points.shape[0], 128 * max(1, _WORK_BETWEEN_TICKS // 128 // model.work_per_row)))

    def score(rows: slice) -> Scores:
        budget.tick()
        with np.errstate(all="ignore"):
            return model.terms(points[rows])

    if len(pieces) == 1:
        terms = model.terms(points)
    else:
        with ThreadPoolExecutor(budget.threads) as pool:
            terms = Scores(*map(np.concatenate, zip(*pool.map(score, pieces), strict=True)))
    return Scores(terms.values[prepared.point_of_row], terms.bounds[prepared.point_of_row])


def finish(
    prepared: Prepared, alpha: Floats, w: Floats | None, solver: str, iterations: int, budget: Budget
) -> Candidate:
    """`w` is in the coordinates of the prepared features, and None for a kernel."""
    alpha, on_bounds = _settle(alpha, prepared.costs)
    beta = alpha * prepared.labels
    model: Model
    if w is None:
        model = kernel_model(prepared, prepared.per_point(beta))
    else:
        model = LinearModel(0.0, norm(w), w if prepared.scaler is None else w / prepared.scaler.scale)
    terms = terms_of_rows(model, prepared, budget)
    low, high = _flat_stretch(prepared, terms) if on_bounds else _common_intercept(prepared, alpha, terms)
    w_norm = _feature_norm(beta, terms) if w is None else model.w_norm
    model = replace(model, b=low / 2 + high / 2, w_norm=w_norm)
    return Candidate(model, alpha, prepared.costs, (low, high), solver, iterations, terms)


def widened(prepared: Prepared, candidate: Candidate, factor: float, budget: Budget) -> Candidate:
    """The candidate with w and α multiplied by a factor just above 1."""
    model, scale = candidate.model, 1 if prepared.scaler is None else prepared.scaler.scale
    w = factor * model.w * scale if isinstance(model, LinearModel) else None
    alpha = np.minimum(factor * candidate.alpha, prepared.costs)
    return finish(prepared, alpha, w, candidate.solver, candidate.iterations, budget)


def _settle(alpha: Floats, costs: Floats) -> tuple[Floats, bool]:
    """If every α is at a bound but for the rounding of Σαy, put them there: only then can several b be optimal."""
    nearest = np.where(alpha > costs / 2, costs, 0.0)
    on_bounds = bool(np.all(np.abs(alpha - nearest) <= 4 * ROUNDING * alpha.sum()) and nearest.any())
    return nearest if on_bounds else alpha, on_bounds


def _common_intercept(prepared: Prepared, alpha: Floats, terms: Scores) -> tuple[float, float]:
    """The b that brings all free rows nearest to the margin, each measured against its own rounding."""
    free = (alpha > 0) & (alpha < prepared.costs)
    if not free.any():
        return _flat_stretch(prepared, terms)
    offsets = prepared.labels[free] - terms.values[free]
    slack = terms.bounds[free] + UNIT * np.abs(offsets)
    low, high = float((offsets - slack).max()), float((offsets + slack).min())
    b = next((simple for simple in (0.0, 1.0, -1.0) if low <= simple <= high), low / 2 + high / 2)
    return b, b


def _flat_stretch(prepared: Prepared, terms: Scores) -> tuple[float, float]:
    """With no free row, b minimises the hinge sum. Its slope starts at −ΣC₊ and rises by Cᵢ at each yᵢ − termᵢ."""
    offsets, costs = prepared.labels - terms.values, prepared.costs
    order = np.argsort(offsets, kind="stable")
    slopes = np.cumsum(costs[order], dtype=np.longdouble) - costs[prepared.labels > 0].sum()
    level = 4 * ROUNDING * costs.sum()
    first, last = order[np.minimum(np.searchsorted(slopes, [-level, level]), len(order) - 1)]
    low, high, doubt = float(offsets[first]), float(offsets[last]), terms.bounds[first] + terms.bounds[last]
    if abs(low + high) <= doubt:
        low = -high
    return (low, high) if high - low > 4 * doubt else (low / 2 + high / 2,) * 2


def _feature_norm(beta: Floats, terms: Scores) -> float:
    """‖w‖ = √(βᵀKβ), and 0 where every term is rounding."""
    if np.all(np.abs(terms.values) <= 16 * terms.bounds.max()):
        return 0.0
    largest = np.abs(beta).max()
    return float(np.sqrt(largest) * np.sqrt(max(0.0, (beta / largest) @ terms.values)))
