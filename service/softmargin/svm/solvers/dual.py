"""A feasible point of the dual, in the signed variables β = αy.

The dual is to maximise y·β − ½βᵀKβ under lower ≤ β ≤ upper and Σβ = 0. Its gradient is the residual r = y − Kβ. At
an optimum some b has r ≤ b on every row whose β can rise, and r ≥ b on every row whose β can fall.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from softmargin.svm.arrays import Booleans, Floats, Indices
from softmargin.svm.native.compiling import compiled, inlined
from softmargin.svm.native.simd import filled, if_greater, lane_count, largest, load, maximum

_VARIABLES = "float64[::1], " * 4


@inlined
def kkt_violation(beta: float, lower: float, upper: float, excess: float) -> float:
    """Of a row whose residual exceeds b by this much. It is negative where a bound holds with room."""
    return max(excess if beta < upper else -np.inf, -excess if beta > lower else -np.inf)


@compiled(f"UniTuple(float64, 3)({_VARIABLES})", reorder_sums=True)
def _intercepts(beta: Any, lower: Any, upper: Any, residual: Any) -> tuple[float, float, float]:
    """The least that b may be, the most, and the best guess: the mean residual of the free rows, if there are any."""
    width, whole = lane_count(beta), len(beta) - len(beta) % lane_count(beta)
    highest = deepest = filled(beta, -np.inf)
    for at in range(0, whole, width):  # The compiler's own loop would branch, and take ten times as long.
        betas, residuals = load(beta, at), load(residual, at)
        highest = maximum(if_greater(load(upper, at), betas, residuals, -np.inf), highest)
        deepest = maximum(if_greater(betas, load(lower, at), 0.0 - residuals, -np.inf), deepest)
    least, most, total, n_free = largest(highest), 0.0 - largest(deepest), 0.0, 0
    for i in range(whole, len(beta)):
        rises, falls = beta[i] < upper[i], beta[i] > lower[i]
        least, most = max(least, residual[i] if rises else -np.inf), min(most, residual[i] if falls else np.inf)
    for i in range(len(beta)):
        is_free = (beta[i] < upper[i]) & (beta[i] > lower[i])
        total, n_free = total + (residual[i] if is_free else 0.0), n_free + is_free
    return least, most, total / n_free if n_free else (least + most) / 2


@compiled(f"void({_VARIABLES} float64, float64[::1])")
def _fill_violations(beta: Any, lower: Any, upper: Any, residual: Any, b: float, violations: Any) -> None:
    for i in range(len(beta)):
        violations[i] = kkt_violation(beta[i], lower[i], upper[i], residual[i] - b)


@compiled(f"void({_VARIABLES})")
def _fill_room(beta: Any, lower: Any, upper: Any, room: Any) -> None:
    for i in range(len(beta)):
        nearer = min(beta[i] - lower[i], upper[i] - beta[i])
        room[i] = abs(beta[i]) if nearer == np.inf else nearer


@compiled(f"void({_VARIABLES})")
def _fill_bounds(labels: Any, costs: Any, lower: Any, upper: Any) -> None:
    for i in range(len(labels)):
        cost = costs[i]
        lower[i], upper[i] = 0.0 if labels[i] > 0 else -cost, 0.0 if labels[i] < 0 else cost


class Survey(NamedTuple):
    b: float
    violation: float  # Of the worst pair of rows.
    violations: Floats  # Of each row, at b.


@dataclass
class Dual:
    """The variables of some rows. The rest are held fixed, and count only in the residual."""

    rows: Indices
    beta: Floats
    lower: Floats
    upper: Floats
    residual: Floats

    @classmethod
    def at_zero(cls, labels: Floats, costs: Floats) -> "Dual":
        lower, upper = np.empty((2, len(labels)))
        _fill_bounds(labels, costs, lower, upper)
        return cls(np.arange(len(labels)), np.zeros(len(labels)), lower, upper, labels.copy())

    def move_to(self, alpha: Floats, labels: Floats) -> None:
        """Sets β from the α of the labelled rows, and leaves the residuals. An anchor takes up their Σβ."""
        beta = np.clip(alpha * labels[: len(alpha)], self.lower[: len(alpha)], self.upper[: len(alpha)])
        self.beta[:] = beta if labels[-1] else np.append(beta, -beta.sum())

    def hard_margin(self) -> bool:
        """Whether every multiple of a feasible β is feasible."""
        return all(((bound == 0) | np.isinf(bound)).all() for bound in (self.lower, self.upper))

    def room(self) -> Floats:
        """How far each variable is from its nearer bound, and the anchor's from 0."""
        room = np.empty(len(self.beta))
        _fill_room(self.beta, self.lower, self.upper, room)
        return room

    def part(self, places: Indices) -> "Dual":
        """A copy of some of the variables."""
        return Dual(self.rows[places], self.beta[places], self.lower[places], self.upper[places], self.residual[places])

    def of_steps(self, places: Indices) -> "Dual":
        """The problem in the changes to some variables, which start at 0. Its rows are numbered afresh."""
        beta = self.beta[places]
        lower, upper = self.lower[places] - beta, self.upper[places] - beta
        return Dual(np.arange(len(beta)), np.zeros(len(beta)), lower, upper, self.residual[places])

    def take_steps(self, places: Indices, steps: "Dual") -> None:
        """A step to a bound ends exactly on it."""
        lower, upper = self.lower[places], self.upper[places]
        inside = np.clip(self.beta[places] + steps.beta, lower, upper)
        self.beta[places] = np.select([steps.beta == steps.lower, steps.beta == steps.upper], [lower, upper], inside)
        self.residual[places] = steps.residual

    def copy(self) -> "Dual":
        return replace(self, beta=self.beta.copy(), residual=self.residual.copy())

    def moves_since(self, beta: Floats) -> tuple[Indices, Floats]:
        """The rows whose variables differ from these earlier values, and by how much."""
        moved = (self.beta != beta).nonzero()[0]
        return self.rows[moved], self.beta[moved] - beta[moved]

    def support(self) -> tuple[Indices, Floats]:
        """The rows whose variables are not 0, and those variables."""
        return self.moves_since(np.zeros_like(self.beta))

    def free(self) -> Booleans:
        return (self.beta > self.lower) & (self.beta < self.upper)

    def intercept_bounds(self) -> tuple[float, float]:
        """The least and the most that b may be. Short of an optimum the least is the greater."""
        return _intercepts(self.beta, self.lower, self.upper, self.residual)[:2]

    def violation(self) -> float:
        """How far the worst pair of rows is from the KKT conditions, in units of the margin."""
        least, most = self.intercept_bounds()
        return least - most

    def gap(self) -> float:
        """The duality gap, with the largest α standing in for an infinite cost."""
        excess = self.residual - self.survey().b
        room = np.where(excess > 0, self.upper - self.beta, self.beta - self.lower)
        return float(np.abs(excess) @ np.where(np.isinf(room), np.abs(self.beta).max(), room))

    def rebalance(self) -> None:
        """Take the drift that rounding leaves in Σβ out of the variable with the most room."""
        room = np.minimum(self.upper - self.beta, self.beta - self.lower)
        roomiest, drift = room.argmax(), self.beta.sum()
        if room[roomiest] > abs(drift):
            self.beta[roomiest] -= drift

    def survey(self) -> Survey:
        variables, violations = (self.beta, self.lower, self.upper, self.residual), np.empty(len(self.rows))
        least, most, b = _intercepts(*variables)
        _fill_violations(*variables, b, violations)
        return Survey(b, least - most, violations)
