"""Projected conjugate gradients, for a linear kernel with more free rows than Newton's method can factor.

There a product with the whole kernel matrix takes only two passes over the data, as much as one block of SMO.
"""

from collections.abc import Callable

import numpy as np

from softmargin.svm.arrays import Floats
from softmargin.svm.solvers.conjugate_gradients import conjugate_gradients
from softmargin.svm.solvers.dual import Dual
from softmargin.svm.solvers.smo.kernel_matrix import KernelMatrix

_FACE_REDUCTION = 0.01  # Of the gradient, before the rows at a bound are looked at again.
_CYCLES_PER_STEP = 3e5  # The interpreter's share.
_SHORTENINGS = 1 / 4 ** np.arange(4)


class GradientAscent:
    """Raises the dual until it violates by at most `target`, `max_cycles` are spent, or a step gains nothing."""

    def __init__(self, matrix: KernelMatrix, target: float, max_cycles: float, report: Callable[[Dual], None]) -> None:
        self._matrix, self._target, self._max_cycles, self._report = matrix, target, max_cycles, report
        self._curvatures = np.maximum(matrix.diagonal, 1e-3 * matrix.diagonal.mean())  # The preconditioner.
        self._step_cycles = _CYCLES_PER_STEP + matrix.product_cycles(len(matrix.diagonal), len(matrix.diagonal))
        self.steps = 0

    @property
    def cycles(self) -> float:
        return float(self.steps * self._step_cycles)

    def run(self, dual: Dual) -> None:
        product = self._matrix.product_onto(dual.rows)
        while dual.violation() > self._target and self.cycles < self._max_cycles:
            self._report(dual)
            b, _, violations = dual.survey()
            face = dual.part(np.flatnonzero(dual.free() | (violations > 0)))
            step = self._step_ignoring_bounds(face)
            for share in _SHORTENINGS:
                moved = _projected(face, share * step, self._curvatures[face.rows])
                shift = product(face.rows, moved - face.beta)
                self.steps += 1
                if (moved - face.beta) @ (face.residual - b - shift[face.rows] / 2) > 0:
                    break
            else:
                return
            dual.beta[face.rows] = moved
            dual.residual -= shift

    def _step_ignoring_bounds(self, face: Dual) -> Floats:
        product, curvatures = self._matrix.product_onto(face.rows), self._curvatures[face.rows]

        def shift_of(direction: Floats) -> Floats:
            self._matrix.budget.tick()
            return product(face.rows, direction)

        target, max_steps = _FACE_REDUCTION * np.ptp(face.residual), self._max_cycles / self._step_cycles - self.steps
        step, steps = conjugate_gradients(
            face, shift_of, lambda vector: vector / curvatures, curvatures, target, max_steps
        )
        self.steps += steps
        return step


def _projected(face: Dual, step: Floats, curvatures: Floats) -> Floats:
    """β + step within its bounds. The rows left inside make up for what clipping does to the sum."""
    beta, inside = face.beta + step, np.ones(len(step), bool)
    while (outside := (beta < face.lower) | (beta > face.upper)).any():
        beta, inside = np.clip(beta, face.lower, face.upper), inside & ~outside
        if not inside.any():
            return face.beta
        shares = inside / curvatures
        beta -= (beta - face.beta).sum() * shares / shares.sum()
    return beta
