"""The free rows as conjugate gradients take them: a packed copy, and a preconditioner."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from softmargin.svm.arrays import Floats, Indices, Points, to_dense
from softmargin.svm.budget import Budget
from softmargin.svm.solvers.conjugate_gradients import conjugate_gradients
from softmargin.svm.solvers.coordinate_descent.rows import Matrix
from softmargin.svm.solvers.dual import Dual

_REDUCTION = 1e-5  # Of the gradient. Products in float32 allow little more before the residuals are made afresh.
_LEADING_COLUMNS = 48


class Face:
    """For one set of rows, given their points with the largest columns first, and their squared norms.

    In text, a few common words make the largest eigenvalues. So the preconditioner is the kernel matrix of the leading
    columns plus the diagonal of the rest, inverted by Woodbury's identity. It nearly halves the steps.
    """

    def __init__(self, rows: Indices, points: Points, norms: Floats, budget: Budget) -> None:
        self.rows, self._norms, self._matrix = rows, norms, Matrix.of(points, np.float32, budget)
        leading = to_dense(points[:, :_LEADING_COLUMNS])
        self._diagonal = np.maximum(norms - np.vecdot(leading, leading), 0.01 * (norms + norms.mean()))
        divided = leading.T / self._diagonal
        factor = cholesky(np.eye(len(divided)) + divided @ leading, lower=True, check_finite=False)
        self._correction = solve_triangular(factor, divided, lower=True, check_finite=False)

    def _product(self, vector: Floats) -> Floats:
        places = np.arange(len(vector))
        return self._matrix.dots(places, self._matrix.combine(places, vector))

    def _precondition(self, vector: Floats) -> Floats:
        solved: Floats = vector / self._diagonal - (self._correction @ vector) @ self._correction
        return solved

    def ascend(self, face: Dual, target: float, max_steps: int) -> int:
        """Moves `face.beta`, and returns the steps taken."""
        target = max(target, _REDUCTION * float(np.ptp(face.residual)))
        change, steps = conjugate_gradients(face, self._product, self._precondition, self._norms, target, max_steps)
        np.clip(face.beta + change, face.lower, face.upper, out=face.beta)
        return steps
