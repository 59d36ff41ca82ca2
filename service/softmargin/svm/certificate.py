"""Judges a model as it is served, from the data and α alone. It trusts no solver, and only it sets the status."""

from typing import Literal, NamedTuple

import numpy as np

from softmargin.svm.arrays import Floats, combine, norm
from softmargin.svm.model.decision_function import KernelModel, LinearModel, Model, Scores
from softmargin.svm.model.report import Margins, hinge
from softmargin.svm.model.rounding import ROUNDING, UNIT
from softmargin.svm.prepare import Prepared
from softmargin.svm.prepare.duplicates import locate
from softmargin.svm.prepare.passes import combine_features

Status = Literal["optimal", "approximate"]

# The most that each status allows: of the relative gap, and of the KKT violation and the score error.
LIMITS: dict[Status, tuple[float, float]] = {"optimal": (1e-9, 1e-6), "approximate": (1e-4, 1e-3)}


class Verdict(NamedTuple):
    primal: float
    dual: float
    relative_gap: float
    max_kkt_violation: float
    score_error: float

    @property
    def status(self) -> Status | None:
        """Written so that a NaN passes nothing."""
        for status, (gap, error) in LIMITS.items():
            if self.relative_gap <= gap and self.max_kkt_violation <= error and self.score_error <= error:
                return status
        return None


class _Weights(NamedTuple):
    squared_norm: float  # ‖w‖² of the model.
    feasible_squared_norm: float  # ‖Σαᵢyᵢφ(xᵢ)‖² of the feasible α.
    violation: float  # Of w = Σαᵢyᵢφ(xᵢ).


def certify(data: Prepared, costs: Floats, model: Model, alpha: Floats, terms: Scores) -> Verdict:
    """`costs`, `alpha` and `terms` (which must be `model.terms`) have an entry for each row of the data."""
    scores = model.add_intercept(terms)
    margins = Margins.of(scores, data.labels)
    beta, total = alpha * data.labels, alpha.sum()

    # Rounding leaves Σαy a little off 0. Taking the excess from one row makes α feasible, so the dual is a true bound.
    excess = float(beta.sum())
    donor = int(np.argmax(beta if excess > 0 else -beta))
    feasible = np.all((alpha >= 0) & (alpha <= costs)) and abs(excess) <= alpha[donor]
    if isinstance(model, LinearModel):
        weights = _linear_weights(data, model, beta, donor, excess)
    else:
        assert isinstance(model, KernelModel)
        weights = _kernel_weights(data, model, beta, terms.values, donor, excess)
    dual = total - abs(excess) - weights.feasible_squared_norm / 2 if feasible else -np.inf

    if np.isinf(costs).any():
        least = margins.values.min()
        primal = weights.squared_norm / 2 / least**2 if least > 0 else np.inf
    else:
        primal = weights.squared_norm / 2 + float(costs @ hinge(margins.values))

    violations = [
        (1 - margins.values[alpha < costs]).max(initial=0),
        (margins.values[alpha > 0] - 1).max(initial=0),
        abs(excess) / total - 2 * ROUNDING,
        weights.violation,
    ]
    score_error = (scores.bounds / np.maximum(1, np.abs(scores.values))).max()
    gap = np.abs(np.float64(primal) - dual) / primal
    return Verdict(*map(float, (primal, dual, gap, np.max(violations), score_error)))


def _linear_weights(data: Prepared, model: LinearModel, beta: Floats, donor: int, excess: float) -> _Weights:
    assert data.coordinates is not None
    w, origin = model.w * data.coordinates.scale, data.coordinates.offset / data.coordinates.scale
    combined, size = combine_features(data, beta)
    # The features are centred, but the inputs were rounded where they stood.
    rounding = 2 * ROUNDING * size + UNIT * np.abs(beta).sum() * np.abs(origin) * (size > 0)
    mismatch = norm(np.maximum(0, np.abs(w - combined) - rounding))
    feasible = combined - combine(data.features_of(np.array([donor])), np.array([excess]))[0]
    return _Weights(float(w @ w), float(feasible @ feasible), mismatch and mismatch / np.float64(norm(w)))


def _kernel_weights(
    data: Prepared, model: KernelModel, beta: Floats, terms: Floats, donor: int, excess: float
) -> _Weights:
    """w is the expansion itself, so its coefficients must be those of α. The terms are then Kβ."""
    expected, rounding = data.per_point(beta), ROUNDING * data.per_point(np.abs(beta))
    places = locate(model.support_vectors, data.points)
    served = np.nan if places is None else np.bincount(places, model.coefficients, len(expected))
    matches = np.all(np.abs(served - expected) <= rounding)
    squared_norm = max(0.0, float(beta @ terms))
    feasible = squared_norm - 2 * excess * terms[donor] + excess * (excess * data.diagonal[donor])
    return _Weights(squared_norm, max(0.0, feasible), 0.0 if matches else np.inf)
