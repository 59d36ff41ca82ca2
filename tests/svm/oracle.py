"""The optimum of a small problem in 240-digit decimals, by a plain barrier method that shares no code with ours."""

from decimal import Decimal, localcontext
from typing import NamedTuple

import numpy as np

from softmargin.svm.arrays import to_dense

DIGITS = 240
GAP = Decimal("1e-50")
HARD_COST = Decimal("1e70")  # Stands for infinity: no separable test problem needs an α near it.


class Optimum(NamedTuple):
    objective: float
    scores: np.ndarray  # At the midpoint of the optimal intercepts.
    b_width: float
    w_norm: float


def decimals(values):
    return np.vectorize(lambda value: Decimal(repr(float(value))), otypes=[object])(values)


def optimum(problem, guess=None):
    """None if a hard margin has no solution. A guess at α only saves time: it is used if its duality gap closes."""
    with localcontext(prec=DIGITS, Emin=-(10**17), Emax=10**17):
        labels = decimals(problem.labels)
        weights = decimals(np.ones(len(labels)) if problem.sample_weights is None else problem.sample_weights)
        used = weights > 0
        gram, costs, y = _gram(problem, weights)[:, used], _costs(problem, weights)[used], labels[used]
        quadratic = gram[used] * np.outer(y, y)
        alpha = None if guess is None else _polish(quadratic, y, costs, decimals(guess[used]))
        if alpha is None:
            alpha = _maximise_dual(quadratic, y, costs)
        if problem.C is None and alpha.max() > HARD_COST / 1000:
            return None
        terms = gram @ (alpha * y)
        squared_norm = max(Decimal(0), (alpha * y) @ terms[used])
        corners, losses = _hinge_sums(terms[used], y, costs)
        best = corners[losses <= losses.min() + costs.min() * Decimal("1e-18")]
        scores = terms + (best.min() + best.max()) / 2
        objective, width = alpha.sum() - squared_norm / 2, best.max() - best.min()
        return Optimum(float(objective), scores.astype(float), float(width), float(squared_norm.sqrt()))


def _hinge_sums(terms, y, costs):
    """The hinge sum is piecewise linear in b, so its minimisers lie between two of these corners."""
    corners = y - terms
    return corners, np.array([costs @ np.maximum(0, y * (corners - b)) for b in corners])


def _polish(quadratic, y, costs, alpha):
    """The optimum that has the same rows at their bounds as this α, or None if there is none."""
    alpha = np.where(alpha > costs * Decimal("0.99999999999999"), costs, alpha)
    free, tiny = np.flatnonzero((alpha > 0) & (alpha < costs)), Decimal(10) ** (-DIGITS // 2)
    if len(free):
        ridge = np.diag(tiny * (1 + quadratic[free, free]))  # Dependent rows make the system singular.
        top = np.column_stack([quadratic[np.ix_(free, free)] + ridge, y[free], 1 - quadratic[free] @ alpha])
        alpha[free] += _eliminate(np.vstack([top, [*y[free], 0, -(y @ alpha)]]))[:-1]
    if min(alpha) < 0 or max(alpha - costs) > 0 or abs(y @ alpha) > tiny * alpha.sum():
        return None
    terms = y * (quadratic @ alpha)
    gap = (alpha * y) @ terms + _hinge_sums(terms, y, costs)[1].min() - alpha.sum()
    return alpha if gap < GAP * min(alpha.sum(), costs.min()) else None


def _costs(problem, weights):
    if problem.C is None:
        return np.full(len(weights), HARD_COST)
    positive = problem.labels > 0
    if problem.class_weights == "balanced":
        class_weights = [weights.sum() / 2 / weights[members].sum() for members in (positive, ~positive)]
    else:
        class_weights = decimals(problem.class_weights)
    weights = weights * np.where(positive, *class_weights)
    return weights * Decimal(repr(float(problem.C))) / (weights.sum() if problem.loss == "mean" else 1)


def _gram(problem, weights):
    points, kernel = decimals(to_dense(problem.points)), problem.kernel
    for column in points.T if problem.scaling != "none" else []:
        low, high = column[weights > 0].min(), column[weights > 0].max()
        if low == high:
            column -= low
        elif problem.scaling == "minmax":
            column[:] = (2 * column - low - high) / (high - low)
        else:
            column -= weights @ column / weights.sum()
            column /= (weights @ column**2 / weights.sum()).sqrt()
    if kernel.type == "linear":
        return points @ points.T
    if kernel.gamma is None:
        mean = (weights @ points).sum() / weights.sum() / points.shape[1]
        spread = (weights @ (points - mean) ** 2).sum() / weights.sum()
        gamma = 1 / spread if spread > Decimal("1e-150") else Decimal(1)
    else:
        gamma = Decimal(repr(float(kernel.gamma)))
    if kernel.type == "poly":
        return (gamma * (points @ points.T) + Decimal(repr(float(kernel.coef0)))) ** kernel.degree
    exponents = -gamma * ((points[:, None] - points) ** 2).sum(axis=2)
    return np.vectorize(lambda power: power.exp() if power > -1000 else Decimal(0), otypes=[object])(exponents)


def _maximise_dual(quadratic, y, costs):
    n = len(y)
    alpha, b = costs / 2, Decimal(0)
    surplus = slack = (1 + abs(quadratic @ alpha).max()) * costs.max() / costs
    for _ in range(1000):
        room = costs - alpha
        gap = alpha @ surplus + room @ slack
        if gap < GAP * min(alpha.sum(), costs.min()):
            return alpha
        barrier = gap / (2 * n) / 30
        system = np.full((n + 1, n + 2), Decimal(0))
        system[:n, :n] = quadratic + np.diag(surplus / alpha + slack / room)
        system[:n, n] = system[n, :n] = y
        system[:, -1] = [*(1 - quadratic @ alpha - y * b + barrier / alpha - barrier / room), -(y @ alpha)]
        *step, b_step = _eliminate(system)
        step = np.array(step)
        surplus_step, slack_step = (barrier - surplus * step) / alpha - surplus, (barrier + slack * step) / room - slack
        fastest = -min(*(step / alpha), *(-step / room), *(surplus_step / surplus), *(slack_step / slack))
        length = 1 / max(Decimal(1), fastest * Decimal("1.05"))
        alpha, b = alpha + length * step, b + length * b_step
        surplus, slack = surplus + length * surplus_step, slack + length * slack_step
    raise AssertionError("The oracle did not converge.")


def _eliminate(system):
    for k in range(len(system)):
        system[k, k:] /= system[k, k]
        system[k + 1 :, k:] -= np.outer(system[k + 1 :, k], system[k, k:])
    for k in reversed(range(len(system))):
        system[:k, -1] -= system[:k, k] * system[k, -1]
    return system[:, -1]
