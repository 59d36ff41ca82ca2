"""The solver's rounds: SMO in float32 where that is safe, residuals afresh in float64, and a Newton finish."""

import math
from typing import NamedTuple

import numpy as np

from softmargin.svm.arrays import Floats, Indices, Points
from softmargin.svm.budget import Budget
from softmargin.svm.kernels import Kernel
from softmargin.svm.solvers.decomposition import active_set
from softmargin.svm.solvers.decomposition.crew import Crew
from softmargin.svm.solvers.decomposition.dual import Dual
from softmargin.svm.solvers.decomposition.features import Features
from softmargin.svm.solvers.decomposition.kernel_matrix import kernel_matrix
from softmargin.svm.solvers.decomposition.progress import Progress
from softmargin.svm.solvers.decomposition.working_sets import Ascent

FULL_ACCURACY = 1e-12
_SETTLED = 3e-3  # At this violation few rows have yet to reach or leave a bound, so Newton's method takes over.
_ROUND_REDUCTION = 1e-5  # What SMO can gain on float32 kernel values before the residuals must be made afresh.
_NEAR = 0.02  # A row further than this from the margin needs no exact residual.
_ROUNDING_LEVEL = 1e-9  # Below this violation, a round that gains nothing has met the rounding of the residuals.
_PATIENCE = 8  # Rounds that may gain nothing above it.
_NEIGHBOURS = 256  # Rows at a bound that a Newton block takes besides the free ones, at the least.
_MOST_NEIGHBOURS = 4096
_PARTIAL_BLOCK = 1024
_SMALL_WORK = 2e7  # Cycles.


class DualSolution(NamedTuple):
    alpha: Floats
    b: float
    iterations: int
    violation: float  # As the solver last saw it.


def solve(
    points: Points,
    labels: Floats,
    costs: Floats,
    kernel: Kernel,
    budget: Budget,
    *,
    tolerance: float = FULL_ACCURACY,
    start: Floats | None = None,
    shift: Floats | None = None,
) -> DualSolution:
    """Maximise the dual until no pair of rows violates the KKT conditions by more than `tolerance` margins.

    Costs are positive, and infinite for a hard margin. `start` is a guess at α, and need not be feasible. `shift` is
    still to be subtracted from every point, which would make sparse ones dense. Where rounding or an unbounded dual
    stops progress, the result is the point reached: only a certificate can judge it. The solver runs its own threads,
    so BLAS should be held to one.
    """
    with Crew(budget) as crew, np.errstate(all="ignore"):
        rounds = _Rounds(Features.of(points, kernel, shift), labels, costs, crew, tolerance)
        if start is not None:
            rounds.start_from(start)
        rounds.run()
        dual = rounds.dual
        return DualSolution(np.abs(dual.beta), dual.intercept(), rounds.iterations, dual.violation())


def warm_up() -> None:
    """Load all that a solve can need. Importing the package has compiled its loops, or read them from the cache."""
    solve(np.arange(3.0)[:, None], np.array([1.0, -1.0, 1.0]), np.full(3, 10.0), Kernel("rbf", 1.0), Budget())


