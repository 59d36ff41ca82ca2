"""The bulk of the work: SMO on one block of violating rows after another, while settled rows are set aside."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from softmargin.svm.arrays import Booleans, Floats, Indices
from softmargin.svm.native.compiling import compiled
from softmargin.svm.native.simd import WIDEST
from softmargin.svm.solvers.dual import Dual
from softmargin.svm.solvers.smo.kernel_matrix import KernelMatrix
from softmargin.svm.solvers.smo.pairs import optimise_pairs

_LAST_BLOCK = 1024  # Once this few rows are in play they make one block.
_BLOCK_REDUCTION = 0.1  # Solving a block more tightly is wasted, since the next one disturbs it.
_LAST_BLOCK_REDUCTION = 0.01
_STEPS_PER_ROW = 10
_KEPT = 0.5
_WORTH_SHRINKING = 0.75  # The share of rows still in play below which it pays to pack them anew.
_FEW_ROWS = 320  # These are solved at once: packing fewer costs more than it saves.
_CYCLES_PER_BLOCK = 5e5  # The interpreter's share.


class Ascent:
    """Raises the dual until it violates by at most `target`, or `max_cycles` are spent."""

    def __init__(self, matrix: KernelMatrix, target: float, max_cycles: float, report: Callable[[Dual], None]) -> None:
        self._matrix, self._target, self._max_cycles, self._report = matrix, target, max_cycles, report
        self._fitting = max(WIDEST, math.isqrt(matrix.budget.kernel_memory // 16) // WIDEST * WIDEST)
        self._stuck = False
        self.steps, self.cycles = 0, 0.0

    def run(self, dual: Dual) -> None:
        while self._unfinished(dual.violation()):
            self._ascend(dual, np.empty(0, np.intp))

    def _unfinished(self, violation: float) -> bool:
        return violation > self._target and self.cycles < self._max_cycles and not self._stuck

    def _ascend(self, dual: Dual, chosen: Indices) -> None:
        """Returns with every residual up to date, though rows that were set aside may have come to violate."""
        product = None
        while True:
            least, most = dual.intercept_bounds()
            if not self._unfinished(least - most):
                return
            self._report(dual)
            rises, falls = dual.beta < dual.upper, dual.beta > dual.lower
            in_play = rises & (dual.residual >= most) | falls & (dual.residual <= least)  # Those in a violating pair.
            if len(in_play) > _FEW_ROWS and np.count_nonzero(in_play) < _WORTH_SHRINKING * len(in_play):
                break

            if len(in_play) <= min(_LAST_BLOCK, self._fitting) or self._matrix.has_block(dual.rows):
                chosen, reduction = np.arange(len(in_play)), _LAST_BLOCK_REDUCTION if len(in_play) > _FEW_ROWS else 0.0
            else:
                size = min(self._matrix.working_set, self._fitting)
                chosen, reduction = _working_set(dual.residual, rises, falls, chosen, size), _BLOCK_REDUCTION
            block = dual.part(chosen)
            reduction = max(reduction, 0.9 * self._target / (least - most))
            max_steps = _STEPS_PER_ROW * max(self._matrix.working_set, len(chosen) // 2)
            steps = optimise_pairs(block, self._matrix.block(block.rows), reduction, max_steps)

            sources, changes = block.moves_since(dual.beta[chosen])
            product = product or self._matrix.product_onto(dual.rows)
            dual.residual -= product(sources, changes)
            dual.beta[chosen] = block.beta
            self._stuck = not len(sources)  # The steps are below the resolution of β.
            self.steps += steps
            self.cycles += _CYCLES_PER_BLOCK + len(chosen) ** 2 * self._matrix.cycles_per_value
            self.cycles += steps * (200 + len(chosen)) + self._matrix.product_cycles(len(in_play), len(sources))

        del product  # Its packed copy of the rows.
        places, aside = np.flatnonzero(in_play), np.flatnonzero(~in_play)
        part = dual.part(places)
        self._ascend(part, np.searchsorted(places, chosen[in_play[chosen]]))
        sources, changes = part.moves_since(dual.beta[places])
        dual.residual[aside] -= self._matrix.product_onto(dual.rows[aside])(sources, changes)
        dual.beta[places], dual.residual[places] = part.beta, part.residual
        self.cycles += self._matrix.product_cycles(len(aside), len(sources))


def _working_set(residual: Floats, rises: Booleans, falls: Booleans, last: Indices, size: int) -> Indices:
    """The rows that most want to rise and to fall, with some that the last block left free, which stops zigzagging."""
    kept = last[rises[last] & falls[last]][-int(size * _KEPT) :]
    rises[kept] = falls[kept] = False
    half = (size - len(kept)) // 2
    keys, rows = np.full((2, half), -np.inf), np.empty((2, half), np.intp)
    _keep_largest(residual, rises, keys[0], rows[0])
    _keep_largest(-residual, falls, keys[1], rows[1])
    new = np.zeros(len(residual), bool)
    new[rows[keys > -np.inf]] = True
    return np.concatenate([kept, np.flatnonzero(new)])


@compiled("void(float64[::1], boolean[::1], float64[::1], int64[::1])")
def _keep_largest(values: Any, eligible: Any, keys: Any, rows: Any) -> None:
    """`keys` is a heap with its least at the top. This takes a fifth of the time of argpartition."""
    for row, value in enumerate(values):
        if (value > keys[0]) & eligible[row]:
            at, child = 0, 1
            while child < len(keys):
                child += keys[min(child + 1, len(keys) - 1)] < keys[child]
                if keys[child] >= value:
                    break
                keys[at], rows[at], at, child = keys[child], rows[child], child, 2 * child + 1
            keys[at], rows[at] = value, row
