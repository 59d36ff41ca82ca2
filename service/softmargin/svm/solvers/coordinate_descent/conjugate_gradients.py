"""Conjugate gradients on the free rows, where they are too many for Newton's method to factor."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from softmargin.svm.arrays import Floats, Indices, Points, to_dense
from softmargin.svm.budget import Budget
from softmargin.svm.solvers.coordinate_descent.rows import Matrix
from softmargin.svm.solvers.smo.dual import Dual

_REDUCTION = 1e-5  # Of the gradient. Products in float32 allow little more before the residuals are made afresh.
_LEADING_COLUMNS = 48


class ConjugateGradients:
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

    def _precondition(self, vector: Floats) -> Floats:
        solved: Floats = vector / self._diagonal - (self._correction @ vector) @ self._correction
        return solved

    def ascend(self, face: Dual, target: float, max_steps: int) -> int:
        """Moves `face.beta`, and returns the steps taken.

        The steps keep Σβ and ignore the bounds, until clipping would undo more than another step could gain.
        """
        matrix, places, shares = self._matrix, np.arange(len(self.rows)), self._precondition(np.ones(len(self.rows)))
        shares /= shares.sum()
        beta, direction, gradient = face.beta, np.zeros(len(places)), face.residual.copy()
        target, last_size, steps = max(target, _REDUCTION * float(np.ptp(gradient))), np.inf, 0
        while steps < max_steps:
            gradient -= shares @ gradient
            ascent, overshoot = self._precondition(gradient), beta - np.clip(beta, face.lower, face.upper)
            size = float(gradient @ ascent)
            if not (np.ptp(gradient) > target and size > overshoot @ (overshoot * self._norms)):
                break
            direction = ascent + size / last_size * direction
            shift = matrix.dots(places, matrix.combine(places, direction))
            length = size / np.float64(direction @ shift)
            if not 0 < length < np.inf:
                break
            beta += length * direction
            gradient -= length * shift
            last_size, steps = size, steps + 1
        np.clip(beta, face.lower, face.upper, out=beta)
        return steps
