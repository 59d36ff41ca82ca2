"""The solver's rounds: SMO in float32 where that is safe, residuals afresh in float64, and a Newton finish."""

import math
from dataclasses import replace

import numpy as np

from softmargin.svm.arrays import Floats, Indices
from softmargin.svm.solvers.dual import Dual
from softmargin.svm.solvers.newton import active_set
from softmargin.svm.solvers.smo.kernel_matrix import KernelMatrix
from softmargin.svm.solvers.smo.row_cache import StoredMatrix
from softmargin.svm.solvers.smo.schedule import ROUNDING_LEVEL, SETTLED, Progress, Schedule
from softmargin.svm.solvers.smo.working_sets import Ascent

_AIM = 0.8  # The share of the tolerance to aim for, since recomputed residuals may differ a little.
_ROUND_REDUCTION = 1e-5  # What SMO can gain on float32 kernel values before the residuals must be made afresh.
_NEAR = 0.02  # A row further than this from the margin needs no exact residual.
_MARGIN_ATTEMPTS = 3  # Each attempt may bring other rows to the margin.
_SAFETY = 4  # A rough residual is taken to be wrong by at most this many times the largest error found.


class Rounds:
    def __init__(self, exact: KernelMatrix, rough: KernelMatrix, dual: Dual, tolerance: float) -> None:
        """`dual` is at β = 0, and is moved in place."""
        self.exact, self.rough, self.dual, self.tolerance = exact, rough, dual, tolerance
        self.labels = dual.residual.copy()
        self.schedule = Schedule(self.dual, self.exact, self.rough)
        self.progress = Progress(exact.budget, self.dual)
        self.iterations = 0
        self.stale = False  # Whether Newton's method has moved far since the residuals were made afresh.
        self.drift = 0.0  # The largest error found in a residual.

    def start_from(self, alpha: Floats) -> None:
        dual = self.dual
        dual.move_to(alpha, self.labels)
        rise, fall = dual.beta[dual.beta > 0].sum(), -dual.beta[dual.beta < 0].sum()
        if not math.isclose(rise, fall, rel_tol=1e-12):
            dual.beta[np.sign(dual.beta) == np.sign(rise - fall)] *= min(rise, fall) / max(rise, fall)
        dual.residual -= self.rough.product_onto(dual.rows)(*dual.support())
        if dual.violation() <= max(self.tolerance, SETTLED):  # No round of SMO will do this.
            self.refresh_near_rows()

    def run(self) -> None:
        while (violation := self.dual.violation()) > self.tolerance:
            if self.schedule.stalled(violation, self._objective()):
                return
            if size := self.schedule.newton_block(violation):
                if self._newton_round(size):
                    return
            else:
                self._smo_round(violation)

    def run_on_margin(self) -> bool:
        """For costly kernel values: SMO on rough ones, and then the rows near the margin as a problem of their own.

        Their exact values are made just once. Returns False if `run` is still needed.
        """
        dual, target = self.dual, max(_NEAR / 2, _AIM * self.tolerance)
        max_cycles = max(self.schedule.max_cycles, self.exact.product_cycles(len(dual.rows), len(dual.rows)) / 4)
        ascent = Ascent(self.rough, target, max_cycles, self.progress.report)
        ascent.run(dual)
        self.iterations += ascent.steps
        settled = dual.violation() <= target
        if not settled and dual.hard_margin():  # It may have no optimum, which only the whole problem can tell.
            return False
        bytes_per_value = 16 if settled else 36  # Where SMO is slow, Newton's method will need its room too.
        for _ in range(_MARGIN_ATTEMPTS):
            near = ~(self._distances() > _NEAR + 2 * _SAFETY * self.drift)
            if not 0 < bytes_per_value * np.count_nonzero(near) ** 2 <= self.exact.budget.kernel_memory:
                break
            if not self._solve_part(np.flatnonzero(near)):
                break
            if (self._distances()[~near] > _SAFETY * self.drift).all():
                return True
        return False

    def _solve_part(self, rows: Indices) -> bool:
        """Moves these rows to their optimum while the rest stay, and returns whether it was reached."""
        dual, budget = self.dual, self.exact.budget
        dual.rebalance()
        values, before = self.exact.block(rows), dual.beta.copy()
        others = np.setdiff1d(np.flatnonzero(before), rows)
        budget = replace(budget, kernel_memory=budget.kernel_memory - values.nbytes * 3 // 2, on_progress=None)
        exact = StoredMatrix(values, self.exact.diagonal[rows], budget)
        inside = exact.product_onto(np.arange(len(rows)))(np.arange(len(rows)), before[rows])
        self._replace_residuals(rows, inside + self.exact.product_onto(rows)(others, before[others]))
        steps = Rounds(exact, exact.in_float32(), dual.of_steps(rows), self.tolerance)
        steps.run()
        dual.residual -= self.rough.product_onto(dual.rows)(rows[steps.dual.beta != 0], steps.dual.support()[1])
        dual.take_steps(rows, steps.dual)
        self.iterations += steps.iterations
        return steps.dual.violation() <= max(self.tolerance, ROUNDING_LEVEL)

    def _smo_round(self, violation: float) -> None:
        dual, before, objective = self.dual, self.dual.copy(), self._objective()
        stops_for_newton = violation > 2 * SETTLED and self.tolerance < SETTLED / 10
        target = max(SETTLED if stops_for_newton else violation * _ROUND_REDUCTION, _AIM * self.tolerance)
        ascent = Ascent(self.rough, target, self.schedule.max_cycles, self.progress.report)
        ascent.run(dual)
        cut_short = ascent.cycles >= self.schedule.max_cycles
        if cut_short and dual.hard_margin():
            self._stretch()
        self.refresh_near_rows()
        if not self.drift < _NEAR or (not cut_short and dual.violation() > violation / 2):
            self.rough = self.exact
        self._undo_if_worse(before, objective)
        self.iterations += ascent.steps
        self.schedule.after_smo(ascent.cycles, self._objective() - objective)

    def _newton_round(self, size: int) -> bool:
        """Returns whether it ended at the optimum, as nearly as rounding allows."""
        dual, before, objective = self.dual, self.dual.copy(), self._objective()
        exact, max_cycles = self.exact, self.schedule.max_cycles
        block = dual.part(active_set.choose_block(dual.free(), dual.survey().violations, size))
        finish = active_set.optimise(
            block, exact.block(block.rows), exact.cycles_per_value, self.tolerance, max_cycles, exact.budget
        )
        dual.beta[block.rows] = block.beta
        sources, changes = dual.moves_since(before.beta)
        shift = self.exact.product_onto(dual.rows)(sources, changes)
        dual.residual -= shift
        # A short step adds no rounding to speak of, and brings no row with a rough residual to the margin.
        self.stale |= not (np.ptp(shift) < _NEAR / 2 and np.abs(changes).sum() <= np.abs(dual.beta).sum())
        solved = dual.violation() <= max(4 * finish.floor, self.tolerance)
        block_too_small = finish.floor != 0 and dual.violation() > SETTLED
        if solved and self.stale:
            self.refresh_near_rows()
            solved = False
        self.progress.report(dual)
        undone = self._undo_if_worse(before, objective)
        self.iterations += finish.pivots
        cycles = finish.cycles + self.exact.product_cycles(len(shift), len(sources))
        self.schedule.after_newton(cycles, self._objective() - objective, block_too_small)
        return solved and not undone

    def _stretch(self) -> None:
        """Scales β to its best multiple.

        SMO nears that multiple only slowly if the dual has no bound, or the margin is very narrow.
        """
        dual = self.dual
        scores = self.labels - dual.residual
        factor = (self.labels @ dual.beta) / (scores @ dual.beta)
        if 1 < factor < math.inf:
            dual.beta *= factor
            dual.residual[:] = self.labels - factor * scores

    def refresh_near_rows(self) -> None:
        """Make from scratch the residuals of rows near the margin, and further out if their errors prove large."""
        dual = self.dual
        dual.rebalance()
        self.stale = False
        distance = self._distances()
        near = ~(distance > max(_NEAR, distance.min()))
        self._refresh(np.flatnonzero(near))
        if len(doubtful := np.flatnonzero(~near & ~(distance > _NEAR / 2 + 20 * self.drift))):
            self._refresh(doubtful)

    def _distances(self) -> Floats:
        """How far each row is from violating, wherever b may end. It is negative for a free row."""
        _, violation, violations = self.dual.survey()
        return -violations - max(violation, 0.0)

    def _refresh(self, rows: Indices) -> None:
        self._replace_residuals(rows, self.exact.product_onto(rows)(*self.dual.support()))

    def _replace_residuals(self, rows: Indices, products: Floats) -> None:
        dual, fresh = self.dual, self.labels[rows] - products
        self.drift = float(np.abs(fresh - dual.residual[rows]).max(initial=self.drift))
        dual.residual[rows] = fresh

    def _undo_if_worse(self, before: Dual, objective: float) -> bool:
        """Undoes a round that lowered the objective, as rounding can do on an ill-conditioned problem.

        A small fall is allowed, since rough residuals make the objective inexact.
        """
        blur = min(self.drift, _NEAR) * np.abs(before.beta).sum() + 1e-9 * abs(objective)
        if self._objective() >= objective - blur and np.isfinite(self.dual.residual).all():
            return False
        self.dual.beta[:], self.dual.residual[:] = before.beta, before.residual
        self.rough = self.exact
        return True

    def _objective(self) -> float:
        return float(self.dual.beta @ (self.labels + self.dual.residual)) / 2
