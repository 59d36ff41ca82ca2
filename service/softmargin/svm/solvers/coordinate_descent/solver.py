"""The solver's rounds. Each moves β by sweeps, conjugate gradients or Newton's method, and makes the residuals afresh.

A sweep moves one β at a time, and so cannot keep Σβ = 0. An augmented Lagrangian holds that: with t = Σβ, a row's
gradient has b + ρt in place of b, and after each sweep b rises by ρt. What is left of t is taken out after the round.
"""

import math

import numpy as np

from softmargin.svm.arrays import Booleans, Floats, Indices
from softmargin.svm.budget import Budget
from softmargin.svm.prepare import Prepared
from softmargin.svm.solvers.base import FULL_ACCURACY, SolverResult, factoring_cycles
from softmargin.svm.solvers.coordinate_descent import loops
from softmargin.svm.solvers.coordinate_descent.face import Face
from softmargin.svm.solvers.coordinate_descent.large_columns import LargeColumns
from softmargin.svm.solvers.coordinate_descent.rows import DescentRows
from softmargin.svm.solvers.dual import Dual
from softmargin.svm.solvers.newton import active_set

_PENALTY = 0.01  # ρ, as a share of the median ‖x‖², which no outlier can raise.
_REDUCTION, _SETTLED_REDUCTION = 0.05, 1e-3  # How far a round of sweeps cuts the violation, before and after settling.
_SETTLED = 0.005  # The share of the free rows that may still change sides in a round.
_SWEEPS, _SETTLED_SWEEPS = 2, 16  # The sweeps that a round may always take, before and after rows settle.
# A step goes this much past the minimum along its coordinate, which saves sweeps, and less where a ridge dominates.
_RELAXATION, _SMOOTH_RELAXATION = 0.3, 0.5
# After a round that gains fewer digits, the next repeats a share of its move. That saves a quarter where the α have
# far to go to their bounds, and so nothing under the squared hinge.
_SLOW, _MOMENTUM = 0.5, 0.6
_LARGEST_VIOLATION = 1.0  # A far row can violate by any amount, which tells nothing of the others.
_NEAR = 0.3  # Rows within this share of the violation of violating take part in the sweeps.
# Where rows are this many, and far more than the features, a first w from an eighth of them spares most a sweep.
_SAMPLED_FROM = 16_384
# The anchor lies far from the rows, so each of its steps is short, and the rows soon make room for another.
_ROWS_PER_ANCHOR = 32
_STEPS_PER_DIGIT = 7  # Steps of conjugate gradients, each of which costs about as much as a sweep.
_CLOSE = 0.05  # Above this violation, rows outside Newton's block will come to violate, and it must run again.
_ROUGH = 1e-3  # A row further than this from violating needs no residual in float64, unless the rough ones are worse.
_ROUNDING_LEVEL = 1e-9  # Below this violation, rounds that do not halve it have met the rounding of the residuals.
_PATIENCE, _LAST_PATIENCE = 30, 2  # Rounds that may gain nothing above it, and below it.
_LAST_NEWTON = 1e10  # Cycles that Newton's method may take before the solver gives up.
# A hundredth of what the certificate allows. The squared hinge holds no row on the margin, so no tie is lost.
_SMOOTH_ACCURACY = 1e-8
_SMALL_WORK = 1e8
_CYCLES_PER_CALL = 5e8  # The most between two ticks.


def solve(data: Prepared, budget: Budget, tolerance: float, start: SolverResult | None) -> SolverResult | None:
    budget.reserve(24 * data.points.size + 64 * data.points.shape[1] + 200 * len(data.labels), "This training set")
    large, scale = LargeColumns(data), data.cost_scale
    rows = DescentRows(large.data, budget)
    if not 1e-20 < rows.norms.mean() < 1e20:
        return None
    tolerance = max(tolerance, _SMOOTH_ACCURACY) if data.form.squared_hinge else tolerance
    descent = _Descent(large, rows, scale, float(data.prices.sum()), tolerance, budget)
    if start is not None:
        descent.start_from(start.alpha * scale)
    descent.run(factoring_cycles(data) / 2 + _SMALL_WORK)  # Then the next solver is the better bet.
    dual, w = descent.dual, descent.w
    if data.form.intercept == "free" and descent.scores_all_alike():
        w = np.zeros_like(w)  # The features tell nothing, and w is mere rounding.
    large.settle(dual, w)
    alpha = np.abs(dual.beta[: len(data.labels)]) / scale
    return SolverResult(alpha, "coordinate_descent", descent.iterations, w / large.divisors / scale)


