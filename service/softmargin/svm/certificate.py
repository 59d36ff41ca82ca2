"""Checks how near a model is to the optimum, from the data and α alone.

It trusts no solver, and only this module sets a fit's status.
"""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from softmargin.svm.arrays import Floats, Indices, combine, is_sparse, norm, row_blocks, to_dense, to_sparse
from softmargin.svm.model.decision_function import BoundedScores, KernelModel, LinearModel, Model
from softmargin.svm.model.report import Margins, hinge
from softmargin.svm.model.rounding import ROUNDING, UNIT
from softmargin.svm.prepare import Prepared
from softmargin.svm.prepare.duplicates import locate
from softmargin.svm.prepare.passes import combine_features

Status = Literal["optimal", "approximate"]

# The most that each status allows: of the relative gap, and of the KKT violation and the score error.
LIMITS: dict[Status, tuple[float, float]] = {"optimal": (1e-9, 1e-6), "approximate": (1e-4, 1e-3)}
_PRECISE_WORK, _FEWEST_PRECISE_ROWS = 1_000_000, 2  # Multiplications in long double: a few milliseconds.


class Verdict(NamedTuple):
    primal: float
    dual: float
    relative_gap: float
    max_kkt_violation: float
    score_error: float

    @property
    def status(self) -> Status | None:
        """The best status whose limits the fit meets, or None. A NaN meets no limit."""
        for status, (gap, error) in LIMITS.items():
            if self.relative_gap <= gap and self.max_kkt_violation <= error and self.score_error <= error:
                return status
        return None


class _Weights(NamedTuple):
    squared_norm: float  # ‖w‖² of the model, with b² if that is penalised.
    feasible_squared_norm: float  # ‖Σαᵢyᵢφ(xᵢ)‖² of the feasible α.
    violation: float  # How far w is from Σαᵢyᵢφ(xᵢ).


def certify(
    data: Prepared,
    costs: Floats,
    model: Model,
    alpha: Floats,
    terms: BoundedScores,
    *,
    is_rounded_optimum: bool = False,
) -> Verdict:
    """Measures a model's duality gap and KKT violations.

    `costs`, `alpha` and `terms` (which must be `model.terms`) have an entry for each row of the data.

    The gap allows for the rounding of the scores. The exception is a linear model that is the optimum correctly
    rounded: callers read its w and b, so their last digits must not be moved to close the gap.
    """
    scores = model.add_intercept(terms)
    margins, is_linear = Margins.of(scores, data.labels).values, isinstance(model, LinearModel)
    beta = alpha * data.labels

    # Rounding leaves Σαy a little off 0. Taking the excess from one row makes α feasible, so the dual is a true bound.
    excess = float(beta.sum()) if data.form.intercept == "free" else 0.0
    donor = int(np.argmax(beta if excess > 0 else -beta))
    feasible = np.all((alpha >= 0) & (alpha <= costs)) and abs(excess) <= alpha[donor]
    if isinstance(model, LinearModel):
        weights = _linear_weights(data, model, beta, donor, excess)
    else:
        assert isinstance(model, KernelModel)
        weights = _kernel_weights(data, model, beta, terms.values, donor, excess)
    if data.form.intercept != "free":
        weights = _with_intercept(data, model, beta, weights)
    slack = data.ridge * alpha  # Under the squared hinge, αᵢ = 2Cᵢξᵢ.
    violations = [
        (1 - slack - margins)[alpha < costs].max(initial=0),
        (margins + slack - 1)[alpha > 0].max(initial=0),
        abs(excess) / alpha.sum() - 2 * ROUNDING,
        weights.violation,
    ]
    violation, score_error = np.max(violations), (scores.bounds / np.maximum(1, np.abs(scores.values))).max()

    def verdict_at(margins: Floats, norm_error: float = 0.0) -> Verdict:
        primal = _primal(data, weights.squared_norm + norm_error, margins, costs)
        curvature = weights.feasible_squared_norm + norm_error + slack @ alpha
        dual = alpha.sum() - abs(excess) - curvature / 2 if feasible else -np.inf
        return Verdict(*map(float, (primal, dual, np.abs(np.float64(primal) - dual) / primal, violation, score_error)))

    verdict = verdict_at(margins)
    if verdict.status is None or (is_linear and is_rounded_optimum):
        return verdict
    # A kernel's ‖w‖² is summed from the same terms as the hinge, so their errors cancel on a row inside the margin.
    doubtful = np.flatnonzero((margins <= 1) & (is_linear | (margins == 1)) | (alpha > 0) & (alpha < costs))
    worst = margins.copy()
    worst[doubtful] -= 2 * scores.bounds[doubtful]
    if verdict_at(worst).status == verdict.status:
        return verdict
    errors, bounds = _errors_of_terms(data, model, terms, doubtful)
    precise = data.labels * (terms.values.astype(np.longdouble) + model.b)
    precise[doubtful] += data.labels[doubtful] * errors - bounds
    return verdict_at(precise, 0.0 if is_linear else float(beta[doubtful] @ errors))


