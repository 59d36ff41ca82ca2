"""The solver's rounds: SMO in float32 where that is safe, residuals afresh in float64, and a Newton finish."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from softmargin.svm.arrays import Floats, Indices, Points
from softmargin.svm.budget import Budget
from softmargin.svm.model.kernels import Kernel
from softmargin.svm.solvers.smo import active_set
from softmargin.svm.solvers.smo.dual import Dual
from softmargin.svm.solvers.smo.features import Features
from softmargin.svm.solvers.smo.gradients import GradientAscent
from softmargin.svm.solvers.smo.kernel_matrix import KernelMatrix, kernel_matrix
from softmargin.svm.solvers.smo.progress import Progress
from softmargin.svm.solvers.smo.row_cache import CachedMatrix, cache_bytes
from softmargin.svm.solvers.smo.schedule import SETTLED, Schedule
from softmargin.svm.solvers.smo.working_sets import Ascent

FULL_ACCURACY = 1e-12
_AIM = 0.8  # Of the tolerance, which leaves room for fresh residuals to differ.
_ROUND_REDUCTION = 1e-5  # What SMO can gain on float32 kernel values before the residuals must be made afresh.
_NEAR = 0.02  # A row further than this from the margin needs no exact residual.
_GRADIENT_TURNS = 8  # Conjugate gradients lose their pace when they are interrupted.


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
    with np.errstate(all="ignore"):
        features = Features.of(points, kernel, shift)
        kept = cache_bytes(features, budget.kernel_memory)
        budget = replace(budget, kernel_memory=budget.kernel_memory - kept)
        rounds = _Rounds(*_matrices(features, budget, kept), labels, costs, tolerance)
        if start is not None:
            rounds.start_from(start)
        rounds.run()
        dual = rounds.dual
        return DualSolution(np.abs(dual.beta), dual.intercept(), rounds.iterations, dual.violation())


def warm_up() -> None:
    """Load all that a solve can need. Importing the package has compiled its loops, or read them from the cache."""
    solve(np.arange(3.0)[:, None], np.array([1.0, -1.0, 1.0]), np.full(3, 10.0), Kernel("rbf", 1.0), Budget())


def _matrices(features: Features, budget: Budget, kept: int) -> tuple[KernelMatrix, KernelMatrix]:
    """The exact kernel matrix, and the one that SMO works on, which has the cache of `kept` bytes."""
    fits_whole = kept == 8 * len(features.offsets) ** 2
    precision = np.float32 if features.suits_float32() and not fits_whole else np.float64
    rough = CachedMatrix(features, budget, precision, kept) if kept else kernel_matrix(features, budget, precision)
    return rough if precision is np.float64 else kernel_matrix(features, budget, np.float64), rough


class _Rounds:
    def __init__(
        self, exact: KernelMatrix, rough: KernelMatrix, labels: Floats, costs: Floats, tolerance: float
    ) -> None:
        self.exact, self.rough, self.labels, self.tolerance = exact, rough, labels.astype(float), tolerance
        self.dual = Dual.at_zero(self.labels, costs)
        self.schedule = Schedule(self.dual, self.exact, self.rough)
        self.progress = Progress(exact.budget, self.dual)
        self.iterations = 0
        self.stale = False  # Whether Newton's method has moved far since the residuals were made afresh.
        self.drift = 0.0  # The largest error found in a residual.

    def start_from(self, alpha: Floats) -> None:
        dual = self.dual
        dual.beta[:] = np.clip(alpha * self.labels, dual.lower, dual.upper)
        rise, fall = dual.beta[dual.beta > 0].sum(), -dual.beta[dual.beta < 0].sum()
        if not math.isclose(rise, fall, rel_tol=1e-12):
            dual.beta[np.sign(dual.beta) == np.sign(rise - fall)] *= min(rise, fall) / max(rise, fall)
        dual.residual -= self.rough.product_onto(dual.rows)(*dual.support())
        if dual.violation() <= max(self.tolerance, SETTLED):  # No round of SMO will do this.
            self._refresh_near_rows()

    def run(self) -> None:
        while (violation := self.dual.violation()) > self.tolerance:
            if self.schedule.stalled(violation, self._objective()):
                return
            if self.schedule.wants_gradients():
                self._gradient_round(violation)
            elif size := self.schedule.newton_block(violation):
                if self._newton_round(size):
                    return
            else:
                self._smo_round(violation)

    def _smo_round(self, violation: float) -> None:
        dual, before, objective = self.dual, self.dual.copy(), self._objective()
        stops_for_newton = violation > 2 * SETTLED and self.tolerance < SETTLED / 10
        target = max(SETTLED if stops_for_newton else violation * _ROUND_REDUCTION, _AIM * self.tolerance)
        ascent = Ascent(self.rough, target, self.schedule.max_cycles, self.progress.report)
        ascent.run(dual)
        cut_short = ascent.cycles >= self.schedule.max_cycles
        if cut_short and dual.hard_margin():
            self._stretch()
        self._refresh_near_rows()
        if not self.drift < _NEAR or (not cut_short and dual.violation() > violation / 2):
            self.rough = self.exact
        self._undo_if_worse(before, objective)
        self.iterations += ascent.steps
        self.schedule.after_smo(ascent.cycles, self._objective() - objective)

    def _gradient_round(self, violation: float) -> None:
        max_cycles = _GRADIENT_TURNS * self.schedule.max_cycles
        ascent = GradientAscent(self.exact, _AIM * self.tolerance, max_cycles, self.progress.report)
        ascent.run(self.dual)
        self._refresh_near_rows()
        self.iterations += ascent.steps
        self.schedule.after_gradients(ascent.cycles, self.dual.violation() / violation)

    def _newton_round(self, size: int) -> bool:
        """Returns whether it ended at the optimum, as nearly as rounding allows."""
        dual, before, objective = self.dual, self.dual.copy(), self._objective()
        finish = active_set.finish(dual, self.exact, size, self.tolerance, self.schedule.max_cycles)
        sources, changes = dual.moves_since(before.beta)
        shift = self.exact.product_onto(dual.rows)(sources, changes)
        dual.residual -= shift
        # A short step adds no rounding to speak of, and brings no row with a rough residual to the margin.
        self.stale |= not (np.ptp(shift) < _NEAR / 2 and np.abs(changes).sum() <= np.abs(dual.beta).sum())
        solved = dual.violation() <= max(4 * finish.floor, self.tolerance)
        block_too_small = finish.floor != 0 and dual.violation() > SETTLED
        if solved and self.stale:
            self._refresh_near_rows()
            solved = False
        self.progress.report(dual)
        undone = self._undo_if_worse(before, objective)
        self.iterations += finish.pivots
        cycles = finish.cycles + self.exact.product_cycles(len(shift), len(sources))
        self.schedule.after_newton(cycles, self._objective() - objective, block_too_small)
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
        distance = -dual.kkt_violations(dual.intercept()) - max(dual.violation(), 0.0)
        near = ~(distance > max(_NEAR, distance.min()))
        self._refresh(np.flatnonzero(near))
        if len(doubtful := np.flatnonzero(~near & ~(distance > _NEAR / 2 + 20 * self.drift))):
            self._refresh(doubtful)

    def _refresh(self, rows: Indices) -> None:
        dual = self.dual
        fresh = self.labels[rows] - self.exact.product_onto(rows)(*dual.support())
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