class _Descent:
    def __init__(
        self,
        large: LargeColumns,
        rows: DescentRows,
        cost_scale: float,
        total_price: float,
        tolerance: float,
        budget: Budget,
    ) -> None:
        self.large, data = large, large.data
        self.data, self.rows, self.labels, self.tolerance, self.budget = data, rows, data.labels, tolerance, budget
        n_rows, costs = len(data.labels), data.costs * cost_scale
        self.dual, self.w = Dual.at_zero(data.labels, costs), np.zeros(data.points.shape[1])
        # Where the costs are small t is too, and b could not otherwise travel as far as it must.
        typical_norm = float(np.median(rows.norms[:: 1 + n_rows // 256]))
        self._set_penalty(max(_PENALTY * typical_norm, 100 / (total_price * cost_scale)))
        self.b, self.violation, self.violations = 0.0, 2.0, np.ones(n_rows)
        # The most that each residual can have moved since it was made: ‖x‖ times the way that w has gone.
        self.reach, self.lengths = np.zeros(n_rows, np.float32), np.sqrt(rows.norms).astype(np.float32)
        self.changed = n_rows  # Rows that reached or left a bound in the last round.
        self.slow_move: tuple[Indices, Floats] | None = None  # Of the free rows, if the last sweeps gained little.
        self.face: Face | None = None
        self.gradients_next = self.newton_failed = False
        self.iterations, self.cycles, self.newton_cycles = 0, 0.0, 0.0
        self.round_cycles = 1e6 + 40 * n_rows + 20 * len(self.w)  # The interpreter's share, and NumPy's.

    def start_from(self, alpha: Floats) -> None:
        before = self.dual.beta.copy()
        self.dual.move_to(alpha, self.labels)
        self._follow(before)

    def run(self, max_cycles: float) -> None:
        enough, least, highest, idle = self.tolerance, math.inf, 0.0, 0
        while not self._is_within(enough) and self.cycles < max_cycles:
            violation, objective = self.violation, self._objective()
            patience = _PATIENCE if violation > _ROUNDING_LEVEL else _LAST_PATIENCE
            if objective < 0.9 * highest:  # b lagged so far behind that taking t out undid the round, and more.
                self._set_penalty(4 * self.penalty)
            if violation < least / 2 or objective > 1.0001 * highest:
                least, highest, idle = min(least, violation), max(highest, objective), 0
            elif (idle := idle + 1) > patience:
                return
            self.budget.tick(math.sqrt(np.clip(np.log(least) / np.log(self.tolerance), 0, 1)))
            enough = max(self.tolerance, 4 * self._round(violation, last_chance=idle == patience))

    def scores_all_alike(self) -> bool:
        def spread(rows: Booleans) -> float:
            scores = (self.labels - self.dual.residual)[rows]
            return float(scores.max(initial=-np.inf) - scores.min(initial=np.inf))

        if not spread(self.reach == 0) < _ROUNDING_LEVEL:
            return False
        self.reach += np.inf
        self._refresh()
        return spread(self.reach == 0) < _ROUNDING_LEVEL

    def _objective(self) -> float:
        """From w, since many residuals are out of date."""
        beta = self.dual.beta
        smoothing = np.einsum("i,i,i", beta, beta, self.data.ridge)
        return float(beta @ self.labels - (smoothing + self.large.uncentred_product(self.w)) / 2)

    def _is_within(self, violation: float) -> bool:
        if self.violation <= violation:
            self._refresh()  # b may have moved towards rows that the last refresh left out.
        return self.violation <= violation

    def _round(self, violation: float, last_chance: bool) -> float:
        """Returns the violation that rounding leaves, if the round has found it, and else 0."""
        dual, floor, visits = self.dual, 0.0, 0
        before, free = dual.beta.copy(), dual.free()
        n_free = int(np.count_nonzero(free))
        block = min(n_free + max(128, n_free // 8, 2 * self.changed), len(free))
        settled = self.changed < _SETTLED * n_free
        newton_cycles = self._newton_estimate(block, n_free)
        # Newton's method waits until the others have spent as much as it will, which at worst doubles the time.
        credit = _LAST_NEWTON if last_chance else self.cycles - self.newton_cycles / 2
        by_newton = newton_cycles <= credit and (last_chance or not self.newton_failed)
        if by_newton:
            floor = self._newton(active_set.choose_block(free, self.violations, block))
        elif (
            self.gradients_next
            and settled
            and n_free < 2 * len(self.w)
            and newton_cycles > 30 * _STEPS_PER_DIGIT * self._step_cycles(n_free)
        ):
            self._gradients(free | (self.violations > 0))
        else:
            visits = self._sweep(settled)
        moved = self._follow(before)
        if shift := self.large.recentre(self.w):
            self.reach += shift
            self._refresh()
            self.violation = max(self.violation, shift)
        still_free = moved[dual.free()[moved]]
        self.changed = len(moved) - int(np.count_nonzero(free[still_free]))
        digits = np.log10(violation / np.float64(self.violation))
        is_slow = visits and digits < _SLOW and before.any() and not self.data.form.squared_hinge
        self.slow_move = (still_free, dual.beta[still_free] - before[still_free]) if is_slow else None
        self.gradients_next = bool(visits > _STEPS_PER_DIGIT * n_free * digits if visits else digits > 0.3)
        self.newton_failed = by_newton and not digits > 0.3 and violation > _CLOSE  # Its block was too small.
        return floor

    def _sweep(self, settled: bool) -> int:
        dual, rows, violations, n_rows = self.dual, self.rows, self.violations, len(self.labels)
        violation = min(float(violations.max()), _LARGEST_VIOLATION)
        target = max((_SETTLED_REDUCTION if settled else _REDUCTION) * violation, self.tolerance / 4)
        active, row_cycles = np.flatnonzero(violations >= -_NEAR * violation), rows.rough.cycles_per_row
        # Rows that are set aside may come to violate, so a round is short, but worth its fresh residuals.
        n_sweeps = _SETTLED_SWEEPS if settled else _SWEEPS
        max_visits = max(n_sweeps * len(active), n_rows / 2 + 3 * self.round_cycles / row_cycles)
        packed: Indices | slice = slice(None)
        if n_rows > max(_SAMPLED_FROM, 16 * len(self.w)) and not dual.beta.any():
            active, max_visits = np.random.default_rng(0).choice(n_rows, n_rows // 8, replace=False), n_rows / 4
        elif (
            2 * len(active) < n_rows
        ):  # Side by side, their variables fit the cache, and short rows take half the time.
            packed, active = active, np.arange(len(active))
        beta, push = dual.beta[packed], np.zeros(n_rows)
        if self.slow_move is not None:
            push[self.slow_move[0]] = _MOMENTUM * self.slow_move[1]
        if not self.labels[-1]:  # The anchor is free, so it is the last of the packed rows too.
            active = np.insert(active, np.arange(0, len(active), _ROWS_PER_ANCHOR), len(beta) - 1)
        visits = loops.sweep(
            *rows.rough.spans.take(packed), rows.units[packed], rows.offsets[packed], self.steps[packed],
            self.data.ridge[packed], beta, dual.lower[packed], dual.upper[packed], dual.residual[packed],
            push[packed], np.zeros(len(self.w), np.float32), active, self.iterations, self.b, self.penalty, violation,
            target, min(max_visits, _CYCLES_PER_CALL / row_cycles),
        )  # fmt: skip
        dual.beta[packed] = beta
        self.iterations += math.ceil(visits / len(active))
        self.cycles += visits * row_cycles
        return visits

    def _set_penalty(self, penalty: float) -> None:
        curvatures = self.rows.norms + self.data.ridge + penalty
        relaxation = _SMOOTH_RELAXATION if self.data.form.squared_hinge else _RELAXATION
        self.penalty, self.steps = penalty, (1 + relaxation * (1 - self.data.ridge / curvatures)) / curvatures

    def _gradients(self, movable: Booleans) -> None:
        if self.face is None or np.count_nonzero(movable[self.face.rows]) < np.count_nonzero(movable):
            self.face = None  # Frees the last rows before the next are gathered.
            rows = np.flatnonzero(movable | (self.violations > -min(self.violation, _CLOSE)))
            self.face = Face(rows, self.rows.gather(rows), self.data.diagonal[rows], self.data.ridge[rows], self.budget)
        rows = self.face.rows
        face, step_cycles = self.dual.part(rows), self._step_cycles(len(rows))
        steps = self.face.ascend(face, movable[rows], self.tolerance / 2, max_steps=10 + int(self.cycles / step_cycles))
        self.dual.beta[rows] = face.beta
        self.iterations += steps
        self.cycles += (10 + steps) * step_cycles

    def _step_cycles(self, n_rows: int) -> float:
        return 2e5 + n_rows * self.rows.rough.cycles_per_row

    def _newton_estimate(self, size: int, n_free: int) -> float:
        """Estimates the cycles of a Newton round.

        The number of pivots is guessed from the rows that changed sides in the last round, and the dependent rows.
        """
        if size > active_set.largest_block(self.budget):
            return math.inf
        rank = n_free if self.data.form.squared_hinge else min(n_free, len(self.w) + 1)
        starting = active_set.starting_cycles(size, rank, self.rows.cycles_per_product())
        pivots = (2 * self.changed + 8 * (n_free - rank)) * (1000 + rank * (rank + size / 2) + 4 * size)
        return (starting + pivots) * (1 if self.violation < _CLOSE else 3)

    def _newton(self, rows: Indices) -> float:
        self._set_residuals(rows, self.rows.exact_dots(rows, self.w))
        block = self.dual.part(rows)
        gram, cycles_per_value = self.rows.gram(rows), self.rows.cycles_per_product()
        gram.flat[:: len(rows) + 1] += self.data.ridge[rows]
        finish = active_set.optimise(block, gram, cycles_per_value, FULL_ACCURACY, self.cycles, self.budget)
        self.dual.beta[rows] = block.beta
        self.iterations += finish.pivots
        self.newton_cycles += finish.cycles
        return finish.floor

    def _follow(self, before: Floats) -> Indices:
        """Updates w and the residuals after β has moved from `before`, and returns the rows that moved."""
        _balance(self.dual)
        moved, changes = self.dual.moves_since(before)
        step = self.rows.exact_sum(moved, changes)
        self.w += step
        self.reach += math.sqrt(step @ step) * self.lengths
        self.reach[moved] = np.inf
        self._refresh()
        return moved

    def _refresh(self) -> None:
        """Makes the residuals afresh, but for rows whose reach leaves them far from violating."""
        rows = self.rows
        rough = max(_ROUGH, 2 * rows.rough_error(self.w))
        stale = np.flatnonzero((self.reach + self.violations > -rough) & (self.reach > 0))
        self.reach[stale] = 0.0
        self._set_residuals(stale, rows.rough_dots(stale, self.w))
        if self.violation < rough:
            near = stale[self.violations[stale] > -rough]
            self._set_residuals(near, rows.exact_dots(near, self.w))
        self.cycles += self.round_cycles + len(stale) * rows.rough.cycles_per_row / 2

    def _set_residuals(self, rows: Indices, dots: Floats) -> None:
        loops.set_residuals(rows, self.labels, self.data.ridge, self.dual.beta, dots, self.dual.residual)
        self.b, self.violation, self.violations = self.dual.survey()


def _balance(dual: Dual) -> None:
    """Makes Σβ = 0: on the free rows if they have the room, and else on those that lose the least by it."""
    imbalance = dual.beta.sum()
    if not abs(imbalance) > 2e-16 * np.abs(dual.beta).sum():
        return
    room = dual.room()
    if (total := room.sum()) > 2 * abs(imbalance):
        room *= imbalance / total
        dual.beta -= room
        return
    order = np.argsort(np.sign(imbalance) * dual.residual)
    room = np.minimum((dual.beta - dual.lower if imbalance > 0 else dual.upper - dual.beta)[order], abs(imbalance))
    dual.beta[order] -= np.sign(imbalance) * np.clip(abs(imbalance) - (np.cumsum(room) - room), 0, room)
    np.clip(dual.beta, dual.lower, dual.upper, out=dual.beta)