def _primal(data: Prepared, squared_norm: float, margins: Floats, costs: Floats) -> float:
    if data.form.squared_hinge:
        return squared_norm / 2 + float(data.prices @ hinge(margins) ** 2)
    if not np.isinf(costs).any():
        return squared_norm / 2 + float(costs @ hinge(margins))
    least = margins.min()
    return float(squared_norm / 2 / least**2) if least > 0 else np.inf


def _errors_of_terms(data: Prepared, model: Model, terms: BoundedScores, rows: Indices) -> BoundedScores:
    """What the terms of these rows lack, as found in long double, and a bound on what they may lack even then.

    Long double is slow, so of many rows only a sample is scored. It shows what share of its bound an error reaches.
    """
    sample = slice(None, None, 1 + len(rows) // max(_FEWEST_PRECISE_ROWS, _PRECISE_WORK // model.work_per_row))
    points = data.points[data.point_of_row[rows[sample]]].astype(np.longdouble)
    if isinstance(model, LinearModel):
        precise = points @ model.w
    else:
        assert isinstance(model, KernelModel)
        data, precise = replace(data, kernel=model.kernel), np.zeros(points.shape[0], np.longdouble)
        points, vectors = data.place(points), (to_sparse if is_sparse(points) else to_dense)(model.support_vectors)
        for part, block in row_blocks(vectors):
            placed, coefficients = data.place(block.astype(np.longdouble)), model.coefficients[part]
            precise += [data.kernel_values(placed, points[[row]]) @ coefficients for row in range(len(precise))]
    errors, bounds = np.zeros(len(rows)), terms.bounds[rows]
    errors[sample] = precise - terms.values[rows[sample]]
    shares = np.full(len(rows), 3 * np.max(np.abs(errors) / bounds, where=bounds > 0, initial=0.0))
    shares[sample] = np.finfo(np.longdouble).eps / np.finfo(float).eps
    return BoundedScores(errors, shares * bounds)


def _linear_weights(data: Prepared, model: LinearModel, beta: Floats, donor: int, excess: float) -> _Weights:
    assert data.coordinates is not None
    w, origin = model.w * data.coordinates.scale, data.coordinates.offset / data.coordinates.scale
    combined, size = combine_features(data, beta)
    # The features are centred, but the inputs were rounded where they stood.
    rounding = 2 * ROUNDING * size + UNIT * np.abs(beta).sum() * np.abs(origin) * (size > 0)
    mismatch = norm(np.maximum(0, np.abs(w - combined) - rounding))
    feasible = combined - combine(data.features_of(np.array([donor])), np.array([excess]))[0]
    return _Weights(float(w @ w), float(feasible @ feasible), mismatch and mismatch / np.float64(norm(w)))


def _with_intercept(data: Prepared, model: Model, beta: Floats, weights: _Weights) -> _Weights:
    """Adds the condition on a b that is not free: the origin must score 0, or Σβ if b is penalised."""
    b, rounding = model.b, 0.0
    if isinstance(model, LinearModel):
        b, rounding = (float(each[0]) for each in model.add_intercept(model.terms(data.origin[None])))
    if data.form.intercept == "none":
        return weights if b == 0 else weights._replace(violation=np.inf)
    total, squared_norm = math.fsum(beta), weights.squared_norm + b * b
    mismatch = max(0.0, abs(b - total) - rounding - 2 * ROUNDING * np.abs(beta).sum())
    violation = np.max([weights.violation, mismatch and mismatch / np.sqrt(np.float64(squared_norm))])
    return _Weights(squared_norm, weights.feasible_squared_norm + total * total, violation)


def _kernel_weights(
    data: Prepared, model: KernelModel, beta: Floats, terms: Floats, donor: int, excess: float
) -> _Weights:
    """Computes a kernel model's ‖w‖² from its terms Kβ, and checks that its coefficients are those of α."""
    expected, rounding = data.per_point(beta), ROUNDING * data.per_point(np.abs(beta))
    places = locate(model.support_vectors, data.points, data.pass_budget)
    served = np.nan if places is None else np.bincount(places, model.coefficients, len(expected))
    matches = np.all(np.abs(served - expected) <= rounding)
    squared_norm = max(0.0, float(beta @ terms))
    feasible = squared_norm - 2 * excess * terms[donor] + excess * (excess * data.diagonal[donor])
    return _Weights(squared_norm, max(0.0, feasible), 0.0 if matches else np.inf)
