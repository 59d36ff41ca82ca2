"""Which method has the next round, and when to give up. Work is counted in estimated cycles, never in seconds."""

import math

import numpy as np

from softmargin.svm.solvers.dual import Dual
from softmargin.svm.solvers.newton import active_set
from softmargin.svm.solvers.smo.kernel_matrix import KernelMatrix

SETTLED = 3e-3  # At this violation few rows have yet to reach or leave a bound, so Newton's method takes over.
ROUNDING_LEVEL = 1e-9  # Below this violation, a round that gains nothing has met the rounding of the residuals.
_PATIENCE = 8  # Rounds that may gain nothing above it.
_NEIGHBOURS = 256  # Rows at a bound that a Newton block takes besides the free ones, at the least.
_MOST_NEIGHBOURS = 4096
_PARTIAL_BLOCK = 1024
_MANY_FREE = 1000  # From here on conjugate gradients cost less than a Newton factor, on a linear kernel.
_SMALL_WORK = 2e7


class Schedule:
    def __init__(self, dual: Dual, exact: KernelMatrix, rough: KernelMatrix) -> None:
        self._dual, self._exact, n_rows = dual, exact, len(dual.rows)
        # Each method gets about the work of an easy problem at a time, four sweeps of SMO, and then another has a turn.
        self.max_cycles = _SMALL_WORK + 4 * n_rows / 256 * rough.product_cycles(n_rows, 256)
        self.slow_rounds = 0  # Successive rounds of SMO that used up their cycles.
        self._smo_cycles = self._newton_cycles = 0.0
        self._wasted_cycles = 0.0  # On conjugate gradients that did not help. SMO gets half as many in turn.
        self._smo_rate = self._newton_rate = 0.0  # What each method's last round gained for a cycle.
        self._neighbours, self._gradients_help = _NEIGHBOURS, False
        self._best_violation, self._best_objective = math.inf, 0.0
        self._idle = 0  # Successive rounds that improved on neither.

    def stalled(self, violation: float, objective: float) -> bool:
        """Call once before each round."""
        worthwhile = 1.01 if self._dual.hard_margin() else 1.0001  # A dual with no bound creeps up for ever.
        if violation < 0.8 * self._best_violation or objective > worthwhile * self._best_objective:
            self._best_violation, self._best_objective, self._idle = min(violation, self._best_violation), objective, 0
        else:
            self._idle += 1
        digits_left = np.abs(self._dual.beta) @ self._exact.diagonal * np.finfo(float).eps < 1
        return self._idle > (_PATIENCE if violation > ROUNDING_LEVEL else 0) or not digits_left

    def wants_gradients(self) -> bool:
        return self._gradients_help and not self._idle

    def newton_block(self, violation: float) -> int:
        """How many rows Newton's method should take now, or 0 if it is the turn of SMO."""
        n_free = int(np.count_nonzero(self._dual.free()))
        fitting = min(active_set.largest_block(self._exact.budget), len(self._dual.rows))
        whole = min(n_free + max(self._neighbours, n_free // 4), fitting)
        # It costs up to the cube of the free rows, so it takes them all only once SMO has spent as much.
        credit = self._smo_cycles + _SMALL_WORK
        affordable = (
            n_free <= whole and active_set.starting_cycles(whole, n_free, self._exact.cycles_per_value) <= credit
        )
        if self._idle:  # The two take turns, though a costly block waits to see if the stall lasts.
            return whole if self._idle % 2 and (affordable or self._idle > 1) else 0
        gaining = self._newton_rate > self._smo_rate
        if affordable and (violation <= 2 * SETTLED or self.slow_rounds or self._newton_cycles):
            return whole if gaining or self._newton_cycles <= 3 * credit else 0
        # SMO creeps on a kernel matrix of low rank, where exact steps on a part of the rows go much further.
        if self.slow_rounds > 1 and violation > SETTLED and (gaining or self._newton_cycles <= credit / 4):
            return min(_PARTIAL_BLOCK, fitting)
        return 0

    def after_smo(self, cycles: float, gain: float) -> None:
        self._smo_cycles, self._smo_rate = self._smo_cycles + cycles, gain / (1 + cycles)
        self.slow_rounds = self.slow_rounds + 1 if cycles >= self.max_cycles else 0
        suited = self._exact.linear and bool(np.count_nonzero(self._dual.free()) > _MANY_FREE)
        self._gradients_help = suited and self._wasted_cycles <= 2 * self._smo_cycles

    def after_gradients(self, cycles: float, reduction: float) -> None:
        self._gradients_help = reduction < 1 / 2
        self._wasted_cycles += 0 if self._gradients_help else cycles

    def after_newton(self, cycles: float, gain: float, block_too_small: bool) -> None:
        self._newton_cycles, self._newton_rate = self._newton_cycles + cycles, gain / cycles
        if block_too_small:
            self._neighbours = min(2 * self._neighbours, _MOST_NEIGHBOURS)