class _Rounds:
    def __init__(self, features: Features, labels: Floats, costs: Floats, crew: Crew, tolerance: float) -> None:
        self.labels, self.tolerance, self.budget = labels.astype(float), tolerance, crew.budget
        self.exact = kernel_matrix(features, crew, np.float64)
        self.rough = kernel_matrix(features, crew, np.float32) if features.suits_float32() else self.exact
        bounds, n_rows = self.labels * costs, len(labels)
        lower, upper = np.minimum(bounds, 0.0), np.maximum(bounds, 0.0)
        self.dual = Dual(np.arange(n_rows), np.zeros(n_rows), lower, upper, self.labels.copy())
        self.hard_margin = bool(np.isinf(costs).all())
        self.progress = Progress(self.budget, self.dual)
        # Each method gets about the work of an easy problem at a time, and then the other has its turn.
        self.allowance = _SMALL_WORK + 4 * n_rows**2 * self.rough.cycles_per_value
        self.iterations, self.smo_cycles, self.newton_cycles = 0, 0.0, 0.0
        self.smo_rate = self.newton_rate = 0.0  # What each method's last round gained for a cycle.
        self.slow_rounds = 0  # Successive rounds of SMO that ran out of allowance.
        self.stale = False  # Whether Newton's method has moved far since the residuals were made afresh.
        self.neighbours = _NEIGHBOURS
        self.diagonal = features.diagonal
        self.drift = 0.0  # The largest error found in a residual.

    def start_from(self, alpha: Floats) -> None:
        dual = self.dual
        dual.beta[:] = np.clip(alpha * self.labels, dual.lower, dual.upper)
        rise, fall = dual.beta[dual.beta > 0].sum(), -dual.beta[dual.beta < 0].sum()
        if not math.isclose(rise, fall, rel_tol=1e-12):
            dual.beta[np.sign(dual.beta) == np.sign(rise - fall)] *= min(rise, fall) / max(rise, fall)
        dual.residual -= self.rough.product_onto(dual.rows)(*dual.moves_since(np.zeros_like(alpha)))
        if dual.violation() <= max(self.tolerance, _SETTLED):  # No round of SMO will do this.
            self._refresh_near_rows()

    def run(self) -> None:
        best_violation, best_objective, idle = math.inf, 0.0, 0
        while (violation := self.dual.violation()) > self.tolerance:
            objective = self._objective()
            if violation < 0.8 * best_violation or objective > (1.01 if self.hard_margin else 1.0001) * best_objective:
                best_violation, best_objective, idle = min(violation, best_violation), objective, 0
            else:
                idle += 1
            if idle > (_PATIENCE if violation > _ROUNDING_LEVEL else 0):
                return
            if not np.abs(self.dual.beta) @ self.diagonal * np.finfo(float).eps < 1:  # No digit of a score is left.
                return
            if not (size := self._newton_block(violation, idle)):
                self._smo_round(violation)
            elif self._newton_round(size):
                return

    def _newton_block(self, violation: float, idle: int) -> int:
        """How many rows Newton's method should take now, or 0 if it is the turn of SMO."""
        n_free = int(np.count_nonzero(self.dual.free()))
        fitting = min(active_set.largest_block(self.budget), len(self.labels))
        whole = min(n_free + max(self.neighbours, n_free // 4), fitting)
        if idle:
            return whole if idle % 2 else 0
        # It costs up to the cube of the free rows, so it takes them all only once SMO has spent as much.
        credit = self.smo_cycles + _SMALL_WORK
        affordable = n_free <= whole and active_set.starting_cycles(whole, n_free, self.exact) <= credit
        gaining = self.newton_rate > self.smo_rate
        if affordable and (violation <= 2 * _SETTLED or self.slow_rounds or self.newton_cycles):
            return whole if gaining or self.newton_cycles <= 3 * credit else 0
        # SMO creeps on a kernel matrix of low rank, where exact steps on a part of the rows go much further.
        if self.slow_rounds > 1 and violation > _SETTLED and (gaining or self.newton_cycles <= credit / 4):
            return min(_PARTIAL_BLOCK, fitting)
        return 0

    def _smo_round(self, violation: float) -> None:
        dual, before, objective = self.dual, self.dual.copy(), self._objective()
        stops_for_newton = violation > 2 * _SETTLED and self.tolerance < _SETTLED / 10
        target = _SETTLED if stops_for_newton else violation * _ROUND_REDUCTION
        ascent = Ascent(self.rough, max(target, 0.8 * self.tolerance), self.allowance, self.progress.report)
        ascent.run(dual)
        self.iterations += ascent.steps
        self.smo_cycles += ascent.cycles
        self.slow_rounds = self.slow_rounds + 1 if ascent.cycles >= self.allowance else 0
        if self.hard_margin and self.slow_rounds:
            self._stretch()
        self._refresh_near_rows()
        if not self.drift < _NEAR or (not self.slow_rounds and dual.violation() > violation / 2):
            self.rough = self.exact
        self._undo_if_worse(before, objective)
        self.smo_rate = (self._objective() - objective) / (1 + ascent.cycles)

    def _newton_round(self, size: int) -> bool:
        """Returns whether it ended at the optimum, as nearly as rounding allows."""
        dual, before, objective = self.dual, self.dual.copy(), self._objective()
        finish = active_set.finish(dual, self.exact, size, self.tolerance, self.allowance)
        self.iterations += finish.pivots
        sources, changes = dual.moves_since(before.beta)
        shift = self.exact.product_onto(dual.rows)(sources, changes)
        dual.residual -= shift
        # A short step adds no rounding to speak of, and brings no row with a rough residual to the margin.
        self.stale |= not (np.ptp(shift) < _NEAR / 2 and np.abs(changes).sum() <= np.abs(dual.beta).sum())
        solved = dual.violation() <= max(4 * finish.floor, self.tolerance)
        if finish.floor and dual.violation() > _SETTLED and self.neighbours < _MOST_NEIGHBOURS:
            self.neighbours *= 2  # The block was solved, and the rows left out of it were the trouble.
        if solved and self.stale:
            self._refresh_near_rows()
            solved = False
        self.progress.report(dual)
        undone = self._undo_if_worse(before, objective)
        cycles = finish.cycles + len(sources) * len(shift) * self.exact.cycles_per_value
        self.newton_cycles += cycles
        self.newton_rate = (self._objective() - objective) / cycles
        return solved and not undone

    def _stretch(self) -> None:
        """Go to the best multiple of β. On a dual with no bound, or a very narrow margin, SMO only creeps there."""
        dual = self.dual
        scores = self.labels - dual.residual
        factor = (self.labels @ dual.beta) / (scores @ dual.beta)
        if 1 < factor < math.inf:
            dual.beta *= factor
            dual.residual[:] = self.labels - factor * scores

    def _refresh_near_rows(self) -> None:
        """Make from scratch the residuals of rows near the margin, and further out if their errors prove large."""
        dual = self.dual
        dual.rebalance()
        self.stale = False
        distance = -dual.pull(dual.intercept()) - max(dual.violation(), 0.0)
        near = ~(distance > max(_NEAR, distance.min()))
        self._refresh(np.flatnonzero(near))
        if len(doubtful := np.flatnonzero(~near & ~(distance > _NEAR / 2 + 20 * self.drift))):
            self._refresh(doubtful)

    def _refresh(self, rows: Indices) -> None:
        dual = self.dual
        fresh = self.labels[rows] - self.exact.product_onto(rows)(*dual.moves_since(np.zeros_like(dual.beta)))
        self.drift = float(np.abs(fresh - dual.residual[rows]).max(initial=self.drift))
        dual.residual[rows] = fresh

    def _undo_if_worse(self, before: Dual, objective: float) -> bool:
        """Rounding can wreck a round on an ill-conditioned problem. Rough residuals blur the objective a little."""
        blur = min(self.drift, _NEAR) * np.abs(before.beta).sum() + 1e-9 * abs(objective)
        if self._objective() >= objective - blur and np.isfinite(self.dual.residual).all():
            return False
        self.dual.beta[:], self.dual.residual[:] = before.beta, before.residual
        self.rough = self.exact
        return True

    def _objective(self) -> float:
        return float(self.dual.beta @ (self.labels + self.dual.residual)) / 2
